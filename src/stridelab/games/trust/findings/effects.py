"""What treatments change, and whether that survives another wording."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from stridelab import stats
from stridelab.figures.data import Chart, Entry, Figure, Reference, Series, Table
from stridelab.games.trust.findings.conditions import ANY_TREATMENT, Condition, Conditions, Contrast

_METHOD = (
    "in dollars sent, or in the share who trust. p is from a two-sided permutation test, and is "
    "corrected by Holm's method among the rows of the same players and game."
)


class Effect(NamedTuple):
    changed: Condition
    baseline: Condition
    found: Contrast


def figures(conditions: Conditions) -> Iterator[Figure]:
    treated = list(_effects(conditions, ANY_TREATMENT))
    rows = _rows(treated, "treatment", ANY_TREATMENT, lambda each: each.treatment or "none")
    yield Table.of("Treatment effects", rows, f"The change that a treatment makes, {_METHOD}")
    for game in dict.fromkeys(effect.changed.game for effect in treated):
        yield _chart([effect for effect in treated if effect.changed.game == game])
    untreated = Conditions(condition for condition in conditions if not condition.treatment)
    reworded = list(_effects(untreated, ["wording"]))
    rows = _rows(reworded, "wording", ["wording"], lambda each: each.rules.words.name)
    yield Table.of("Wording effects", rows, f"The change that the words alone make, {_METHOD}")


def _effects(conditions: Conditions, varying: Collection[str]) -> Iterator[Effect]:
    """Each condition's difference from the one in its group that has the fewest treatments."""
    for group in conditions.groups(varying):
        baseline = group.plainest
        for changed in (condition for condition in group if condition is not baseline):
            if found := changed.panel.minus(baseline.panel, rates=baseline.is_choice):
                yield Effect(changed, baseline, found)


def _rows(
    effects: Sequence[Effect],
    cause: str,
    varying: Collection[str],
    name: Callable[[Condition], str],
) -> Iterator[dict[str, Entry]]:
    """One column, headed `cause`, stands for the `varying` facts and holds each one's `name`."""
    families = defaultdict(list)
    for effect in effects:
        families[effect.changed.facts["players"], effect.changed.game].append(effect)
    for family in families.values():
        corrected = stats.holm([effect.found.difference.p_value for effect in family])
        for (changed, baseline, found), p_value in zip(family, corrected, strict=True):
            named = {**changed.heading(*varying), cause: name(changed), "against": name(baseline)}
            yield {**named, **found.columns("effect"), "corrected p": p_value}


def _chart(effects: Sequence[Effect]) -> Chart:
    changed = [effect.changed for effect in effects]
    lines: dict[str, list[Effect]] = defaultdict(list)
    for effect in effects:
        lines[effect.changed.label(changed, "game", *ANY_TREATMENT) or "as standard"].append(effect)
    in_rates = changed[0].is_choice
    return Chart(
        title=f"Treatment effects in {changed[0].game}",
        caption="An effect that holds in one wording alone belongs to that prompt.",
        x_label="treatment",
        y_label="change in the share who trust" if in_rates else "change in dollars sent",
        series=tuple(
            Series.of(
                label,
                {e.changed.treatment: e.found.difference.estimate for e in own},
                "bars",
                entrant=own[0].changed.entrant,
            )
            for label, own in lines.items()
        ),
        references=(Reference(label="no effect", value=0),),
    )
