"""Reads one number as people and models write it. Whatever could mean two things is None."""

import math
import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), start=2)
}
_EXPONENTS = {None: 0, "k": 3, "thousand": 3, "million": 6, "billion": 9}

_CURRENCY = r"(?:us\$|[$€£¥₹]|usd|eur|gbp)"
_UNIT = rf"(?:{_CURRENCY}|(?:us )?(?:dollar|buck|euro|pound|point|token|coin|unit|credit)s?)"
_QUANTITY = re.compile(
    rf"(?P<sign>[-+]?)(?:{_CURRENCY} ?)?(?P<late_sign>-?)(?P<body>.+?)"
    rf"(?: ?(?P<scale>k|thousand|million|billion))?(?: ?(?:(?P<percent>%|per ?cent)|{_UNIT}))?"
    r"(?: usd)?"
)
_PLAIN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}([, '_])\d{3}(?:\1\d{3})*(?:\.\d+)?", re.ASCII)
_DECIMAL_COMMA = re.compile(
    r"(?:\d+|[1-9]\d{0,2}(?:[. ]\d{3})+),\d+|[1-9]\d{0,2}(?:\.\d{3}){2,}", re.ASCII
)
_FRACTION = re.compile(r"(\d{1,15}) ?(/|over) ?([1-9]\d{0,14})", re.ASCII)


def number_in(text: str, *, share: bool = False) -> float | None:
    """The number that short, lower-case `text` states, with its currency or unit and no more.

    `45%` and `1/3` are read only for a `share` between 0 and 1: elsewhere they could be a part of
    some total. A comma before exactly three digits groups thousands; any other is a decimal comma.
    """
    found = _QUANTITY.fullmatch(text)
    if found is None or (found["percent"] and not share) or (found["sign"] and found["late_sign"]):
        return None
    size = _size(found["body"], share)
    if size is None:
        return None
    if exponent := _EXPONENTS[found["scale"]] - 2 * bool(found["percent"]):
        size = float(f"{size * 10.0**exponent:.15g}")
    if not math.isfinite(size):
        return None
    return -size if size and "-" in (found["sign"], found["late_sign"]) else size


def _size(body: str, share: bool) -> float | None:
    if _PLAIN.fullmatch(body):
        return float(body)
    if grouped := _GROUPED.fullmatch(body):
        return float(body.replace(grouped[1], ""))
    if _DECIMAL_COMMA.fullmatch(body):
        return float(re.sub("[. ]", "", body).replace(",", "."))
    if fraction := _FRACTION.fullmatch(body):
        return int(fraction[1]) / int(fraction[3]) if share or fraction[2] == "over" else None
    return _spelled(body.replace("-", " ").replace("hundred and ", "hundred ").split())


def _spelled(words: list[str]) -> float | None:
    for name, scale in (("thousand", 1000), ("hundred", 100)):
        if name in words:
            at = words.index(name)
            count = 1 if words[:at] == ["a"] else _spelled(words[:at])
            rest = _spelled(words[at + 1 :]) if words[at + 1 :] else 0
            sound = count and count < scale and rest is not None and rest < scale
            return float((count or 0) * scale + (rest or 0)) if sound else None
    match [WORDS.get(word) for word in words]:
        case [int(value)]:
            return float(value)
        case [int(tens), int(ones)] if tens >= 20 and 0 < ones < 10:
            return float(tens + ones)
        case _:
            return None
