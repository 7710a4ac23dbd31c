name: entry
summary: I move first, and the other side then sees my move and replies
also_asked_as:
  - >-
    I can enter the market or stay out. The incumbent sees my move, and then chooses to fight or
    to share. Is his threat credible, though he is not committed? We each make a known profit
    either way.
  - >-
    I announce my choice first. After observing it, my competitor responds with whatever then pays
    her most. Knowing how she will react, which do I commit to?
lines:
  - text: "I pick {mine:option}, then they pick {theirs:name|nothing}: I {my_way:get|lose} {my_payoff:amount}, they {their_way:get|lose} {their_payoff:amount}."
    rows: outcomes
    at_least: 3
    meanings: {my_payoff: "your payoff from {mine} and then {theirs}", their_payoff: their payoff then}
example:
  request: >-
    If I stay put I earn nothing and the big bakery earns $90. If I expand, its owner can undercut me,
    so that I lose $20 and she earns $30, or ignore me, so that I earn $25 and she earns $60. Should
    I expand or stay put?
  form: |
    I pick stay put, then they pick nothing: I get 0, they get $90.
    I pick expand, then they pick undercut: I lose $20, they get $30.
    I pick expand, then they pick ignore: I get $25, they get $60.
assumes: ["They see your choice before they make theirs, and it happens only once."]
rules: |
  table = {(row["mine"], row["theirs"]): row for row in outcomes}
  options = list({pair[0]: 0 for pair in table})
  if len(table) < len(outcomes) or len(options) < 2:
      raise ValueError("two options are needed, and one outcome for each reply")
  mine = choose("me", options)
  theirs = choose("rival", [pair[1] for pair in table if pair[0] == mine])
  row, signs = table[mine, theirs], {"get": 1, "lose": -1}
  return {
      "me": signs[row["my_way"]] * row["my_payoff"],
      "rival": signs[row["their_way"]] * row["their_payoff"],
  }
