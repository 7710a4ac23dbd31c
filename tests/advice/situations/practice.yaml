# More model-written situations, in the format of situations.yaml. They were used for tuning, so
# they measure nothing; the tests require that code alone misreads none of them.

hidden-value:
  - text: "I'm selling a van that is worth 6,000 to me. The buyer would pay somewhere from 6,000 to 10,000. I can make three offers, and each week of delay costs us both 10%. What do I ask?"
    read: {game: bargaining-private, side: seller, seller_cost: 6000, value_low: 6000, value_high: 10000, rounds: 3, buyer_discount: 0.9, seller_discount: 0.9}
  - text: "I have a used espresso machine for sale. My reserve is $400. A cafe owner is interested and will pay at least $450 but no more than $800. I'll make 3 offers, with a 5% loss per round for both of us. What should I ask?"
    read: {game: bargaining-private, side: seller, seller_cost: 400, value_low: 450, value_high: 800, rounds: 3, buyer_discount: 0.95, seller_discount: 0.95}
  - text: "Freelance job: it takes me €1,500 worth of time. The client's budget is between €2,000 and €4,500. I can send two proposals, and every delay reduces the deal by 15% for both. What should I quote?"
    read: {game: bargaining-private, side: seller, seller_cost: 1500, value_low: 2000, value_high: 4500, rounds: 2, buyer_discount: 0.85, seller_discount: 0.85}
  - text: "Someone wants to buy my horse. To me she's worth 8k. He might go up to anywhere from 9k to 15k. We have 4 weeks, one offer per week, and each week costs 5%. What's my opening price?"
    read: {game: bargaining-private, side: seller, seller_cost: 8000, value_low: 9000, value_high: 15000, rounds: 4, buyer_discount: 0.95, seller_discount: 0.95}
  - text: "Seller here. Cost 20, buyer's value uniform on [30, 90], 5 rounds, discount 0.9 for me and 0.7 for the buyer. Optimal prices?"
    read: {game: bargaining-private, side: seller, seller_cost: 20, value_low: 30, value_high: 90, rounds: 5, buyer_discount: 0.7, seller_discount: 0.9}
  - text: "I'm selling my 2011 Honda with 140,000 miles. It's listed at $7,500 but honestly I'd keep it below $4,000. The guy would pay $4,500-$7,000. I get three tries. Waiting costs me 5% each time and him 20%. What do I ask?"
    read: {game: bargaining-private, side: seller, seller_cost: 4000, value_low: 4500, value_high: 7000, rounds: 3, buyer_discount: 0.8, seller_discount: 0.95}
  - text: "We are selling our bakery. We value it at £120,000. The buyer's valuation is at most £200,000 and at least £130,000. We can make a couple of offers; both sides have a discount rate of 8% per round. Where do we open?"
    read: {game: bargaining-private, side: seller, seller_cost: 120000, value_low: 130000, value_high: 200000, rounds: 2, buyer_discount: 0.92, seller_discount: 0.92}
  - text: "I am selling a bicycle. I'd be happy with anything over 150. She would pay up to 200 or maybe as much as 320. Three offers, we both lose 10% per round. What do I ask?"
    read: {game: bargaining-private, side: seller, seller_cost: 150, value_low: 200, value_high: 320, rounds: 3, buyer_discount: 0.9, seller_discount: 0.9}
  - text: "I want to sell a generator, and the buyer would pay 900 to 1,500 for it. It's worth 700 to me. I can make only one offer. What should it be?"
    read: {game: bargaining-private, side: seller, seller_cost: 700, value_low: 900, value_high: 1500, rounds: 1}
  - text: "I'm selling a kiln worth 2 000 kr to me. The buyer values it between 2 500 and 6 000 kr. After four rejections she walks. The buyer's patience is 0.8 and mine is 0.95. What do I ask?"
    read: {game: bargaining-private, side: seller, seller_cost: 2000, value_low: 2500, value_high: 6000, rounds: 4, buyer_discount: 0.8, seller_discount: 0.95}

