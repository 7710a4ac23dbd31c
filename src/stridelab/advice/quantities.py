"""Finds the numbers in a text, with their units and the words around them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Literal, TypeAlias

from stridelab.text.numerals import (
    CURRENCY_CODES,
    CURRENCY_NAMES,
    CURRENCY_SIGNS,
    DECIMAL_COMMA_CURRENCY,
    NUMBER_WORDS,
    SCALES,
    readings,
)

Kind: TypeAlias = Literal["money", "share", "number"]

WORDS_QUOTED = 7
"""On each side of a number."""

_SCALES = SCALES | dict.fromkeys(("m", "mm", "mil"), 10**6) | {"b": 10**9}
_PARTS = {
    "half": 2,
    "third": 3,
    "quarter": 4,
    "fifth": 5,
    "eighth": 8,
    "tenth": 10,
    "twentieth": 20,
}
_NAMED: dict[str, tuple[float, Kind]] = {
    **dict.fromkeys(("fifty-fifty", "50-50", "50/50", "coin flip", "coin toss"), (0.5, "share")),
    **dict.fromkeys(("even odds", "even chance", "half"), (0.5, "share")),
    **dict.fromkeys(("flip a coin", "toss a coin", "fair coin"), (0.5, "share")),
    "a couple of": (2, "number"),
    **dict.fromkeys(("nothing", "worthless"), (0, "money")),
    "once": (1, "number"),
    "a single": (1, "number"),
    "twice": (2, "number"),
}
_SAME_CURRENCY = {
    "$": r"\$|dollar|buck|usd|[cn][az]d|aud|peso|mxn|brl|reais",
    "€": "€|eur",
    "£": "£|pound|quid|gbp",
    "¥": "¥|yen|yuan|jpy|cny",
    "₹": "₹|rupee|inr|^rs",
    "kr": "kr|crown|sek|nok|dkk",
    "chf": "chf|franc",
}
_SMALL = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
_LARGE = "hundred|thousand|million|billion|dozen"
_SPELLED = (
    rf"(?:{_SMALL}|(?:half )?a(?= (?:{_LARGE})\b))"
    rf"(?:[ -](?:{_LARGE})(?: (?:{_SMALL})\b)?|(?<=ty)[ -](?:{_SMALL})| and a half"
    # "Two thousand and five" is one number, but "two thousand and five thousand" is two.
    rf"|(?<=hundred) and (?:{_SMALL})\b(?! hundred)"
    rf"|(?<=thousand) and (?:{_SMALL})\b(?!(?:[ -]\w+)? (?:{_LARGE}))){{0,8}}\b"
)
_DIGITS = r"\d{1,3}(?: \d{3})+(?![\d%])(?:[.,]\d+)?|\d+(?:[.,']\d+)*(?:e[-+]?\d{1,2}\b)?|\.\d+"
_QUANTITY = re.compile(
    rf"(?<![\w.])(?:(?P<top>\d{{1,6}}|{_SMALL})(?: chances?)? (?:in|out of) "
    rf"(?P<bottom>\d{{1,3}}(?![.,]?\d)|(?:{_SMALL})\b)(?! (?:year|month|week|day|round|offer))"
    r"|(?<![/^])(?!50/50)(?P<over>[1-9])/(?P<under>[1-9]\d?)(?![.,/]?\d)"
    # In "$500 a quarter" and "a quarter's use", it is a period.
    rf"|(?!(?<=\d )a quarter)(?P<parts>a|an|{_SMALL})[ -](?P<part>{'|'.join(_PARTS)})s?\b(?!'s)"
    r"(?! (?:offer|round|party|bidder|time|of a million))"
    rf"|(?P<named>{'|'.join(_NAMED)})\b(?! a (?:{_LARGE}))"
    rf"|(?P<sign>(?:[a-z]{{1,2}}(?=\$))?{CURRENCY_SIGNS} ?|(?:{CURRENCY_CODES})\.? ?)?"
    rf"(?:(?P<digits>{_DIGITS})|(?P<spelled>{_SPELLED}))"
    rf"(?:(?: (?![mb]\b))?(?P<scale>{'|'.join(_SCALES)})\b)?"
    r"(?:(?P<percent> ?%| ?per ?cent\b| pct\b)"
    rf"|(?P<unit> ?{CURRENCY_SIGNS}(?! ?\d)"
    rf"| ?(?:{CURRENCY_NAMES}|cents?|pence|{CURRENCY_CODES})\b))?"
    r"(?![a-wyz\d]))"
)
_REFERENCE = re.compile(
    r"\b(?:(?:that|this) (?:result|amount|price|figure|sum|total|bid|number|much)"
    r"|the (?P<which>first |second |third |previous )?(?:result|answer)"
    r"|that(?= (?:plus|minus|times|divided|multiplied|[-+*/]))"
    r"|(?:(?<=of )|(?<=worth )|(?<=by )|(?<=to )|(?<=from )|(?<=convert )|(?<=divide )|(?<=is )"
    r"|(?<=multiply )|(?<=split )|(?<=off )|(?<=at )|(?<=on ))that"
    r"(?= *(?:[?.,!;]|$)| (?:to|in|into|by|among|between|and|for|over|at)\b))(?!\w)"
)
_SENTENCE_END = re.compile(r"(?<!\brs)(?<!\bvs)(?<!\bmr)(?<!approx)(?<!e\.g)[.?!]+(?=\s|$)|\n")
_CLAUSE_END = re.compile(r"[,;:()]|\s-\s|\b(?:and|but|while|whereas|or|so|versus|vs)\b")
_SAME_LENGTH = str.maketrans(
    {
        0x2019: "'",
        0x2018: "'",
        0x2013: "-",
        0x2014: "-",
        0x2212: "-",
        0xA0: " ",
        0x202F: " ",
        9: " ",
    }
)
_FLOOR = r"(?:at least|no less than|as (?:low|little) as|minimum of|more than|above|over)"
_CEILING = r"(?:at most|no more than|as (?:high|much) as|maximum of|less than|below|under|up to)"
_JOINT = r",? (?:and|but|or)(?: maybe| perhaps| possibly| certainly| probably)?"
# The words before two numbers and between them, with a null in the place of each.
_RANGE = re.compile(
    r"(?:\0 ?(?:to|-|up to|\.\.) ?|between (?:\w+ )?\0 and (?:\w+ )?|[\[(]\0, ?"
    rf"|(?:{_FLOOR}|{_CEILING}) \0{_JOINT} (?:{_FLOOR}|{_CEILING}) "
    rf"|\0 at (?:least|most|best|worst){_JOINT} )\0$"
)


@dataclass(frozen=True)
class Quantity:
    """A number as it was written. The ends of a range share the words around the whole range."""

    text: str
    start: int
    end: int
    value: float | None
    """None if it can be read in two ways."""
    kind: Kind
    currency: str = ""
    scale: float = 1.0
    spelled: bool = False
    bound: Literal["low", "high"] | None = None
    task: int | None = None
    """For words such as "that price", the task whose result they stand for."""
    before: str = ""
    """Its sentence up to it, folded like the next three."""
    lead: str = ""
    """The part of `before` since the previous number."""
    after: str = ""
    """The rest of its clause, up to the next number."""
    rest: str = ""
    """The rest of its sentence."""
    words: str = ""
    """What to quote."""
    typed: bool = False
    """Whether it is the user's answer to a question, and not part of a sentence."""

    @property
    def signed(self) -> float | None:
        minus = re.search(r"(?:(?<![\w%])-|\b(?:minus|negative) )$", self.lead)
        return -self.value if self.value and minus and self.bound != "high" else self.value


