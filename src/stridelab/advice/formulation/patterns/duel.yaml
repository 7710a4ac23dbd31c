name: duel
summary: how to mix my moves against an opponent who wants just the opposite, as in sport or hiding
also_asked_as:
  - >-
    An inspector checks one of two sites while a smuggler secretly picks a route. What one gains
    the other loses. With what probability should I pick each, so that I cannot be predicted?
  - >-
    Attacker and defender move simultaneously, left or right, and the defender wants to stop me.
    How often should I go each way, and what mix makes my success most likely?
lines:
  - text: "If I pick {mine:name} and they pick {theirs:name}, I {way:score|lose} {payoff:any}."
    rows: outcomes
    at_least: 4
    meanings: {payoff: your payoff}
example:
  request: >-
    I serve wide or straight, and she guesses. Serving wide I win 55% if she guesses wide and 85% if
    not. Serving straight I win 75% if she guesses wide and 45% if she guesses straight. How often
    should I serve wide?
  form: |
    If I pick wide and they pick wide, I score 55%.
    If I pick wide and they pick straight, I score 85%.
    If I pick straight and they pick wide, I score 75%.
    If I pick straight and they pick straight, I score 45%.
assumes: ["You both choose at once, and your gain is their loss."]
rules: |
  table = {(o["mine"], o["theirs"]): o["payoff"] * (1 if o["way"] == "score" else -1) for o in outcomes}
  mine = choose("me", list({pair[0]: 0 for pair in table}), seen_by=[])
  theirs = choose("opponent", list({pair[1]: 0 for pair in table}))
  if (mine, theirs) not in table or len(table) < len(outcomes):
      raise ValueError("each pair of choices needs exactly one payoff")
  return {"me": table[mine, theirs], "opponent": -table[mine, theirs]}