hidden-cost:
  - text: "I want to buy a used forklift. My budget is $15,000. The dealer's bottom line is between $8,000 and $13,000. I have three rounds, and each round we both lose 4%. What should I offer?"
    read: {game: bargaining-private, side: buyer, buyer_value: 15000, cost_low: 8000, cost_high: 13000, rounds: 3, buyer_discount: 0.96, seller_discount: 0.96}
  - text: "There's an apartment I love, advertised at 450k. It's worth 430k to me. The owners would accept something from 380k to 420k. I can put in 2 offers, and delay costs each side 3%. How much do I offer?"
    read: {game: bargaining-private, side: buyer, buyer_value: 430000, cost_low: 380000, cost_high: 420000, rounds: 2, buyer_discount: 0.97, seller_discount: 0.97}
  - text: "A supplier can make the part for somewhere between 4.50 and 7.25 each, and it saves us 9 dollars. We get 3 offers. Neither of us minds waiting much: 1% a round. What do we offer?"
    read: {game: bargaining-private, side: buyer, buyer_value: 9, cost_low: 4.5, cost_high: 7.25, rounds: 3, buyer_discount: 0.99, seller_discount: 0.99}

alternating:
  - text: "I'm the buyer. My value is 1000, the seller's cost is 600, there are 6 rounds, my discount is 0.9 and hers is 0.8. The seller makes the first offer. What should I accept?"
    read: {game: bargaining, side: buyer, buyer_value: 1000, seller_cost: 600, rounds: 6, buyer_discount: 0.9, seller_discount: 0.8, first_proposer: seller}
  - text: "I'm buying a trailer. The seller is asking $3,400, but I know she'd take $2,000. I'd pay $3,600 at most. We alternate for five rounds and each loses 10% a round. Should I take it?"
    read: {game: bargaining, side: buyer, buyer_value: 3600, seller_cost: 2000, rounds: 5, buyer_discount: 0.9, seller_discount: 0.9, first_proposer: seller, offer: 3400}
  - text: "Salary talks. I won't work for less than 70k, and the employer can afford 95k. They go first, we take turns, four rounds in all. Each round costs me 2% and the company 6%. What should I hold out for?"
    read: {game: bargaining, side: seller, buyer_value: 95000, seller_cost: 70000, rounds: 4, buyer_discount: 0.94, seller_discount: 0.98, first_proposer: buyer}
  - text: "My brother wants my half of the cabin. It's worth 50,000 to me and 80,000 to my brother. We swap offers, I begin, and we stop after the third. We each lose 10% per round. What do I ask?"
    read: {game: bargaining, side: seller, buyer_value: 80000, seller_cost: 50000, rounds: 3, buyer_discount: 0.9, seller_discount: 0.9, first_proposer: seller}
  - text: "I'm selling a drum kit that I value at €300; the buyer, a student, values it at €520. I make the first offer and we alternate for 2 rounds. A day later the deal is worth 80% as much to both of us. What do I ask?"
    read: {game: bargaining, side: seller, buyer_value: 520, seller_cost: 300, rounds: 2, buyer_discount: 0.8, seller_discount: 0.8, first_proposer: seller}
  - text: "We're buying software. The vendor knows it is worth $50k to us, and we know that it costs them $10k. They open. 3 rounds, discount factors of 0.9 for us and 0.6 for them. What can we expect to pay?"
    read: {game: bargaining, side: buyer, buyer_value: 50000, seller_cost: 10000, rounds: 3, buyer_discount: 0.9, seller_discount: 0.6, first_proposer: seller}
  - text: "I'm selling a lathe. The buyer's value and my cost are 900 and 400 respectively. Four rounds, I go first, and we both lose 10% a round. What do I ask?"
    read: {game: bargaining, side: seller, buyer_value: 900, seller_cost: 400, rounds: 4, buyer_discount: 0.9, seller_discount: 0.9, first_proposer: seller}

