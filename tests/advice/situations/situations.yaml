# Sixty situations for `stridelab ask`, written and labelled by a language model.
# `read` is the right reading of a solvable one, `missing` lists what an incomplete one leaves out,
# and one with neither is out of scope. benchmarks/advice.py splits each group in half by a seed.

hidden-value:
  - text: "I want to sell my piano. Keeping it is worth $2,000 to me. The woman who came to see it values it at anything between $2,000 and $5,000. I get to name a price four times, and every round that passes costs each of us 5%. Where should I start?"
    read: {game: bargaining-private, side: seller, seller_cost: 2000, value_low: 2000, value_high: 5000, rounds: 4, buyer_discount: 0.95, seller_discount: 0.95}
  - text: "We're a small studio licensing a font to a publisher. Our cost is zero. Their willingness to pay could be anywhere from €1.000 to €9.000. There's time for 3 quotes. We lose 20% per round and they lose 10%. What do we quote first?"
    read: {game: bargaining-private, side: seller, seller_cost: 0, value_low: 1000, value_high: 9000, rounds: 3, buyer_discount: 0.9, seller_discount: 0.8}
  - text: "Selling a 2014 tractor with 3,200 hours on it. I wouldn't let it go for less than £18k. My neighbour's top price is probably £20k-£30k. Two offers at most, discount factor 0.85 for both. Opening price?"
    read: {game: bargaining-private, side: seller, seller_cost: 18000, value_low: 20000, value_high: 30000, rounds: 2, buyer_discount: 0.85, seller_discount: 0.85}
  - text: "How should I price my food truck? A dealer would give me 25,000 for it any day, so that's my floor. The couple who are interested could go as high as 45,000 or as low as 30,000, I can't tell. I'll make up to five offers and waiting shaves 8 percent off the deal for everyone each time."
    read: {game: bargaining-private, side: seller, seller_cost: 25000, value_low: 30000, value_high: 45000, rounds: 5, buyer_discount: 0.92, seller_discount: 0.92}
  - text: "I have one shot at a take-it-or-leave-it price for a painting I'm selling. It's worth 300 dollars to me and the collector's valuation is uniform on 200 to 900 dollars. What price?"
    read: {game: bargaining-private, side: seller, seller_cost: 300, value_low: 200, value_high: 900, rounds: 1}
  - text: "A customer wants a custom wardrobe that costs me ₹40,000 to build. I reckon he'd pay between ₹50,000 and ₹1,20,000. We'll go three rounds, me proposing each time. He is impatient and loses 25% a round; I only lose 5%. What should my first price be?"
    read: {game: bargaining-private, side: seller, seller_cost: 40000, value_low: 50000, value_high: 120000, rounds: 3, buyer_discount: 0.75, seller_discount: 0.95}
  - text: "I'm the seller of a domain name, which I value at five hundred dollars. The startup that wants it values it somewhere between two thousand and eight thousand dollars. Six rounds of offers. After each round a deal keeps 90% of its value for both sides. What's my best opening ask?"
    read: {game: bargaining-private, side: seller, seller_cost: 500, value_low: 2000, value_high: 8000, rounds: 6, buyer_discount: 0.9, seller_discount: 0.9}
  - text: "my flat is on the market. i paid 210k for it in 2016 but today its worth 260k to me. the only bidder in sight has a limit of 270-330k. i can go back to her 3 times, each month of waiting costs us both 2%. what should i ask"
    read: {game: bargaining-private, side: seller, seller_cost: 260000, value_low: 270000, value_high: 330000, rounds: 3, buyer_discount: 0.98, seller_discount: 0.98}

