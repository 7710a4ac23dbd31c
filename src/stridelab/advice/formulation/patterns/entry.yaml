name: entry
summary: I move first, and the other side then sees my move and replies
asked_as:
  - >-
    I can enter the market or stay out. The incumbent sees my move, and then chooses to fight or
    to share. Is his threat credible, though he is not committed? We each make a known profit
    either way.
  - >-
    I announce my choice first. After observing it, my competitor responds with whatever then pays
    her most. Knowing how she will react, which do I commit to?
  - >-
    If I stay put I earn nothing and the big bakery earns $90. If I expand, its owner can
    undercut me, so that I lose $20 and she earns $30, or ignore me, so that I earn $25 and she
    earns $60. Should I expand or stay put?
  - >-
    If I invest in him, he then either stays or leaves. He promises one thing, but there is no
    contract, and he will do what pays him more.
lines:
  - text: "If I pick {move:option} they reply, and if I pick {stop:option} that is the end."
    asks:
      move: After which of my options does the other person have a choice to make?
      stop: What is my other option, besides {move}?
  - text: "If they reply {theirs:name}: my {my_way:gain|loss} is {my_payoff:amount}, their {their_way:gain|loss} {their_payoff:amount}."
    rows: outcomes
    lists: [theirs]
    asks:
      theirs: If I {move}, which two things does the other person choose between?
      my_payoff: If I choose {move} and they choose {theirs}, what do I get?
      their_payoff: If I choose {move} and they choose {theirs}, what do they get?
      my_way: Is the {my_payoff.quoted} a gain or a loss?
      their_way: Is the {their_payoff.quoted} a gain or a loss?
    repeats: [my_payoff, their_payoff]
    usually: [my_way, their_way]
    meanings: {my_payoff: "your payoff if they reply {theirs}", their_payoff: their payoff then}
  - text: "With no reply, my {my_end_way:gain|loss} is {my_end:amount}, their {their_end_way:gain|loss} {their_end:amount}."
    asks:
      my_end: If I choose {stop}, what do I get?
      their_end: If I choose {stop}, what do they get?
      my_end_way: Is the {my_end.quoted} a gain or a loss?
      their_end_way: Is the {their_end.quoted} a gain or a loss?
    usually: [my_end_way, their_end_way]
    meanings: {my_end: your payoff with no reply, their_end: their payoff then}
assumes: ["They see your choice before they make theirs, and it happens only once."]
rules: |
  replies, signs = {row["theirs"]: row for row in outcomes}, {"gain": 1, "loss": -1}
  if move == stop or len(replies) < 2:
      raise ValueError("each side needs two options")
  if choose("me", [move, stop]) == stop:
      return {"me": signs[my_end_way] * my_end, "rival": signs[their_end_way] * their_end}
  row = replies[choose("rival", list(replies))]
  return {
      "me": signs[row["my_way"]] * row["my_payoff"],
      "rival": signs[row["their_way"]] * row["their_payoff"],
  }
