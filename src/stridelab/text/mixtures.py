"""Mixed strategies as answers: a probability for each option, from which the action is drawn.

Until the draw, a mixture travels as an action: the text of a JSON object.
"""

import json
import re
from collections.abc import Callable, Mapping

from stridelab.errors import DecisionError, shorten
from stridelab.text.numerals import readings

TOLERANCE = 0.011
"""Probabilities may miss a total of 1 by this much, as three times 0.33 does."""
MAX_LENGTH = 100_000

_ENTRY = re.compile(
    r"\s*(?P<option>\([^{}:=]{1,200}\)|[^,;:={}]{1,200}?|\"[^\"]{1,200}\")\s*[:=]\s*"
    r"(?P<probability>[0-9./]{1,40}(?:e-?[0-9]{1,3})?(?: ?%)?)\s*(?:[,;]|$)"
)


def stated_probabilities(value: object) -> list[tuple[object, object]] | None:
    """The pairs in a mapping, or in a text such as `left: 0.4, right: 60%`. Otherwise None."""
    if isinstance(value, Mapping):
        return list(value.items())
    if not isinstance(value, str) or len(value) > MAX_LENGTH:
        return None
    if value.startswith("{"):
        try:
            return list(json.loads(value).items())
        except (ValueError, RecursionError):
            pass
    text, place = value.strip(" \n.`*").removeprefix("{").removesuffix("}").strip(), 0
    pairs: list[tuple[object, object]] = []
    while entry := _ENTRY.match(text, place):
        pairs.append((entry["option"].strip("\"'"), entry["probability"]))
        place = entry.end()
    return pairs if pairs and place == len(text) else None


def mixture(
    pairs: list[tuple[object, object]], option_of: Callable[[object], str]
) -> dict[str, float]:
    """The options that have a chance, with probabilities that add up to exactly 1."""
    shares: dict[str, float] = {}
    for key, stated in pairs:
        share = readings(stated).get(".") if isinstance(stated, str) else stated
        if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
            fault = f"the probability of {shorten(str(key))} must be a number from 0 to 1"
            raise DecisionError("illegal", fault)
        if (option := option_of(key)) in shares:
            raise DecisionError("illegal", f"{option} is given a probability twice")
        shares[option] = share
    total = sum(shares.values())
    if abs(total - 1) > TOLERANCE:
        raise DecisionError("illegal", f"the probabilities add up to {total:.6g}, not to 1")
    scale = 1 if abs(total - 1) < 1e-12 else total
    return {option: share / scale for option, share in shares.items() if share > 0}
