tag: Judge0
about: >-
  Judge0 CE's API, which is also served under /judge0/ and at the root. The key may be sent as `X-Auth-Token`. A body may
  be a form, and a number may be a string. Judge0's own refusals are `{error}` alone.
foreign: true

operations:
  POST /judge0/submissions:
    id: judge0Create
    runs: true
    summary: Queue a program
    description: The reply has only `token`, or with `wait=true` the finished submission.
    scope: run
    query:
      wait: {enum: ["true", "false"], description: Answers only when the submission has finished}
      base64_encoded: &base64 {enum: ["true", "false"], description: "For the code, the input, the outputs and `message`"}
      fields: &fields {is: string, description: "Names with commas between, or `*`"}
    body: $Judge0Request
    status: 201
    reply: $Judge0Submission
    invalid: $Judge0Errors
  POST /judge0/submissions/batch:
    id: judge0CreateBatch
    runs: true
    summary: Queue up to 20 programs
    description: Each item of the reply is a token, or what is wrong with that submission.
    scope: run
    query: {base64_encoded: *base64}
    body:
      fields: {submissions: [$Judge0Request]}
      examples: [{submissions: [{source_code: "print(6 * 7)", language_id: 71}]}]
    status: 201
    reply: [object]
    invalid: [$Judge0Errors]
  GET /judge0/submissions/batch:
    id: judge0ShowBatch
    summary: Show up to 20 submissions
    scope: run
    needs: [tokens]
    query: {tokens: {is: string, description: With commas between}, base64_encoded: *base64, fields: *fields}
    reply: {fields: {submissions: [$Judge0Submission|null]}}
  GET /judge0/submissions/{token}:
    id: judge0Show
    summary: Show a submission
    scope: run
    query: {base64_encoded: *base64, fields: *fields}
    reply: $Judge0Submission
  GET /judge0/submissions:
    id: judge0List
    summary: List the account's submissions, newest first
    scope: full
    query: {page: integer, per_page: integer, base64_encoded: *base64, fields: *fields}
    reply:
      fields:
        submissions: [$Judge0Submission]
        meta:
          fields: {current_page: integer, next_page: integer|null, prev_page: integer|null, total_pages: integer,
                   total_count: integer}
  DELETE /judge0/submissions/{token}:
    id: judge0Delete
    summary: Delete a finished submission
    description: The reply is always in base64. The record of its execution stays.
    scope: full
    query: {fields: *fields}
    reply: $Judge0Submission
  GET /judge0/languages:
    id: judge0Languages
    summary: List the installed languages by Judge0's ids
    scope: run
    reply: [$Judge0Name]
  GET /judge0/languages/all:
    id: judge0AllLanguages
    summary: List those that are not installed too, as archived
    scope: run
    reply: [{extends: Judge0Name, fields: {is_archived: boolean}}]
  GET /judge0/languages/{id}:
    id: judge0Language
    summary: Describe a language
    scope: run
    reply:
      extends: Judge0Name
      fields: {is_archived: boolean, source_file: string|null, compile_cmd: string|null, run_cmd: string|null}
  GET /judge0/statuses:
    id: judge0Statuses
    summary: List the statuses
    scope: run
    reply: [$Judge0Status]
  GET /judge0/about:
    id: judge0About
    summary: Say which release of Judge0's API this is
    scope: run
    reply: {fields: {version: string, homepage: string, source_code: string, maintainer: string}}
  GET /judge0/version: {id: judge0Version, summary: Give that release alone, scope: run, reply: string, reply_type: text/plain}
  GET /judge0/license: {id: judge0License, summary: Name Proctor's licence, scope: run, reply: string, reply_type: text/plain}
  GET /judge0/isolate: {id: judge0Isolate, summary: Name the sandbox, scope: run, reply: string, reply_type: text/plain}
  GET /judge0/config_info:
    id: judge0ConfigInfo
    summary: Give the defaults, and the account's maxima
    scope: run
    reply: object
  GET /judge0/system_info:
    id: judge0SystemInfo
    summary: Give the CPUs and the memory that jobs have
    scope: run
    reply: {is: object, additionalProperties: {type: string}}
  GET /judge0/workers:
    id: judge0Workers
    summary: Give the length of the account's queue
    scope: run
    reply:
      - fields: {queue: string, size: integer, available: integer, idle: integer, working: integer, paused: integer,
                 failed: integer}
  GET /judge0/statistics:
    id: judge0Statistics
    summary: Count the account's submissions that are still kept
    scope: full
    reply:
      fields:
        created_at: string
        cached_until: string
        submissions: {fields: {total: integer, today: integer, last_30_days: object}}
        languages: [{fields: {language: $Judge0Name, count: integer}}]
        statuses: [{fields: {status: $Judge0Name, count: integer}}]
        database: {fields: {size_pretty: string, size_in_bytes: integer}}
  POST /judge0/authenticate: {id: judge0Authenticate, summary: Check a key, scope: run, reply: string, reply_type: text/plain}
  POST /judge0/authorize:
    id: judge0Authorize
    summary: Check that a key may list and delete
    scope: full
    reply: string
    reply_type: text/plain

schemas:
  Judge0Name: {fields: {id: integer, name: string}}
  Judge0Status: {fields: {id: integer, description: string}}
  Judge0Errors: {is: object, additionalProperties: {type: array, items: {type: string}}, description: Messages by field}
  Judge0Request:
    fields:
      source_code?: {is: string|null, description: "Needed, except in language 89"}
      language_id?: {is: integer, description: "Needed; an id from `GET judge0/languages`"}
      stdin?: {is: string|null, description: The program's standard input}
      expected_output?: {is: string|null, description: "If it is given, any other output is a wrong answer"}
      additional_files?: {is: string|null, description: "A zip, always in base64"}
      compiler_options?: {is: string|null, description: "Words, with a shell's quotes"}
      command_line_arguments?: {is: string|null, description: "Words, with a shell's quotes"}
      callback_url?: {is: string|null, description: Gets the result by PUT}
      cpu_time_limit?: {is: number|string, description: Seconds}
      cpu_extra_time?: {is: number|string, description: Seconds past its limit before a program is stopped}
      wall_time_limit?: {is: number|string, description: Seconds}
      memory_limit?: {is: number, description: KB}
      stack_limit?: {is: integer, description: KB}
      max_processes_and_or_threads?: {is: integer, description: Counted together}
      max_file_size?: {is: integer, description: "KB, for each stream too"}
      number_of_runs?: {is: integer, default: 1, description: Time and memory are the mean of the runs}
      redirect_stderr_to_stdout?: {is: boolean, description: "Puts both in `stdout`"}
      enable_per_process_and_thread_time_limit?: {is: boolean, description: "Time counts for all processes together
        either way"}
      enable_per_process_and_thread_memory_limit?: {is: boolean, description: "Memory counts for all processes together
        either way"}
      enable_network?: {is: boolean, description: True is refused}
    examples: [{source_code: "print(int(input()) * 2)", language_id: 71, stdin: "21", expected_output: "42"}]
  Judge0Submission:
    extends: Judge0Request
    fields:
      token?: string
      status?: $Judge0Status
      status_id?: integer
      language?: $Judge0Name
      stdout?: string|null
      stderr?: string|null
      compile_output?: string|null
      message?: string|null
      exit_code?: integer|null
      exit_signal?: integer|null
      time?: {is: string|null, description: CPU seconds}
      wall_time?: string|null
      memory?: {is: integer|null, description: KB}
      created_at?: string
      finished_at?: string|null