auction:
  - text: "Sealed first-price auction: me and 3 others. My value is 65 and theirs are uniform between 0 and 100. Bid?"
    read: {game: auction-first-price, value: 65, bidders: 4, value_low: 0, value_high: 100}
  - text: "I'm bidding on a storage unit I think is worth $900. Blind bids, highest bid wins and pays that amount. I'm one of six bidders. Everyone's valuation is between $200 and $1,200. What do I bid?"
    read: {game: auction-first-price, value: 900, bidders: 6, value_low: 200, value_high: 1200}
  - text: "In a second-price sealed auction against 2 people who value the lamp at up to 90, I value it at 55. What should I bid?"
    read: {game: auction-second-price, value: 55, value_high: 90, bidders: 3}
  - text: "First-price auction with 8 bidders, all of whom value the bottle at no less than £100 and no more than £500. I'd go to £420. What's the right bid?"
    read: {game: auction-first-price, value: 420, bidders: 8, value_low: 100, value_high: 500}
  - text: "There are 5 bidders, not counting me, in a first-price auction. Their values range from 10 to 20 and my value is 18. How much should I bid?"
    read: {game: auction-first-price, value: 18, bidders: 6, value_low: 10, value_high: 20}

risk:
  - text: "Should I take $100 for sure, or flip a coin for $250 on heads and $0 on tails?"
    read: {game: lottery-gamble, decline_payoff: 100, probability: 0.5, success_payoff: 250, failure_payoff: 0}
  - text: "A bet has a 40% chance to win $300 and a 60% chance to lose $100. If I don't bet I get nothing. Should I take it?"
    read: {game: lottery-gamble, decline_payoff: 0, probability: 0.4, success_payoff: 300, failure_payoff: -100}
  - text: "If I lend a friend money there is a one in five chance he never pays me back and I end with 0. If he repays I have 1,100. Otherwise I just keep my 1,000. Should I trust him?"
    read: {game: lottery-gamble, decline_payoff: 1000, probability: 0.8, success_payoff: 1100, failure_payoff: 0}
  - text: "Job A pays a guaranteed 60k. The startup has a 25% chance of paying 200k and a 75% chance of paying 30k. Which has the better expected value?"
    read: {game: lottery-gamble, decline_payoff: 60000, probability: 0.25, success_payoff: 200000, failure_payoff: 30000}
  - text: "There's a 10% chance that I get only 50, and otherwise I get 500. Or I can have 400 for certain. Which?"
    read: {game: lottery-gamble, decline_payoff: 400, probability: 0.9, success_payoff: 500, failure_payoff: 50}
  - text: "There's a 20% chance of rain, in which case the stall makes 100. If it stays dry it makes 900. Renting it out gives a sure 600. What should I do?"
    read: {game: lottery-gamble, decline_payoff: 600, probability: 0.8, success_payoff: 900, failure_payoff: 100}

board:
  - text: "Best move in tic tac toe for XO./.X./..."
    read: {game: tic-tac-toe, board: XO./.X./...}
  - text: "The tic-tac-toe board is X.O/.X./..O. What should X play?"
    read: {game: tic-tac-toe, board: X.O/.X./..O}

arithmetic:
  - text: "What is 80 plus 15%?"
    read: {result: 92}
  - text: "calculate 2^10 - 24"
    read: {result: 1000}
  - text: "What's a third of nine hundred and sixty?"
    read: {result: 320}
  - text: "What is 20% off $85?"
    read: {result: 68}

