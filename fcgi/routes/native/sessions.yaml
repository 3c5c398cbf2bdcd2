tag: Sessions
about: One sandbox that keeps its files, packages and variables from call to call. One that has ended answers 409.

operations:
  POST /sessions:
    id: openSession
    runs: true
    summary: Open a session
    scope: run
    status: 201
    body_optional: true
    body:
      fields:
        language?: $Language
        idle_ttl?: {is: number, default: 900, description: Seconds without a call after which it ends}
        memory_limit_MB?: $MemoryLimit
        environment?: $EnvironmentName
        files?: $Files
        packages?: {is: [string], maxItems: 100, description: Installed once the files are there}
      examples: [{language: python}]
    reply: $Session
  POST /sessions/{id}/fork:
    id: forkSession
    runs: true
    summary: Open a session with a copy of another's files and packages
    description: It has the same language and memory limit. Python's and JavaScript's variables are not copied.
    scope: run
    status: 201
    body_optional: true
    body:
      fields:
        idle_ttl?: {is: number, description: That of the other session by default}
      examples: [{}]
    reply: $Session
  GET /sessions:
    id: listSessions
    summary: List the open sessions
    scope: run
    reply: {fields: {sessions: [$Session]}}
  GET /sessions/{id}:
    id: getSession
    summary: Show a session
    scope: run
    reply: $Session
  DELETE /sessions/{id}:
    id: endSession
    summary: End a session
    description: Cancels any call. It may be repeated.
    scope: run
    reply: {fields: {id: string, status: {enum: [ended]}, cleanup_status: $CleanupStatus}}
  POST /sessions/{id}/execute:
    id: executeInSession
    runs: true
    summary: Run a program in a session
    description: Calls to one session take turns. The language and the memory limit default to the session's.
    scope: run
    body: $CallRequest
    reply: $SessionCall
  POST /sessions/{id}/install:
    id: installInSession
    runs: true
    summary: Install packages with pip or npm
    description: From the server's package store, or from files in the session.
    scope: run
    body:
      fields:
        packages: {is: [string], minItems: 1, maxItems: 100, description: "Names or requirements, as pip or npm takes
          them"}
        language?: {is: string, description: Whose installer to use; the session's by default}
        timeout?: $Seconds
      examples: [{packages: [sortedcontainers]}]
    reply: $SessionCall
  PUT /sessions/{id}/files/{path}:
    id: putSessionFile
    summary: Write a file
    description: The body is the file. The path starts in /work, and may contain slashes.
    scope: run
    path: {path: notes.txt}
    body: {is: any, examples: [Some text.]}
    body_type: application/octet-stream
    reply: {fields: {path: string, size: integer}}
  GET /sessions/{id}/files/{path}:
    id: getSessionFile
    summary: Read a file
    scope: run
    reply: any
    reply_type: application/octet-stream
  DELETE /sessions/{id}/files/{path}:
    id: deleteSessionFile
    summary: Remove a file, or a folder with all that it holds
    scope: run
    reply: {fields: {path: string}}
  GET /sessions/{id}/files:
    id: listSessionFiles
    summary: List the files beneath /work
    description: In the order of their paths, 10,000 to a page.
    scope: run
    query: {cursor: $Cursor}
    reply:
      fields:
        files:
          - fields:
              path: {is: string, description: Relative to /work}
              size: integer
              link?: {is: string, description: The target of a symbolic link}
        next: string|null

schemas:
  Session:
    fields:
      id: {is: string, description: Also the id of the execution that opened it}
      language: string
      environment: string|null
      memory_limit_MB: integer
      idle_ttl: integer
      created_at: $Time
      expires_at: {is: $Time, description: If no call comes before then}
  SessionCall:
    extends: Execution
    fields:
      results:
        description: The value of the last expression, each figure, and whatever else was displayed, in order
        is:
          - fields:
              text/plain: string
              text/html?: string
              text/markdown?: string
              text/latex?: string
              image/svg+xml?: string
              image/png?: {is: string, description: In base64}
              image/jpeg?: {is: string, description: In base64}
      results_left_out?: {is: integer, description: How many results or forms of one were too many or too large}
      state_reset: {is: boolean, description: Variables were lost; files were not}
      session_ended: {is: boolean, description: The session did not survive this call}
