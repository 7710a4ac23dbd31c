name: rival
summary: a rival and I each pick an option, at once or in turn, and the payoffs of each pair are given
also_asked_as:
  - >-
    A competitor and I each set a price at the same time, high or low, without seeing the other's
    choice. The profits of each pair are known to both. Each cares only about their own. Which do
    I choose?
  - >-
    I can enter the market or stay out. The incumbent sees my move, and then chooses to fight or
    to share. Is his threat credible? We each make a known profit either way.
  - >-
    Two firms each pick a location or decide whether to advertise. If both do, each earns one
    amount, and if only one does, that one earns more and the other less.
lines:
  - text: "They choose {timing:at the same time as me|after seeing my choice}."
  - text: "If I pick {mine:name} and they pick {theirs:name|nothing}, I {my_way:get|lose} {my_payoff:any} and they {their_way:get|lose} {their_payoff:any|the same}."
    rows: outcomes
    at_least: 3
    meanings: {my_payoff: your payoff, their_payoff: their payoff}
example:
  request: >-
    Another stall and I set up blind, by the gate or the lake. Both at the gate, we make 40 each. Both
    at the lake, I lose 5 and she makes 10. If we split up, the one at the gate makes 90 and the other
    55. Gate or lake?
  form: |
    They choose at the same time as me.
    If I pick gate and they pick gate, I get 40 and they get 40.
    If I pick gate and they pick lake, I get 90 and they get 55.
    If I pick lake and they pick gate, I get 55 and they get 90.
    If I pick lake and they pick lake, I lose 5 and they get 10.
rules: |
  table = {(row["mine"], row["theirs"]): row for row in outcomes}
  if len(table) < len(outcomes):
      raise ValueError("one pair of choices was given two outcomes")
  at_once = timing == "at the same time as me"
  mine = choose("me", list({pair[0]: 0 for pair in table}), seen_by=[] if at_once else None)
  replies = list({pair[1]: 0 for pair in table if at_once or pair[0] == mine})
  theirs = choose("rival", replies)
  if (mine, theirs) not in table:
      raise ValueError(f"the payoffs of {mine} against {theirs} are missing")
  row = table[mine, theirs]
  my_payoff = row["my_payoff"] * (1 if row["my_way"] == "get" else -1)
  their_payoff = row["my_payoff"] if row["their_payoff"] == "the same" else row["their_payoff"]
  return {"me": my_payoff, "rival": their_payoff * (1 if row["their_way"] == "get" else -1)}
