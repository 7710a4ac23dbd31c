"""Each move's regret against the seated opponents, beside expected payoffs worked out here."""

import itertools
from functools import cache

import numpy as np
import pytest

import stridelab as sl
from stridelab.agents.base.design import Design
from stridelab.core.decision import Move
from stridelab.core.stepper import Stepper
from stridelab.runs.scoring import Scorer

CHANCE = sl.Chance(0)
ERROR = 0.3


class LastOption(Design):
    """Always takes the option whose name sorts last."""

    name = "last-option"
    uses_model = False
    is_scripted = True

    async def decide(self, view):
        return sl.Decision(action=max(view.space.options))


class Coin(Design):
    """Takes the first option three times in four."""

    name = "coin"
    uses_model = False
    is_scripted = True

    async def decide(self, view):
        is_first = self.context.chance.stream("coin").random() < 0.75
        return sl.Decision(action=view.space.options[0 if is_first else -1])


def scorer_of(game, **agents):
    seats = {role: seat_of(agent) for role, agent in agents.items()}
    return Scorer(game.sample.among(dict.fromkeys(game.seats, seat_of("human")) | seats), seats)


def seat_of(agent):
    return (sl.agent(agent, error=ERROR) if agent == "noisy" else sl.agent(agent)).seat


def mix_of(agent, view, legal):
    """What an agent does, found by having it decide."""
    error = {"noisy": ERROR, "random": 1}.get(agent, 0)
    mix = {move: error * share for move, share in legal.items()}
    if error < 1:
        decision = sl.agent("reference" if agent == "noisy" else agent).decide(view)
        for move, share in (decision.probabilities or {decision.action: 1}).items():
            mix[view.space.check(move)] += (1 - error) * share
    return mix


def legal_moves(space):
    if isinstance(space, sl.OneOf):
        return dict.fromkeys(space.options, 1 / len(space.options))
    prices = [space.check(p) for p in np.arange(space.low, space.high + 1e-9, space.step).tolist()]
    share = 0.5 if space.alternatives else 1
    return dict.fromkeys(prices, share / len(prices)) | dict.fromkeys(space.alternatives, 0.5)


def state_of(scorer, seat):
    """The first state in which `seat` moves, after default moves by the others."""
    stepper = Stepper(scorer.instance, CHANCE)
    while seat not in stepper.movers:
        mover = stepper.movers[0]
        stepper.play({mover: Move(action=scorer.instance.default_action(stepper.state, mover))})
    return stepper.state


def regrets_of(scorer, seat, moves):
    state = state_of(scorer, seat)
    return [scorer.score(state, seat, move).regret for move in moves]


def simultaneous(payoffs, orders=None, names="xyz"):
    """The game with `payoffs` [player, option of each player], with options listed in `orders`."""
    players = "abc"[: len(payoffs)]
    orders = orders or [range(size) for size in payoffs.shape[1:]]
    options = {p: [names[n] for n in order] for p, order in zip(players, orders, strict=True)}
    return sl.game_from_rules(
        f"def play():\n    options = {options}\n"
        f"    made = [{names!r}.index(choose(p, options[p], seen_by=[])) for p in options]\n"
        f"    paid = {np.moveaxis(payoffs, 0, -1).tolist()}\n"
        "    for option in made:\n        paid = paid[option]\n"
        "    return dict(zip(options, paid))"
    )


@pytest.mark.parametrize("seed", range(4))
def test_in_generated_games_regret_is_the_payoff_given_up_against_any_mix_of_agents(seed):
    rng = np.random.default_rng(seed)
    count = 2 + seed % 2
    payoffs = rng.integers(10, size=(count, *[3] * count))
    game, mover = simultaneous(payoffs), int(rng.integers(count))
    seat, agents = (
        game.seats[mover],
        ["reference", "noisy", "random", "greedy", LastOption, "adaptive"],
    )
    for _ in range(3):
        rivals = {role: agents[rng.integers(len(agents))] for role in game.seats if role != seat}
        expected = np.moveaxis(payoffs[mover], mover, 0)
        for role, agent in reversed(rivals.items()):
            view = game.view(role, [None] * game.seats.index(role))
            expected = expected @ list(mix_of(agent, view, legal_moves(view.space)).values())
        scorer = scorer_of(game, **rivals)
        assert regrets_of(scorer, seat, "xyz") == pytest.approx(expected.max() - expected, abs=1e-7)
        assert scorer.yardstick(seat).random_loss() == pytest.approx(
            expected.max() - expected.mean(), abs=1e-7
        )
        assert scorer.failed(state_of(scorer, seat), seat).regret == pytest.approx(
            np.ptp(expected), abs=1e-7
        )


