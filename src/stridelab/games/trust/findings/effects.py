"""What treatments change, and whether that survives another wording."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from stridelab import stats
from stridelab.figures.data import Chart, Entry, Figure, Reference, Series, Table
from stridelab.games.trust.choices import Choice
from stridelab.games.trust.findings.conditions import (
    ANY_TREATMENT,
    Condition,
    Contrast,
    contrast,
    groups,
)

_METHOD = (
    "in dollars sent, or in the share who trust. p is from a two-sided permutation test, and is "
    "corrected by Holm's method among the rows of the same players and game."
)


@dataclass(frozen=True)
class Effect:
    changed: Condition
    baseline: Condition
    found: Contrast


def figures(conditions: Sequence[Condition]) -> Iterator[Figure]:
    treated = list(_effects(conditions, ANY_TREATMENT))
    rows = (
        {
            **effect.changed.heading(*ANY_TREATMENT),
            "treatment": effect.changed.treatment,
            "against": effect.baseline.treatment or "none",
            **figures,
        }
        for effect, figures in _with_figures(treated)
    )
    yield Table.of("Treatment effects", rows, f"The change that a treatment makes, {_METHOD}")
    for game in dict.fromkeys(effect.changed.game for effect in treated):
        yield _chart([effect for effect in treated if effect.changed.game == game])
    untreated = [condition for condition in conditions if not condition.treatment]
    rows = (
        {
            **effect.changed.heading("wording"),
            "wording": effect.changed.rules.words.name,
            "against": effect.baseline.rules.words.name,
            **figures,
        }
        for effect, figures in _with_figures(list(_effects(untreated, ["wording"])))
    )
    yield Table.of("Wording effects", rows, f"The change that the words alone make, {_METHOD}")


def _effects(conditions: Sequence[Condition], varying: Collection[str]) -> Iterator[Effect]:
    """Each condition's difference from the one in its group that has the fewest treatments."""
    for group in groups(conditions, varying):
        baseline = min(group, key=lambda condition: len(condition.facts))
        rates = isinstance(baseline.rules, Choice)
        for changed in group:
            if changed is not baseline and (
                found := contrast(changed.panel, baseline.panel, rates=rates)
            ):
                yield Effect(changed, baseline, found)


def _with_figures(effects: Sequence[Effect]) -> Iterator[tuple[Effect, dict[str, Entry]]]:
    families = defaultdict(list)
    for effect in effects:
        families[effect.changed.facts["players"], effect.changed.game].append(effect)
    for family in families.values():
        corrected = stats.holm([effect.found.difference.p_value for effect in family])
        for effect, p_value in zip(family, corrected, strict=True):
            yield effect, {**effect.found.columns("effect"), "corrected p": p_value}


def _chart(effects: Sequence[Effect]) -> Chart:
    changed = [effect.changed for effect in effects]
    lines: dict[str, list[Effect]] = defaultdict(list)
    for effect in effects:
        lines[effect.changed.label(changed, "game", *ANY_TREATMENT) or "as standard"].append(effect)
    in_rates = isinstance(changed[0].rules, Choice)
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
