tag: Environments
about: Packages and files that are prepared once, and that a job, session, challenge or problem names in `environment`.

operations:
  PUT /environments/{name}:
    id: putEnvironment
    path: {name: numbers}
    summary: Build an environment
    description: >
      Writes the files, installs the packages and runs `setup`, in one sandbox, and replies when that has ended. What
      is then in /work is the environment. Work in progress keeps the version that it began with.
    scope: full
    body:
      fields:
        language?: {is: $Language, description: Whose installer gets the packages}
        packages?: {is: [string], maxItems: 100, description: "From the package store, or among the files"}
        files?: $Files
        setup?: {is: string, description: A shell script. Its first failing command fails the build}
        timeout?: {is: $Seconds, description: By default the plan's ceiling}
        memory_limit_MB?: $MemoryLimit
      examples: [{setup: "seq 100 > numbers.txt"}]
    reply: $EnvironmentBuild
  GET /environments:
    id: listEnvironments
    summary: List the account's environments and the operator's
    scope: run
    reply: {fields: {environments: [$Environment]}}
  GET /environments/{name}:
    id: getEnvironment
    summary: Show an environment's latest build
    scope: run
    reply: $EnvironmentBuild
  DELETE /environments/{name}:
    id: deleteEnvironment
    summary: Delete an environment
    description: Running jobs, open sessions and unfinished episodes keep it until they end.
    scope: full
    reply: {fields: {deleted: string}}

schemas:
  EnvironmentName: {is: string, description: "An environment to run in, from `GET environments`"}
  Environment:
    fields:
      name: string
      status: {enum: [building, ready, failed], description: Of the latest build}
      usable: {is: boolean, description: "Some version is ready, even if the latest build is not"}
      image: {is: string|null, description: "Where it came from, if it is an image"}
      shared: {is: boolean, description: It is the operator's}
      size_bytes: {is: integer, description: What it counts for in the storage quota}
      created_at: $Time
  EnvironmentBuild:
    extends: Environment
    fields:
      log: {is: string, description: The last 64 KiB of what the build printed}
      recipe?:
        description: What it was built from. Only a `GET` has it, for a full key of the account that built it.
        fields:
          language?: string
          packages?: [string]
          setup?: string
          timeout?: number|string
          memory_limit_MB?: number|string
          files: object
          omitted_files: {is: [string], description: "The paths of those that were too large to keep"}
