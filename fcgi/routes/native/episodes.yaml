tag: Episodes
about: Stored challenges, and runs of them or of a dataset in the background.

operations:
  GET /challenges:
    id: listChallenges
    summary: List the challenges, without their tasks
    scope: full
    reply: {fields: {challenges: [$ChallengeSummary]}}
  PUT /challenges/{name}:
    id: putChallenge
    summary: Create or replace a challenge
    path: {name: double}
    description: A precondition that does not hold gets 412, with the code `already_exists` or `changed`.
    scope: full
    header:
      If-None-Match: {enum: ["*"], description: "Creates it, but replaces none"}
      If-Match: {is: string, description: "Replaces it only if it still has this ETag"}
    body:
      extends: Comparison
      first: [tasks, task_seconds, title, runtime]
      fields:
        tasks: {is: [$Case], minItems: 1, description: Its cases}
        task_seconds?: {is: $Seconds, description: Required unless `runtime` is `none`}
        title?: {is: string|null, description: A name for people to read}
        runtime?: {is: string, default: python-restricted, description: "A language, or `none` to compare answers"}
        languages?: {is: [string], description: "Those that an answer may be in, besides `runtime`, which defaults to the first"}
        pass_score?: {is: number, minimum: 0, maximum: 1, default: 1, description: "The least score with which an
          episode has `passed`"}
        memory_limit_MB?: $MemoryLimit
      examples: [{task_seconds: 2, tasks: [{stdin: "2", expected: "4"}]}]
    reply: $Challenge
  GET /challenges/{name}:
    id: getChallenge
    summary: Show a challenge
    scope: full
    reply: $Challenge
  GET /challenges/{name}/definition:
    id: getChallengeDefinition
    summary: Show a challenge as it is stored, to edit it
    scope: full
    reply:
      fields:
        etag: {is: string, description: For `If-Match`}
        definition: {is: string, description: "JSON text, without defaults or anything that is worked out"}
  DELETE /challenges/{name}:
    id: deleteChallenge
    summary: Delete a challenge
    scope: full
    header:
      If-Match: {is: string, description: "Deletes it only if it still has this ETag"}
    reply: {fields: {deleted: string}}
  POST /episodes:
    id: startEpisode
    runs: true
    summary: Start an episode
    description: Give `{challenge, code}`, `{challenge, completion}`, `{challenge, answers}` or `{dataset, completions}`.
    scope: full
    status: 202
    header:
      Idempotency-Key: {is: string, description: A repeated request gets the first one's episode}
    body: $EpisodeRequest
    worked: &episodes
      A dataset:
        dataset: starter
        completions: [{id: sum-of-line, completion: "print(sum(map(int, input().split())))"}]
      The challenge of the example above: {challenge: double, code: print(2 * int(input()))}
    reply: $Episode
  POST /episodes/price:
    id: priceEpisode
    runs: true
    summary: Check an episode and give its greatest price, without starting it
    scope: full
    body: $EpisodeRequest
    worked: *episodes
    reply:
      fields:
        task_count: integer
        executions: {is: integer, description: The tasks that would run. The others are decided at once and free.}
        max_price_micros: $Money
  GET /episodes:
    id: listEpisodes
    summary: List the episodes, newest first
    scope: full
    query: {limit: $PageLimit, cursor: $Cursor}
    reply: {fields: {episodes: [$EpisodeSummary], next: string|null}}
  GET /episodes/{id}:
    id: getEpisode
    summary: Show an episode and its tasks
    scope: full
    query:
      output: {is: boolean, description: Adds the code and each task's output}
      failed: {is: boolean, description: Lists only the tasks that have a verdict other than `accepted`}
      offset: {is: integer, minimum: 0, description: So many tasks are left out at the start}
      limit: {is: integer, minimum: 1, description: "The most tasks to list, up to 1,000 or `max_cases`. With `output`, that is the default."}
    reply: $Episode
  POST /episodes/{id}/cancel:
    id: cancelEpisode
    summary: Cancel an episode
    scope: full
    reply: $Episode

schemas:
  EpisodeRequest:
    fields:
      challenge?: {is: string, description: The name of a stored challenge}
      code?: {is: string, description: The program that runs for each of its tasks}
      completion?: {is: string, description: "A model's whole reply, in place of `code`"}
      language?: {is: string, description: "One of the challenge's `languages`. The default is the completion's tag, else `runtime`."}
      answers?: {is: array, description: "For a challenge whose `runtime` is `none`: one for each task, in order"}
      dataset?: {is: string, description: "In place of `challenge`"}
      completions?:
        description: With `dataset`. Each is one task of the episode.
        is:
          - fields:
              id: {is: $ProblemId, description: The problem}
              completion: {is: string, description: A model's whole reply to it}
      config?: $DatasetConfig
      callback_url?: $CallbackUrl
    examples: [{challenge: double, code: "print(2 * int(input()))"}]
  TaskOutput:
    description: Each text is cut at 16 KiB. A case's input and `expected` are here if the task failed and the case is not hidden.
    fields:
      stdout?: string
      stderr?: string
      returned?: {is: string, description: "A function's result, as JSON"}
      output_file?: string
      answer?: {is: string, description: Of a model-only challenge}
      exit_code?: integer
      signal?: integer
      message?: string
      difference?: object
      case?: {is: integer, description: "Which of a dataset problem's cases failed first, from 0"}
      stdin?: string
      args?: {is: string, description: As JSON}
      test?: string
      expected?: string
      extracted_code?: string
      hidden?: boolean
      truncated?: boolean
  ChallengeSummary:
    fields:
      name: string
      title: string|null
      runtime: string
      task_seconds?: number|null
      pass_score: number
      task_count: integer
      available: boolean
      runtime_message: {is: string|null, description: What the operator has to install}
      account_message: {is: string|null, description: Which setting or ceiling of the account would refuse an episode}
      max_price_micros: $Money
  Challenge:
    extends: ChallengeSummary
    fields:
      tasks: [$Case]
      memory_limit_MB?: integer
      languages?: [string]
      function?: string
      signature?: object
      compare?: string
      ignore_case?: boolean
      tolerance?: number|object
      checker?: object
      interactor?: object
      io_files?: object
      groups?: array
      helpers?: string
      continues?: string
      guard?: string
  EpisodeSummary:
    fields:
      id: string
      challenge: string|null
      dataset: string|null
      status:
        enum: [queued, running, cancelling, completed, cancelled, failed]
        description: "`failed` is the server's fault; `completed` does not imply `passed`"
      cleanup_status: $CleanupStatus
      score: number|null
      passed: boolean|null
      task_count: integer
      charge_micros: $Money
      max_price_micros: $Money
      output_expired: boolean
      created_at: $Time
      finished_at: $Time|null
  Episode:
    extends: EpisodeSummary
    fields:
      code?: string|null
      groups?: [$GroupScore]
      callback?: $Callback
      counts: {is: object, description: "How many of all the tasks have each verdict or, lacking one, each status"}
      tasks:
        - fields:
            id: $ProblemId
            position: {is: integer, description: From 0}
            status: {enum: [queued, running, completed, cancelled, failed]}
            verdict: $Verdict|null
            score: number|null
            cleanup_status: $CleanupStatus
            execution: {is: string|null, description: The id of its latest attempt}
            execution_time_ms: $Measure
            cpu_time_ms: $Measure
            memory_used_kb: $Measure
            charge_micros: $Money
            output?: $TaskOutput|null