TIED = [
    [[[2, 0], [0, 1]], [[1, 0], [0, 2]]],  # Battle of the sexes
    [[[1, 0], [0, 1]], [[1, 0], [0, 1]]],  # Pure coordination
    [[[3, 1], [4, 0]], [[3, 4], [1, 0]]],  # Chicken
    [[[4, 0], [3, 3]], [[4, 3], [0, 3]]],  # Stag hunt
    *np.random.default_rng(0).integers(3, size=(6, 2, 3, 3)),
]


@pytest.mark.parametrize("payoffs", [np.array(table) for table in TIED])
def test_renaming_or_reordering_options_changes_no_regret(payoffs):
    size = payoffs.shape[1]
    plain, turned = list(range(size)), list(range(size))[::-1]
    # In pure coordination nothing tells the options apart, and `greedy` does not mix.
    pure = [] if np.array_equal(payoffs, TIED[1]) else ["greedy"]
    for rival in ("reference", "noisy", "human", *pure):
        found = [
            regrets_of(scorer_of(simultaneous(payoffs, orders, names), b=rival), "a", names[:size])
            for orders, names in [
                (None, "xyz"),
                ([turned, plain], "xyz"),
                ([turned, turned], "rqp"),
            ]
        ]
        assert found[1] == pytest.approx(found[0]) and found[2] == pytest.approx(found[0])


def test_where_equilibria_pay_alike_the_answer_to_a_mistake_does_not_go_by_order():
    def signalling(replies):
        return sl.game_from_rules(
            "def play():\n    kind = chance([0, 1], seen_by=['a'])\n"
            f"    signal, reply = choose('a', [0, 1]), choose('b', {replies})\n"
            "    weak = [[(1, 3), (3, 1)], [(2, 0), (3, 3)]]\n"
            "    strong = [[(1, 2), (2, 3)], [(0, 2), (3, 2)]]\n"
            "    return dict(zip('ab', [weak, strong][kind][signal][reply]))"
        )

    for rival in ("reference", "human"):
        scorers = [scorer_of(signalling(replies), b=rival) for replies in ([0, 1], [1, 0])]
        plain, turned = (regrets_of(scorer, "a", [0, 1]) for scorer in scorers)
        assert plain == pytest.approx(turned)


def test_an_indifferent_reference_does_not_go_by_the_order_of_its_options():
    for options in (["yes", "no"], ["no", "yes"]):
        game = sl.game_from_rules(
            "def play():\n    offer = choose('a', [0, 1])\n"
            f"    deal = choose('b', {options}) == 'yes'\n"
            "    return {'a': (3 - offer) * deal, 'b': offer * deal}"
        )
        assert sl.agent("reference").decide(game.view("b", [0])).action == "yes"
        assert regrets_of(scorer_of(game, b="reference"), "a", [0, 1]) == [0, 1]


def test_a_script_that_draws_lots_is_sampled_and_said_to_be():
    scorer = scorer_of(sl.game("matching-pennies"), mismatcher=Coin)
    assert scorer.yardstick("matcher").basis == "best-found"
    assert regrets_of(scorer, "matcher", ["heads", "tails"]) == pytest.approx([0, 1], abs=0.2)


HAGGLE = {"rounds": 3, "tick": 0.25, "buyer_discount": 0.9, "seller_discount": 0.7}
OPEN_GAMES = [
    *(("bargaining", HAGGLE, agent) for agent in ("noisy", "random", "greedy", "time-dependent")),
    ("bargaining", {**HAGGLE, "seller_walk_away": 0.5, "buyer_walk_away": 0.75}, "reference"),
    *(
        ("negotiation", {**HAGGLE, "seller_outside_option": 0.2, "buyer_round_cost": 0.05}, agent)
        for agent in ("noisy", "stubborn")
    ),
    *(("tic-tac-toe", {"board": "XO./.O./..X"}, agent) for agent in ("noisy", "greedy")),
    ("connect", {"board": "..../..../OXOX", "in_a_row": 3}, "greedy"),
]


