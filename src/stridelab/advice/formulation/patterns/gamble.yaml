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
  - text: "If I pick {option:name}, then with chance {chance:share|certain|the rest} I {way:gain|pay} {amount:amount}."
    rows: effects
    at_least: 2
    meanings: {chance: the chance, amount: the amount}
example:
  request: >-
    I can sue for a fee of $3,000. There is a 30% chance of winning $20,000 and a 20% chance of
    $6,000, and otherwise I must pay their costs of $1,000. Or I can settle for $2,500. Should I sue
    or settle?
  form: |
    If I pick sue, then with chance certain I pay $3,000.
    If I pick sue, then with chance 30% I gain $20,000.
    If I pick sue, then with chance 20% I gain $6,000.
    If I pick sue, then with chance the rest I pay $1,000.
    If I pick settle, then with chance certain I gain $2,500.
assumes: [An option's outcomes exclude one another.]
rules: |
  options = list({effect["option"]: 0 for effect in effects})
  if len(options) < 2:
      raise ValueError("only one option was found")
  picked = choose("me", options)
  own = [effect for effect in effects if effect["option"] == picked]
  signed = [(e["chance"], e["amount"] if e["way"] == "gain" else -e["amount"]) for e in own]
  stated = sum(p for p, _ in signed if p not in ("certain", "the rest"))
  if stated > 1 + 1e-9:
      raise ValueError(f"the chances for {picked} add up to {100 * stated:.0f}%")
  shares = {"certain": 1, "the rest": 1 - stated}
  return {"me": sum(shares.get(p, p) * amount for p, amount in signed)}
