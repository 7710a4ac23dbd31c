name: stopping
summary: offers or prices come one after another, and each must be taken or lost
asked_as:
  - >-
    I have an offer in hand, and if I pass it is gone. More buyers or job offers will come one
    after another, each drawn independently, and I must take the last. Searching costs a fee. Do I
    accept or wait?
  - >-
    Each day the price is drawn afresh, and I must buy or sell by the last day. Above what
    threshold should I stop and take today's?
  - >-
    A dealer offers 510 for my cello. Three more will call, each offering 400 with chance 0.3 or
    600 with chance 0.7, and every extra visit costs me 20. I cannot go back. Sell or hold?
  - >-
    People come one at a time, and each makes an offer that is uniform between two amounts.
    Nobody comes back once I turn them down. What is the least that I should accept from the
    first?
  - >-
    Every quote that I collect costs me something, and there are endless shops. What is the
    highest quote to take rather than keep looking?
lines:
  - text: "I am {side:selling|buying}, and the offer before me now is {now:amount|none}."
    asks:
      side: Am I buying or selling?
      now: What offer have I already received?
    meanings: {now: the offer before you now}
  - text: "An offer can be {amount:amount}, with chance {chance:share|none}."
    rows: offers
    lists: [amount]
    asks:
      amount: List the amounts that a future offer can be.
      chance: What is the probability of an offer of {amount}?
    meanings: {amount: the offer, chance: its chance}
  - text: "The number of offers after this one is {left:count|1|unlimited}."
    unless: {now: [none]}
    asks: {left: "How many more offers can come?"}
    else_asks: {left: "Can I get as many offers as I like?"}
    meanings: {left: the number of offers still to come}
  - text: "The number of offers in all is {total:count|unlimited}."
    when: {now: [none]}
    asks: {total: "How many offers are there in all?"}
    else_asks: {total: "Can I get as many offers as I like?"}
    meanings: {total: the number of offers in all}
  - text: "Each further offer costs me {fee:amount|none}."
    asks: {fee: "What do I pay to get each further offer?"}
    meanings: {fee: the cost of each further offer}
  - text: "My options are {take:option|accept} (take it) and {wait:option|wait} (go on)."
    unless: {now: [none]}
    asks:
      take: Which option means taking the offer now?
      wait: Which option means trying for a later offer?
  - text: "I ask for {asks:a choice|an amount}."
    unless: {now: [none]}
    asks: {asks: 'Is the answer to "{question}" a sum of money?'}
    affirms: {asks: an amount}
assumes: ["Offers are independent, a refused one is gone, and the last must be taken."]
wanted:
  an amount: {figure: payoff, of: the threshold}
  a choice: {}
says:
  an amount: Accept {} or better, and otherwise go on.
rules: |
  sign = 1 if side == "selling" else -1
  odds = {offer["amount"]: offer["chance"] for offer in offers}
  if any("is_end" in offer for offer in offers):
      low, high = min(odds), max(odds)
      odds = {low + (high - low) * (n + 0.5) / 1000: 0 for n in range(1000)}
  if not any(odds.values()):
      odds = {amount: 1 for amount in odds}
  elif abs(sum(odds.values()) - 1) > 0.011:
      raise ValueError(f"the chances add up to {100 * sum(odds.values()):.0f}%")
  is_endless, mass = "unlimited" in (left, total), sum(odds.values())
  if len(odds) < 2 or (now and take == wait) or (not fee if is_endless else (left or total - 1) < 1):
      raise ValueError("two options, a later offer that can vary, and a last offer or a cost are needed")

  def one_more(after):
      """The worth of seeing one more offer, which is taken if it beats `after`."""
      return sum(p * max(sign * amount, after) for amount, p in odds.items()) / mass - fee

  going_on = min(sign * amount for amount in odds) - fee
  if is_endless:
      # Going on is worth the same at every offer, and bisection finds that fixed point.
      most = max(sign * amount for amount in odds)
      for _ in range(50):
          middle = (going_on + most) / 2
          going_on, most = (middle, most) if one_more(middle) > middle else (going_on, middle)
  else:
      for _ in range(left or total - 1):
          going_on = one_more(going_on)
  takes = choose("me", [take, wait] if now else ["go on"]) == take
  return {"me": sign * now if takes else going_on, "the threshold": sign * going_on}
