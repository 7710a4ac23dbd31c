name: duel
summary: how to mix my moves against an opponent who wants just the opposite, as in sport or hiding
asked_as:
  - >-
    An inspector checks one of two sites while a smuggler secretly picks a route. What one gains
    the other loses. With what probability should I pick each, so that I cannot be predicted?
  - >-
    Attacker and defender move simultaneously, left or right, and the defender wants to stop me.
    How often should I go each way, and what mix makes my success most likely?
  - >-
    I serve wide or straight, and she guesses. Serving wide I win 55% if she guesses wide and
    85% if not. Serving straight I win 75% if she guesses wide and 45% if she guesses straight.
    How often should I serve wide?
  - >-
    I shoot left or right while the goalkeeper dives. I score some of the time if he guesses my
    side, and more often otherwise.
lines:
  - text: "If I pick {mine:option} and they pick {theirs:name}, my result is {payoff:any}."
    rows: outcomes
    lists: [mine, theirs]
    asks:
      mine: ""
      theirs: Which things does the other person choose between?
      payoff: Which number is given for when I choose {mine} and the other person chooses {theirs}?
    repeats: [payoff]
    meanings: {payoff: "your result from {mine} against {theirs}"}
  - text: "I want my result to be {goal:high|low}."
    asks: {goal: "Do I want these numbers to be high or low?"}
assumes: ["You both choose at once, and your gain is their loss."]
rules: |
  table = {(o["mine"], o["theirs"]): o["payoff"] * (1 if goal == "high" else -1) for o in outcomes}
  mine = choose("me", list({pair[0]: 0 for pair in table}), seen_by=[])
  theirs = choose("opponent", list({pair[1]: 0 for pair in table}))
  if (mine, theirs) not in table or len(table) < len(outcomes):
      raise ValueError("each pair of choices needs exactly one payoff")
  return {"me": table[mine, theirs], "opponent": -table[mine, theirs]}
