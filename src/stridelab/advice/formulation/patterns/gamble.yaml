name: gamble
summary: a one-off choice among options whose gains or costs depend on chance
asked_as:
  - >-
    Should I buy the insurance, the warranty or the cheaper plan, or go without? There is some
    chance of damage or a fault with a repair bill, and otherwise nothing happens. I want the
    lowest expected cost.
  - >-
    I can take a sure sum, or invest in a risky project that succeeds with some probability and
    otherwise fails. I am risk neutral and go by the average. Which option is best?
  - >-
    I can sue for a fee of $3,000. There is a 30% chance of winning $20,000 and a 20% chance of
    $6,000, and otherwise I must pay their costs of $1,000. Or I can settle for $2,500. Should I
    sue or settle?
  - >-
    I can sell outright now, or spend more and finish it myself, with some chance that it takes
    off and brings in a lot, and otherwise it brings in little.
lines:
  - text: "I make {choices:one choice|another choice later}."
    asks: {choices: "If it goes badly at first, can I then pay to try again?"}
    affirms: {choices: another choice later}
    usually: [choices]
    only: {choices: a choice that is followed by another}
  - text: "With {option:option}, there is a chance of {chance:share} of a {way:benefit|cost} of {amount:amount}."
    rows: outcomes
    lists: [chance]
    asks:
      chance: ""
      option: 'Which of my options is this about: "{chance.sentence}"'
      amount: Which amount comes with the chance of {chance}?
      way: Does the text call the {amount} a loss or a bill to pay?
    affirms: {way: cost}
    meanings: {chance: the chance, amount: the amount}
  - text: "I have already spent {sunk:amount|none}, which plays no part."
    asks: {sunk: "How much has already been spent?"}
    usually: [sunk]
  - text: "Otherwise there is a {rest_way:benefit|cost} of {rest:amount|none}."
    asks:
      rest: What is the result otherwise, if it goes the other way?
      rest_way: Does the text call the {rest} a loss or a bill to pay?
    affirms: {rest_way: cost}
    meanings: {rest: the result otherwise}
  - text: "With {owner:option}, there is a {direction:benefit|cost} of {sum:amount} for sure."
    rows: sums
    lists: [sum]
    asks:
      sum: ""
      owner: Which of my options does the {sum} belong to?
      direction: Is the {sum} a cost or a benefit?
    meanings: {sum: "the amount with {owner}"}
  - text: "I can pick {pick:option}."
    rows: options
    lists: [pick]
    asks: {pick: ""}
assumes: ["An option's outcomes exclude one another."]
rules: |
  if len(options) < 2 or not outcomes:
      raise ValueError("two options and a chance are needed")
  picked, signs = choose("me", [row["pick"] for row in options]), {"benefit": 1, "cost": -1}
  risks = [row for row in outcomes if row["option"] == picked]
  own = [row for row in sums if row["owner"] == picked]
  stated = sum(row["chance"] for row in risks)
  if stated > 1 + 1e-9:
      raise ValueError(f"the chances for {picked} add up to {100 * stated:.0f}%")
  has_rest = 0 < stated < 1 - 1e-9
  if rest and not (len({row["option"] for row in outcomes}) == 1 and (has_rest or not risks)):
      raise ValueError("it is unclear what the last result belongs to")
  if risks and any(row["direction"] == "benefit" for row in own):
      raise ValueError(f"a benefit of {picked} has no chance")
  expected = sum(row["chance"] * signs[row["way"]] * row["amount"] for row in risks)
  expected += has_rest * (1 - stated) * signs[rest_way] * rest
  return {"me": expected + sum(signs[row["direction"]] * row["sum"] for row in own)}
