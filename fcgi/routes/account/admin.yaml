tag: Admin
about: Every account, the log of changes and the service's load. `proctor key add NAME --scope admin` makes the first key for these.

operations:
  GET /accounts:
    id: listAccounts
    summary: List or search the accounts, newest first
    scope: admin
    query:
      search: {is: string, description: "A part of the name in any letter case, or the id of one of its keys"}
      disabled: boolean
      limit: $PageLimit
      cursor: $Cursor
    reply: {fields: {accounts: [$ManagedAccount], next: string|null}}
  POST /accounts:
    id: createAccount
    summary: Create an account, with its plan and a first key
    description: 409 `account_exists` for a name that is taken.
    scope: admin
    status: 201
    body:
      extends: PlanChange
      fields:
        name: {is: string, description: "1 to 63 letters, digits and `_-.`, not starting with `-`"}
      examples: [{name: acme, max_concurrency: 8, prepaid: true}]
    reply:
      extends: ManagedAccount
      fields:
        key: {is: string, description: "A key of scope `full`, which is shown only this once"}
  GET /accounts/{name}:
    id: getManagedAccount
    summary: Show an account's plan and balance
    scope: admin
    reply: $ManagedAccount
  PATCH /accounts/{name}:
    id: changeAccount
    summary: Change a plan, or disable or enable an account
    description: Only the values that are given change.
    scope: admin
    query: {force: $Force}
    body: {extends: PlanChange, fields: {}, examples: [{max_requests_per_minute: 600}]}
    reply: $ManagedAccount
  POST /accounts/{name}/credit:
    id: creditAccount
    summary: Add to an account's balance
    scope: admin
    header:
      Idempotency-Key: {is: string, description: "A repeated request credits nothing more, and one with another body gets 409"}
    body:
      fields:
        amount_micros: {is: integer, minimum: -10000000000000, maximum: 10000000000000, description: Millionths; a negative amount takes away}
        note?: {is: string, description: Shown on the account's statement}
      examples: [{amount_micros: 25000000, note: invoice 17}]
    reply: $ManagedAccount
  GET /accounts/{name}/keys:
    id: listAccountKeys
    summary: List an account's keys
    scope: admin
    like: GET /keys
  POST /accounts/{name}/keys:
    id: createAccountKey
    summary: Create a key for an account
    scope: admin
    like: POST /keys
  DELETE /accounts/{name}/keys/{id}:
    id: revokeAccountKey
    summary: Revoke an account's key
    scope: admin
    like: DELETE /keys/{id}
  GET /accounts/{name}/settings:
    id: getAccountSettings
    summary: Show an account's own settings
    scope: admin
    like: GET /settings
  PATCH /accounts/{name}/settings:
    id: changeAccountSettings
    summary: Change an account's own settings
    scope: admin
    like: PATCH /settings
  GET /accounts/{name}/usage:
    id: getAccountUsage
    summary: Report an account's usage and charges
    scope: admin
    like: GET /usage
  GET /accounts/{name}/billing:
    id: getAccountBilling
    summary: Show an account's balance and statement
    scope: admin
    like: GET /billing
  GET /accounts/{name}/limits:
    id: getAccountLimits
    summary: Show how much of its limits an account has used
    scope: admin
    like: GET /limits
  GET /service/usage:
    id: getServiceUsage
    summary: Report the usage and charges of all accounts
    scope: admin
    like: GET /usage
  GET /service/load:
    id: getServiceLoad
    summary: Show what runs and waits now, and the nodes
    scope: admin
    reply:
      extends: LoadShare
      fields:
        ready: boolean
        message: {is: string|null, description: Why nothing can run}
        cpus: integer
        busy_cpus: {is: number, description: "The scheduler's estimate, which may exceed `cpus`"}
        memory_mb: {is: integer, description: What sandboxes may use}
        used_memory_mb: integer
        max_sandboxes: integer
        max_waiting: {is: integer, description: The bound on `requests`}
        accounts:
          is: [{extends: LoadShare, fields: {name: string}}]
          description: The 50 busiest of those that have requests or sessions
        fleet:
          is: $Fleet|null
          description: Null unless this is a gateway
  GET /changes:
    id: listChanges
    summary: List who changed what, newest first
    scope: admin
    query:
      account: {is: string, description: The account that was changed}
      action: $Action
      actor: {is: string, description: "A key's id or account, or a command's user or sudo user"}
      from: {is: string, format: date, description: "The first day, in UTC"}
      to: {is: string, format: date, description: The last day}
      limit: $PageLimit
      cursor: $Cursor
    reply: {fields: {changes: [$Change], next: string|null}}

schemas:
  Force: {is: boolean, default: false, description: "Go ahead even if no admin key would work afterwards, which is otherwise 409 `last_admin`"}
  Ceiling: {is: integer|null, minimum: 0, description: "Null or 0 is no ceiling, or leaves it to the configuration"}
  PlanChange:
    fields:
      disabled?: {is: boolean, description: All of its requests are refused}
      max_timeout_seconds?: $Ceiling
      max_memory_mb?: $Ceiling
      max_concurrency?: $Ceiling
      max_batch_size?: $Ceiling
      max_sessions?: $Ceiling
      max_storage_mb?: $Ceiling
      max_requests_per_minute?: $Ceiling
      max_monthly_executions?: $Ceiling
      max_monthly_spend_micros?: $Ceiling
      prepaid?: {is: boolean, description: It may spend only its balance}
      isolation?: {enum: [namespaces, gvisor]}
  ManagedAccount:
    extends: PlanChange
    fields:
      id: string
      name: string
      created_at: $Time
      balance_micros: integer
      monthly_executions: integer
      monthly_spend_micros: integer
  LoadShare:
    fields:
      requests: {is: integer, description: Those that are queued or running}
      running: {is: integer, description: Sandboxes}
      queued: {is: integer, description: Steps that wait for a sandbox}
      sessions: integer
      background_queued: integer
      background_running: integer
  Fleet:
    fields:
      broker_connected: boolean
      redeliveries: integer
      abandoned_steps: integer
      nodes:
        - fields:
            name: string
            state: {enum: [working, draining, refused]}
            running: {is: integer, description: Its sandboxes at the last heartbeat}
            cpus: integer
            memory_mb: integer
            gpus: integer
            languages: integer
            isolation: [string]
            message: {is: string|null, description: "Why it gets no work, or not in all its languages"}
  Action:
    enum: [account.create, account.change, account.credit, key.create, key.revoke, settings.change, callback_secret.rotate]
  Change:
    fields:
      id: string
      created_at: $Time
      actor:
        description: A request has an account, and a key except in local mode. A command has a user
        fields: {account: string|null, key: string|null, user: string|null, sudo_user: string|null}
      action: $Action
      account: string
      key: {is: string|null, description: The id of the key that was created or revoked}
      before: {is: object|null, description: The values that differ; null for what did not exist}
      after: object
      note: string|null
