"""Speed of the MDP and VCG solvers beside QuantEcon's `backward_induction`, in one process.

    python benchmarks/solvers.py [--repeats 5] [--scale 1]

Both get the same arrays, and their answers must agree. `build` is `sl.game` or `DiscreteDP`, and
`solve` is the first `sl.solve` of that game or `backward_induction`, compiled beforehand. For
`mdp` both give every value; QuantEcon also gives one best action, which we find when asked. For
`vcg`, QuantEcon runs its 21 inductions and is spared evaluating the policy. Times are the least CPU
seconds of the repeats, on one thread. `--scale` multiplies the number of transitions.
"""

import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

import argparse  # noqa: E402
import time  # noqa: E402
import warnings  # noqa: E402

import numpy as np  # noqa: E402
from quantecon.markov import DiscreteDP, backward_induction  # noqa: E402
from scipy.sparse import csr_matrix  # noqa: E402

import stridelab as sl  # noqa: E402

HORIZON, ACTIONS, SUCCESSORS, PARTICIPANTS = 20, 10, 5, 20


def dense(rng, states):
    weights = rng.random((states, ACTIONS, states))
    return weights / weights.sum(axis=2, keepdims=True)


def sparse(rng, states):
    pairs = states * ACTIONS
    weights = rng.dirichlet(np.ones(SUCCESSORS), pairs).ravel()
    starts = np.arange(pairs + 1) * SUCCESSORS
    return csr_matrix((weights, rng.integers(states, size=len(weights)), starts), (pairs, states))


def their_problem(transitions, rewards):
    if isinstance(transitions, np.ndarray):
        return DiscreteDP(rewards, transitions, 1)
    return DiscreteDP(rewards.ravel(), transitions, 1, *np.divmod(np.arange(rewards.size), ACTIONS))


def timed(function, *arguments, **keywords):
    began = time.process_time()
    return function(*arguments, **keywords), time.process_time() - began


def race(name, transitions, rewards):
    """Our seconds to build and to solve, then theirs."""
    game, build = timed(sl.game, name, horizon=HORIZON, transitions=transitions, rewards=rewards)
    ours, solve = timed(sl.solve, game)
    tables = [rewards] if name == "mdp" else [rewards.sum(0), *(rewards.sum(0) - rewards)]
    problems, their_build = timed(lambda: [their_problem(transitions, t) for t in tables])
    values, their_solve = timed(lambda: [backward_induction(p, HORIZON)[0] for p in problems])
    if name == "mdp":
        np.testing.assert_allclose(ours.values, values[0], atol=1e-9)
    else:
        marginal_contributions = [values[0][0, 0] - others[0, 0] for others in values[1:]]
        np.testing.assert_allclose(ours.utilities, marginal_contributions, atol=1e-6)
    return build, solve, their_build, their_solve


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "infinite horizon")
    rng = np.random.default_rng(0)
    few, many = round(1000 * options.scale**0.5), round(100_000 * options.scale)
    print(f"{'':40}{'stridelab':>16}{'QuantEcon':>16}")
    print(f"{'':40}{'   build   solve' * 2}   speed-up of both")
    for name, kind, states, tables, target in [
        ("mdp", dense, few, (), 1),
        ("mdp", sparse, many, (), 1),
        ("vcg", dense, few, (PARTICIPANTS,), 3),
    ]:
        race(name, kind(rng, 600), rng.uniform(-1, 1, (*tables, 600, ACTIONS)))
        problem = kind(rng, states), rng.uniform(-1, 1, (*tables, states, ACTIONS))
        seconds = np.min([race(name, *problem) for _ in range(options.repeats)], axis=0)
        label = f"{name}, {kind.__name__}, {states:,} states"
        figures = "".join(f"{s:8.3f}" for s in seconds)
        speed_up = seconds[2:].sum() / seconds[:2].sum()
        print(f"{label:40}{figures}   {speed_up:.2f} (target {target})")


if __name__ == "__main__":
    main()
