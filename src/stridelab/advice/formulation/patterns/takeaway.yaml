name: takeaway
summary: two players take turns to remove things from a pile
asked_as:
  - >-
    We play a game with a heap of stones, sticks or counters, and take turns removing a few.
    Whoever takes the last wins. My opponent plays perfectly. How many do I remove to be sure to
    win?
  - >-
    There are 17 coins, and in turn we pick up from 1 to 4 of them. The one who picks up the
    last coin loses. I start. How many do I take?
lines:
  - text: "There is {piles:one pile|several piles}."
    asks: {piles: "Does the text mention several piles?"}
    affirms: {piles: several piles}
    usually: [piles]
    only: {piles: a game with several piles}
  - text: "The pile has {pile:count} things."
    asks: {pile: "How many are there at the start?"}
    meanings: {pile: the size of the pile}
  - text: "A turn may take {take:count}."
    rows: takes
    lists: [take]
    asks: {take: List the numbers that a player may take in one turn.}
    meanings: {take: a number that may be taken}
  - text: "Whoever takes the last one {last:wins|loses|unknown}."
    asks: {last: "Does the text say that whoever takes the last one wins, or loses?"}
    meanings: {last: what happens to whoever takes the last one}
assumes: ["It is your turn, and the payoff is 1 for a win and -1 for a loss."]
rules: |
  allowed = sorted({row["take"] for row in takes} - {0})
  if any("is_end" in row for row in takes):
      allowed = list(range(allowed[0], allowed[-1] + 1))
  if len(allowed) < 2:
      raise ValueError("a turn needs two or more choices")
  left, mover = state or (pile, "me")
  other = "opponent" if mover == "me" else "me"
  left -= choose(mover, [take for take in allowed if take <= left])
  if left >= allowed[0]:
      return again((left, other))
  won = 1 if last == "wins" else -1
  return {mover: won, other: -won}