incomplete:
  - text: "I'm selling a tent worth 80 to me. The buyer would pay 100 to 160. I can make 3 offers, and each round costs me 10%. What do I ask?"
    missing: [buyer_discount]
  - text: "I'm selling a camper. Similar ones go for 20,000. The buyer would pay 18,000 to 24,000. Three offers, we both lose 5% a round. What do I ask?"
    missing: [seller_cost]
  - text: "I'm buying a violin worth 3,000 to me from a man who is 82. We alternate offers for 4 rounds, I go first, and we both lose 5% a round. What do I offer?"
    missing: [seller_cost]
  - text: "I'm selling a shed worth 500 to me to a buyer who would pay 600 to 900. I can make 3 offers, one a week, and money earns 5% a year. What do I ask?"
    missing: [buyer_discount, seller_discount]
  - text: "I'm selling a desk worth 50 to me. The buyer would pay 60 to 100. I have 2 kids and the agent takes 10%. What do I ask?"
    missing: [rounds, buyer_discount, seller_discount]
  - text: "First-price auction, 4 bidders with values from 100 to 300. The catalogue says 250. What do I bid?"
    missing: [value]
  - text: "I'm selling a ring. It isn't worth 900 to me any more. The buyer would pay 500 to 1,200. Two offers, 10% lost per round by both. What do I ask?"
    missing: [seller_cost]

out-of-scope:
  - text: "What is the capital of Australia?"
  - text: "Should I buy or rent a flat that costs 300,000?"
  - text: "What are the odds of a flush in poker with 2 cards to come?"
  - text: "I'm selling my car to one of three buyers who would pay 5,000 to 8,000. What do I ask?"
  - text: "Translate 'I would like to make an offer' into French."
  - text: "We're bidding for a road contract and the lowest bid wins. Our cost is 2 million. What do we bid?"
  - text: "How many rounds are there in a boxing match?"

