foreign: true

operations:
  POST /run_code:
    tag: Running code
    id: runCode
    runs: true
    summary: Run a program, in Sandbox Fusion's protocol
    description: A full queue is 504, which verl retries. A long wait is kept alive with spaces before the JSON.
    scope: run
    body:
      fields:
        code: {is: string, description: The program's source}
        language?: $Language
        stdin?: {is: string|null, description: Its standard input}
        run_timeout?: $Seconds
        compile_timeout?: $Seconds
        memory_limit_MB?: $MemoryLimit
        files?: $Files
        fetch_files?: {is: [string], description: Paths to read back after the last step}
        environment?: $EnvironmentName
      examples: [{code: "print(6 * 7)", language: python}]
    reply: $RunCodeResult
  POST /run_jupyter:
    tag: Running code
    id: runJupyter
    runs: true
    summary: Run notebook cells
    scope: run
    body:
      fields:
        cells: {is: [string], description: "The source of each, in order"}
        cell_timeout?: $Seconds
        total_timeout?: $Seconds
        memory_limit_MB?: $MemoryLimit
        kernel?: {enum: [python3], description: The only one}
        files?: $Files
        fetch_files?: {is: [string], description: Paths to read back after the last cell}
      examples: [{cells: ["n = 6", "n * 7"]}]
    reply:
      extends: FusionResult
      fields:
        driver: $Step|null
        cells:
          - fields: {stdout: string, stderr: string, display: [object], error: [object]}
  POST /submit:
    tag: Judging
    id: submit
    runs: true
    summary: Judge a completion of a dataset's problem
    scope: run
    body:
      extends: DatasetRequest
      fields:
        id: {is: $ProblemId, description: The problem}
        completion: {is: string, description: "A model's whole reply, which the program is extracted from"}
      examples: [{dataset: starter, id: sum-of-line, config: {}, completion: "print(sum(map(int, input().split())))"}]
    reply:
      fields:
        id: $ProblemId
        accepted: boolean
        extracted_code: string
        full_code: string|null
        test_code: string|null
        extracted_type: string|null
        tests:
          - fields:
              passed: boolean
              exec_info: $RunCodeResult
              test_info: object|null
              verdict: $Verdict
              returned?: string
              output_file?: string
              difference?: $Difference
              truncated?: boolean
        extra:
          fields:
            guard: {enum: [isolated, completion]}
            verdict: $Verdict
            message?: string
            score?: {is: number, description: "For a problem with weights or groups, or with run_all_cases"}
            groups?: [$GroupScore]
            assertions?:
              description: With `config.extra.each_test`, where the tests are Python assertions that can be told apart
              is:
                - fields:
                    test: string
                    verdict: $Verdict
                    execution_time_ms?: {is: $Measure, description: This and the rest are there if it ran by itself}
                    memory_used_kb?: $Measure
                    stdout?: string
                    stderr?: string
  GET /list_datasets:
    tag: Judging
    id: listDatasets
    summary: List every dataset name, added or not
    scope: run
    reply: [string]
  POST /list_ids:
    tag: Judging
    id: listIds
    summary: List a dataset's problem ids
    scope: run
    body: $DatasetPage
    reply: [$ProblemId]
  POST /get_prompts:
    tag: Judging
    id: getPrompts
    summary: List a dataset's prompts
    scope: run
    body: $DatasetPage
    reply: [$Prompt]
  POST /get_prompt_by_id:
    tag: Judging
    id: getPromptById
    summary: Get one prompt
    scope: run
    body:
      extends: DatasetRequest
      fields: {id: {is: $ProblemId, description: The problem}}
      examples: [{dataset: starter, id: sum-of-line, config: {}}]
    reply: $Prompt
  POST /get_metrics:
    tag: Judging
    id: getPassAtK
    summary: Work out pass@k from results
    scope: run
    body:
      extends: DatasetRequest
      fields:
        results: {is: [{fields: {id: $ProblemId, accepted: boolean}}], description: Replies of `submit`}
      examples: [{dataset: starter, config: {}, results: [{id: sum-of-line, accepted: true}]}]
    reply: object
  POST /get_metrics_function:
    tag: Judging
    id: getMetricsFunction
    summary: Get a dataset's metrics as Python source
    scope: run
    body: $DatasetRequest
    reply: {fields: {function: string|null}}
  GET /ping:
    tag: Service
    id: ping
    summary: Answer "pong"
    scope: run
    reply: {enum: [pong]}

schemas:
  Files: {type: object, additionalProperties: {type: [string, "null"]}, description: Path to content in base64}
  Step:
    fields:
      status: {enum: [Finished, TimeLimitExceeded, Error]}
      execution_time: number|null
      return_code: integer|null
      stdout: string
      stderr: string
      reason: $Reason
      cpu_time: number|null
      queue_time: number|null
      memory_used_kb: $Measure
      cached?: {is: boolean, description: The compile came from the cache}
  FusionResult:
    fields:
      status: {enum: [Success, Failed, SandboxError]}
      message: string
      executor_pod_name: string|null
      files: $Files
      files_too_large?: [string]
      id?: string
  RunCodeResult:
    extends: FusionResult
    fields:
      compile_result: $Step|null
      run_result: $Step|null
  DatasetRequest:
    fields:
      dataset: {is: string, description: A name from `GET list_datasets`}
      config: $DatasetConfig
    examples: [{dataset: starter, config: {}}]
  DatasetPage:
    extends: DatasetRequest
    fields:
      offset?: {is: integer, description: So many problems are left out at the start}
      limit?: {is: integer, description: The most problems to list}
    examples: [{dataset: starter, config: {}, limit: 2}]
  Prompt:
    fields: {id: $ProblemId, prompt: string|array, labels: object}
