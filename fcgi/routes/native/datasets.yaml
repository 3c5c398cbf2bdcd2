tag: Datasets
about: Problems that are stored once and judged by name. An account sees its own datasets and the operator's, and its
  own hides the operator's of the same name.

operations:
  GET /datasets:
    id: listLoadedDatasets
    summary: List the datasets that have rows here
    scope: run
    reply:
      fields:
        datasets: [$Dataset]
        interrupted_imports:
          is: [{fields: {name: string, problems: integer, updated_at: $Time}}]
          description: The account's imports that have not finished. They count against its quota.
        storage: {fields: {used_bytes: integer, max_bytes: integer|null}}
  POST /audit:
    id: auditProblem
    runs: true
    summary: Look for what would make a problem give wrong verdicts
    description: Without `solutions_only` it needs a full key, since its findings tell of hidden cases.
    scope: run
    body:
      fields:
        dataset: {is: string, description: The dataset's name}
        problem: {is: $ProblemId, description: The problem's id}
        config?: $DatasetConfig
        solutions_only?: {is: boolean, description: "Judges each solution once, and looks for nothing else"}
        runs?: {is: integer, minimum: 1, maximum: 20, default: 2, description: How often each solution is judged}
        derive_timeout?: {is: boolean, description: Audits under a limit that follows from the solutions' times}
        factor?: {is: number, minimum: 1, description: That limit as a multiple of the slowest accepted solution}
      examples: [{dataset: starter, problem: sum-of-line, config: {}}]
    reply:
      fields:
        id: $ProblemId
        ok: boolean
        faults: [{fields: {kind: string, message: string}}]
        solutions:
          - fields:
              name: string
              language: string|null
              expect: string
              verdict: {is: $Verdict|null, description: Null if it cannot be run here}
              as_expected: boolean
              guard: string|null
              execution_time_ms: {is: integer|null, description: Of its slowest case}
              message: string|null
        timeout?: {is: number, description: "The derived limit, which is not stored"}
  GET /datasets/{name}:
    id: getDataset
    path: {name: starter}
    summary: Show the dataset that a name stands for
    scope: run
    reply: $Dataset
  DELETE /datasets/{name}:
    id: deleteDataset
    summary: Remove one of the account's datasets, and its interrupted imports
    scope: full
    reply: {fields: {deleted: string}}
  GET /datasets/{name}/problems:
    id: listProblems
    path: {name: starter}
    summary: List or search a dataset's problems
    scope: run
    query:
      q: {is: string, description: Text that the id or the prompt must hold; the case of ASCII letters is ignored}
      brief: {is: boolean, default: false, description: "Give only 200 bytes of each prompt, around `q`"}
      limit: $PageLimit
      cursor: $Cursor
    reply:
      fields:
        problems: [$ListedProblem]
        next: string|null
        exact?: {is: $ListedProblem, description: "On the first page: the problem whose whole id is `q`"}
  PUT /datasets/{name}/problems/{id}:
    id: putProblem
    path: {name: examples, id: double}
    summary: Create or replace a problem
    description: >
      The first problem creates the dataset. The id may contain slashes. With `from`, a case
      `{"$from": INDEX}` is that problem's case at that index, and any other fields of it replace that case's.
    scope: full
    query: {id: $QueriedId}
    body:
      extends: Comparison
      first: [prompt, cases, solutions]
      fields:
        cases?: {is: [$Case], description: Required without `from` or `tests`}
        tests?: $RepositoryTests
        from?:
          description: A stored problem to start from. The other fields replace its own, and null removes one.
          fields:
            dataset: {is: string, description: Its dataset's name}
            problem: {is: $ProblemId, description: Its id}
            version?: {is: string, description: "Its `$version`. If it has changed since, the reply is 409"}
        id?: {is: $ProblemId, description: Gives way to the id in the path}
        prompt?: {is: string, description: What the model is asked}
        labels?: {is: object, description: Returned with the prompt}
        language?: {is: $Language, description: Of an answer that names none}
        timeout?: $Seconds
        derive_timeout?: {is: object, description: "`{factor}`: the time limit is to come from the accepted solutions"}
        memory_limit_MB?: $MemoryLimit
        preamble?: {is: boolean, description: Give assertion cases the imports and limits of function cases}
        solution?: {is: string, description: One solution that should be accepted}
        solutions?:
          - description: An answer whose verdict is known, for the audit
            fields:
              code: {is: string, description: Its source}
              language?: {is: string, description: By default the problem's}
              name?: {is: string, description: What the audit calls it}
              files?: $Sources
              expect?:
                enum: [accepted, wrong_answer, runtime_error, timeout, memory_limit, output_limit, compile_error,
                       patch_error, partial, rejected]
                default: accepted
                description: "The verdict that it should get. `partial` is a score between 0 and 1, and `rejected` any failure."
      examples: [{prompt: Double a number., cases: [{stdin: "21", expected: "42", hidden: true}],
                  solutions: [{code: "print(2 * int(input()))"}]}]
    reply: {fields: {dataset: string, id: $ProblemId}}
  GET /datasets/{name}/problems/{id}:
    id: getProblem
    path: {name: starter, id: sum-of-line}
    summary: Show a problem, with its tests and solutions
    description: The reply is the problem as it was stored, in the layout of its dataset's class.
    scope: full
    query:
      id: $QueriedId
      tests:
        enum: ["true", "false", short]
        description: With `false`, each case has the sizes of its texts in `omitted`, in their place. With `short`, that
          is so only for texts that are long or that JSON would change, and the reply has a `$version`.
      text: {is: string, description: "Gives only one text of one case, byte for byte, such as `0.stdin`"}
    reply: object
    also: [application/octet-stream]
  DELETE /datasets/{name}/problems/{id}:
    id: deleteProblem
    summary: Remove a problem
    scope: full
    query: {id: $QueriedId}
    reply: {fields: {deleted: string}}

schemas:
  Dataset:
    fields:
      name: string
      type: string
      problems: {is: integer, description: "Those that `list_ids` gives: for `mbpp`, its test split"}
      rows: {is: integer, description: All of its problems}
      owner: {enum: [account, operator]}
  ListedProblem: {fields: {id: $ProblemId, prompt: string}}
  QueriedId: {is: string, description: "The problem's id, if the path has `-` in its place, as `a//b` needs"}
