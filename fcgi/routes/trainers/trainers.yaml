tag: Trainers
about: "The reward protocols of OpenRLHF, slime and open-instruct. A failure of the service is a 5xx, and one of the
  problem a 422; neither is ever a reward of 0."
foreign: true

operations:
  POST /reward/openrlhf:
    id: rewardOpenRlhf
    runs: true
    summary: Score answers for OpenRLHF
    scope: run
    query: &options
      all_or_nothing: {is: boolean, description: "Score 1 or 0, and stop at the first failure"}
      language: {is: string, description: That of the answers}
      timeout: {is: number, description: Seconds for each case}
      memory_limit_MB: {is: integer, description: For each case}
      tolerance: {is: number, description: "As on `judge`"}
      compare: {is: string, description: "As on `judge`"}
      dataset: {is: string, description: Each label is then the id of one of its problems}
    body:
      fields:
        query: {is: [string], description: Each prompt followed by the model's reply}
        prompts?: {is: [string], description: "The prompt that each `query` starts with"}
        labels: {is: [$GroundTruth], description: "The tests of each `query`"}
      examples: [{query: ["Print 42.\n```python\nprint(42)\n```"], prompts: ["Print 42.\n"],
                  labels: ['{"inputs": [""], "outputs": ["42"]}']}]
    reply: {fields: {rewards: [number], scores: [number], extra_logs: object}}
  POST /reward/slime:
    id: rewardSlime
    runs: true
    summary: Score an answer for slime
    scope: run
    query: *options
    body:
      fields:
        prompt?: {is: any, description: What the model was asked}
        response: {is: string, description: The model's reply}
        label: $GroundTruth
      examples: [{prompt: Print 42., response: "```python\nprint(42)\n```", label: {inputs: [""], outputs: ["42"]}}]
    reply: number
  POST /test_program:
    id: testProgram
    runs: true
    summary: Run assertions for open-instruct
    scope: run
    body:
      extends: ProgramTests
      fields: {}
      examples: [{program: "def add(a, b): return a + b", tests: ["assert add(1, 2) == 3"]}]
    reply: $ProgramResults
  POST /test_program_stdio:
    id: testProgramStdio
    runs: true
    summary: Run tests of input and output for open-instruct
    scope: run
    body:
      extends: ProgramTests
      fields: {}
      examples: [{program: "print(2 * int(input()))", tests: [{input: "21", output: "42"}]}]
    reply: $ProgramResults
  POST /test_program_functional:
    id: testProgramFunctional
    runs: true
    summary: Run calls of a function for open-instruct
    scope: run
    body:
      extends: ProgramTests
      fields: {}
      examples: [{program: "def add(a, b): return a + b", tests: [{input: "1\n2", output: "3", fn_name: add}]}]
    reply: $ProgramResults

schemas:
  ProgramTests:
    fields:
      program: {is: string, description: Python source}
      tests?: $GroundTruth
      max_execution_time?: {is: number, default: 1, description: Seconds for each test}
  ProgramResults:
    fields:
      results: [{enum: [0, 1]}]
      runtimes: {is: [number], description: "Seconds, or -1 for a test that failed"}
