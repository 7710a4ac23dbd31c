name: order
summary: how many units to order or make just once, when demand is uncertain
asked_as:
  - >-
    I place a single order before the season. Each unit costs so much and sells for more, unsold
    leftovers are worthless, and demand is equally likely to be any number. How many should I
    order or stock?
  - >-
    Pies cost me $2 to bake and sell for $5, and a charity pays $1 for leftovers. Demand is 10
    with chance 25%, 20 with 45% or 30 with 30%. How many do I bake?
  - >-
    There is one print run or batch. Spares go to a clearance dealer, and there is no penalty
    for selling out. How many should I print?
lines:
  - text: "A unit costs me {cost:amount}, and sells for {price:amount}."
    asks:
      price: What does one unit sell for?
      cost: What does one unit cost me?
    meanings: {cost: what a unit costs you, price: what a unit sells for}
  - text: "Demand can be {demand:count}, with chance {chance:share|none}."
    rows: demands
    lists: [demand]
    asks:
      demand: List the numbers of units that customers may want.
      chance: What is the probability that demand is {demand}?
    meanings: {demand: the demand, chance: its chance}
  - text: "A unit left over at the end fetches {salvage:amount|none}."
    asks: {salvage: "What do I get for each leftover unit?"}
    meanings: {salvage: what a unit left over fetches}
  - text: "Each missed sale costs me {penalty:amount|none}."
    asks: {penalty: "What penalty do I pay for each customer that I turn away?"}
    meanings: {penalty: the cost of a missed sale}
assumes: [I order once.]
rules: |
  odds = {row["demand"]: row["chance"] for row in demands}
  if any("is_end" in row for row in demands):
      odds = {level: 0 for level in range(min(odds), max(odds) + 1)}
  if not any(odds.values()):
      odds = {level: 1 / len(odds) for level in odds}
  if abs(sum(odds.values()) - 1) > 0.011:
      raise ValueError(f"the chances add up to {100 * sum(odds.values()):.0f}%")
  if len(odds) < 2 or not salvage < cost < price + penalty:
      raise ValueError("demand should vary, and a unit should cost less than it sells for")
  # Profit is linear between the levels of demand, and peaks where the chance of selling one more
  # unit no longer pays for it. The orders around that level are compared.
  levels, below = sorted(odds), 0
  for place, level in enumerate(levels):
      below += odds[level]
      if below >= (price + penalty - cost) / (price + penalty - salvage) - 1e-9:
          break
  order = choose("me", levels[max(place - 3, 0) : place + 4], name="order")
  profit = sum(
      p * (price * min(order, d) + salvage * max(order - d, 0) - penalty * max(d - order, 0))
      for d, p in odds.items()
  )
  return {"me": profit / sum(odds.values()) - cost * order}
