name: test
summary: whether to pay for a test, survey or other information before a risky decision
asked_as:
  - >-
    Before we launch we could pay for a trial, a pilot, an inspection or market research, and
    decide after seeing the result. It comes out positive most of the time when the product is
    good, and sometimes when it is bad. Do we test first?
  - >-
    What is the most that I should pay for a perfect forecast or an expert's report, before I
    decide whether to go ahead? What is that information worth?
  - >-
    A mine costs 400 to open and has a 25% chance of ore worth 2,000; otherwise it yields
    nothing. I could sell the claim for 60. A survey for 50 shows ore 90% of the time when there
    is some, and 30% of the time when there is none. Open, sell or survey?
  - >-
    If the engine or the hull is sound I gain, and if it is rotten I lose. A mechanic can check
    it first. He flags most bad ones, but wrongly flags some fine ones. Do I buy, walk away or
    inspect?
lines:
  - text: "I ask for {asks:a choice|an amount}."
    asks: {asks: 'Is the answer to "{question}" a sum of money?'}
    affirms: {asks: an amount}
  - text: "The chance of the {prior_of:good|bad} outcome is {prior:share}."
    asks:
      prior: Before any test, which chance is given?
      prior_of: Is the {prior.quoted} the chance of the good or the bad outcome?
    meanings: {prior: "the chance of the {prior_of} outcome"}
  - text: "If things are good I get {good:amount}, and otherwise my {bad_way:gain|loss} is {bad:amount}."
    asks:
      good: What do I get in the good case?
      bad: What do I get or lose in the bad case?
      bad_way: Does the text call the {bad} a loss?
    affirms: {bad_way: loss}
    meanings: {good: the gain if things are good, bad: the gain or loss otherwise}
  - text: "Finding out costs {fee:amount|none}."
    when: {asks: [a choice]}
    asks: {fee: "What does the test or the information cost?"}
    meanings: {fee: the cost of finding out}
  - text: "Going ahead costs {outlay:amount|none}."
    asks: {outlay: "What price do I pay to go ahead or to buy?"}
    meanings: {outlay: the cost of going ahead}
  - text: "Not going ahead gains me {safe:amount|none}."
    asks: {safe: "What do I get if I do not go ahead?"}
    meanings: {safe: the gain from not going ahead}
  - text: "The test {test_is:is certain|can be wrong}."
    asks: {test_is: "Does the test tell me for certain?"}
    affirms: {test_is: is certain}
  - text: "When things are good, the test is {hit_way:right|wrong} {hit:share} of the time, and otherwise {miss_way:right|wrong} {miss:share}."
    when: {test_is: [can be wrong]}
    asks:
      hit: Which percentage is given for the test when things are really good?
      miss: Which percentage is given for the test when things are really bad?
      hit_way: Is the test right or wrong in the {hit.quoted}?
      miss_way: Is the test right or wrong in the {miss.quoted}?
    repeats: [miss]
    leans: {hit_way: hit, miss_way: miss}
    meanings: {hit: "how often the test is {hit_way} when things are good", miss: "how often it is {miss_way} otherwise"}
  - text: "My options are {go:option|go ahead} (go ahead), {stop:option|stop} (do not), and {test:option|find out} (find out first)."
    asks:
      test: Which option means finding out more first?
      go: Which option means going ahead at once?
      stop: Which option means not going ahead?
wanted:
  a choice: {}
  an amount: {figure: advantage, of: "{test}"}
rules: |
  if len({go, stop, test}) < 3:
      raise ValueError("the three options need three names")
  is_good = chance({prior_of == "good": prior, prior_of != "good": 1 - prior}, name="things are good", seen_by=[])
  picked, paid = choose("me", [go, stop, test]), 0
  if picked == test:
      rate, way = (hit, hit_way) if is_good else (miss, miss_way)
      right = rate if way == "right" else 1 - rate
      chance({is_good: right, not is_good: 1 - right}, name="it says good")
      picked, paid = choose("me", [go, stop]), fee
  gain = good if is_good else bad if bad_way == "gain" else -bad
  return {"me": (safe if picked == stop else gain - outlay) - paid}
