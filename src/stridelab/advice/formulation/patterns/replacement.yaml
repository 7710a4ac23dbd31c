name: replacement
summary: whether to keep an ageing machine or replace it
also_asked_as:
  - >-
    Our machine is some years old, and its maintenance, upkeep and running costs rise with age. At
    the start of each year we can swap it for a new one, or trade it in. For the lowest total
    cost, do we keep or replace it now?
lines:
  - text: "My options are {keep:option} (keep it) and {replace:option} (get a new one)."
  - text: "It is needed for {periods:count} more periods, and its age now is {age:count}."
    meanings: {periods: the number of periods left, age: its age now}
  - text: "A new one costs {price:amount}, and an old one fetches {trade_in:amount|none}."
    meanings: {price: the price of a new one, trade_in: what an old one fetches}
  - text: "At age {at:count}, a period's running cost is {upkeep:amount}."
    rows: costs
    at_least: 2
    meanings: {at: the age, upkeep: the running cost}
example:
  request: >-
    I need a scooter for three more years, and mine is one year old. A year's repairs cost 50 when new,
    120 at age one, 300 at two and 700 at three. A new one is 600, less 100 for the old. Renew or keep?
  form: |
    My options are keep (keep it) and renew (get a new one).
    It is needed for three more periods, and its age now is one.
    A new one costs 600, and an old one fetches 100.
    At age 0, a period's running cost is 50.
    At age one, a period's running cost is 120.
    At age two, a period's running cost is 300.
    At age three, a period's running cost is 700.
assumes: ["There is no interest, and the last machine is worth nothing at the end."]
rules: |
  upkeep = {cost["at"]: cost["upkeep"] for cost in costs}
  if keep == replace or 0 not in upkeep or periods > 14:
      raise ValueError("two options, the running cost when new and at most 14 periods are needed")
  total = 0
  for _ in range(periods):
      if choose("me", [keep, replace] if age in upkeep else [replace]) == replace:
          total, age = total + price - trade_in, 0
      total, age = total + upkeep[age], age + 1
  return {"me": -total}
