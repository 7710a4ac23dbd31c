name: vcg
summary: what I pay under the VCG rule, when identical items go to those who value them most
asked_as:
  - >-
    Identical slots are allocated by the Vickrey-Clarke-Groves mechanism. Everyone has reported a
    true value, and each winner pays the harm that they do to the others. How much do I pay?
  - >-
    Three lockers are shared out by VCG among people who want one each. I value one at 48, Jo at
    60, Raj at 35 and Kim at 22. What is my payment?
  - >-
    Several equivalent spaces are handed out by a VCG auction, at most one for each. Everyone
    bid honestly. What will I be charged?
lines:
  - text: "The number of items is {items:count}."
    asks: {items: "How many items are on offer?"}
    meanings: {items: the number of items}
  - text: "My value is {value:amount}."
    asks: {value: "What is my own bid?"}
    meanings: {value: your value}
  - text: "Another person's value is {other:amount}."
    rows: others
    lists: [other]
    asks: {other: List the bids of all the others.}
    meanings: {other: that person's value}
  - text: "I ask for {asks:my payment|my gain}."
    asks: {asks: "Do I ask for my payment or for my gain?"}
assumes: [Each person wants one item and reports their true value.]
wanted:
  my payment: {figure: payoff, of: my payment}
  my gain: {figure: payoff}
says: {my payment: "You pay {}.", my gain: "You gain {}."}
rules: |
  report = choose("me", [value], name="report")
  # A winner pays the value of the person whom it keeps out.
  kept_out = (sorted([row["other"] for row in others], reverse=True) + [0] * items)[items - 1]
  wins = report > kept_out
  return {"me": wins * (value - kept_out), "my payment": wins * kept_out}
