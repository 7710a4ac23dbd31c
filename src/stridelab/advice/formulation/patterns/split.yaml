name: split
summary: two people take turns to propose how to divide a sum of money
also_asked_as:
  - >-
    My partner and I are splitting a sum by taking turns to propose shares. Waiting costs us both,
    and if we never agree we get nothing. How much do I propose to keep?
  - >-
    Two people must divide a prize, a profit or a fund between them, with alternating offers. Each
    round of delay shrinks the value of a share. What split should the first one propose?
lines:
  - text: "The sum to divide is {sum:amount}."
    meanings: {sum: the sum to divide}
  - text: "There are {rounds:count|any number of} offers in all."
    meanings: {rounds: the number of offers in all}
  - text: "{opener:I|They} make the first offer."
  - text: "An offer on the table gives me {their_offer:amount|none}."
    meanings: {their_offer: what the offer on the table gives you}
  - text: "With each round of delay, {my_share:share|none} of my share is {my_way:lost|kept}."
    meanings: {my_share: "the part of your share that is {my_way} each round"}
  - text: "With each round of delay, {their_share:share|none} of their share is {their_way:lost|kept}."
    meanings: {their_share: "the part of their share that is {their_way} each round"}
example:
  request: >-
    My brother and I have $8,000 of prize money to share, with five proposals at most, in turn and
    mine first. Each week that passes multiplies my gain by 0.85 and costs him 20% of his. How much
    should I ask for?
  form: |
    The sum to divide is $8,000.
    There are five offers in all.
    I make the first offer.
    An offer on the table gives me none.
    With each round of delay, 0.85 of my share is kept.
    With each round of delay, 20% of their share is lost.
assumes: ["With no deal, both get nothing."]