mixed:
  - text: "Hi! I'm trying to sell my old saxophone. If it doesn't sell I'll keep it, which I'd value at about £350. There's one interested person and I think they'd pay somewhere in the region of £400 to £700. I can make up to 3 offers, one per day, and we both find that a day's delay knocks 5% off. What should I ask for first?"
    read: {game: bargaining-private, side: seller, seller_cost: 350, value_low: 400, value_high: 700, rounds: 3, buyer_discount: 0.95, seller_discount: 0.95}
  - text: "I own a plot that a developer wants. It's worth $1.2M to me. They could pay $1.5M to $2.4M. I have time for five rounds of offers. My discount factor is 0.97 and theirs is 0.9. What's the optimal first ask?"
    read: {game: bargaining-private, side: seller, seller_cost: 1200000, value_low: 1500000, value_high: 2400000, rounds: 5, buyer_discount: 0.9, seller_discount: 0.97}
  - text: "My lowest acceptable price for the printer is 90 euros. The buyer's maximum lies between 100 and 220 euros. Maximum number of offers: 4. Loss per round: 10% for each of us. What do I ask?"
    read: {game: bargaining-private, side: seller, seller_cost: 90, value_low: 100, value_high: 220, rounds: 4, buyer_discount: 0.9, seller_discount: 0.9}
  - text: "I'm selling a caravan. It's worth 5,000 to me and somewhere between 5,500 and 9,000 to the buyer. I can make two offers. Each week of delay costs me 5% and the buyer 15%. What do I ask?"
    read: {game: bargaining-private, side: seller, seller_cost: 5000, value_low: 5500, value_high: 9000, rounds: 2, buyer_discount: 0.85, seller_discount: 0.95}
  - text: "I'm selling a table that is worthless to me. The buyer would pay up to 200, but it could be anything from 0 to 200. I can make three offers and neither of us cares about delay. What do I ask?"
    read: {game: bargaining-private, side: seller, seller_cost: 0, value_low: 0, value_high: 200, rounds: 3, buyer_discount: 1, seller_discount: 1}
  - text: "The van I want to buy is worth 9,000 to me. The seller would accept anything from 5,000 to 8,000, I don't know exactly. I can make 3 offers; each week of delay costs us both 10 percent. What do I offer?"
    read: {game: bargaining-private, side: buyer, buyer_value: 9000, cost_low: 5000, cost_high: 8000, rounds: 3, buyer_discount: 0.9, seller_discount: 0.9}
  - text: "My client would pay me 3,000-5,000 for a website. Doing it costs me 2,000. I can pitch a price twice, and the delay in between makes the deal 10% less valuable to both of us. What price do I pitch?"
    read: {game: bargaining-private, side: seller, seller_cost: 2000, value_low: 3000, value_high: 5000, rounds: 2, buyer_discount: 0.9, seller_discount: 0.9}
  - text: "I'm selling a tractor worth 20,000 to me to a farmer who values it at 32,000. We take turns making offers, 4 offers in total, and I go first. Each week of delay costs me 5% and costs him 10%. What do I ask?"
    read: {game: bargaining, side: seller, seller_cost: 20000, buyer_value: 32000, rounds: 4, buyer_discount: 0.9, seller_discount: 0.95, first_proposer: seller}
  - text: "I want to buy a bike. The most I would pay is $450 and the least the seller would take is $250. There are three rounds of alternating offers and I make the first one. We each lose ten percent per round. What should I offer?"
    read: {game: bargaining, side: buyer, seller_cost: 250, buyer_value: 450, rounds: 3, buyer_discount: 0.9, seller_discount: 0.9, first_proposer: buyer}
  - text: "Alice is selling a book to Bob. It's worth 10 to Alice and 30 to Bob. They alternate offers for 3 rounds, Bob first, with a discount factor of 0.9. I'm Bob. What do I offer?"
    read: {game: bargaining, side: buyer, seller_cost: 10, buyer_value: 30, rounds: 3, buyer_discount: 0.9, seller_discount: 0.9, first_proposer: buyer}
  - text: "I'm buying a used piano. I value it at 4,000, the owner values it at 2,500. The owner goes first and we alternate, with a deadline of 6 rounds. I lose 3% a round, the owner loses 8% a round. What price should I expect?"
    read: {game: bargaining, side: buyer, seller_cost: 2500, buyer_value: 4000, rounds: 6, buyer_discount: 0.97, seller_discount: 0.92, first_proposer: seller}
  - text: "The buyer is willing to pay $80 and my cost is $50. The buyer proposes first. We have 2 rounds. The buyer discounts the future by 30% per round, and I discount it by 10%. What is the lowest offer I should take?"
    read: {game: bargaining, side: seller, seller_cost: 50, buyer_value: 80, rounds: 2, buyer_discount: 0.7, seller_discount: 0.9, first_proposer: buyer}
  - text: "A sealed-bid auction for a painting: the highest bid wins and pays what it bid. I value the painting at 7,000. There are three other bidders, each valuing it somewhere from 2,000 to 10,000. What should I bid?"
    read: {game: auction-first-price, value: 7000, bidders: 4, value_low: 2000, value_high: 10000}
  - text: "I'm bidding against four people in a first price auction. The guitar is worth 1.5k to me; to them it's worth 1k to 2k. How much?"
    read: {game: auction-first-price, value: 1500, bidders: 5, value_low: 1000, value_high: 2000}
  - text: "The winner of this auction only pays the second highest bid. I'd be willing to spend 320 pounds. There are 12 bidders. What do I bid?"
    read: {game: auction-second-price, value: 320, bidders: 12}
  - text: "I can sell my ticket now for a certain $120, or wait: there's a 70% chance I get $200 and a 30% chance I get $40. What should I do?"
    read: {game: lottery-gamble, decline_payoff: 120, probability: 0.7, success_payoff: 200, failure_payoff: 40}
  - text: "If I trust my supplier and he delivers, I make 15,000. If he cheats I make 8,000. If I don't trust him I make 10,000. The chance he delivers is 40%. Should I trust him?"
    read: {game: lottery-gamble, decline_payoff: 10000, probability: 0.4, success_payoff: 15000, failure_payoff: 8000}
  - text: "A lottery pays 1,000 with probability 0.1 and 0 otherwise. Or I can have 80 in cash. Which should I choose?"
    read: {game: lottery-gamble, decline_payoff: 80, probability: 0.1, success_payoff: 1000, failure_payoff: 0}
  - text: "In tic-tac-toe X has the centre and O has the top left corner. Where should X play?"
    missing: [board]
  - text: "What's 1200*12?"
    read: {result: 14400}
  - text: "A lottery ticket costs 5 and has a 1% chance to win 300, otherwise nothing. Should I buy it?"
    missing: [decline_payoff]
  - text: "I can have 50 for sure, or a 20% chance of 200, a 30% chance of 60 and a 50% chance of 0. Which?"
  - text: "I'm selling a van worth 6,000 to me. The buyer would pay 6,000 to 10,000. I can make three offers, and the van loses 10% of its value each year. What do I ask?"
    missing: [buyer_discount, seller_discount]
  - text: "I'm selling a sofa. My wife says it's worth 300. The buyer would pay 200 to 500. I can make 3 offers, and delay costs us both 10% a week. What do I ask?"
    read: {game: bargaining-private, side: seller, seller_cost: 300, value_low: 200, value_high: 500, rounds: 3, buyer_discount: 0.9, seller_discount: 0.9}
  - text: "I'm selling a clock worth 100 to me. The buyer has offered 120 and I think she would pay 130 to 200. I can make 2 offers and we both lose 10% a round. Should I accept?"
  - text: "I'm selling a phone worth 200 to me. Similar phones sell for 250 to 400. I can make 3 offers and we both lose 5% a day. What do I ask?"
    missing: [value_low, value_high]

