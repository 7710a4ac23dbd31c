"""Coverage and width of the 95% intervals, and the tests' rate of false findings, by simulation.

    python benchmarks/intervals.py [--repeats 2000] [--seed 0] [--only TABLE]

Prints Markdown tables. Exits with 1 if a rate's interval has zero width, or if coverage or false
findings miss their level by more than three standard errors. Scores are held to a lower level.
"""

import argparse
import sys
from functools import partial

import numpy as np

from stridelab import stats
from stridelab.analysis.measures.tallies import LossTally

TRIALS = (10, 30, 100)
RATES = (0.5, 0.8, 0.95, 0.99)
DECISIONS = 10
LEAST_SCORE_COVERAGE = 0.87
"""Below the nominal level, which a score with a long tail of losses does not always reach."""


def independent(rng, n, p):
    return stats.Sample(rng.binomial(DECISIONS, p, n) * 1.0, np.full(n, DECISIONS * 1.0))


def correlated(rng, n, p):
    """Each trial has its own rate, which correlates its decisions at 0.5."""
    own = rng.beta(p, 1 - p, n)
    return stats.Sample(rng.binomial(DECISIONS, own) * 1.0, np.full(n, DECISIONS * 1.0))


def all_or_none(rng, n, p):
    return stats.Sample(rng.binomial(1, p, n) * 1.0, np.ones(n))


def uneven(rng, n, p):
    """Wholly right or wrong, and 1 to 19 decisions long."""
    counts = rng.integers(1, 20, n) * 1.0
    return stats.Sample(counts * rng.binomial(1, p, n), counts)


def long_failures(rng, n, p):
    """As in bargaining: a good trial has one decision, and a bad one three, all wrong."""
    good = rng.binomial(1, 3 * p / (1 + 2 * p), n) * 1.0
    return stats.Sample(good, 3 - 2 * good)


def mostly_zero(share):
    return lambda rng, n: rng.exponential(1 / share, n) * (rng.random(n) < share)


RATE_DESIGNS = (independent, correlated, all_or_none, uneven)
# Every one has the mean 1.
MEAN_DESIGNS = {
    "normal": lambda rng, n: rng.normal(1, 1, n),
    "uniform": lambda rng, n: rng.uniform(0, 2, n),
    "exponential": lambda rng, n: rng.exponential(1, n),
    "half zero": mostly_zero(0.5),
}
RARE_LOSSES = {f"{1 - share:.0%} zero": mostly_zero(share) for share in (0.2, 0.05, 0.01)}


def covered(estimates, truth):
    lows, highs = np.array([(estimate.low, estimate.high) for estimate in estimates]).T
    widths = highs - lows
    return ((lows <= truth) & (truth <= highs)).mean(), widths.mean(), widths.min()


def print_rows(heading, rows):
    print(f"\n| {heading} | {' | '.join(f'{n} trials' for n in TRIALS)} |")
    print("|---" * (1 + len(TRIALS)) + "|")
    for name, entries in rows.items():
        print(f"| {name} | {' | '.join(entries)} |", flush=True)


def check_rates(rng, repeats, heading, designs):
    rows, passed = {}, True
    for p in RATES:
        rows[p] = []
        for n in TRIALS:
            found = [
                covered([stats.rate(design(rng, n, p)) for _ in range(repeats)], p)
                for design in designs
            ]
            coverage, widths, narrowest = np.array(found).T
            span = " to ".join(f"{width:.2f}" for width in sorted({widths.min(), widths.max()}))
            rows[p].append(f"{coverage.min():.1%} ({span})")
            passed &= coverage.min() >= least_coverage(repeats) and narrowest.min() > 0
    print_rows(heading, rows)
    return passed


def check_means(rng, repeats, heading, designs):
    found = {
        name: [covered([stats.mean(draw(rng, n)) for _ in range(repeats)], 1.0)[:2] for n in TRIALS]
        for name, draw in designs.items()
    }
    print_rows(heading, {k: [f"{c:.1%} ({w:.2f})" for c, w in row] for k, row in found.items()})
    return all(coverage >= least_coverage(repeats) for row in found.values() for coverage, _ in row)


def check_scores(rng, repeats):
    """A player who errs in some trials, and then loses about what random play does."""

    def estimate(n, error):
        stakes, tally = rng.lognormal(0, 0.7, n), LossTally()
        own = stakes * rng.exponential(1, n) * (rng.random(n) < error)
        for trial, random in enumerate(stakes * rng.gamma(4, 1 / 4, n)):
            tally.own.add(own[trial], trial)
            tally.random.add(random, trial)
        return stats.score(tally.scores().values(), ceiling=1)

    found = {
        score: [covered([estimate(n, 1 - score) for _ in range(repeats)], score) for n in TRIALS]
        for score in (0, 0.5, 0.8, 0.95, 0.99)
    }
    rows = {score: [f"{c:.1%} ({w:.2f})" for c, w, _ in row] for score, row in found.items()}
    print_rows("Score: coverage (mean width)", rows)
    return all(each[0] >= LEAST_SCORE_COVERAGE for row in found.values() for each in row)


def check_tests(rng, repeats):
    def shared_instances(n):
        difficulty = rng.normal(0, 1, n)
        return difficulty + rng.exponential(1, n), difficulty + rng.exponential(1, n)

    def rates(first, second):
        return lambda n: (correlated(rng, n, first), correlated(rng, n, second))

    def unequal_spread(n):
        return rng.normal(0, 1, n), rng.normal(0, 2, n)

    paired_rates = partial(stats.paired, rates=True)
    designs = {
        "paired rates of 0.8": (paired_rates, rates(0.8, 0.8), 0),
        "paired rates of 0.95": (paired_rates, rates(0.95, 0.95), 0),
        "paired skewed means": (stats.paired, shared_instances, 0),
        "unpaired, unequal spread": (stats.unpaired, unequal_spread, 0),
        "paired rates of 0.95 and 0.8": (paired_rates, rates(0.95, 0.8), 0.15),
        "paired rates of 0.99 and 0.95": (paired_rates, rates(0.99, 0.95), 0.04),
    }
    rows, passed = {}, True
    for name, (test, draw, truth) in designs.items():
        rows[name] = []
        for n in TRIALS:
            found = [test(*draw(n)) for _ in range(repeats)]
            rejected = np.mean([difference.p_value <= 0.05 for difference in found])
            coverage, _, _ = covered([difference.estimate for difference in found], truth)
            rows[name].append(f"{coverage:.1%} ({rejected:.1%})")
            passed &= coverage >= least_coverage(repeats)
    print_rows("Difference: coverage (p at most 0.05)", rows)
    return passed


def least_coverage(repeats):
    return 0.95 - 3 * (0.95 * 0.05 / repeats) ** 0.5


def show_limits(rng, repeats):
    """A sample that met no loss cannot tell how large or how long one is. No level is expected."""
    check_rates(rng, repeats, "Rate, when failures last longer", [long_failures])
    check_means(rng, repeats, "Rare losses, mean of 1: coverage (mean width)", RARE_LOSSES)
    return True


CHECKS = {
    "rates": partial(
        check_rates, heading="Rate: least coverage (mean widths)", designs=RATE_DESIGNS
    ),
    "means": partial(check_means, heading="Mean of 1: coverage (mean width)", designs=MEAN_DESIGNS),
    "scores": check_scores,
    "tests": check_tests,
    "limits": show_limits,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=CHECKS)
    arguments = parser.parse_args()
    verdicts = [
        check(np.random.default_rng(arguments.seed), arguments.repeats)
        for name, check in CHECKS.items()
        if arguments.only in (None, name)
    ]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