hidden-cost:
  - text: "I'm buying a batch of castings that is worth $110,000 to my company. The foundry's cost is somewhere from $60,000 to $100,000. I can make 4 offers. Each round of delay costs me 10% and costs them 30%. What do I offer?"
    read: {game: bargaining-private, side: buyer, buyer_value: 110000, cost_low: 60000, cost_high: 100000, rounds: 4, buyer_discount: 0.9, seller_discount: 0.7}
  - text: "I'd like to get my neighbour's strip of land. I'd pay up to CHF 50'000. The least he would take lies between CHF 20'000 and CHF 45'000. I can approach him three times, and we both discount at 15% a round. How much should I offer at first?"
    read: {game: bargaining-private, side: buyer, buyer_value: 50000, cost_low: 20000, cost_high: 45000, rounds: 3, buyer_discount: 0.85, seller_discount: 0.85}
  - text: "We need to hire a contractor for a roof. Having it done is worth 14,000 euros to us. We think the job costs her 8 to 12 thousand. Two offers, then she takes another job. Delay eats a tenth of the gain for each side per round. First offer?"
    read: {game: bargaining-private, side: buyer, buyer_value: 14000, cost_low: 8000, cost_high: 12000, rounds: 2, buyer_discount: 0.9, seller_discount: 0.9}
  - text: "Purchasing a used camera. The seller's reservation price is unknown, ¥30,000 to ¥70,000. My own valuation: ¥80,000. Rounds: 5. My discount factor is 0.95, the seller's is 0.8. Advise me."
    read: {game: bargaining-private, side: buyer, buyer_value: 80000, cost_low: 30000, cost_high: 70000, rounds: 5, buyer_discount: 0.95, seller_discount: 0.8}

alternating:
  - text: "I'm buying a sofa that's worth $900 to me, and I know the shop's cost is $500. We take turns making offers for 4 rounds, and I go first. Each round costs both of us 10%. What should I offer?"
    read: {game: bargaining, side: buyer, buyer_value: 900, seller_cost: 500, rounds: 4, buyer_discount: 0.9, seller_discount: 0.9, first_proposer: buyer}
  - text: "I am selling my share of a café to my partner. It's worth £40,000 to me and £70,000 to her, and we both know it. We alternate offers, six in total, and she opens. I lose 5% with each round, she loses 12%. What should I settle for?"
    read: {game: bargaining, side: seller, buyer_value: 70000, seller_cost: 40000, rounds: 6, buyer_discount: 0.88, seller_discount: 0.95, first_proposer: buyer}
  - text: "A buyer values a machine at 100 and the seller's cost is 40. They alternate offers for three rounds, starting with the seller. The buyer's discount factor is 0.8 and the seller's is 0.7. What price should the seller propose?"
    read: {game: bargaining, side: seller, buyer_value: 100, seller_cost: 40, rounds: 3, buyer_discount: 0.8, seller_discount: 0.7, first_proposer: seller}
  - text: "Haggling over a rug in a bazaar. I'd happily pay as much as 600 lira; the merchant got it for 200 and won't go below that. He names the first price, then we go back and forth, 5 offers altogether. Both of us lose 20% of the benefit per exchange. What's the most I should agree to?"
    read: {game: bargaining, side: buyer, buyer_value: 600, seller_cost: 200, rounds: 5, buyer_discount: 0.8, seller_discount: 0.8, first_proposer: seller}
  - text: "I'm selling a boat worth 12,000 to me. The buyer values it at 20,000 and has just offered 14,500. Counting that one there can be 4 offers, taking turns, and each round of delay costs us both 10%. Should I accept?"
    read: {game: bargaining, side: seller, buyer_value: 20000, seller_cost: 12000, rounds: 4, buyer_discount: 0.9, seller_discount: 0.9, first_proposer: buyer, offer: 14500}
  - text: "Our firm is acquiring a patent. To us it's worth $2.5 million; to the inventor, $1 million. Talks are limited to eight rounds of offer and counter-offer, and we make the opening move. Our payoff shrinks by 3% a round and his by 7%. What do we put on the table?"
    read: {game: bargaining, side: buyer, buyer_value: 2500000, seller_cost: 1000000, rounds: 8, buyer_discount: 0.97, seller_discount: 0.93, first_proposer: buyer}
  - text: "I sell strawberries wholesale. This lot cost me R$ 800 and the grocer can make R$ 2.000 from it. I propose, he counters, and that's the end: two rounds. The fruit spoils, so we each lose 40% between rounds. What do I ask?"
    read: {game: bargaining, side: seller, buyer_value: 2000, seller_cost: 800, rounds: 2, buyer_discount: 0.6, seller_discount: 0.6, first_proposer: seller}
  - text: "What opening bid should I make for a friend's guitar? Anything above 750 and I'd rather not buy. Anything under 450 and he'd rather keep it. We'll trade offers for at most 3 rounds, me first. I'm patient, losing just 2.5% per round, whereas he loses 15%."
    read: {game: bargaining, side: buyer, buyer_value: 750, seller_cost: 450, rounds: 3, buyer_discount: 0.975, seller_discount: 0.85, first_proposer: buyer}

