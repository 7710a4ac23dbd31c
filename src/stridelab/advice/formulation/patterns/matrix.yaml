name: matrix
summary: a rival and I each pick an option at the same time, without seeing the other's
also_asked_as:
  - >-
    A competitor and I each set a price at the same time, high or low, without seeing the other's
    choice. The profits of each pair are known to both. Each cares only about their own. Which do
    I choose?
  - >-
    Two firms simultaneously pick a location or decide whether to advertise. If both do, each
    earns one amount, and if only one does, that one earns more and the other less.
lines:
  - text: "I pick {mine:option}, they pick {theirs:name}: I {my_way:get|lose} {my_payoff:any}, they {their_way:get|lose} {their_payoff:any}."
    rows: outcomes
    at_least: 4
    meanings: {my_payoff: "your payoff from {mine} against {theirs}", their_payoff: their payoff then}
example:
  request: >-
    Another stall and I set up blind, by the gate or the lake. Both at the gate, we make $40 each. Both
    at the lake, I lose $5 and she makes $10. If we split up, the one at the gate makes $90 and the
    other $55. Gate or lake?
  form: |
    I pick gate, they pick gate: I get $40, they get $40.
    I pick gate, they pick lake: I get $90, they get $55.
    I pick lake, they pick gate: I get $55, they get $90.
    I pick lake, they pick lake: I lose $5, they get $10.
assumes: ["You both choose at once, and only once."]
rules: |
  table = {(row["mine"], row["theirs"]): row for row in outcomes}
  mine = choose("me", list({pair[0]: 0 for pair in table}), seen_by=[])
  theirs = choose("rival", list({pair[1]: 0 for pair in table}))
  if (mine, theirs) not in table or len(table) < len(outcomes):
      raise ValueError("each pair of choices needs exactly one outcome")
  row, signs = table[mine, theirs], {"get": 1, "lose": -1}
  return {
      "me": signs[row["my_way"]] * row["my_payoff"],
      "rival": signs[row["their_way"]] * row["their_payoff"],
  }
