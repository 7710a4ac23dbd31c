name: secretary
summary: how many candidates to pass over, when only picking the very best counts
asked_as:
  - >-
    I interview applicants one at a time in random order, can only rank those I have seen, and
    must hire or reject each at once. Only the very best counts. How many should I skip at the
    start?
  - >-
    I will view 12 flats in random order and must decide on the spot. I only care about getting
    the best one. How many should I just look at before taking the next that beats them all?
lines:
  - text: "There are {candidates:count} candidates in all."
    asks: {candidates: "How many are there to choose from in all?"}
    meanings: {candidates: the number of candidates}
assumes: [The payoff is the chance of picking the best candidate.]
rules: |
  passed = choose("me", range(candidates))
  place = chance(range(candidates), name="place of the best")
  if passed == 0 or place < passed:
      return {"me": int(place == passed)}
  # The best is picked if the best of those before it was among the ones passed over.
  return {"me": passed / place}