auction:
  - text: "I'm in a sealed-bid auction where the highest bidder wins and pays their own bid. The lot is worth $800 to me. There are 4 bidders including me, with values between $0 and $1,000. What should I bid?"
    read: {game: auction-first-price, value: 800, bidders: 4, value_low: 0, value_high: 1000}
  - text: "First-price auction for a plot of woodland. I'm up against five other bidders whose valuations run from £50k to £90k. Mine is £80k. How much do I put in the envelope?"
    read: {game: auction-first-price, value: 80000, bidders: 6, value_low: 50000, value_high: 90000}
  - text: "A stamp is being sold by Vickrey auction. I value it at 240 euros. What's my bid?"
    read: {game: auction-second-price, value: 240}
  - text: "Everyone hands in one secret bid for the office parking spot, and the winner pays the runner-up's bid. Seven of us are taking part. People value it at 100 to 600 dollars; for me it's 450. What do I write down?"
    read: {game: auction-second-price, value: 450, bidders: 7, value_low: 100, value_high: 600}
  - text: "Best and final offers on a house are due Friday: sealed envelopes, top offer wins and pays what it offered. We have two rivals. We think the place is worth 520,000 to us, and they might value it anywhere from 400,000 to 560,000. What should we submit?"
    read: {game: auction-first-price, value: 520000, bidders: 3, value_low: 400000, value_high: 560000}
  - text: "Spectrum licence, pay-as-bid, one sealed round. 3 firms in all. Valuations are uniformly distributed between 10 and 50 million dollars, and ours is 42 million. Optimal bid?"
    read: {game: auction-first-price, value: 42000000, bidders: 3, value_low: 10000000, value_high: 50000000}
  - text: "Lot 17 at a silent charity auction is a weekend in a cabin. Bids are sealed and you pay what you bid. The most I'd pay is 350. Nine others will bid, and I guess their limits are spread evenly from 100 to 400. What's a smart bid?"
    read: {game: auction-first-price, value: 350, bidders: 10, value_low: 100, value_high: 400}
  - text: "An ad slot goes to the highest bidder at the second-highest price. A click earns me $1.80. Last week the slot went for $1.25. How much should I bid per click?"
    read: {game: auction-second-price, value: 1.8}

risk:
  - text: "I can take a guaranteed $500, or a gamble with a 30% chance of $2,000 and otherwise nothing. Which is better?"
    read: {game: lottery-gamble, decline_payoff: 500, probability: 0.3, success_payoff: 2000, failure_payoff: 0}
  - text: "The insurer offers to settle for £12,000. If I go to court I have a 60 percent chance of winning £25,000, but if I lose I'm out £4,000 in fees. Should I settle?"
    read: {game: lottery-gamble, decline_payoff: 12000, probability: 0.6, success_payoff: 25000, failure_payoff: -4000}
  - text: "Should I trust my cousin with my savings? If I keep them I have €1,000 for sure. If he comes through I end up with €1,600, and if he doesn't I'm left with €400. I'd put the odds that he comes through at 3 in 4."
    read: {game: lottery-gamble, decline_payoff: 1000, probability: 0.75, success_payoff: 1600, failure_payoff: 400}
  - text: "Launching the product has a 35% risk of failure, in which case we make only 20k. If it succeeds we make 150k. Licensing it instead brings a certain 90k. Launch or license?"
    read: {game: lottery-gamble, decline_payoff: 90000, probability: 0.65, success_payoff: 150000, failure_payoff: 20000}
  - text: "Game show: I can walk away with 16,000 or answer the last question. I'm fifty-fifty on it. Right gets me 32,000, wrong drops me to 1,000. Do I play?"
    read: {game: lottery-gamble, decline_payoff: 16000, probability: 0.5, success_payoff: 32000, failure_payoff: 1000}
  - text: "With probability 0.8 the harvest is good and my crop fetches 9,000 pesos; in a bad year it fetches 3,000. A trader will pay a fixed 7,500 up front. Should I take the risk?"
    read: {game: lottery-gamble, decline_payoff: 7500, probability: 0.8, success_payoff: 9000, failure_payoff: 3000}

