name: split
summary: two people take turns to propose how to divide a sum of money
asked_as:
  - >-
    My partner and I are splitting a sum by taking turns to propose shares. Waiting costs us both,
    and if we never agree we get nothing. How much do I propose to keep?
  - >-
    Two people must divide a prize, a profit or a fund between them, with alternating offers. Each
    round of delay shrinks the value of a share. What split should the first one propose?
  - >-
    My brother and I have $8,000 of prize money to share, with five proposals at most, in turn
    and mine first. Each week that passes multiplies my gain by 0.85 and costs him 20% of his.
    How much should I ask for?
  - >-
    We have to agree how to share out a deposit, a legacy or royalties. Proposals go back and
    forth, and each failed one knocks something off. She has offered me a part of the money. How
    much do I claim for myself?
lines:
  - text: "The sum to divide is {sum:amount}."
    asks: {sum: "What is the sum to divide?"}
    meanings: {sum: the sum to divide}
  - text: "The first offer is made by {opener:me|them}, and the number of offers in all is {rounds:count|unlimited}."
    asks:
      opener: Who makes the first offer, me or them?
      rounds: How many offers can be made in all?
    else_asks: {rounds: "Does the text say that there is no deadline, and we go on as long as it takes?"}
    meanings: {opener: who makes the first offer, rounds: the number of offers in all}
  - text: "An offer on the table gives me {their_offer:amount|none}, and them {their_part:amount|none}."
    unless: {opener: [me]}
    asks:
      their_offer: How much have I been offered?
      their_part: How much does that offer give the other person?
    meanings: {their_offer: what the offer on the table gives you}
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
assumes: ["With no deal, both get nothing."]