def folded(text: str) -> str:
    """Lower case with plain punctuation, and each character in its place."""
    return "".join(letter.lower()[0] for letter in text).translate(_SAME_LENGTH)


def currency_of(quantity: Quantity) -> str:
    """One name for a currency, however it is written. Empty if none is."""
    written = folded(quantity.currency).strip(" .")
    return next(
        (sign for sign, names in _SAME_CURRENCY.items() if re.search(names, written)), written[:2]
    )


def sentences(text: str) -> Iterator[tuple[int, int]]:
    cuts = [0, *_sentence_ends(text), len(text)]
    return ((start, end) for start, end in pairwise(cuts) if text[start:end].strip())


def references(text: str, number: int) -> Iterator[tuple[re.Match[str], int]]:
    """Words in task `number` that stand for an earlier result, each with that result's task."""
    for found in _REFERENCE.finditer(folded(text)):
        source = {"first ": 1, "second ": 2, "third ": 3}.get(found["which"], number - 1)
        if 0 < source < number:
            yield found, source


def find_quantities(
    text: str, results: Mapping[int, float] | None = None, number: int = 1, *, ranges: bool = True
) -> list[Quantity]:
    """The numbers in `text`, which is task `number`. `results` are those of earlier tasks."""
    plain = folded(text)
    found = [_quantity(text, match) for match in _QUANTITY.finditer(plain)]
    found += [
        Quantity(text[slice(*match.span())], *match.span(), results[source], "money", task=source)
        for match, source in references(text, number)
        if results and source in results
    ]
    found.sort(key=lambda quantity: quantity.start)
    return _in_context(text, _with_ranges(plain, found) if ranges else found)


