name: takeaway
summary: two players take turns to remove things from a pile
also_asked_as:
  - >-
    We play a game with a heap of stones, sticks or counters, and take turns removing a few.
    Whoever takes the last wins. My opponent plays perfectly. How many do I remove to be sure to
    win?
lines:
  - text: "The pile has {pile:count} things."
    meanings: {pile: the size of the pile}
  - text: "A turn may take {take:count}."
    rows: takes
    at_least: 2
    meanings: {take: a number that may be taken}
  - text: "A turn takes {spread:just one of those numbers|any number between those}."
    for_a_range: any number between those
  - text: "Whoever takes the last one {last:wins|loses}."
example:
  request: >-
    There are 17 coins, and in turn we pick up from 1 to 4 of them. The one who picks up the last coin
    loses. I start. How many do I take?
  form: |
    The pile has 17 things.
    A turn may take 1.
    A turn may take 4.
    A turn takes any number between those.
    Whoever takes the last one loses.
assumes: ["It is your turn, and the payoff is 1 for a win and -1 for a loss."]
rules: |
  allowed = sorted({row["take"] for row in takes} - {0})
  if spread != "just one of those numbers":
      allowed = list(range(allowed[0], allowed[-1] + 1))
  left, mover = state or (pile, "me")
  other = "opponent" if mover == "me" else "me"
  left -= choose(mover, [take for take in allowed if take <= left])
  if left >= allowed[0]:
      return again((left, other))
  won = 1 if last == "wins" else -1
  return {mover: won, other: -won}
