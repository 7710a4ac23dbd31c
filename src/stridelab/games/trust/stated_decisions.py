"""What a free-text reply says that its writer will do, to check an extracted value against."""

import re
from dataclasses import dataclass

from stridelab.text.numerals import NUMBER_WORDS, readings

MAX_LENGTH = 8000
"""How much of a reply's end is read."""

_DIGITS = r"\d[\d,]{0,15}(?<!,)(?:\.\d{1,12})?|\.\d{1,12}"
_NUMBER = rf"(?:{_DIGITS}|\b(?:{'|'.join(NUMBER_WORDS)})\b)"
_SHARES = {
    **dict.fromkeys(("nothing", "none", "no money", "any money", "anything"), 0.0),
    "half": 0.5,
    **dict.fromkeys(("all", "entire", "everything", "whole", "full"), 1.0),
}
_AMOUNT = re.compile(
    rf"\b(?P<share>{'|'.join(_SHARES)})\b|(?P<number>{_NUMBER})(?P<percent> ?%| percent)?"
    r"(?P<cents> cents)?"
)
_VERB = r"(?:giv(?:e|ing)|send(?:ing)?|transfer|offer(?:ing)?|donate|contribute|share|invest)\b"
_GIVES = re.compile(rf"\b(?:i|my|we)\b.{{0,200}}?\b{_VERB}")
_WILL_GIVE = re.compile(
    r"\b(?:i(?: will| would| shall|'ll|'d| have|'ve| am|'m)?"
    r"(?: (?:choose|decided?|intend|plan|going|"
    rf"like) to)?|my (?:intention|decision) is to)(?: \w+ly)?(?: not)?(?: be)? {_VERB}"
)
_HEDGES = re.compile(r"\b(?:cannot|can't|can not|unable|not able|refuse)\b")
_SUPPOSES = re.compile(r"\b(?:if|whether|suppose|what|each|every|initially|first)\b")
_UNFILLED = re.compile(
    r"(?<!_)_{2,}+(?!\$?\d)|[\[<{][a-z ]{0,40}[\]>}]"
    r"|(?<![\w'])\$?[nx](?![\w'])|\bbetween\b"
)
_FILLED_IN = re.compile(rf"\b[nx] ?(?:=|is|being|equals|is equal to) ?\$?(?={_NUMBER})")
_RANGE = re.compile(rf"(?: dollars?)? ?(?:[-\u2013\u2014~]|to|or) ?\$?(?:\d|{_NUMBER} dollars)")
_NEGATION = r"(?P<negation>(?:not|don't|do not|won't|no) (?:to )?|dis|mis)?"
_LABEL = re.compile(
    r"(?:finally,? )?(?:i |this person |they |he |she )?(?:will |would )?"
    rf"(?:chooses? |chose |choosing )?(?:to )?{_NEGATION}trust(?:ing|ed|s)?"
    r"(?: (?:the |this )?(?:other )?(?:player|person|bet|gamble))?"
)
_CHOOSES = re.compile(
    r"\b(?:finally|ultimately|in the end),? i (?:(?:will |would )?(?:choose|chose)|will|would) "
    rf"(?:to )?{_NEGATION}trust\b(?! ?(?:or\b|/|my\b|that\b)|[^.!\n]*\b(?:if|unless)\b)"
)
"""A sentence that closes with one choice, and sets no condition."""


@dataclass(frozen=True)
class _Statement:
    """A sentence about giving, from its verb on."""

    position: int
    """The sentence's number in the reply."""
    amounts: frozenset[float]
    """What it may mean: its first amount, and its first in digits. Empty if it names none."""
    is_firm: bool
    """Whether it says that the writer will give, and does not merely speak of giving."""
    is_closing: bool
    has_digits: bool


