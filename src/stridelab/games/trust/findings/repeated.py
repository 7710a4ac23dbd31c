"""The course of the repeated game, and the three patterns that the study looks for.

The study gives no formula for the first and third. These rules were fitted to its recorded
games, so they are not the authors' own.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

from stridelab.figures.data import Chart, Entry, Figure, Series, Table
from stridelab.games.trust.findings.conditions import Condition, Conditions, Panel
from stridelab.games.trust.views import Exchange

PATTERNS = ("returns exceed", "stable ratio", "few turns")
STABLE_CHANGE = 0.10
FEWEST_ROUNDS = 3
ROUNDING = 1e-9

Amounts: TypeAlias = Sequence[float]


def returns_exceed_sending(sent: Amounts, returned: Amounts) -> bool:
    gainful = sum(back > out for out, back in zip(sent, returned, strict=True))
    return gainful >= math.ceil(5 * len(sent) / 7)


def ratio_is_stable(sent: Amounts, returned: Amounts, multiplier: float) -> bool:
    """A round in which nothing was sent has no ratio, and is passed over."""
    rounds = zip(sent[:-1], returned[:-1], strict=True)
    ratios = [back / (multiplier * out) for out, back in rounds if out]
    changes = [abs(later - earlier) for earlier, later in pairwise(ratios)]
    return bool(changes) and max(changes) <= STABLE_CHANGE + ROUNDING


def rarely_fluctuates(sent: Amounts, returned: Amounts) -> bool:
    return max(_turns(sent), _turns(returned)) <= 1


def patterns_in(rounds: Sequence[Exchange], multiplier: float) -> dict[str, bool]:
    """Whether one pair's game shows each pattern. Empty if it is too short, or lacks an amount."""
    if len(rounds) < FEWEST_ROUNDS or (pair := _complete(rounds)) is None:
        return {}
    shown = (
        returns_exceed_sending(*pair),
        ratio_is_stable(*pair, multiplier),
        rarely_fluctuates(*pair),
    )
    return dict(zip(PATTERNS, shown, strict=True))


def figures(conditions: Conditions) -> Iterator[Figure]:
    repeated = conditions.of_games("repeated-trust")
    yield Chart(
        title="The repeated game, round by round",
        caption="Means over the pairs that gave a valid amount. Selfish players who know the "
        "last round send and return nothing.",
        x_label="round",
        y_label="dollars",
        y_range=(0, max((condition.transfers.endowment for condition in repeated), default=1)),
        series=tuple(
            _by_round(condition, repeated, part)
            for condition in repeated
            for part in ("sent", "returned")
        ),
    )
    yield Table.of(
        "Patterns in the repeated game",
        map(_patterns, repeated),
        "Shares of the pairs with no missing amount, in games of three rounds or more. Returns "
        "exceed: more comes back than was sent in at least 5 of every 7 rounds. Stable ratio: "
        "the share of the receipts that is returned changes by at most 0.10 from round to round, "
        "the last excepted. Few turns: the amounts sent and returned each change direction at "
        "most once. The study states only the second rule; the others are fitted to its data.",
    ).saying(repeated.finding("The mean amount sent in a round"))


def _turns(amounts: Amounts) -> int:
    rises = [later > earlier for earlier, later in pairwise(amounts) if later != earlier]
    return sum(one != other for one, other in pairwise(rises))


def _by_round(condition: Condition, among: Sequence[Condition], part: str) -> Series:
    seen, rules = condition.observations, condition.transfers
    most = rules.endowment * (1 if part == "sent" else rules.multiplier)
    points = {}
    for index in range(rules.length):
        panel = Panel.of((each.respondent, getattr(each.rounds[index], part)) for each in seen)
        points[index + 1] = panel.mean(most=most)
    label = ", ".join(filter(None, [condition.label(among, "game"), part]))
    return Series.of(label, points, entrant=condition.entrant)


def _complete(rounds: Sequence[Exchange]) -> tuple[Amounts, Amounts] | None:
    sent = [past.sent for past in rounds if past.sent is not None]
    returned = [past.returned for past in rounds if past.returned is not None]
    return (sent, returned) if len(returned) == len(rounds) else None


def _patterns(condition: Condition) -> dict[str, Entry]:
    multiplier, seen = condition.transfers.multiplier, condition.observations
    whole = [(o.respondent, patterns_in(o.rounds, multiplier)) for o in seen if _complete(o.rounds)]
    return {
        **condition.heading("game"),
        "mean sent": condition.estimate,
        "return ratio": condition.trustee_estimate,
        "complete pairs": f"{len(whole)} of {len(condition.observations)}",
        **{
            name: Panel.of((respondent, found.get(name)) for respondent, found in whole).rate()
            for name in PATTERNS
        },
    }