board:
  - text: "Tic-tac-toe, I'm O and the board is X../.../... Where do I go?"
    read: {game: tic-tac-toe, board: X../.../...}
  - text: "My daughter and I are playing noughts and crosses:\nX | O | X\n_ | O | _\n_ | _ | _\nWhat's the best move now?"
    read: {game: tic-tac-toe, board: XOX/.O./...}

files:
  - text: "The attached table describes how my machine wears out. It is worn right now and I'm planning for the next 12 months. What should I do?"
    files: [../../../examples/machine-replacement.csv]
    read: {game: mdp, horizon: 12, start: worn}
  - text: "Using this file, find the best maintenance policy over twenty periods with a discount factor of 0.95, starting from new."
    files: [../../../examples/machine-replacement.csv]
    read: {game: mdp, horizon: 20, start: new, discount: 0.95}
  - text: "Three teams share one test rig, and the sheet says what each gets from each use. Over 4 days, how should it be scheduled and what should each team be charged? It starts idle."
    files: [test-rig.csv]
    read: {game: vcg, horizon: 4, start: idle}
  - text: "I'm the seller in a contract negotiation over the issues in the attached sheet. We alternate proposals for 4 rounds and I start. Each round costs me 10% and the buyer 20%. What package should I propose?"
    files: [contract-issues.csv]
    read: {game: bargaining-multi, side: seller, rounds: 4, buyer_discount: 0.8, seller_discount: 0.9, first_proposer: seller}

arithmetic:
  - text: "What's 17.5% of €2,400?"
    read: {result: 420}
  - text: "Work out (1,250 + 830) / 4 for me, please."
    read: {result: 520}
  - text: "How much is twelve times 365 minus 80?"
    read: {result: 4300}
  - text: "If I split $4,500 evenly among 6 people, what does each get?"
    read: {result: 750}

incomplete:
  - text: "I'm selling a motorbike that's worth 3,000 to me. The buyer would pay between 3,500 and 5,000. Each week of delay costs us both 10%. What do I ask?"
    missing: [rounds]
  - text: "I want to buy a kayak that I value at $700. The owner's minimum is somewhere from $300 to $600, and I can make three offers. What should I offer?"
    missing: [buyer_discount, seller_discount]
  - text: "I'm selling a laptop I bought for $1,400 two years ago. The buyer might pay $500 to $900. I can make 2 offers and we both lose 10% a round. What price should I name?"
    missing: [seller_cost]
  - text: "First-price sealed auction for a vintage watch worth 2,200 to me. The others value it between 1,000 and 3,000. What do I bid?"
    missing: [bidders]
  - text: "There's a sealed-bid auction with 5 bidders, values from 0 to 100, and mine is 70. What should I bid?"
    missing: [pricing]
  - text: "I could keep a safe 200 euros or bet on a horse, which pays 900 if it wins and nothing if it loses. Should I bet?"
    missing: [probability]
  - text: "How should I negotiate the price of a used car I want to buy?"
    missing: [buyer_value, rounds]
  - text: "Here is the transition table for my machine, which is in good condition today. What's the best plan?"
    files: [../../../examples/machine-replacement.csv]
    missing: [horizon]

out-of-scope:
  - text: "What will the weather be like in Lisbon on 14 March?"
  - text: "Write a 200-word cover letter for a job that pays $65,000."
  - text: "I have $10,000 to invest for 5 years. Which stocks should I buy?"
  - text: "In chess, what's the best reply to 1. e4 e5 2. Nf3?"
  - text: "It's an all-pay auction: all 4 bidders pay their bids whether they win or not. The prize is worth 100 to me and values run from 0 to 150. What do I bid?"
  - text: "I'm selling my house next spring. What colour should I paint the front door?"
  - text: "My landlord kept my £900 deposit after 2 years. Is that legal?"
  - text: "Three petrol stations on my street set prices every morning. Fuel costs me 1.40 a litre and the others charge 1.62 and 1.65. What should I charge to win the price war?"
