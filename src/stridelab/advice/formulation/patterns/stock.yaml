name: stock
summary: how many units to order now, when I can order again each week or month
asked_as:
  - >-
    Each week I can reorder, with a delivery charge, storage costs and limited room. Customers who
    find none in stock go elsewhere. What inventory do I buy now for the highest expected profit?
  - >-
    The shop restocks each month for ever, with a discount factor. One customer comes with some
    probability, or the sale is lost. Freight is charged per order, and each unit left costs
    something to hold.
  - >-
    There are a few months left in the season. I have some on the shelf, and can hold only so many.
    Orders arrive at once. Demand each month is none, one or two, independently.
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
  - text: "The number of periods is {periods:count|for ever}. I have {stock:count} now, and room for {room:count}."
    asks:
      periods: How many weeks or months are left?
      stock: How many are in stock now?
      room: How many can be stored at most?
    else_asks: {periods: "Does this go on for ever?"}
    meanings: {periods: the number of periods, stock: your stock now, room: the most that you can hold}
  - text: "The discount factor is {discount:share|none}."
    asks: {discount: "What is the discount factor?"}
    meanings: {discount: the discount factor}
  - text: "Each order costs {delivery:amount|none} extra, and each unit held over costs {holding:amount|none}."
    asks:
      delivery: What is the fixed charge for each delivery?
      holding: What does it cost to keep one unsold unit?
    meanings: {delivery: the fixed cost of an order, holding: the cost of holding a unit}
  - text: "A unit left over at the end fetches {salvage:amount|none}."
    asks: {salvage: "What do I get for each leftover unit?"}
    meanings: {salvage: what a unit left over fetches}
  - text: "Each missed sale costs me {penalty:amount|none}."
    asks: {penalty: "What penalty do I pay for each customer that I turn away?"}
    meanings: {penalty: the cost of a missed sale}
assumes: ["Orders arrive at once, each period's demand is independent, and missed sales are lost."]
rules: |
  odds = {row["demand"]: row["chance"] for row in demands}
  if any("is_end" in row for row in demands):
      odds = {level: 0 for level in range(min(odds), max(odds) + 1)}
  if not any(odds.values()):
      odds = {level: 1 / len(odds) for level in odds}
  elif max(odds) == 1:
      odds[0] = 1 - odds[1]
  if abs(sum(odds.values()) - 1) > 0.011 or len(odds) < 2 or cost >= price + penalty:
      raise ValueError(f"the chances add up to {100 * sum(odds.values()):.0f}%, or nothing pays")
  odds = {level: p / sum(odds.values()) for level, p in odds.items()}
  if periods == "for ever" and not discount:
      raise ValueError("with no last period, a discount factor is needed")
  period, held = state or (1, stock)
  is_last = period == periods
  order = choose("me", range(max(room - held, 0) + 1), name="order")
  held, paid = held + order, cost * order + (delivery if order else 0)

  def gain(demand):
      left = max(held - demand, 0)
      kept = (salvage * is_last - holding) * left
      return price * (held - left) + kept - penalty * max(demand - held, 0) - paid

  if is_last:
      return {"me": sum(p * gain(level) for level, p in odds.items())}
  demand = chance(odds, name="demand")
  after = (period + (periods != "for ever"), max(held - demand, 0))
  return again(after, {"me": gain(demand)}, discount=discount or 1)
