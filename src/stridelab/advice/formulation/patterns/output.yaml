name: output
summary: how much to produce, when the price falls with my output and a rival's
asked_as:
  - >-
    Two firms supply the market, and each chooses a quantity. The price per tonne or crate is a
    sum minus the total that the two produce. Each unit costs us one amount and them another,
    with no fixed costs. We commit to our output first, and the rival sees how much, or we
    choose at once. How many should we produce or grow?
lines:
  - text: "With no output the price would be {top:amount}."
    asks: {top: "What is the price before anything is taken off?"}
    meanings: {top: the price with no output}
  - text: "A unit costs me {my_cost:amount}, and them {their_cost:amount}."
    asks:
      my_cost: What does one unit cost me?
      their_cost: What does one unit cost the rival?
    repeats: [their_cost]
    meanings: {my_cost: your cost of a unit, their_cost: their cost of a unit}
  - text: "The price falls by {slope:amount|none} for each unit that either of us makes."
    asks: {slope: "By how much does the price fall for each unit produced?"}
    meanings: {slope: the fall in price for each unit}
  - text: "The rival {they:sees|does not see} my output before choosing."
    asks: {they: "Does the rival see my output before choosing theirs?"}
    affirms: {they: sees}
  - text: "We choose {timing:at the same time|unknown}."
    unless: {they: [sees]}
    asks: {timing: "Do we both choose at the same time?"}
    affirms: {timing: at the same time}
    meanings: {timing: "who chooses first, as a correction, or `at the same time`"}
assumes: ["Unless it is stated, the price falls by 1 for each unit."]
rules: |
  slope = slope or 1
  leader = "me" if they == "sees" else "both at once"
  if top <= max(my_cost, their_cost):
      raise ValueError("the price should start above both costs, and fall")
  ours, theirs = (top - my_cost) / slope, (top - their_cost) / slope
  # Each side's best reply is half of what the other leaves of its market.
  best = {"me": ours - theirs / 2, "both at once": (2 * ours - theirs) / 3}[leader]
  if not 0 < best < theirs:
      raise ValueError("one side would produce nothing")
  mine = choose("me", sorted({round(best * tenths / 10, 6) for tenths in range(21)}), name="output")
  rival = max(theirs - mine, 0) / 2 if leader == "me" else ours - 2 * best
  return {"me": mine * slope * (ours - mine - rival)}
