tag: Importing
about: Files of problems, as they are published.

operations:
  POST /datasets/{name}/import:
    id: importDataset
    summary: Import a file into one of the account's datasets
    description: The body is JSON, JSON Lines, Parquet, or an archive of those or of Kattis packages. A bad row changes
      nothing, and is 400. An import that takes long is answered with 200 and spaces, and may still end in an error.
    scope: full
    query:
      mode: {enum: [add, replace, create], default: add, description: "What becomes of a set of that name; with `create` it is 409"}
      skip_bad: {is: boolean, default: false, description: "Leave out the rows that are bad, and list them"}
      type: {is: string, description: "The class, if neither the name nor the columns tell"}
      environment: {is: string, description: "For SWE-bench's rows: each one's environment, with columns in braces"}
      command: {is: string, description: "For SWE-bench's rows: the command that runs the tests"}
      ignore_columns: {is: string, description: "Columns of tests to do without, separated by commas"}
      rename_columns: {is: string, description: "`OLD:NEW`, separated by commas. The column `#` is a row's position"}
      filename: {is: string, description: "Names the file in messages, and a package that is all of its archive"}
      upload: {is: string, maxLength: 64, description: "A checksum of all the files, for a dataset that comes in several requests"}
      parts: {is: integer, minimum: 1, default: 1, description: "With `upload`, the number of files"}
      part: {is: integer, minimum: 0, description: "With `upload`, which file this is. Without it, the reply only says which is needed"}
    path: {name: examples}
    body:
      is: any
      examples: ['{"id": "triple", "prompt": "Triple a number.", "cases": [{"stdin": "2", "expected": "6"}]}']
    body_type: application/octet-stream
    reply: $Import

schemas:
  Import:
    fields:
      added?: {is: integer, description: 0 if the dataset was made of this very file}
      dataset?: {is: string, description: "Its name, which for an alias such as `humaneval` is not the path's"}
      replaced?: {is: integer, description: The problems that the dataset had and no longer has as they were}
      problems?: {is: integer, description: In the dataset now}
      type?: string
      ignored_columns?: [string]
      ignored_files?: [string]
      skipped?: {is: [string], description: "The first 1,000 bad rows, each with its place and its fault"}
      skipped_count?: integer
      next_part?: {is: integer, description: "In place of the rest, until an `upload` has all its parts"}
