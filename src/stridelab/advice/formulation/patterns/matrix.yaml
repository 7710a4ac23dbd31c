name: matrix
summary: a rival and I each pick an option at the same time, without seeing the other's
asked_as:
  - >-
    A competitor and I each set a price at the same time, high or low, without seeing the other's
    choice. The profits of each pair are known to both. Each cares only about their own. Which do
    I choose?
  - >-
    Two firms simultaneously pick a location or decide whether to advertise. If both do, each
    earns one amount, and if only one does, that one earns more and the other less.
  - >-
    Another stall and I set up blind, by the gate or the lake. Both at the gate, we make $40
    each. Both at the lake, I lose $5 and she makes $10. If we split up, the one at the gate
    makes $90 and the other $55. Gate or lake?
  - >-
    I can check or not, while he decides unseen whether to cheat. We both know the table of
    payoffs, mine and his, for each case. In equilibrium, with what probability should I check?
lines:
  - text: "I pick {mine:option}, they pick {theirs:name}: my {my_way:gain|loss} is {my_payoff:amount}, their {their_way:gain|loss} {their_payoff:amount}."
    rows: outcomes
    lists: [mine, theirs]
    asks:
      mine: ""
      theirs: Which things does the other person choose between?
      my_payoff: If I choose {mine} and the other person chooses {theirs}, what do I get?
      their_payoff: If I choose {mine} and the other person chooses {theirs}, what does the other person get?
      my_way: Is the {my_payoff.quoted} a gain or a loss?
      their_way: Is the {their_payoff.quoted} a gain or a loss?
    repeats: [my_payoff, their_payoff]
    usually: [my_way, their_way]
    meanings: {my_payoff: "your payoff from {mine} and {theirs}", their_payoff: their payoff then}
assumes: ["You both choose at once, and only once."]
rules: |
  table = {(row["mine"], row["theirs"]): row for row in outcomes}
  mine = choose("me", list({pair[0]: 0 for pair in table}), seen_by=[])
  theirs = choose("rival", list({pair[1]: 0 for pair in table}))
  if (mine, theirs) not in table or len(table) < len(outcomes):
      raise ValueError("each pair of choices needs exactly one outcome")
  pairs = [(row["my_payoff"], row["their_payoff"]) for row in outcomes]
  if all(a == b for a, b in pairs) and len(set(pairs)) == len(pairs):
      raise ValueError("the other side's payoffs seem to be missing")
  row, signs = table[mine, theirs], {"gain": 1, "loss": -1}
  return {
      "me": signs[row["my_way"]] * row["my_payoff"],
      "rival": signs[row["their_way"]] * row["their_payoff"],
  }
