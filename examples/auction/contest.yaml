# It needs OPENAI_API_KEY, ANTHROPIC_API_KEY and GEMINI_API_KEY.
# To take the guest's seat yourself:  stridelab run FILE --seat guest=human -n 1
description: Five models, a rule bidder and a guest at one table, rated by profit.

game: auction
seed: 1000
trials: 10
temperature: 0

parameters:
  items: items.jsonl
  order: random
  budget: 20000
  bidders:
    - {name: Ash}
    - {name: Birch}
    - {name: Cedar}
    - {name: Elm}
    - {name: Fir}
    - {name: Oak}
    - {name: guest}

seats:
  Ash: bdi@openai:gpt-4o
  Birch: bdi@openai:gpt-4o-mini
  Cedar: bdi@anthropic:claude-sonnet-5-5
  Elm: bdi@anthropic:claude-haiku-4-5
  Fir: bdi@google:gemini-3.5-flash-lite
  Oak: rule
  guest: reference

max_cost: 50
