"""Checks the arguments of `choose` and `chance`, and describes the step for the host."""

from typing import Any

from stridelab.rules_files.inside.values import is_fraction, label

MAX_OPTIONS = 100_000
PROBABILITY_TOLERANCE = 1e-6


def listed(options: Any, player: Any) -> list[Any]:
    if options is None or isinstance(options, (str, int, float)):
        raise ValueError(
            f"expected a list or range to pick from, but got {options!r}. Write {usage(player)}"
        )
    return list(options)


def usage(player: Any) -> str:
    if player is None:
        return "chance([outcome, ...]) or chance({outcome: probability, ...})"
    return "choose(player, [option, ...])"


def describe_step(player: Any, options: Any, name: Any, seen_by: Any) -> tuple[Any, list[Any]]:
    """A step as the host reads it, and its values. Repeats merge, and impossible ones go."""
    if len(options) > MAX_OPTIONS:
        raise ValueError(
            f"{len(options):,} options are past the limit of {MAX_OPTIONS:,}. Take larger steps, "
            "as in range(0, 1000000, 10000)"
        )
    if len(options) == 0:
        raise ValueError("chance has no outcomes" if player is None else f"{player} has no options")
    if not isinstance(player, (str, int, type(None))) or player == "":
        raise ValueError(f"choose needs a player's name first, but got {player!r}")
    if not isinstance(name, (str, int, float, type(None))):
        raise ValueError(
            f"name must be text, but is {name!r}. Write {usage(player)}, with any seen_by=[...] "
            "by its name"
        )
    has_probabilities = player is None and isinstance(options, dict)
    values = labels = list(options)
    weights = list(options.values()) if has_probabilities else [1] * len(values)
    if not (
        are_distinct_integers(values) and (not has_probabilities or are_probabilities(weights))
    ):
        labels, values, weights = merged(weighted(options, has_probabilities))
    total = sum(weights) if player is None else 0
    described = [
        None if player is None else str(player),
        labels,
        [weight / total for weight in weights] if total else [],
        "" if name is None else str(name),
        None if seen_by is None else audience(seen_by),
    ]
    return described, values


def are_distinct_integers(values: list[Any]) -> bool:
    """Those need no check one by one, and the host can write their labels."""
    try:
        return type(sum(values)) is int and len(set(values)) == len(values)
    except TypeError:
        return False


def are_probabilities(weights: list[Any]) -> bool:
    try:
        total = sum(weights)
        return type(total) is float and abs(total - 1) <= PROBABILITY_TOLERANCE and min(weights) > 0
    except TypeError:
        return False


def merged(options: list[tuple[Any, float]]) -> tuple[list[Any], list[Any], list[Any]]:
    """The distinct labels, with a value and the total weight of each."""
    values: dict[str, Any] = {}
    weights: dict[str, float] = {}
    for value, weight in options:
        text = label(value)
        if text not in values:
            values[text], weights[text] = value, weight
        elif isinstance(values[text], str) != isinstance(value, str):
            raise ValueError(f"{value!r} and {values[text]!r} look alike to a player; rename one")
        else:
            weights[text] += weight
    return list(values), list(values.values()), list(weights.values())


def weighted(options: Any, has_probabilities: bool) -> list[tuple[Any, float]]:
    if not has_probabilities:
        return [(option, 1) for option in options]
    options = {key: float(p) if is_fraction(p) else p for key, p in options.items()}
    for outcome, probability in options.items():
        if not isinstance(probability, (int, float)) or not probability >= -1e-12:
            raise ValueError(
                f"the probability of {outcome!r} must be from 0 to 1, but is {probability!r}"
            )
    total = sum(options.values())
    if abs(total - 1) > PROBABILITY_TOLERANCE:
        lost = ". In a dict, a repeated outcome keeps only its last one" if total < 0.99 else ""
        raise ValueError(f"the probabilities add up to {total:.10g}, not to 1{lost}")
    return [(outcome, probability) for outcome, probability in options.items() if probability > 0]


def audience(seen_by: Any) -> Any:
    if isinstance(seen_by, bool) or not isinstance(seen_by, (str, int, list, tuple, set, range)):
        raise ValueError(f"seen_by must be a list of players, but is {seen_by!r}")
    return [str(seen_by)] if isinstance(seen_by, (str, int)) else [str(name) for name in seen_by]
