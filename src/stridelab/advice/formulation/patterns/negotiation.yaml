name: negotiation
summary: two sides haggle over a price
asked_as:
  - >-
    The buyer and I alternate offers on the price, and each round of delay shrinks our gains by a
    discount factor. If the last offer is refused there is no deal. What should I ask or quote
    first, and should I accept or counter?
  - >-
    I make one take-it-or-leave-it offer to a seller, who says yes or no. What it is worth to her
    lies in a range. What price do I name in this haggle?
  - >-
    I want a piano that is worth $5,000 to me and $3,200 to its owner. He asks $4,700, and there
    is time for six offers, turn about. Waiting a round costs me 15% and multiplies his gain by
    0.7. He could trade it in for $3,500. Do I accept?
  - >-
    I am selling, and it is worth less to me than to the client. I open with a price, they may
    come back with theirs, and then I have the last word. Every week lost shrinks or scales each
    side's gain.
lines:
  - text: "I am {side:selling|buying}."
    asks: {side: "Am I buying or selling?"}
    meanings: {side: your side}
  - text: "It is worth {my_limit:amount} to me."
    asks: {my_limit: "What is its value or cost to me?"}
    meanings: {my_limit: its worth to you}
  - text: "To them it is worth at least {their_low:amount} and at most {their_high:amount}."
    asks: {their_low: "What is it worth to the other person?"}
    ends: [their_low, their_high]
    meanings: {their_low: the least that it is worth to them, their_high: the most that it is worth to them}
  - text: "The first offer is made by {opener:me|them}, and the number of offers in all is {rounds:count|unlimited}."
    asks:
      opener: Who makes the first offer, me or them?
      rounds: How many offers can be made in all?
    else_asks: {rounds: "Does the text say that there is no deadline, and we go on as long as it takes?"}
    meanings: {opener: who makes the first offer, rounds: the number of offers in all}
  - text: "Offers are made by {who_offers:both of us|only me}."
    unless: {opener: [them]}
    asks: {who_offers: "Can the other person make a counter-offer?"}
    affirms: {who_offers: both of us}
    usually: [who_offers]
  - text: "Their offer on the table is {their_offer:amount|none}."
    unless: {opener: [me]}
    asks: {their_offer: "What price has the other person already named?"}
    meanings: {their_offer: their offer on the table}
  - text: "With each round of delay, {my_share:share|none} of my gain is {my_way:kept|lost}."
    asks:
      my_share: What is my discount factor or loss for each round of delay?
      my_way: ""
    leans: {my_way: my_share}
    meanings: {my_share: "the part of your gain that is {my_way} each round", my_way: whether that part is kept}
  - text: "With each round of delay, {their_share:share} of their gain is {their_way:kept|lost}."
    unless: {my_share: [none]}
    asks:
      their_share: What is the other person's discount factor or loss for each round of delay?
      their_way: ""
    repeats: [their_share]
    differs: {their_share: "Does the text say that one of us minds delay more than the other?"}
    leans: {their_way: their_share}
    meanings: {their_share: "the part of their gain that is {their_way} each round", their_way: whether that part is kept}
  - text: "Elsewhere I can get a {my_elsewhere_is:gain|price} of {my_elsewhere:amount|none}."
    asks:
      my_elsewhere: How much is my own alternative, if I walk away?
      my_elsewhere_is: Is the {my_elsewhere.quoted} a price or a gain?
    meanings: {my_elsewhere: what you can get elsewhere}
  - text: "Elsewhere they can get a {their_elsewhere_is:gain|price} of {their_elsewhere:amount|none}."
    asks:
      their_elsewhere: How much is the other person's alternative, if they walk away?
      their_elsewhere_is: Is the {their_elsewhere.quoted} a price or a gain?
    meanings: {their_elsewhere: what they can get elsewhere}
  - text: "My other option is open {my_open:only now|all along}."
    when: {my_elsewhere: [stated]}
    asks: {my_open: ""}
    meanings: {my_open: when your other option is open}
  - text: "Their other option is open {their_open:only now|all along}."
    when: {their_elsewhere: [stated]}
    asks: {their_open: ""}
    meanings: {their_open: when their other option is open}
  - text: "Each round costs me {my_fee:amount|none}."
    asks: {my_fee: "What fee do I pay for each round?"}
    meanings: {my_fee: your cost of a round}
  - text: "Each round costs them {their_fee:amount|none}."
    unless: {my_fee: [none]}
    asks: {their_fee: "What fee does the other person pay for each round?"}
    repeats: [their_fee]
    meanings: {their_fee: their cost of a round}
  - text: "The chance that talks collapse after a refusal is {breakdown:share|none}."
    asks: {breakdown: "What is the chance that the talks collapse?"}
    meanings: {breakdown: the chance that talks collapse after a refusal}
