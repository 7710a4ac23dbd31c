"""`adaptive` in a round robin with NegMAS's negotiators. It needs the `negmas` extra.

    python -m benchmarks.adaptive.round_robin [--seed 1000] [--instances 1]

On each instance of each domain, every entrant meets every other as the buyer and as the seller.
A utility is a payoff over the most that its seat could get from a deal that the other side gains
from, and is 0 with no deal. A move that fails is counted, and the game's default is played.
"""

import argparse
import asyncio
from collections import Counter, defaultdict
from itertools import permutations

import negmas_genius_agents
import numpy as np

import stridelab as sl
from stridelab.agents.base.context import Context, Outside
from stridelab.core.stepper import Stepper
from stridelab.games.bargaining.history import agreed
from stridelab.games.bargaining.terms import SIDES
from stridelab.models.pool import ModelPool
from stridelab.runs.seating import choice_of

CLASSICS = (
    "BoulwareTBNegotiator",
    "LinearTBNegotiator",
    "NaiveTitForTatNegotiator",
    "MiCRONegotiator",
)


def packages(rng, rounds, discount):
    parameters = {f"{side}_weights": rng.dirichlet([2, 2, 2]).round(2).tolist() for side in SIDES}
    parameters |= {f"{side}_discounts": discount for side in SIDES}
    return sl.game("bargaining-multi", rounds=rounds, tick=0.2, **parameters)


DOMAINS = {
    "price": lambda rng: sl.game(
        "negotiation", rounds=20, buyer_value=100, tick=1, first_proposer=str(rng.choice(SIDES))
    ),
    "private limits": lambda rng: sl.game(
        "negotiation", rounds=15, value_belief=[60, 100], cost_belief=[0, 40], tick=1
    ),
    "packages": lambda rng: packages(rng, rounds=30, discount=1),
    "packages, discounted": lambda rng: packages(rng, rounds=20, discount=0.98),
}


def entrants():
    winners = negmas_genius_agents.get_agents(category="winners")
    names = [*(kind.__name__ for kind in winners if "anac" in kind.__module__), *CLASSICS]
    seats = {name: sl.agent("negmas", negotiator=name).seat for name in names}
    return seats | {"adaptive": sl.agent("adaptive").seat}


async def play(instance, seats, chance):
    """The final state, and the number of failed moves of each side."""
    stepper, failures, outside = Stepper(instance, chance), Counter(), Outside(ModelPool())
    designs = {
        side: choice_of(seat).start(Context(side, seat, chance, outside))
        for side, seat in seats.items()
    }
    for side, seat in seats.items():
        choice_of(seat).check(stepper.view(side))
    while stepper.movers:
        (side,) = stepper.movers
        try:
            action = (await designs[side].decide(stepper.view(side))).action
        except sl.DecisionError:
            action = instance.default_action(stepper.state, side)
            failures[side] += 1
        stepper.play_checked(side, action)
    return stepper.state, failures


def greatest_gain(instance, side):
    if instance.name == "negotiation":
        return instance.greatest_surplus
    return instance.terms.span(side, 1)


async def tournament(seats, seed, instances):
    utilities, deals, failures = (
        defaultdict(lambda: defaultdict(list)),
        defaultdict(list),
        Counter(),
    )
    for domain, draw in DOMAINS.items():
        for number in range(instances):
            instance = draw(sl.Chance(seed, number).stream(domain)).instance(seed, number)
            for match, pair in enumerate(permutations(seats, 2)):
                seated = {side: seats[name] for side, name in zip(SIDES, pair, strict=True)}
                state, failed = await play(instance, seated, sl.Chance(seed + number, match))
                payoffs = instance.result(state).payoffs
                for side, name in zip(SIDES, pair, strict=True):
                    utilities[name][domain].append(payoffs[side] / greatest_gain(instance, side))
                    deals[name].append(agreed(state))
                    failures[name] += failed[side]
    return utilities, deals, failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--instances", type=int, default=1)
    arguments = parser.parse_args()
    utilities, deals, failures = asyncio.run(
        tournament(entrants(), arguments.seed, arguments.instances)
    )
    print(f"| Entrant | Mean utility | {' | '.join(DOMAINS)} | Deals | Failed moves |")
    print("|---" * (len(DOMAINS) + 4) + "|")
    tables = {name: np.array(list(own.values())) for name, own in utilities.items()}
    for name in sorted(tables, key=lambda name: -tables[name].mean()):
        table = tables[name]
        error = table.std(ddof=1) / np.sqrt(table.size)
        by_domain = " | ".join(f"{mean:.2f}" for mean in table.mean(axis=1))
        print(
            f"| {name} | {table.mean():.3f} ± {error:.3f} | {by_domain} | "
            f"{np.mean(deals[name]):.0%} | {failures[name]} |"
        )


if __name__ == "__main__":
    main()
