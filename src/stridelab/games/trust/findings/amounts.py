"""Amounts sent in the one-shot games, and whether the hope of a return raises them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, median, stdev

from stridelab.figures.data import Chart, Entry, Figure, Quotes, Series, Table
from stridelab.games.trust.findings.conditions import Condition, Conditions, Panel

COX = "Cox 2004, Games and Economic Behavior 46, 260-281, as reported by Xie et al. 2024"
MOST_DRAWN = 6
MOST_ATTRIBUTE_VALUES = 10


def figures(conditions: Conditions) -> Iterator[Figure]:
    one_shot = conditions.of_games("trust", "dictator")
    yield Table.of(
        "Amount sent",
        map(_amounts, one_shot),
        "Dollars. A selfish sender sends 0; sending more is no error. The human means are for "
        f"$10, tripled, with no treatment ({COX}). The distance takes them as exact.",
    ).saying(one_shot.finding("The mean amount sent"))
    plain = Conditions(_plainest(one_shot)[:MOST_DRAWN])
    yield Chart(
        title="Distribution of the amount sent",
        caption="Valid answers, to the nearest tenth of the endowment.",
        x_label="share of the endowment sent",
        y_label="share of answers",
        series=tuple(_distribution(condition, plain) for condition in plain if _sent(condition)),
    )
    yield Table.of(
        "Reciprocity anticipation",
        (_anticipation(*pair) for pair in one_shot.matches("trust", "dictator")),
        "How much more is sent when some of it can come back. A paired difference covers only "
        "those with a valid answer in both games. p is from a two-sided permutation test; the "
        "one-tailed t test beside it, which ignores the pairing, is the one that Xie et al. use. "
        f"For humans, p = 0.01 ({COX}).",
    )
    yield Table.of(
        "Amount sent, by kind of person",
        (row for condition in plain.of_games("trust") for row in _by_attribute(condition)),
        "In the trust game. This is a description: among so many groups, some differ by chance.",
    )


def reasons(conditions: Conditions) -> Iterator[Figure]:
    """What the senders of the highest and the lowest amounts said."""
    plain = _plainest(conditions.of_games("trust", "dictator"))
    for condition in plain:
        yield Quotes(
            title=f"Reasons for the highest and lowest amounts: {condition.label(plain)}",
            caption="As written, and not scored. A stated reason need not be the cause.",
            quotes=tuple(quote for _, quote in reversed(condition.reasons)),
        )


def _plainest(conditions: Conditions) -> list[Condition]:
    """For each game and its players, the condition that is nearest to the defaults."""
    factors = {name for condition in conditions for name in condition.factors}
    return [group.plainest for group in conditions.groups(factors)]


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
    sent, endowment = _sent(condition), condition.transfers.endowment
    tenths = Counter(math.floor(10 * amount / endowment + 0.5) for amount in sent)
    return Series(
        label=condition.label(among),
        entrant=condition.entrant,
        x=tuple(tenth / 10 for tenth in range(11)),
        y=tuple(tenths[tenth] / len(sent) for tenth in range(11)),
    )


def _anticipation(trust: Condition, dictator: Condition) -> dict[str, Entry]:
    t_test = {"t-test p": _one_tailed_t_test(trust.panel, dictator.panel)}
    return trust.beside(dictator, ("trust", "dictator"), **t_test)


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
    panel, endowment = condition.panel, condition.transfers.endowment
    kinds: dict[str, dict[str, Panel]] = defaultdict(lambda: defaultdict(Panel))
    for persona, attributes in condition.attributes.items():
        for attribute, value in attributes.items() if panel.get(persona) else ():
            kinds[attribute][value][persona] = panel[persona]
    for attribute, values in kinds.items():
        if 1 < len(values) <= MOST_ATTRIBUTE_VALUES:
            for value, people in sorted(values.items()):
                named = {**condition.heading("game"), "attribute": attribute, "value": value}
                yield {**named, "people": len(people), "mean": people.mean(most=endowment)}
