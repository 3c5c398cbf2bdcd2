tag: Judging
about: Test cases, and Sandbox Fusion's dataset routes. The expected answer never enters the program's sandbox.

operations:
  POST /judge:
    id: judge
    runs: true
    summary: Judge a program against test cases
    description: >
      A request has an answer and its tests. The answer is `code`, or a model's whole reply as `completion`. The tests
      are `cases`, or `dataset` with `problem`, or a `challenge`. For a repository task they are `tests` or a stored
      problem, and the answer is a `patch` or a `session`.


      A case is `{stdin, expected}` in any language. It is `{args, expected}` if `function` names what to call, which in
      a typed language also takes a `signature`. In Python it may be `{test}`. Output is compared as `compare` says,
      unless there is a `checker` or an `interactor`. Whatever the verdict, the reply is a 200.
    scope: run
    accepted: $Submission
    header:
      Idempotency-Key: {is: string, description: "In the background, a repeated request gets the first one's id"}
    body:
      extends: Judged
      fields:
        async?: $Async
        callback_url?: $CallbackUrl
      examples: [{code: "print(2 * int(input()))", cases: [{stdin: "21", expected: "42"}]}]
    worked:
      Standard input:
        code: print(sum(map(int, input().split())))
        timeout: 2
        cases: [{stdin: 1 2, expected: "3"}, {stdin: 40 2, expected: "42", hidden: true}]
      A function:
        code: "def mean(numbers):\n    return sum(numbers) / len(numbers)"
        function: mean
        tolerance: 0.001
        cases: [{args: [[1, 2, 2]], expected: 1.667}]
      A typed function:
        language: cpp
        code: "int add(int a, int b) { return a + b; }"
        function: add
        signature: {params: [int, int], returns: int}
        cases: [{args: [1, 2], expected: 3}]
      Assertions:
        code: "def add(a, b):\n    return a + b"
        cases: [{test: "assert add(1, 2) == 3"}]
      A stored problem:
        dataset: starter
        problem: sum-of-line
        completion: "Add them up.\n```python\nprint(sum(map(int, input().split())))\n```"
      A checker:
        code: print(3, int(input()) - 3)
        checker:
          code: "import sys\ngiven, answer = (open(path).read() for path in sys.argv[1:3])\n\
            sys.exit(sum(map(int, answer.split())) != int(given))"
        cases: [{stdin: "10"}]
      Groups:
        code: print(2 * int(input()))
        groups: [{id: small, weight: 30}, {id: large, weight: 70, requires: [small]}]
        cases: [{group: small, stdin: "7", expected: "14"}, {group: large, stdin: "999", expected: "1998"}]
      An interactor:
        code: print(2 * int(input()))
        interactor:
          code: "import sys\nn = int(open(sys.argv[1]).read())\nprint(n, flush=True)\nsys.exit(int(input()) != 2 * n)"
        cases: [{stdin: "21"}]
    reply:
      fields:
        id: string
        verdict: $Verdict
        passed: integer
        total: integer
        score: $Score
        groups?: [$GroupScore]
        compile_output: string|null
        restored?: {is: [string], description: "For a repository task: the answer's files that stay as the task has them"}
        unapplied?: {is: [string], description: "Binary files that the diff names, but lacks the content of"}
        stdout?: {is: string|null, description: "For a repository task: of its command, unless the tests are hidden"}
        stderr?: string|null
        truncated?: {is: boolean, description: Only the end of that output is given}
        extracted_code?: {is: string, description: "With `completion`: the code that was found in it"}
        language?: {is: string|null, description: "With `completion`: the language that the code was run as"}
        message?: string
        cases:
          - fields:
              id?: {is: any, description: "The case's own"}
              verdict: $Verdict
              score: $Score
              execution_time_ms: $Measure
              memory_used_kb: $Measure
              stdout: {is: string|null, description: Null for a hidden case}
              stderr: string|null
              guard?: string|null
              returned?: {is: string, description: "The function's result, as JSON text"}
              output_file?: {is: string, description: "The answer, where that was a file"}
              difference?: $Difference
              message?: string
              truncated?: boolean
  POST /reward:
    id: reward
    runs: true
    summary: Score the rollouts of a training step
    description: Fields beside `items` are defaults for each item. Identical answers to one problem are judged and charged once.
    scope: run
    accepted: $Submission
    header:
      Idempotency-Key: {is: string, description: "In the background, a repeated request gets the first one's id"}
    body:
      extends: RewardItem
      fields:
        items: {is: [$RewardItem], description: The answers to score. Results are in their order.}
        case_results?: {is: boolean, description: "Give each case's verdict and time too"}
        async?: $Async
        callback_url?: $CallbackUrl
      examples:
        - ground_truth: {inputs: ["21"], outputs: ["42"]}
          items: [{completion: "```python\nprint(2 * int(input()))\n```"}, {completion: I do not know.}]
    reply:
      fields:
        id?: {is: string, description: "Of the request, if it ran in the background"}
        results:
          - fields:
              id: {is: string|null, description: "Of its record, if it has one"}
              score: $Score
              verdict: {is: string, description: "As on `judge`, or `refused` where that would answer with a 4xx"}
              passed: integer|null
              total: integer|null
              code?: {is: string, description: Why the item could not be judged}
              message?: string
              cases?: [{fields: {verdict: $Verdict, execution_time_ms: $Measure}}]

