tag: Account
about: Keys, settings, records, usage and the bill.

operations:
  GET /account:
    id: getAccount
    summary: Show whose key this is
    scope: run
    reply: {fields: {name: string, scope: $Scope, key: string|null}}
  GET /limits:
    id: getLimits
    summary: Show how much of each limit is used
    description: Only the limits that the account has are listed. A `run` key sees no amounts of money.
    scope: run
    reply:
      fields:
        limits:
          - fields:
              name: {enum: [monthly_executions, monthly_spend_micros, credit_micros, requests_per_minute, storage_bytes]}
              limit: {is: integer|null, description: "For `credit_micros`, the balance"}
              used: {is: integer|null, description: With what unfinished work has reserved}
              reached: {is: boolean, description: Even the least work of its kind would be refused}
              resets_at: {is: $Time|null, description: When all of it is available again}
              set_by: {enum: [account, operator], description: Who can raise it}
  GET /keys:
    id: listKeys
    summary: List the account's keys
    scope: full
    reply: $Keys
  POST /keys:
    id: createKey
    summary: Create a key
    description: Its scope may not exceed the caller's.
    scope: full
    status: 201
    body:
      fields:
        name?: {is: string, description: A note on what it is for}
        scope?: {is: $Scope, description: "`run` runs and judges code, and `full` also manages the account"}
      examples: [{name: training, scope: run}]
    reply:
      extends: Key
      fields:
        key: {is: string, description: "The secret, which is shown only this once"}
  DELETE /keys/{id}:
    id: revokeKey
    summary: Revoke a key
    scope: full
    query: {force: $Force}
    reply: $Key
  GET /settings:
    id: getSettings
    summary: Show the settings and the plan
    scope: full
    reply: $Settings
  PATCH /settings:
    id: changeSettings
    summary: Change settings
    description: Null returns a limit to the plan's.
    scope: full
    body:
      fields:
        allow_new_episodes?: {is: boolean, description: "False refuses new episodes, and lets those that have started
          finish"}
        max_task_seconds?: {is: number|null, description: The longest time limit that a task may have}
        monthly_spend_limit_micros?: $Money
        allowed_origins?: $Origins
        keep?: $Keep
      examples: [{max_task_seconds: 30}]
    reply: $Settings
  GET /executions:
    id: listExecutions
    summary: List execution records, newest first
    description: >-
      A record must pass every filter. A filter that is given several times takes any of its values.
      `label.KEY=VALUE` filters by a label.
    scope: full
    query:
      <<: &filters
        verdict: {is: string, description: "Verdicts with commas between; `none` is a record without one"}
        status: {is: string, description: Statuses with commas between}
        reason: {is: string, description: "Reasons with commas between, or `none`"}
        route: {is: string, description: "As a record names it, such as `judge`"}
        language: {is: string, description: A language's id}
        dataset: {is: string, description: A dataset's name}
        problem: {is: string, description: A problem's id}
        episode: {is: string, description: An episode's id}
        kept: {is: boolean, description: Whether its request and result are kept}
        from: {is: string, description: "A day in UTC, or an RFC 3339 time"}
        to: {is: string, description: The same; all of that day or second is included}
      limit: {is: $PageLimit, description: "For CSV, 100,000 at most and by default"}
      cursor: $Cursor
      format: {enum: [json, csv], default: json}
    reply: {fields: {executions: [$Record], next: string|null}}
    also: [text/csv]
  GET /executions/summary:
    id: summariseExecutions
    summary: Count verdicts and average scores, by time, label or problem
    description: It takes the filters of `GET executions`, with `label.KEY=VALUE`.
    scope: full
    query:
      <<: *filters
      group_by:
        is: string
        default: time
        description: "`time`, `problem`, `dataset`, `language`, `route`, `episode` or `label.KEY`"
      always: {enum: [pass, fail], description: "Only the groups that never failed, or never passed"}
      min_runs: {is: integer, minimum: 1, default: 1}
      limit: {is: integer, minimum: 1, maximum: 20000, default: 5000, description: Those with the most runs are shown}
    reply:
      fields:
        group_by: string
        totals: $RunCounts
        labels: {is: [string], description: "The keys of these records' labels, 100 at most"}
        period_seconds: {is: integer|null, description: Of each row by time}
        groups: {is: integer, description: How many rows there are without a limit}
        runs_without_value: integer
        runs_not_grouped: {is: integer, description: "Those whose value is not among the newest 100,000"}
        rows: [{extends: RunCounts, fields: {"from?": $Time, "to?": $Time, "value?": string, "dataset?": string|null}}]
  GET /executions/{id}:
    id: getExecution
    summary: Show one record
    scope: full
    query:
      output: {is: boolean, default: false, description: Add what is kept of its request and result}
    reply: $KeptRun
  POST /executions/{id}/replay:
    id: replayExecution
    runs: true
    summary: Run a kept request again
    description: >
      The reply is a new record, which is charged, is kept unless `keep` says otherwise, and has only the labels that
      are sent now. A run that is not kept, or that depended on a session, gives 409.
    scope: full
    body_optional: true
    body: {fields: {}, examples: [{labels: {why: flaky}}]}
    reply: $KeptRun
  DELETE /executions/{id}/output:
    id: deleteOutput
    summary: Delete what is kept of one run
    description: Its record stays.
    scope: full
    reply: $Record
  DELETE /executions/output:
    id: deleteAllOutput
    summary: Delete what is kept of all the account's runs
    scope: full
    reply: {fields: {deleted: integer}}
  GET /usage:
    id: getUsage
    summary: Report usage and charges
    scope: full
    query:
      from: {is: string, format: date, description: The first day; by default that of this month}
      to: {is: string, format: date, description: The last day}
      group_by: {enum: [day, language, key, account], default: day, description: What each row stands for}
      format: {enum: [json, csv], default: json, description: Of the reply}
    reply: $Report
    also: [text/csv]
  GET /billing:
    id: getBilling
    summary: Show prices, the balance and a statement
    scope: full
    query:
      from: {is: string, format: date, description: "The statement's first day, in UTC; by default that of this month"}
      to: {is: string, format: date, description: Its last day}
    reply:
      fields:
        prices:
          fields:
            execution_micros: $Money
            cpu_second_micros: $Money
            gib_second_micros: $Money
            idle_gib_second_micros?: {is: integer, description: For the memory of idle sessions; absent while that is free}
        balance_micros: integer
        reserved_micros: {is: integer, description: The most that unfinished episodes can still cost}
        monthly_spend_limit_micros: $Money
        monthly_executions: integer
        statement:
          extends: Report
          fields:
            credits: [{fields: {amount_micros: integer, note: string|null, created_at: $Time}}]

schemas:
  Scope: {enum: [run, full, operator, admin]}
  Money: {is: integer|null, description: Millionths of the operator's currency; null without a price or a limit}
  CleanupStatus: {enum: [pending, done, failed], description: "`done` once the sandbox was seen to be gone"}
  PageLimit: {is: integer, minimum: 1, maximum: 1000, default: 50}
  Cursor: {is: string, description: The previous page's `next`}
  Keys:
    fields:
      keys: {is: [$Key], description: "Up to 1,000: those in force first, and of each kind the newest first"}
      truncated: {is: boolean, description: Whether the account has more}
  Key:
    fields: {id: string, name: string|null, scope: $Scope, created_at: $Time, revoked_at: $Time|null}
  Origins:
    is: [string]
    maxItems: 100
    description: "The web pages that may call with the account's keys, such as `https://app.example.com`"
  Settings:
    fields:
      allowed_origins: $Origins
      allow_new_episodes: boolean
      max_task_seconds: number
      monthly_spend_limit_micros: $Money
      keep: $Keep
      kept_bytes: integer
      plan:
        description: The operator's ceilings; null is none
        fields:
          max_timeout_seconds: integer
          max_memory_mb: integer
          max_concurrency: integer|null
          max_batch_size: integer|null
          max_sessions: integer|null
          max_requests_per_minute: integer|null
          max_monthly_executions: integer|null
          max_monthly_spend_micros: $Money
          max_storage_mb: integer|null
          max_kept_mb: integer
          keep_output_seconds: integer|null
          prepaid: boolean
          isolation: {enum: [namespaces, gvisor]}
  Record:
    fields:
      id: string
      route: string
      episode: string|null
      language: string|null
      status:
        enum: [running, completed, error, timeout, sandbox_error, queued, cancelling, cancelled, failed]
        description: The last four are for background work that has no record of its own, which is never listed
      reason: $Reason
      cleanup_status: $CleanupStatus
      execution_time_ms: $Measure
      cpu_time_ms: $Measure
      queue_time_ms: $Measure
      memory_used_kb: $Measure
      charge_micros: $Money
      created_at: $Time
      verdict: {is: $Verdict|null, description: Null for a program that was only run}
      score: $Score
      passed: integer|null
      total: integer|null
      dataset: string|null
      problem: string|null
      labels: {is: object, additionalProperties: {type: string}}
      kept: {is: boolean, description: Whether its request and result are kept}
      not_kept:
        enum: [not_asked, passed, disabled, unsupported, lost, evicted, expired, deleted, null]
        description: Why they are not; null if they are, and while it runs
      replay_of: string|null
      same_as:
        is: string|null
        description: For a reward's item that did not run, the record of the item with the same code and tests
      callback?: $Callback
  RunCounts:
    fields:
      runs: integer
      failed: {is: integer, description: Runs whose verdict blames the answer}
      verdicts: {is: object, additionalProperties: {type: integer}}
      unjudged:
        is: object
        additionalProperties: {type: integer}
        description: "Runs without a verdict, by status or as `cancelled`"
      scored: integer
      mean_score: {is: number|null, description: Of the runs that have a score}
  Labels:
    is: object
    additionalProperties: {type: [string, number, boolean]}
    description: >
      For the record: up to 16, with keys of up to 64 bytes and values of up to 256. One that does not fit is left out,
      with a warning
  LabelList: {is: string, description: "Labels, as in `step=12,run=a`. The query may have `label.step=12` instead"}
  Keep:
    enum: [none, failures, all]
    description: Which runs have their request and result kept. A request's own comes before the account's setting
  ProblemName: {is: string|integer, description: "The record's `problem`, where the tests come with the request"}
  Cuts:
    is: object
    description: "For each text beside it that is not whole: its `start` and `end` in the whole, which has `bytes`"
  KeptRun:
    extends: Record
    fields:
      operation?: {is: string|null, description: "What `request` is the body of; null if it cannot be replayed"}
      request?: object|null
      omitted?: {is: array|null, items: {type: string}, description: Fields of the request that were too large to keep}
      result?: $KeptResult|null
  KeptResult:
    description: The same for every route. A program that was only run has its streams here, and a judged one `cases`
    fields:
      code?: string
      completion?: string
      extracted_code?: string
      function?: string
      compile_output?: string
      stdin?: string
      stdout?: string
      stderr?: string
      exit_code?: integer
      message?: string
      cut?: $Cuts
      cases?: {is: [$KeptCase], maxItems: 200}
  KeptCase:
    fields:
      index: {is: integer, description: From 0}
      id?: any
      kind?: {enum: [stdin, function, assertion, named]}
      hidden?: boolean
      verdict: $Verdict
      score: $Score
      execution_time_ms?: $Measure
      memory_used_kb?: $Measure
      exit_code?: integer
      input?: {is: string, description: "Its stdin, its arguments as JSON, its test's source or its test's name"}
      expected?: string
      actual?: string
      stdout?: {is: string, description: Unless that is the answer}
      stderr?: string
      message?: string
      cut?: $Cuts
      difference?:
        description: The line of the answer, and the number of characters before the difference in each text as given
        fields: {line: integer, expected_at: integer, actual_at: integer}
  Usage:
    fields:
      executions: integer
      errors: {is: integer, description: "`program_errors` and `cancelled` together"}
      program_errors: integer
      cancelled: integer
      timeouts: integer
      sandbox_errors: integer
      execution_time_ms: $Measure
      cpu_time_ms: $Measure
      memory_gib_ms: $Measure
      unmeasured: {is: integer, description: Executions that lack a duration or a CPU time}
      charge_micros: $Money
      unpriced: {is: integer, description: Executions whose charge is null}
  Report:
    fields:
      from: string
      to: string
      group_by: string
      totals: $Usage
      rows: [{extends: Usage, fields: {"day?": string, "language?": string|null, "key?": string|null, "account?": string}}]
