name: auction
summary: how much to bid in an auction or a tender
asked_as:
  - >-
    Several firms submit sealed quotes for a contract, and the lowest price wins. Each one's cost
    is private and uniform. What should I tender?
  - >-
    In a second-price auction the highest bidder wins and pays the runner-up's bid. There is an
    entry fee and a minimum bid. Other bidders draw their values independently. How much do I bid?
  - >-
    Sealed bids for a tractor, and the top bidder pays what they wrote. I face three rivals, who
    value it anywhere from 10,000 to 30,000. To me it is worth 24,000. Bids under 12,000 are
    thrown out. What do I bid?
lines:
  - text: "The {winner:highest|lowest} bid wins, and the price is {pricing:their own bid|the second best bid}."
    asks:
      winner: Does the highest or the lowest bid win?
      pricing: Does the text mention a second or runner-up bid?
    affirms: {pricing: the second best bid}
    meanings: {winner: the bid that wins, pricing: the price}
  - text: "My own value or cost is {value:amount}."
    asks: {value: "What is my own value or cost?"}
    meanings: {value: "its worth to you, or your cost in a tender"}
  - text: "There are {bidders:count|none} {counting:bidders in total|other bidders}."
    asks:
      bidders: How many bidders does the text mention?
      counting: 'Is "{bidders.clause}" about my rivals only?'
    affirms: {counting: other bidders}
    leans: {counting: bidders}
    meanings: {bidders: the number of bidders, counting: whom that number counts}
  - text: "The rivals' {range_of:values|bids} are between {low:amount|none} and {high:amount|none}."
    asks:
      low: What is the top of the range for the other bidders?
      range_of: Is {high} the highest bid that another bidder might write?
    affirms: {range_of: bids}
    usually: [range_of]
    ends: [low, high]
    meanings: {low: the low end of the rivals' range, high: the high end of the rivals' range}
  - text: "The reserve price is {reserve:amount|none}."
    asks: {reserve: "What is the reserve price or minimum bid?"}
    meanings: {reserve: the reserve price}
  - text: "The entry fee is {entry_fee:amount|none}."
    asks: {entry_fee: "What fee must I pay to take part?"}
    meanings: {entry_fee: the entry fee}
  - text: "The others {entered:are in already|must decide too}. My options are {enter:option|none} (bid) and {stay_out:option|none} (stay out)."
    when: {entry_fee: [stated]}
    asks:
      entered: Have the other bidders already signed up?
      enter: Which option means taking part?
      stay_out: Which option means staying out?
    affirms: {entered: are in already}
