name: stopping
summary: offers or prices come one after another, and each must be taken or lost
also_asked_as:
  - >-
    I have an offer in hand, and if I pass it is gone. More buyers or job offers will come one
    after another, each drawn independently, and I must take the last. Searching costs a fee. Do I
    accept or wait?
  - >-
    Each day the price is drawn afresh, and I must buy or sell by the last day. Above what
    threshold should I stop and take today's?
lines:
  - text: "I want the {goal:highest|lowest} amount. My options are {take:option} (take it) and {wait:option} (go on)."
  - text: "The offer before me now is {now:amount|none}."
    meanings: {now: the offer before you now}
  - text: "{left:count} more offers can come, and each costs me {fee:amount|none} to wait for."
    meanings: {left: the number of offers still to come, fee: the cost of waiting for each}
  - text: "An offer is {amount:amount} with chance {chance:share|equal}."
    rows: offers
    at_least: 2
    meanings: {amount: the offer, chance: its chance}
  - text: "Offers {spread:are just those amounts|fall anywhere between those amounts}."
    for_a_range: fall anywhere between those amounts
  - text: "I ask {asks:what to do|the least that I should accept}."
example:
  request: >-
    A dealer offers 510 for my cello. Three more will call, each offering 400 with chance 0.3 or 600
    with chance 0.7, and every extra visit costs me 20. I cannot go back. Sell or hold?
  form: |
    I want the highest amount. My options are sell (take it) and hold (go on).
    The offer before me now is 510.
    Three more offers can come, and each costs me 20 to wait for.
    An offer is 400 with chance 0.3.
    An offer is 600 with chance 0.7.
    Offers are just those amounts.
    I ask what to do.
assumes: ["Offers are independent, a refused one is gone, and the last must be taken."]
wanted:
  the least that I should accept: {figure: worth, of: "{wait}"}
rules: |
  if take == wait or left < 1:
      raise ValueError("two options and at least one more offer are needed")
  sign = 1 if goal == "highest" else -1
  amounts = [offer["amount"] for offer in offers]
  shares = [1 / len(offers) if offer["chance"] == "equal" else offer["chance"] for offer in offers]
  if spread != "are just those amounts":
      low, high = min(amounts), max(amounts)
      amounts, shares = [low + (high - low) * (n + 0.5) / 1000 for n in range(1000)], [0.001] * 1000
  if abs(sum(shares) - 1) > 0.011:
      raise ValueError(f"the chances add up to {100 * sum(shares):.0f}%")
  if choose("me", [take, wait]) == take:
      return {"me": sign * now}
  # Work back from the last offer: each is taken if it beats going on.
  going_on = float("-inf")
  for _ in range(left):
      going_on = sum(p * max(sign * a, going_on) for a, p in zip(amounts, shares)) / sum(shares) - fee
  return {"me": going_on}
