name: negotiation
summary: two sides haggle over a price
also_asked_as:
  - >-
    The buyer and I alternate offers on the price, and each round of delay shrinks our gains by a
    discount factor. If the last offer is refused there is no deal. What should I ask or quote
    first, and should I accept or counter?
  - >-
    I make one take-it-or-leave-it offer to a seller, who says yes or no. What it is worth to her
    lies in a range. What price do I name in this haggle?
lines:
  - text: "I am the {side:seller|buyer}."
  - text: "It is worth {my_limit:amount} to me."
    meanings: {my_limit: its worth to you}
  - text: "To them it is worth at least {their_low:amount} and at most {their_high:amount}."
    repeats: [their_high]
    meanings: {their_low: the least that it is worth to them, their_high: the most that it is worth to them}
  - text: "There are {rounds:count|any number of} offers in all, which {who_offers:we take turns to make|only I make}."
    meanings: {rounds: the number of offers in all}
  - text: "{opener:I|They} make the first offer. Their offer on the table is {their_offer:amount|none}."
    meanings: {their_offer: their offer on the table}
  - text: "Each round I {my_way:lose|keep} {my_share:share|none} of my gain, and pay {my_fee:amount|none}."
    meanings: {my_share: "the share that you {my_way} each round", my_fee: your cost of a round}
  - text: "Each round they {their_way:lose|keep} {their_share:share|none} of their gain, and pay {their_fee:amount|none}."
    meanings: {their_share: "the share that they {their_way} each round", their_fee: their cost of a round}
  - text: "Elsewhere I can get {my_elsewhere_is:a gain|a price} of {my_elsewhere:amount|none}, and they {their_elsewhere_is:a gain|a price} of {their_elsewhere:amount|none}."
    meanings: {my_elsewhere: what you can get elsewhere, their_elsewhere: what they can get elsewhere}
  - text: "The chance that talks collapse after a refusal is {breakdown:share|none}."
    meanings: {breakdown: the chance that talks collapse after a refusal}
example:
  request: >-
    I want a piano that is worth $5,000 to me and $3,200 to its owner. He asks $4,700, and there is
    time for six offers, turn about. Waiting a round costs me 15% and multiplies his gain by 0.7. He
    could trade it in for $3,500. Do I accept?
  form: |
    I am the buyer.
    It is worth $5,000 to me.
    To them it is worth at least $3,200 and at most $3,200.
    There are six offers in all, which we take turns to make.
    They make the first offer. Their offer on the table is $4,700.
    Each round I lose 15% of my gain, and pay none.
    Each round they keep 0.7 of their gain, and pay none.
    Elsewhere I can get a gain of none, and they a price of $3,500.
    The chance that talks collapse after a refusal is none.