loosely-worded:
  - text: "Got a pool table to get rid of. Below 600 it stays in my garage. A bar manager is keen and his ceiling is 700 to 1,300, by my guess. I can put four prices to him. Each refusal takes 10% off the gain for us both. What do I open with?"
    read: {game: bargaining-private, side: seller, seller_cost: 600, value_low: 700, value_high: 1300, rounds: 4, buyer_discount: 0.9, seller_discount: 0.9}
  - text: "I'm selling timber. Felling it costs $9,000. The mill's valuation is between $10,000 and $16,000. Three offers. The mill loses 20% per round, I lose 10%. What do I ask?"
    read: {game: bargaining-private, side: seller, seller_cost: 9000, value_low: 10000, value_high: 16000, rounds: 3, buyer_discount: 0.8, seller_discount: 0.9}
  - text: "I'm selling a loom. For me its value is 400; for the museum, 900. We alternate for 4 rounds and the museum starts. Time costs the museum 5% a round and me 15%. What should I accept?"
    read: {game: bargaining, side: seller, seller_cost: 400, buyer_value: 900, rounds: 4, buyer_discount: 0.95, seller_discount: 0.85, first_proposer: buyer}
  - text: "I'm buying a boiler from a plumber. I'd go to 2,400, Dave needs 1,700 to break even. Three rounds, alternating, I kick off. Both of us lose 10% a round. What do I offer?"
    read: {game: bargaining, side: buyer, seller_cost: 1700, buyer_value: 2400, rounds: 3, buyer_discount: 0.9, seller_discount: 0.9, first_proposer: buyer}
  - text: "We want to lease a warehouse that would bring us 90,000 a year. The landlord's walk-away is somewhere between 50,000 and 80,000. We can make three offers, losing 5% each time, as does the landlord. What do we offer?"
    read: {game: bargaining-private, side: buyer, buyer_value: 90000, cost_low: 50000, cost_high: 80000, rounds: 3, buyer_discount: 0.95, seller_discount: 0.95}
  - text: "I am buying 500 chairs. The order is worth 30,000 to us and costs the factory 18,000 to 26,000 to make. There will be 2 rounds, with a 10% loss from delay on both sides. What should we offer?"
    read: {game: bargaining-private, side: buyer, buyer_value: 30000, cost_low: 18000, cost_high: 26000, rounds: 2, buyer_discount: 0.9, seller_discount: 0.9}
  - text: "I'm selling my scooter for at least 800. The buyer can probably manage 900 to 1,400. I can only afford to be turned down twice, so three offers. It's 5% a week for each of us. What do I ask?"
    read: {game: bargaining-private, side: seller, seller_cost: 800, value_low: 900, value_high: 1400, rounds: 3, buyer_discount: 0.95, seller_discount: 0.95}
  - text: "I'm selling a script. A rival studio would give me 40k, so I won't take less. This producer gets 100k of value from it. She offers first, then me, and so on for six rounds. Per round I lose 4% and she loses 8%. What should I hold out for?"
    read: {game: bargaining, side: seller, seller_cost: 40000, buyer_value: 100000, rounds: 6, buyer_discount: 0.92, seller_discount: 0.96, first_proposer: buyer}
  - text: "I'm buying a telescope. My top price: 1,000. Seller's bottom price: 600. Number of rounds: 4. First offer: mine. Delay: 10% per round. What do I offer?"
    read: {game: bargaining, side: buyer, seller_cost: 600, buyer_value: 1000, rounds: 4, buyer_discount: 0.9, seller_discount: 0.9, first_proposer: buyer}
  - text: "I'm selling a trailer, which is worth 1,000 to me but 1,800 to Sam. Sam makes the first offer and we go 3 rounds. Sam loses 20% a round, and I lose 10%. What should I take?"
    read: {game: bargaining, side: seller, seller_cost: 1000, buyer_value: 1800, rounds: 3, buyer_discount: 0.8, seller_discount: 0.9, first_proposer: buyer}
  - text: "Sealed tenders for a fishing permit, highest wins and pays their bid. Six boats including ours will bid. A permit brings a boat 20k to 60k; it would bring us 48k. What do we bid?"
    read: {game: auction-first-price, value: 48000, bidders: 6, value_low: 20000, value_high: 60000}
  - text: "First-price auction, n = 5, values uniform on [0, 1], my value 0.7. Equilibrium bid?"
    read: {game: auction-first-price, value: 0.7, bidders: 5, value_low: 0, value_high: 1}
  - text: "It's a second-price auction for a signed shirt, and above £150 I'd regret buying it. What do I bid?"
    read: {game: auction-second-price, value: 150}
  - text: "A buyer will give me 5,000 today for the claim. If I hold on, I have a 45% chance of collecting 14,000, otherwise I collect 1,000. Which is better?"
    read: {game: lottery-gamble, decline_payoff: 5000, probability: 0.45, success_payoff: 14000, failure_payoff: 1000}
  - text: "Drilling finds oil 15% of the time and then makes 2 million. A dry well loses 200,000. Selling the lease gives a certain 100,000. Should we drill?"
    read: {game: lottery-gamble, decline_payoff: 100000, probability: 0.15, success_payoff: 2000000, failure_payoff: -200000}
  - text: "I'm 80% sure my partner will keep his word, and then I get 900. If he doesn't I get 100. Staying out gives me 600 guaranteed. Should I trust him?"
    read: {game: lottery-gamble, decline_payoff: 600, probability: 0.8, success_payoff: 900, failure_payoff: 100}
  - text: "Option A: 300 for sure. Option B: 1,000 with probability 25%, else 100. Which one?"
    read: {game: lottery-gamble, decline_payoff: 300, probability: 0.25, success_payoff: 1000, failure_payoff: 100}
  - text: "I'm selling a harp worth 3,000 to me, or maybe 3,500. The buyer would pay 4,000 to 6,000. Three offers, and we both lose 5% a round. What do I ask?"
