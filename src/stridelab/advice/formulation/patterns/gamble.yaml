name: gamble
summary: a one-off choice among options whose gains or costs depend on chance
also_asked_as:
  - >-
    Should I buy the insurance, the warranty or the cheaper plan, or go without? There is some
    chance of damage or a fault with a repair bill, and otherwise nothing happens. I want the
    lowest expected cost.
  - >-
    I can take a sure sum, or invest in a risky project that succeeds with some probability and
    otherwise fails. I am risk neutral and go by the average. Which option is best?
lines:
  - text: "The option {option:option} costs {cost:amount|none} up front, and brings {sure:amount|none} for sure."
    rows: options
    at_least: 2
    meanings: {cost: "what {option} costs", sure: "what {option} brings for sure"}
  - text: "With {option:option}, there is a chance of {chance:share|the rest} that I {way:gain|pay} {amount:amount}."
    rows: outcomes
    meanings: {chance: the chance, amount: the amount}
example:
  request: >-
    I can sue for a fee of $3,000. There is a 30% chance of winning $20,000 and a 20% chance of
    $6,000, and otherwise I must pay their costs of $1,000. Or I can settle for $2,500. Should I sue
    or settle?
  form: |
    The option sue costs $3,000 up front, and brings none for sure.
    The option settle costs none up front, and brings $2,500 for sure.
    With sue, there is a chance of 30% that I gain $20,000.
    With sue, there is a chance of 20% that I gain $6,000.
    With sue, there is a chance of the rest that I pay $1,000.
assumes: [An option's outcomes exclude one another.]
rules: |
  fixed = {row["option"]: row["sure"] - row["cost"] for row in options}
  if len(fixed) < len(options) or any(row["option"] not in fixed for row in outcomes):
      raise ValueError("each option needs one name of its own")
  picked = choose("me", list(fixed))
  own = [row for row in outcomes if row["option"] == picked]
  stated = sum(row["chance"] for row in own if row["chance"] != "the rest")
  if stated > 1 + 1e-9:
      raise ValueError(f"the chances for {picked} add up to {100 * stated:.0f}%")
  if [row["chance"] for row in own].count("the rest") > (stated > 0):
      raise ValueError(f"a chance for {picked} is missing")
  expected = 0
  for row in own:
      share = 1 - stated if row["chance"] == "the rest" else row["chance"]
      expected += share * row["amount"] * (1 if row["way"] == "gain" else -1)
  return {"me": fixed[picked] + expected}