def quote(text: str, start: int, end: int) -> str:
    """The words from `start` to `end`, with a few more of their sentence on each side."""
    first, last = _sentence_around(text, start, end)
    left = re.split(r"[,;] | and | but ", text[first:start])[-1].split(" ")[-WORDS_QUOTED - 1 :]
    right = re.split(r"[,;] | and | but ", text[end:last])[0].split(" ")[: WORDS_QUOTED + 1]
    return " ".join(f"{' '.join(left)}{text[start:end]}{' '.join(right)}".split()).rstrip(".")


@lru_cache(maxsize=4)
def _sentence_ends(text: str) -> tuple[int, ...]:
    return tuple(found.end() for found in _SENTENCE_END.finditer(folded(text)))


def _sentence_around(text: str, start: int, end: int) -> tuple[int, int]:
    cuts = _sentence_ends(text)
    first = max((cut for cut in cuts if cut <= start), default=0)
    return first, min((cut for cut in cuts if cut >= end), default=len(text))


def _quantity(text: str, found: re.Match[str]) -> Quantity:
    place = text[found.start() : found.end()], found.start(), found.end()
    if found["named"]:
        return Quantity(*place, *_NAMED[found["named"]], spelled=True)
    if top := found["top"] or found["over"] or found["parts"]:
        bottom = _PARTS.get(found["part"]) or _whole(found["bottom"] or found["under"])
        return Quantity(*place, _whole(top) / bottom if bottom else None, "share")
    size = _size(found)
    scale = _SCALES.get(found["scale"], 1.0)
    unit = (found["sign"] or found["unit"] or "").strip()
    small = found["percent"] or unit in ("cent", "cents", "pence")
    value = None if size is None else float(f"{size * scale / (100 if small else 1):.15g}")
    kind: Kind = "share" if found["percent"] else "money" if unit or scale >= 1e3 else "number"
    currency = text[slice(*found.span("sign" if found["sign"] else "unit"))].strip()
    return Quantity(*place, value, kind, "" if small else currency, scale, bool(found["spelled"]))


def _size(found: re.Match[str]) -> float | None:
    digits = found["digits"] or found["spelled"]
    by_mark = readings(digits, prose=True)
    if len(set(by_mark.values())) < 2:
        return next(iter(by_mark.values()), None)
    # One separator before three digits: a comma groups thousands, and a point may.
    if "," in digits or found["percent"] or found["scale"]:
        return by_mark["."] if "." in digits or not found["percent"] else by_mark[","]
    if DECIMAL_COMMA_CURRENCY.search(found.string):
        return by_mark[","]
    return None if digits.endswith("0") else by_mark["."]


def _whole(word: str) -> int:
    return int(word) if word.isdecimal() else NUMBER_WORDS.get(word, 1)


def _with_ranges(plain: str, found: list[Quantity]) -> list[Quantity]:
    for index in range(len(found) - 1):
        low, high = found[index : index + 2]
        opening = plain[max(0, low.start - 30) : low.start]
        if low.bound or not _RANGE.search(f"{opening}\0{plain[low.end : high.start]}\0"):
            continue
        if {low.kind, high.kind} == {"money", "share"}:
            continue
        if low.value is not None and high.value is not None:
            # In "6 to 10k" and "5 to 10%", the unit is written once for both ends.
            factor = 0.01 if high.kind == "share" and low.kind == "number" else _scale_of(high)
            if _scale_of(low) == 1 and low.value * factor <= high.value:
                low = replace(low, value=float(f"{low.value * factor:.15g}"))
        kind = high.kind if low.kind == "number" else low.kind
        if (low.value or 0) > (high.value or 0) and high.value is not None:
            found[index : index + 2] = replace(low, bound="high"), replace(high, bound="low")
        else:
            found[index] = replace(low, bound="low", kind=kind)
            found[index + 1] = replace(high, bound="high", kind=kind)
    return found


def _scale_of(quantity: Quantity) -> float:
    word = folded(quantity.text).split()[-1]
    return _SCALES.get(word, 1.0) if quantity.spelled and quantity.scale == 1 else quantity.scale


def _in_context(text: str, found: list[Quantity]) -> list[Quantity]:
    plain = folded(text)
    groups: list[list[Quantity]] = []
    for quantity in found:
        if quantity.bound and groups and len(groups[-1]) == 1 and groups[-1][0].bound:
            groups[-1].append(quantity)
        else:
            groups.append([quantity])
    placed = []
    for index, group in enumerate(groups):
        start, end = group[0].start, group[-1].end
        first, last = _sentence_around(text, start, end)
        previous = groups[index - 1][-1].end if index else 0
        following = groups[index + 1][0].start if groups[index + 1 :] else last
        placed += [
            replace(
                quantity,
                before=plain[first:start],
                lead=plain[max(first, previous) : start],
                after=_CLAUSE_END.split(plain[end : min(last, following)])[0],
                rest=plain[end:last],
                words=quote(text, start, end),
            )
            for quantity in group
        ]
    return placed
