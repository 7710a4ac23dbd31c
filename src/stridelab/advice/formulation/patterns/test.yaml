name: test
summary: whether to pay for a test, survey or other information before a risky decision
also_asked_as:
  - >-
    Before we launch we could pay for a trial, a pilot, an inspection or market research, and
    decide after seeing the result. It comes out positive most of the time when the product is
    good, and sometimes when it is bad. Do we test first?
  - >-
    What is the most that I should pay for a perfect forecast or an expert's report, before I
    decide whether to go ahead? What is that information worth?
lines:
  - text: "My options are {go:option} (go ahead), {stop:option} (do not), and {test:option} (find out first)."
  - text: "Things are good with chance {prior:share}."
    meanings: {prior: the chance that things are good}
  - text: "Going ahead costs {outlay:amount|none}. If things are good I then gain {good:amount}, and otherwise I {bad_way:gain|lose} {bad:amount}."
    meanings: {outlay: the cost of going ahead, good: the gain if things are good, bad: the gain or loss otherwise}
  - text: "Not going ahead gains me {safe:amount}."
    meanings: {safe: the gain from not going ahead}
  - text: "Finding out costs {fee:amount|none}."
    meanings: {fee: the cost of finding out}
  - text: "When things are good, it says good with chance {hit:share|certain}."
    meanings: {hit: the chance of a good result when things are good}
  - text: "When things are bad, it says {verdict:good|bad} with chance {miss:share|certain}."
    meanings: {miss: the chance of that result when things are bad}
  - text: "I ask {asks:what to do|what finding out is worth}."
example:
  request: >-
    A mine costs 400 to open and has a 25% chance of ore worth 2,000; otherwise it yields nothing. I
    could sell the claim for 60. A survey for 50 shows ore 90% of the time when there is some, and 30%
    of the time when there is none. Open, sell or survey?
  form: |
    My options are open (go ahead), sell (do not), and survey (find out first).
    Things are good with chance 25%.
    Going ahead costs 400. If things are good I then gain 2,000, and otherwise I gain 0.
    Not going ahead gains me 60.
    Finding out costs 50.
    When things are good, it says good with chance 90%.
    When things are bad, it says good with chance 30%.
    I ask what to do.
wanted:
  what finding out is worth: {figure: advantage, of: "{test}"}
rules: |
  if len({go, stop, test}) < 3:
      raise ValueError("the three options need three names")
  is_good = chance({True: prior, False: 1 - prior}, name="things are good", seen_by=[])
  picked, paid = choose("me", [go, stop, test]), 0
  if picked == test:
      on_good, on_bad = [1 if p == "certain" else p for p in (hit, miss)]
      says_good = on_good if is_good else on_bad if verdict == "good" else 1 - on_bad
      chance({"good": says_good, "bad": 1 - says_good}, name="result")
      picked, paid = choose("me", [go, stop]), fee
  gain = good if is_good else bad if bad_way == "gain" else -bad
  return {"me": (safe if picked == stop else gain - outlay) - paid}
