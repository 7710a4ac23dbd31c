name: vcg
summary: what I pay under the VCG rule, when identical items go to those who value them most
also_asked_as:
  - >-
    Identical slots are allocated by the Vickrey-Clarke-Groves mechanism. Everyone has reported a
    true value, and each winner pays the harm that they do to the others. How much do I pay?
lines:
  - text: "The number of items is {items:count}."
    meanings: {items: the number of items}
  - text: "My value is {value:amount}."
    meanings: {value: your value}
  - text: "Another person's value is {other:amount}."
    rows: others
    meanings: {other: that person's value}
  - text: "I ask {asks:what I pay|what I gain}."
example:
  request: >-
    Three lockers are shared out by VCG among people who want one each. I value one at 48, Jo at 60,
    Raj at 35 and Kim at 22. What is my payment?
  form: |
    The number of items is Three.
    My value is 48.
    Another person's value is 60.
    Another person's value is 35.
    Another person's value is 22.
    I ask what I pay.
assumes: [Each person wants one item and reports their true value.]
wanted:
  what I pay: {figure: payoff, of: my payment}
  what I gain: {figure: payoff}
rules: |
  report = choose("me", [value], name="report")
  # A winner pays the value of the person whom it keeps out.
  kept_out = (sorted([row["other"] for row in others], reverse=True) + [0] * items)[items - 1]
  wins = report > kept_out
  return {"me": wins * (value - kept_out), "my payment": wins * kept_out}