schemas:
  Judged:
    extends: Comparison
    first: [code, completion, language, cases, dataset, problem, challenge, timeout, memory_limit_MB]
    fields:
      code?: {is: string, description: The program. Either this or `completion` is required.}
      completion?: {is: string, description: "A model's whole reply, which the program is extracted from"}
      patch?: {is: string, description: "For a repository task, in place of `code`: a unified diff"}
      session?: {is: string, description: "For a repository task, in place of `patch`: the session whose files are the answer"}
      tests?: $RepositoryTests
      reveal?: {is: boolean, description: "Shows a stored task's hidden names and output. It needs a full key."}
      language?: $Language
      cases?: {is: [$Case], minItems: 1, description: Required unless stored tests are named}
      dataset?: {is: string, description: "With `problem`, in place of `cases`. The problem's limits, comparison and
        checker apply unless the request gives its own."}
      problem?: {is: $ProblemId, description: "The id of a problem of `dataset`"}
      extra?: {is: object, description: "With `dataset`: the options of its class, as in `config.extra`"}
      challenge?: {is: string, description: In place of `cases`}
      timeout?: $Seconds
      memory_limit_MB?: $MemoryLimit
      stop_on_failure?: {is: boolean, default: false, description: "Cases after the first that fails, by position, are
        `skipped`"}
      preamble?: {is: boolean, description: "Give assertion cases the imports and limits of function cases"}
  GroundTruth:
    is: any
    description: "Tests in any layout that the verl reward function takes, or `{dataset, problem}`; also as JSON text"
  RewardItem:
    notes: true
    description: A body of `judge`, or one with `ground_truth` in place of its tests
    extends: Judged
    fields:
      completion?: {is: string|array|object, description: "A model's whole reply, as text or as chat messages"}
      ground_truth?: $GroundTruth
      all_or_nothing?: {is: boolean, description: "Score 1 or 0, and stop at the first failure"}
  Verdict:
    enum: [accepted, wrong_answer, runtime_error, timeout, memory_limit, output_limit, compile_error, skipped,
           checker_error, sandbox_error, no_code, patch_error]
  RepositoryTests:
    description: "A repository task, in place of `cases`. The repository is `files`, an `environment`, or both."
    fields:
      command: {is: string, description: The shell command that runs the tests}
      fail_to_pass: {is: [string], minItems: 1, description: The tests that a fix makes pass}
      pass_to_pass?: {is: [string], description: The tests that must keep passing}
      files?: {is: object, description: "Path to base64, written over the repository"}
      patch?: {is: string, description: A diff that adds or changes tests}
      solution?: {is: string, description: "The real fix, which shows whether a failure is the task's fault"}
      directory?: {is: string, description: "The repository's folder, if it is not the working directory"}
      results?: {enum: [runner, log], default: runner, description: "With `log`, the tests' results are read from the
        command's output"}
      report?: {is: string|array, description: Patterns of the JUnit XML files that the command writes}
      protect?: {is: string|array, description: Patterns of further files that an answer may not change}
      editable?: {is: string|array, description: Patterns of files that it may change after all}
      hidden?: {is: boolean, description: "Keeps the tests' names and output out of the reply; the default once stored"}
      keep_git?: {is: boolean, description: Leaves .git in place}
  Case:
    description: "`{stdin, expected}`; `{args, expected}` with `function`; or, in Python, `{test}`. `input`, `output`,
      `expected_output` and `is_hidden` are taken too."
    fields:
      stdin?: {is: string, description: The program's standard input}
      args?: {is: array, description: "The arguments of `function`, as JSON values"}
      test?: {is: string, description: Python assertions}
      expected?: {is: any, description: "With `stdin`, the output as a string. With `args`, the result as any JSON
        value. A checker or an interactor makes it optional."}
      also_accepted?: {is: any, description: "A second right answer, in the form of `expected`"}
      hidden?: {is: boolean, description: Keeps the case's output out of the reply}
      id?: {is: $ProblemId, description: A name that the reply repeats}
      weight?: {is: number, default: 1, minimum: 0, description: "Its share of a `sum` group, or of the whole score"}
      group?: {is: $ProblemId, description: One of `groups`}
      checker_args?: {is: [string], description: Added to the `args` of the checker and the interactor}
      max_score?: {is: number, description: "Replaces that of the checker and the interactor.
        With 0, a Kattis score is ignored."}
  Score: {is: number|null, description: "From 0 to 1, or null after a `checker_error` or a `sandbox_error`"}
  GroupScore: {fields: {id: $ProblemId, score: $Score}}
  Difference:
    description: The first line of a wrong answer that is not as expected, cut to 200 bytes
    fields: {line: integer, expected: string, got: string}
  Checker:
    description: A program that decides whether an output is right, in place of the comparison
    fields:
      language?: $Language
      code: {is: string, description: Its source}
      kind?:
        enum: [exit_code, testlib, kattis, cms, open_r1]
        default: exit_code
        description: >
          How it is called and how it answers. `exit_code` and `testlib` get the paths of the input, the output and the
          expected output, and exit with 0 to accept or with 1 or 2 to reject. `kattis` gets the input, the expected
          output and a feedback folder, reads the output from stdin, and exits with 42 or 43. `cms` and `open_r1` get
          the input, the expected output and the output, and print 1 or 0.
      args?: {is: [string], description: Passed after the arguments that its kind has}
      files?: {is: object, description: "Path to base64, beside its source"}
      compile_options?: {is: [string], description: Words for its compiler}
      max_score?: {is: number, description: The points that stand for full marks}
  Interactor:
    description: Talks to the program from a sandbox of its own. A case's `stdin` is its input file.
    extends: Checker
    fields:
      kind?: {enum: [testlib, kattis], default: testlib, description: "Its arguments and exit codes are those of that
        system's interactors"}
  Group:
    fields:
      id: {is: $ProblemId, description: "What a case's `group` and another group's `requires` call it"}
      weight?: {is: number, default: 1, minimum: 0, description: Its share of the whole score}
      rule?: {enum: [min, sum], default: min, description: "The least of its cases' scores, or their weighted share"}
      requires?: {is: [$ProblemId], description: "Groups that must have full marks, or this one scores 0"}
  Comparison:
    fields:
      function?: {is: string, description: "The function, or method of `Solution`, that cases call"}
      signature?:
        description: "The function's types: `int`, `long`, `double`, `bool`, `string`, `char`, `ListNode` or `TreeNode`,
          with any `[]`. With `returns: void`, the result is the first argument after the call."
        fields:
          params: {is: [string], description: The type of each argument}
          returns: {is: string, description: The type of the result}
      compare?:
        enum: [lines, exact, tokens, unordered]
        default: lines
        description: >
          `lines` ignores blanks at the end of a line, CRLF and blank lines at the end. `tokens` ignores the kind and
          amount of white space, `unordered` the order of the lines or of a returned list, and `exact` nothing.
      ignore_case?: {is: boolean, description: Of ASCII letters in the output}
      tolerance?: {is: number|object, description: "For numbers that are not integers: one bound, or
        `{absolute, relative}`"}
      checker?: $Checker
      interactor?: $Interactor
      io_files?:
        description: Files in /work that the program uses in place of its standard streams
        fields:
          input?: {is: string, description: "The file that holds a case's `stdin`"}
          output?: {is: string, description: The file whose content is compared}
      groups?: {is: [$Group], description: Cases that are scored together}
      files?: $Sources
      compile_options?: $CompileOptions
      environment?: $EnvironmentName
      continues?: {is: string, description: "Python that ends with the function's first lines, which an answer may continue"}
      helpers?: {is: string, description: "Source that runs before assertion cases, on their side"}
      guard?: {enum: [isolated, completion], default: isolated, description: "For assertion cases. `isolated` keeps the
        tests out of the answer's process; `completion` is weaker, and shares one."}
  ProblemId: integer|string
  DatasetConfig:
    description: Sandbox Fusion's options for a dataset. `{}` takes the defaults.
    fields:
      dataset_type?: {is: string|null, description: "The class of the rows, if the name does not tell"}
      language?: {is: string|null, description: "That of the answer, where the rows leave it open"}
      locale?: {is: string|null, description: "That of the prompt: `en` or `zh`"}
      is_fewshot?: {is: boolean|null, description: Whether the prompt has worked examples}
      compile_timeout?: {is: number|null, description: In seconds}
      run_timeout?: {is: number|null, description: In seconds}
      custom_extract_logic?: {is: string|null, description: Python that finds the code in a completion}
      provided_data?: {is: object|array|null, description: Rows to use in place of the dataset's}
      extra?: {is: object, description: "The options of the dataset's class, such as `run_all_cases`"}
