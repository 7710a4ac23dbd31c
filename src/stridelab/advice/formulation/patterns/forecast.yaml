name: forecast
summary: each of my options pays differently in each case, such as the weather; what a sure forecast is worth
asked_as:
  - >-
    I must commit to one of two plans before I know whether the weather or the market will be
    good, normal or bad. One makes a lot if it is dry and loses if it is wet, and the other
    makes less in each case. What is the most that I should pay for a perfect forecast?
  - >-
    Somebody could tell me for certain, and is never wrong, which it will be before I choose.
    Each crop or venue makes a different profit in each season. What is that information worth?
lines:
  - text: "The chance of {case:name} is {chance:share|none}."
    rows: cases
    lists: [case]
    asks:
      case: List the possible situations that chance decides between.
      chance: What is the chance of {case}?
    meanings: {chance: "the chance of {case}"}
  - text: "With {mine:option}, if it is {state:name}, my {way:gain|loss} is {payoff:amount}."
    rows: outcomes
    lists: [mine, state]
    asks:
      mine: ""
      state: List the possible situations that chance decides between.
      payoff: If I choose {mine} and it is {state}, what do I get?
      way: Is the {payoff.quoted} a gain or a loss?
    usually: [way]
    repeats: [payoff]
    meanings: {payoff: "your payoff from {mine} if it is {state}"}
  - text: "I ask for {asks:a choice|an amount}."
    asks: {asks: 'Is the answer to "{question}" a sum of money?'}
    affirms: {asks: an amount}
assumes: [A case whose chance is not given has the chance that is left.]
wanted:
  a choice: {}
  an amount: {figure: payoff, of: the forecast}
says:
  an amount: A sure forecast is worth paying up to {} for.
rules: |
  left = 1 - sum(row["chance"] for row in cases)
  chances = {row["case"]: row["chance"] or left for row in cases}
  if abs(sum(chances.values()) - 1) > 1e-6 or left < -1e-6 or len(chances) < 2:
      raise ValueError("the chances of the cases should add up to 100%")
  table = {(o["mine"], o["state"]): o["payoff"] * (1 if o["way"] == "gain" else -1) for o in outcomes}
  options = list({pair[0]: 0 for pair in table})
  picked = choose("me", options)
  case = chance(chances, name="case")
  # A forecast gains what the choice without it regrets.
  regret = max(table[option, case] for option in options) - table[picked, case]
  return {"me": table[picked, case], "the forecast": regret}
