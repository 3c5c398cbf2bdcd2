tag: Running code
about: One program, a batch or a stream. Whatever happens to a program is a 200.

operations:
  POST /execute:
    id: execute
    runs: true
    summary: Run a program
    scope: run
    accepted: $Submission
    header:
      Idempotency-Key: {is: string, description: "In the background, a repeated request gets the first one's id"}
    body:
      extends: ExecuteRequest
      fields:
        async?: $Async
        callback_url?: $CallbackUrl
      examples: [{code: "print(input() * 2)", language: python, stdin: ab}]
    reply: $Execution
  POST /execute/batch:
    id: executeBatch
    runs: true
    summary: Run many programs at once
    description: Each item has its own sandbox and record. Results are in the order of the request.
    scope: run
    body:
      fields:
        executions: {is: [$ExecuteRequest], minItems: 1, description: "At most 200, or what the plan allows"}
    reply:
      fields:
        results: [$BatchResult]
        total: integer
        completed: {is: integer, description: Items with the status `completed`}
        failed: {is: integer, description: All the others}
  POST /execute/stream:
    id: executeStream
    runs: true
    summary: Run a program and stream its output
    description: >
      Server-sent events: `stdout` and `stderr`, each `{"text"}`, as output appears, and then one `result`, which is
      the reply of `execute`. Hanging up stops the program.
    scope: run
    body:
      extends: ExecuteRequest
      fields:
        ordered?:
          is: boolean
          default: false
          description: >
            The events come in the order of the program's writes, however quickly it changes between the two
            streams. Each change costs it a short wait. It has no effect under gVisor.
      examples: [{code: "import sys\nprint('out')\nprint('err', file=sys.stderr)", ordered: true}]
    reply: string
    reply_type: text/event-stream
  GET /languages:
    id: listLanguages
    summary: List the languages
    scope: run
    reply:
      fields:
        languages:
          - fields:
              id: string
              aliases: [string]
              version: string|null
              available: boolean
              message: {is: string|null, description: "Why it is unavailable, and the fix"}

schemas:
  Language: {is: string, default: python, description: "An id or alias from `GET languages`, in any letter case"}
  Seconds: {is: number, minimum: 0, description: "Seconds on the program's clock, up to the plan's ceiling"}
  MemoryLimit: {is: integer, description: "Resident MiB, up to the plan's ceiling; 0 or less means the default"}
  Measure: {is: integer|null, description: Null when it is not known}
  Time: {is: string, format: date-time}
  Reason:
    description: Why the program did not succeed
    enum: [null, exit_code, signal, compile_error, time_limit, memory_limit, output_limit, cancelled]
  Sources:
    type: object
    additionalProperties: {type: [string, "null"]}
    description: Path to base64. They lie beside the program, and the sources among them are linked with it.
  CompileOptions: {is: [string], maxItems: 64, description: "Words for the compiler, after its defaults"}
  ExecuteRequest:
    notes: true
    extends: CallRequest
    fields:
      files?: $Sources
      compile_options?: $CompileOptions
      environment?: $EnvironmentName
    examples: [{code: "print(input() * 2)", language: python, stdin: ab}]
  CallRequest:
    fields:
      code: {is: string, description: The program's source}
      language?: $Language
      timeout?: $Seconds
      stdin?: {is: string|null, description: Its standard input}
      memory_limit_MB?: $MemoryLimit
    examples: [{code: "print(input() * 2)", language: python, stdin: ab}]
  Execution:
    fields:
      id: string
      status:
        enum: [completed, error, timeout, sandbox_error]
        description: "`error` is the program's fault, and `sandbox_error` is the server's"
      reason: $Reason
      language: {is: string, description: As it was sent}
      stdout: string
      stderr: {is: string, description: A compiler's messages are here too}
      exit_code: {is: integer|null, description: "Minus the signal, if one ended it"}
      execution_time_ms: $Measure
      cpu_time_ms: $Measure
      queue_time_ms: $Measure
      memory_used_kb: $Measure
      timeout: number
      created_at: $Time
      message?: {is: string, description: With `sandbox_error`}
  BatchResult:
    extends: Execution
    fields:
      truncated: {is: boolean, description: "Its output was cut, to bound the size of the reply"}
