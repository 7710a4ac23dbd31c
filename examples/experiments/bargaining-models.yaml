# See what it may cost:  stridelab run examples/experiments/bargaining-models.yaml --dry-run
# It needs OPENAI_API_KEY, ANTHROPIC_API_KEY and GEMINI_API_KEY, or one model given with --model.
description: Three hosted models bargain against optimal play, with and without STRIDE.

game: bargaining
parameters: {tick: 0.01}
seed: 1000
trials: 20
reasoning_effort: none

players: [stride, direct]
opponent: reference

grid:
  model:
    - openai:gpt-6-luna
    - anthropic:claude-haiku-4-5
    - google:gemini-3.5-flash-lite
  rounds: [3, 6, 9]

max_cost: 10
requests_per_minute: 300
