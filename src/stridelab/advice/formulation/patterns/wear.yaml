name: wear
summary: whether to replace a machine that wears out by chance, and then earns less
asked_as:
  - >-
    A machine earns more each month in good condition than when it is worn or tired. After each
    period of use a sound one becomes worn with some probability, and stays so. I can pay to
    replace it with a new one. The business goes on for ever, with a discount factor. It is worn
    today. Do I keep or replace it?
lines:
  - text: "In a period it earns {good:amount} when good, and {worn:amount} when worn."
    asks:
      good: What does it earn in good condition?
      worn: What does it earn in bad condition?
    meanings: {good: what it earns when good, worn: what it earns when worn}
  - text: "A good one wears out with chance {wear:share} after each period, and a new one costs {price:amount}."
    asks:
      wear: What is the chance that a good one goes bad?
      price: What is the price of a new one?
    meanings: {wear: the chance of wearing out, price: the price of a new one}
  - text: "It goes on for ever, with a discount factor of {discount:share}, and it is {now:bad|good} now."
    asks:
      discount: What is the discount factor?
      now: Is its condition now good or bad?
    meanings: {discount: the discount factor, now: its condition now}
  - text: "My options are {keep:option|keep} (keep it) and {replace:option|replace} (get a new one)."
    asks:
      keep: Which option means going on with the old one?
      replace: Which option means getting a new one?
assumes: ["A worn one stays worn, and a new one earns as a good one at once."]
rules: |
  if keep == replace or worn >= good:
      raise ValueError("two options are needed, and a worn one should earn less")
  is_new = choose("me", [keep, replace]) == replace
  if not is_new and (state or now) == "bad":
      return again("bad", {"me": worn}, discount=discount)
  after = chance({"bad": wear, "good": 1 - wear}, name="condition")
  return again(after, {"me": good - price * is_new}, discount=discount)
