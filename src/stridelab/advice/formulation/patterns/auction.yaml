name: auction
summary: how much to bid in an auction or a tender
also_asked_as:
  - >-
    Several firms submit sealed quotes for a contract, and the lowest price wins. Each one's cost
    is private and uniform. What should I tender?
  - >-
    In a second-price auction the highest bidder wins and pays the runner-up's bid. There is an
    entry fee and a minimum bid. Other bidders draw their values independently. How much do I bid?
lines:
  - text: "The {winner:highest|lowest} bid wins, and the price is {pricing:their own bid|the second best bid}."
  - text: "My own value or cost is {value:amount}."
    meanings: {value: "its worth to you, or your cost in a tender"}
  - text: "There are {bidders:count|none} bidders {counting:including me|besides me}."
    meanings: {bidders: the number of bidders}
  - text: "Each rival's {range_of:value or cost|bid} is between {low:amount|none} and {high:amount|none}."
    meanings: {low: the low end of the rivals' range, high: the high end of the rivals' range}
  - text: "The reserve price is {reserve:amount|none}, and the entry fee is {entry_fee:amount|none}."
    meanings: {reserve: the reserve price, entry_fee: the entry fee}
example:
  request: >-
    Sealed bids for a tractor, and the top bidder pays what they wrote. I face three rivals, who value
    it anywhere from 10,000 to 30,000. To me it is worth 24,000. Bids under 12,000 are thrown out.
    What do I bid?
  form: |
    The highest bid wins, and the price is their own bid.
    My own value or cost is 24,000.
    There are three bidders besides me.
    Each rival's value or cost is between 10,000 and 30,000.
    The reserve price is 12,000, and the entry fee is none.
