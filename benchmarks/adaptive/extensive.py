"""What `adaptive` learns over a series of a rules file, against opponents with a fixed policy.

    python -m benchmarks.adaptive.extensive [--opponents 5] [--trials 100] [--seed 1000]

Each opponent's policy is drawn at random. The figures are exact expected payoffs against it: of
the equilibrium, of the policy that `adaptive` has learned by the end, and of the best response.
"""

import argparse
import json

import numpy as np

import stridelab as sl
from stridelab.core.beliefs import Prior
from stridelab.core.stepper import Stepper
from stridelab.solvers.best_response import best_response
from stridelab.solvers.evaluation import expected_payoffs

GAMES = (("rock-paper-scissors", None), ("kuhn-poker", None), ("kuhn-poker", 0.02))


def policy_of(instance, learned, bound, opponent):
    """`opponent`, with the first seat's part as `adaptive` would play it."""
    views, policy = instance.decision_views("first"), opponent.copy()
    beliefs = instance.beliefs(views[0], Prior(sl.Chance(0), learned, bound))
    for view in views:
        beliefs.update(view)
        action, options = beliefs.best_response().action, view.space.options
        mix = {action: 1} if action in options else json.loads(action)
        policy[instance.model.moves(view.information_set)] = [mix.get(o, 0) for o in options]
    return policy


def learned_in_trial(instance, learned, bound, opponent, chance):
    policy, stepper = policy_of(instance, learned, bound, opponent), Stepper(instance, chance)
    beliefs = instance.beliefs(stepper.view("first"), Prior(chance, learned, bound))
    rng = chance.stream("moves")
    while stepper.movers:
        view = stepper.view(stepper.movers[0])
        shares = policy[instance.model.moves(view.information_set)]
        stepper.play_checked(view.seat, view.space.options[rng.choice(len(shares), p=shares)])
    beliefs.update(stepper.view("first"))
    return beliefs.to_keep(instance.result(stepper.state).payoffs["first"])


def payoffs_against(instance, bound, trials, seed):
    """Of the equilibrium, of the policy learned, and of the best response."""
    tree, learned = instance.model, None
    opponent = np.random.default_rng(seed).exponential(size=len(tree.set_of_move))
    opponent /= tree.total_by_set(opponent)
    for trial in range(trials):
        learned = learned_in_trial(instance, learned, bound, opponent, sl.Chance(seed, trial))
    usual = np.where(tree.player_of_move == 0, instance.form.equilibrium.policy, opponent)
    policies = (
        usual,
        policy_of(instance, learned, bound, opponent),
        best_response(tree, opponent, 0),
    )
    return [expected_payoffs(tree, policy)[0] for policy in policies]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opponents", type=int, default=5)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1000)
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.opponents)
    print("| Game | `max_exploitability` | Equilibrium | `adaptive` | Best response |")
    print("|---|---|---|---|---|")
    for name, bound in GAMES:
        instance = sl.game(name).sample
        means = np.mean([payoffs_against(instance, bound, arguments.trials, s) for s in seeds], 0)
        print(f"| `{name}` | {bound or ''} |", *(f"{mean:z.3f} |" for mean in means), flush=True)


if __name__ == "__main__":
    main()
