name: replacement
summary: whether to keep an ageing machine or replace it
asked_as:
  - >-
    Our machine is some years old, and its maintenance, upkeep and running costs rise with age. At
    the start of each year we can swap it for a new one, or trade it in. For the lowest total
    cost, do we keep or replace it now?
  - >-
    I need a scooter for three more years, and mine is one year old. A year's repairs cost 50
    when new, 120 at age one, 300 at two and 700 at three. A new one is 600, less 100 for the
    old. Renew or keep?
lines:
  - text: "It is needed for {periods:count} more periods, and its age now is {age:count}."
    asks:
      periods: For how many more years do I need one?
      age: How old is mine now?
    meanings: {periods: the number of periods left, age: its age now}
  - text: "A new one costs {price:amount}."
    asks: {price: "What is the price of a new one?"}
    meanings: {price: the price of a new one}
  - text: "At age {at:place}, a period's running cost is {upkeep:amount}."
    rows: costs
    lists: [upkeep]
    asks:
      upkeep: List the running costs, from new to oldest.
      at: ""
    meanings: {upkeep: "the running cost at age {at}"}
  - text: "An old one fetches {trade_in:amount|none}."
    asks: {trade_in: "What do I get for the old one?"}
    meanings: {trade_in: what an old one fetches}
  - text: "My options are {keep:option|keep} (keep it) and {replace:option|replace} (get a new one)."
    asks:
      keep: Which option means going on with the old one?
      replace: Which option means getting a new one?
assumes: ["There is no interest, and the last machine is worth nothing at the end."]
rules: |
  upkeep = {cost["at"]: cost["upkeep"] for cost in costs}
  if keep == replace or len(costs) < 2 or periods > 14:
      raise ValueError("two options, running costs by age and at most 14 periods are needed")
  total = 0
  for _ in range(periods):
      if choose("me", [keep, replace] if age in upkeep else [replace]) == replace:
          total, age = total + price - trade_in, 0
      total, age = total + upkeep[age], age + 1
  return {"me": -total}