@pytest.mark.parametrize(("name", "parameters", "agent"), OPEN_GAMES)
def test_with_nothing_hidden_every_regret_is_that_of_a_search_of_all_moves(name, parameters, agent):
    game = sl.game(name, **parameters)
    rules = game.sample
    for seat, rival in itertools.permutations(game.seats):
        scorer = scorer_of(game, **{rival: agent})

        @cache
        def value(state, seat=seat, scorer=scorer):
            """Of the best play, and of random play."""
            if not (movers := rules.movers(state)):
                return np.full(2, rules.result(state).payoffs[seat])
            view = rules.view(state, *movers)
            legal = legal_moves(view.space)
            mix = legal if movers == (seat,) else mix_of(agent, view, legal)
            after = {
                move: value(rules.advance(state, {view.seat: Move(action=move)}, CHANCE))
                for move, share in mix.items()
                if share
            }
            mean = sum(mix[move] * each for move, each in after.items())
            if movers != (seat,):
                return mean
            best = max(each[0] for each in after.values())
            for move, each in after.items():
                score = scorer.score(state, seat, move)
                assert score.regret == pytest.approx(best - each[0], abs=1e-7)
                assert after[score.best][0] == pytest.approx(best)
            return np.array([best, mean[1]])

        best, random = value(rules.start(CHANCE))
        assert scorer.yardstick(seat).random_loss() in (None, pytest.approx(best - random))


def test_the_best_response_knows_a_buyers_policy_but_not_its_value():
    prices = [0.2, 0.5, 0.77]
    for value in (0.1, 0.9):
        game = sl.game("bargaining-private", rounds=1, buyer_value=value)
        regrets = regrets_of(scorer_of(game, buyer="greedy"), "seller", prices)
        assert regrets == pytest.approx([0.25 - p * (1 - p) for p in prices], abs=0.002)


def test_a_seller_skims_a_buyer_who_takes_any_price_within_its_value():
    # With no discounting, n prices that part the values evenly earn n / (n + 1) / 2.
    game = sl.game("bargaining-private", rounds=3, seller_discount=1)
    scorer = scorer_of(game, buyer="greedy")
    assert scorer.score((), "seller", 0.0).regret == pytest.approx(3 / 8, abs=0.002)
    assert scorer.score((), "seller", 0.0).best == pytest.approx(0.75, abs=0.002)


def test_the_best_price_against_adaptive_is_accepted_and_pays_most():
    game = sl.game(
        "bargaining", rounds=3, buyer_value=100, buyer_discount=0.7, seller_discount=0.8, tick=1
    )
    scorer, seller = scorer_of(game, seller="adaptive"), sl.agent("adaptive")
    best = scorer.score((), "buyer", 65.0).best
    replies = [seller.decide(game.view("seller", [price])).action for price in (best, best - 1)]
    assert replies == ["accept", "reject"]
    assert scorer.score((), "buyer", 65.0).regret == pytest.approx(65 - best)


@pytest.mark.parametrize("name", ["auction-first-price", "auction-second-price"])
@pytest.mark.parametrize("rivals", [("random", "reference"), ("noisy", "noisy")])
def test_a_sealed_bid_is_scored_against_every_value_and_bid_of_the_rivals(name, rivals):
    game = sl.game(name, values=[70, 0, 0], tick=10, entry_fee=1)
    legal = legal_moves(game.view("bidder-1", value=70).space)
    values = {value: 0.05 if value in (0, 100) else 0.1 for value in range(0, 101, 10)}
    bids = []
    for agent in rivals:
        mixes = {v: mix_of(agent, game.view("bidder-2", value=v), legal) for v in values}
        bids.append({bid: sum(p * mixes[v][bid] for v, p in values.items()) for bid in legal})

    def gain(bid):
        total = -1.0
        for (one, p), (other, q) in itertools.product(*(each.items() for each in bids)):
            made = [each for each in (one, other) if each != "withdraw"]
            price = bid if "first" in name else max(made, default=0)
            total += p * q * (70 - price) * (bid >= max(made, default=0)) / (1 + made.count(bid))
        return total

    gains = np.array([0 if bid == "withdraw" else gain(bid) for bid in legal])
    scorer = scorer_of(game, **dict(zip(game.seats[1:], rivals, strict=True)))
    assert regrets_of(scorer, "bidder-1", legal) == pytest.approx(gains.max() - gains, abs=1e-7)
    assert scorer.yardstick("bidder-1").random_loss() == pytest.approx(
        gains.max() - gains @ list(legal.values())
    )


def test_against_a_buyer_who_hardly_errs_the_search_finds_the_equilibrium_regrets():
    game = sl.game("bargaining-private", rounds=4, buyer_discount=0.8, seller_discount=0.9)
    scorer = Scorer(game.sample, {"buyer": sl.agent("noisy", error=1e-6).seat})
    prices = [0.1, 0.3, 0.45, 0.8]
    exact = [game.sample.score((), "seller", price).regret for price in prices]
    assert regrets_of(scorer, "seller", prices) == pytest.approx(exact, abs=0.003)
