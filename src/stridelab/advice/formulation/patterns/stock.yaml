name: stock
summary: how many units to order or make when demand is uncertain
also_asked_as:
  - >-
    I place a single order before the season. Each unit costs so much and sells for more, unsold
    leftovers are worthless, and demand is equally likely to be any number. How many should I
    order or stock?
  - >-
    Each week I can reorder, with a delivery charge, storage costs and limited room. Customers who
    find none in stock go elsewhere. What inventory do I buy now for the highest expected profit?
lines:
  - text: "A unit costs me {cost:amount}, and sells for {price:amount}."
    meanings: {cost: what a unit costs you, price: what a unit sells for}
  - text: "A unit left over at the end fetches {salvage:amount|none}."
    meanings: {salvage: what a unit left over fetches}
  - text: "Demand is {demand:count} with chance {chance:share|equal}."
    rows: demands
    at_least: 2
    meanings: {demand: the demand, chance: its chance}
  - text: "Demand {spread:is just one of those|falls anywhere between those}."
    for_a_range: falls anywhere between those
  - text: "I can order in {periods:count} periods. I have {stock:count} now, and room for {room:count|none}."
    meanings: {periods: the number of periods, stock: your stock now, room: the most that you can hold}
  - text: "Each order costs {delivery:amount|none} extra, each unit held over costs {holding:amount|none}, and each missed sale {penalty:amount|none}."
    meanings: {delivery: the fixed cost of an order, holding: the cost of holding a unit, penalty: the cost of a missed sale}
example:
  request: >-
    Pies cost me $2 to bake and sell for $5, and a charity pays $1 for leftovers. Demand is 10 with
    chance 25%, 20 with 45% or 30 with 30%. How many do I bake?
  form: |
    A unit costs me $2, and sells for $5.
    A unit left over at the end fetches $1.
    Demand is 10 with chance 25%.
    Demand is 20 with chance 45%.
    Demand is 30 with chance 30%.
    Demand is just one of those.
    I can order in 1 periods. I have 0 now, and room for none.
    Each order costs none extra, each unit held over costs none, and each missed sale none.
assumes: ["Orders arrive at once, each period's demand is independent, and missed sales are lost."]
rules: |
  levels = [row["demand"] for row in demands]
  shares = [1 / len(demands) if row["chance"] == "equal" else row["chance"] for row in demands]
  if spread != "is just one of those":
      levels = list(range(min(levels), max(levels) + 1))
      shares = [1 / len(levels)] * len(levels)
  if abs(sum(shares) - 1) > 0.011 or periods < 1:
      raise ValueError(f"the chances add up to {100 * sum(shares):.0f}%")
  period, held = state or (1, stock)
  most = room or max(levels) * (periods - period + 1)
  order = choose("me", range(max(most - held, 0) + 1), name="order")
  held, paid = held + order, cost * order + (delivery if order else 0)

  def gain(demand):
      left = max(held - demand, 0)
      ending = salvage * left if period == periods else 0
      return price * (held - left) - holding * left - penalty * max(demand - held, 0) + ending

  if period == periods:
      return {"me": sum(p * gain(d) for d, p in zip(levels, shares)) / sum(shares) - paid}
  demand = chance({d: p / sum(shares) for d, p in zip(levels, shares)}, name="demand")
  return again((period + 1, max(held - demand, 0)), {"me": gain(demand) - paid})
