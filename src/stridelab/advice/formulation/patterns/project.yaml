name: project
summary: what one of us pays under the VCG rule, when a group picks one plan for all
asked_as:
  - >-
    Several friends or tenants must choose one use, place or project for all. They pick the one
    with the greatest total value, and settle with Clarke pivot (VCG) payments. Each has a true
    value for each alternative, in that order. What is her payment?
lines:
  - text: "{person:name|me} values {plan:name} at {value:amount}."
    rows: values
    lists: [person, plan]
    asks:
      person: List the people.
      plan: List the alternatives that they choose from.
      value: What is the value of {plan} to {person}?
    repeats: [value]
    meanings: {value: "the value of {plan} to {person}"}
  - text: "The payment asked for is that of {payer:name|me}."
    asks: {payer: "Whose payment is asked for?"}
assumes: ["Everyone reports their true values, and the plans cost nothing."]
wanted:
  the payment: {figure: payoff, of: the payment}
says: {the payment: "The payment is {}."}
rules: |
  plans = list({row["plan"]: 0 for row in values})
  if len(plans) < 2 or payer not in [row["person"] for row in values]:
      raise ValueError("two plans are needed, and the payer's values")

  def worth(plan, without=None):
      return sum(r["value"] for r in values if r["plan"] == plan and r["person"] != without)

  # The payer owes what the others lose by the plan that is picked.
  picked = choose("me", plans)
  best_for_others = max(worth(plan, payer) for plan in plans)
  return {"me": worth(picked), "the payment": best_for_others - worth(picked, payer)}
