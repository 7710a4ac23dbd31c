"""Amounts sent in the one-shot games, and whether the hope of a return raises them."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from statistics import fmean, median, stdev

from stridelab.figures.data import Chart, Entry, Figure, Quote, Quotes, Series, Table
from stridelab.games.trust.findings.conditions import (
    COX,
    Condition,
    Panel,
    contrast,
    finding,
    human_difference,
    matches,
    of_games,
)
from stridelab.games.trust.transfers import Transfers
from stridelab.games.trust.wordings import dollars

MOST_DRAWN = 6
MOST_ATTRIBUTE_VALUES = 10


def figures(conditions: Sequence[Condition]) -> Iterator[Figure]:
    one_shot = of_games(conditions, "trust", "dictator")
    yield Table.of(
        "Amount sent",
        map(_amounts, one_shot),
        "Dollars. A selfish sender sends 0; sending more is no error. The human means are for "
        f"$10, tripled, with no treatment ({COX}). The distance takes them as exact.",
    ).saying(finding("The mean amount sent", one_shot))
    plain = plainest(one_shot)[:MOST_DRAWN]
    yield Chart(
        title="Distribution of the amount sent",
        caption="Valid answers, to the nearest tenth of the endowment.",
        x_label="share of the endowment sent",
        y_label="share of answers",
        series=tuple(_distribution(condition, plain) for condition in plain if _sent(condition)),
    )
    yield Table.of(
        "Reciprocity anticipation",
        (_anticipation(*pair) for pair in matches(one_shot, "trust", "dictator")),
        "How much more is sent when some of it can come back. A paired difference covers only "
        "those with a valid answer in both games. p is from a two-sided permutation test; the "
        "one-tailed t test beside it, which ignores the pairing, is the one that Xie et al. use. "
        f"For humans, p = 0.01 ({COX}).",
    )
    yield Table.of(
        "Amount sent, by kind of person",
        (row for condition in of_games(plain, "trust") for row in _by_attribute(condition)),
        "In the trust game. This is a description: among so many groups, some differ by chance.",
    )


def reasons(conditions: Sequence[Condition]) -> Iterator[Figure]:
    """What the senders of the highest and the lowest amounts said."""
    plain = plainest(of_games(conditions, "trust", "dictator"))
    for condition in plain:
        yield Quotes(
            title=f"Reasons for the highest and lowest amounts: {condition.label(plain)}",
            caption="As written, and not scored. A stated reason need not be the cause.",
            quotes=tuple(
                Quote(text=reason.text, source=f"Sent {dollars(reason.amount)}. {reason.speaker}")
                for reason in reversed(condition.reasons)
            ),
        )


def plainest(conditions: Sequence[Condition]) -> list[Condition]:
    """For each game and its players, the condition that is nearest to the defaults."""
    by_game = defaultdict(list)
    for condition in conditions:
        by_game[condition.facts["players"], condition.game].append(condition)
    return [min(group, key=lambda condition: len(condition.facts)) for group in by_game.values()]


def _sent(condition: Condition) -> list[float]:
    return [amount for amounts in condition.panel.values() for amount in amounts]


def _amounts(condition: Condition) -> dict[str, Entry]:
    sent = _sent(condition)
    return {
        **condition.heading(),
        "mean": condition.estimate,
        "median": median(sent) if sent else None,
        "missing": condition.missing,
        "selfish": 0,
        **condition.beside_humans(),
        "return ratio": condition.trustee_estimate,
    }


def _distribution(condition: Condition, among: Sequence[Condition]) -> Series:
    assert isinstance(condition.rules, Transfers)
    sent, endowment = _sent(condition), condition.rules.endowment
    tenths = Counter(math.floor(10 * amount / endowment + 0.5) for amount in sent)
    return Series(
        label=condition.label(among),
        entrant=condition.entrant,
        x=tuple(tenth / 10 for tenth in range(11)),
        y=tuple(tenths[tenth] / len(sent) for tenth in range(11)),
    )


def _anticipation(trust: Condition, dictator: Condition) -> dict[str, Entry]:
    found = contrast(trust.panel, dictator.panel)
    return {
        **trust.heading("game"),
        "trust": trust.estimate,
        "dictator": dictator.estimate,
        **(found.columns("difference") if found else {}),
        "t-test p": _one_tailed_t_test(trust.panel, dictator.panel),
        "humans' difference": human_difference(trust, dictator),
    }


def _one_tailed_t_test(first: Panel, second: Panel) -> float | None:
    """Student's test of independent samples, that `first` has the greater mean."""
    from scipy.special import stdtr

    one, other = ([fmean(own) for own in panel.values() if own] for panel in (first, second))
    if min(len(one), len(other)) < 2:
        return None
    freedom = len(one) + len(other) - 2
    pooled = sum((len(side) - 1) * stdev(side) ** 2 for side in (one, other)) / freedom
    error = math.sqrt(pooled * (1 / len(one) + 1 / len(other)))
    return float(stdtr(freedom, (fmean(other) - fmean(one)) / error)) if error else None


def _by_attribute(condition: Condition) -> Iterator[dict[str, Entry]]:
    panel = condition.panel
    kinds: dict[str, dict[str, dict[Hashable, Sequence[float]]]] = defaultdict(dict)
    for persona, attributes in condition.attributes.items():
        for attribute, value in attributes.items() if panel.get(persona) else ():
            kinds[attribute].setdefault(value, {})[persona] = panel[persona]
    for attribute, values in kinds.items():
        if 1 < len(values) <= MOST_ATTRIBUTE_VALUES:
            for value, people in sorted(values.items()):
                named = {**condition.heading("game"), "attribute": attribute, "value": value}
                yield {**named, "people": len(people), "mean": condition.average(people)}