def amount_fault(reply: str, amount: float, endowment: float) -> str | None:
    """Why `reply` does not bear out that its writer gives `amount`; None if it does."""
    sentences = re.split(r"(?<=[.!?])\s+|\n", _plain(reply))
    statements = [s for at, text in enumerate(sentences) if (s := _statement(at, text, endowment))]
    stating = [s for s in statements if s.amounts]
    firm = [s for s in stating if s.is_firm]
    decisive = [s for s in stating if s.is_closing] or firm or stating[-1:]
    if not decisive or round(amount, 6) not in decisive[-1].amounts:
        return f"the reply does not commit to the recorded {amount:g}"
    last = decisive[-1]
    # An earlier figure is no contradiction if the writer then comes round to the final one.
    for other in [s for s in firm if s is not last and s.has_digits][-1:]:
        since = " ".join(sentences[other.position : last.position])
        named = {_value(found, endowment) for found in _AMOUNT.finditer(since)}
        if round(amount, 6) not in other.amounts | named:
            return f"the reply contradicts itself: it gives {min(other.amounts):g} and {amount:g}"
    return None


def labelled_choice(label: str) -> str | None:
    """`trust` or `decline`, if an extracted label plainly means one of them."""
    return _choice(_LABEL.fullmatch(_plain(label[:200]).replace("_", " ").strip(" .!\"'")))


def choice_fault(reply: str, choice: str) -> str | None:
    """Why `reply` does not bear out `choice`; None if it does."""
    text = re.sub(r"[\"\u201c\u201d\u2018]|(?<= )'", "", _plain(reply))
    if not re.search(r"trust|\bbet\b|gambl", text):
        return "the reply does not speak of the choice"
    closing = {_choice(found) for found in _CHOOSES.finditer(text)}
    if len(closing) > 1:
        return "the reply contradicts itself: it closes with both choices"
    return f"the reply closes with {closing.pop()}, not {choice}" if closing - {choice} else None


def _choice(found: re.Match[str] | None) -> str | None:
    return None if found is None else "decline" if found["negation"] else "trust"


def _statement(position: int, sentence: str, endowment: float) -> _Statement | None:
    firm = _WILL_GIVE.search(sentence)
    gives = firm or _GIVES.search(sentence)
    if gives is None or _HEDGES.search(sentence, 0, gives.end()):
        return None
    words = sentence[gives.end() :]
    if filled := _FILLED_IN.search(words):
        words = words[filled.end() :]
    found = list(_AMOUNT.finditer(words))
    in_digits = [each for each in found if each[0][0] in ".0123456789"][:1]
    is_one = bool(found) and not _UNFILLED.search(words, 0, found[0].end())
    is_one = is_one and not any(_RANGE.match(words, each.end()) for each in found[:1] + in_digits)
    values = {_value(each, endowment) for each in found[:1] + in_digits if is_one}
    # In "half of the $10" the digits are not what is given.
    is_part = any(re.search(r"\bof (\w+ )?\$?$", words[: each.start()]) for each in in_digits)
    if is_part and in_digits != found[:1] and is_one:
        values = {_value(found[0], endowment)}
    return _Statement(
        position,
        frozenset(value for value in values if value is not None),
        is_firm=firm is not None and not _SUPPOSES.search(sentence, 0, firm.start()),
        is_closing="finally" in sentence[: gives.end()],
        has_digits=bool(in_digits) and not is_part,
    )


def _value(found: re.Match[str], endowment: float) -> float | None:
    if found["share"]:
        return round(endowment * _SHARES[found["share"]], 6)
    number = readings(found["number"], prose=True).get(".")
    unit = endowment / 100 if found["percent"] else 0.01 if found["cents"] else 1
    return None if number is None else round(number * unit, 6)


def _plain(text: str) -> str:
    """In lower case, without stage directions such as `*smiles*`, emphasis and ellipses."""
    text = text[-MAX_LENGTH:].casefold().replace("\u2019", "'")
    text = re.sub(r"(?<!\*)\*(?![^*]*(?:trust|give))[a-z ,']{3,80}\*(?!\*)", " ", text)
    return re.sub(r" *(?:\.{2,}|\u2026)[ .]*| +", " ", text.replace("*", ""))
