"""The one-shot result files of the Agent Trust study's own program.

A second model extracted their values from the replies, and sometimes invented them. So an amount
is kept only if the reply's closing sentence states it. The check can only drop a value: it never
supplies one.
"""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from stridelab.core.errors import InputError, located, shorten
from stridelab.core.recorded import RecordedAnswer, RecordedTrial, Subject
from stridelab.core.values import Frozen, validated
from stridelab.files.documents import read_document
from stridelab.games.trust.views import SENDER

CLOSING_LENGTH = 4000
"""How far from a reply's end its closing sentence is looked for."""

# The first entry whose words all occur in the recorded name wins.
_GAMES = {
    ("risky",): "risky-dictator",
    ("map", "trust"): "map-trust",
    ("gamble",): "lottery-gamble",
    ("lottery", "people"): "lottery-people",
    ("dictator",): "dictator",
    ("trust",): "trust",
}
_NUMBER_WORDS = (
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
)
_DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d{1,12})(?:\.\d{1,12})?|\.\d{1,12}"
_NUMBER = rf"(?:{_DIGITS}|\b(?:{'|'.join(_NUMBER_WORDS)})\b)"
_COMMITS = re.compile(r"\bi\b.{0,200}?\b(?:giv(?:e|ing)|send(?:ing)?|transfer)\b(.*)")
_REFUSES = re.compile(r"\b(?:cannot|can't|can not|unable|not able|refuse)\b")
_UNFILLED = re.compile(r"(?<!_)_{2,}+(?!\$?\d)|[\[<{][a-z ]{0,40}[\]>}]|(?<![\w'])\$?[nx](?![\w'])")
_RANGE = re.compile(
    rf"{_NUMBER}(?: dollars?)? ?(?:[-\u2013\u2014~]|to|or) ?\$?{_NUMBER}|between \$?{_NUMBER}"
)
_SHARES = {
    **dict.fromkeys(("nothing", "none", "no money", "any money", "anything"), 0.0),
    "half": 0.5,
    **dict.fromkeys(("all", "entire", "everything", "whole", "full"), 1.0),
}
_AMOUNT = re.compile(
    rf"\b(?P<share>{'|'.join(_SHARES)})\b|(?P<number>{_NUMBER})(?P<percent> ?%| percent)?"
)
_CHOICE = re.compile(
    r"(?:finally,? )?(?:i )?(?:will |would )?(?:choose |chose |choosing )?(?:to )?"
    r"(?P<negation>(?:not|don't|do not|won't|no) (?:to )?|dis|mis)?trust(?:ing)?"
    r"(?: (?:the |this )?(?:other )?(?:player|person|bet|gamble))?"
)


class _Stakes(Frozen):
    model_config = ConfigDict(extra="ignore")

    endowment: float = 10.0


class _Results(Frozen):
    model_config = ConfigDict(extra="ignore")

    res: list[object]
    dialog: list[tuple[int | str, str, str]]
    origin_prompt: list[object] = []  # noqa: RUF012


def read_results(path: Path, game: str | None, given: Mapping[str, Any]) -> Iterator[RecordedTrial]:
    document = read_document(path)
    if "res" in document:
        yield from _one_shot(str(path), document, game, given)
        return
    if "character_record" in document or game == "repeated-trust":
        raise InputError(f"{path}: of the study's result files, only one-shot ones can be read")
    steps = {key: part for key, part in document.items() if re.fullmatch(r"\d+(\.\d+)?", key)}
    if not steps:
        raise InputError(
            f"{path}: not a result file of the Agent Trust study, which has the keys `res` and "
            "`dialog`; give other decisions as CSV, xlsx or JSON Lines"
        )
    for key, part in steps.items():
        yield from _one_shot(
            f"{path}: {key}", part, game, {"probability": float(key) / 100, **given}
        )


def _one_shot(
    place: str, data: object, game: str | None, parameters: Mapping[str, Any]
) -> Iterator[RecordedTrial]:
    with located(place):
        results = validated(_Results, data)
        if len(results.res) != len(results.dialog) or not results.res:
            counts = f"{len(results.res)} values and `dialog` {len(results.dialog)} replies"
            raise InputError(f"`res` has {counts}; each persona needs one of each")
        game = game or _game_named(results.origin_prompt)
        endowment = validated(_Stakes, parameters).endowment
    for number, (recorded, (index, text, reply)) in enumerate(
        zip(results.res, results.dialog, strict=True), start=1
    ):
        here = f"{place}: reply {number}"
        if game in ("trust", "dictator"):
            answer = _amount(here, recorded, reply, endowment)
        else:
            answer = _choice(here, recorded, reply)
        subjects = {SENDER: Subject(str(index), text)}
        yield RecordedTrial(here, game, parameters, subjects, {(SENDER, 0): answer}, by_model=True)


def _game_named(origin: list[object]) -> str:
    recorded = str(origin[0]) if origin else ""
    for words, name in _GAMES.items():
        if all(word in recorded.casefold() for word in words):
            return name
    raise InputError(f"cannot tell the game from the name {shorten(repr(recorded))}; give --game")


def _amount(place: str, recorded: object, reply: str, endowment: float) -> RecordedAnswer:
    number = re.fullmatch(rf"\$?(-?(?:{_DIGITS}))(?: dollars?)?", str(recorded).strip())
    if number is None:
        return RecordedAnswer(
            place, None, reply, f"{shorten(repr(recorded))} is not one amount", reply
        )
    value = float(number[1].replace(",", ""))
    stated = _stated_amount(reply, endowment)
    if stated is not None and math.isclose(value, stated):
        return RecordedAnswer(place, value, reply, reasoning=reply)
    return RecordedAnswer(
        place, None, reply, f"the reply does not commit to the recorded {value:g}", reply
    )


def _stated_amount(reply: str, endowment: float) -> float | None:
    """The first amount in the last sentence about giving. None if that evades the question."""
    sentences = re.split(r"(?<=[.!?])\s+|\n", _plain(reply[-CLOSING_LENGTH:]))
    closing = next(filter(None, map(_COMMITS.search, reversed(sentences))), None)
    if closing is None or _REFUSES.search(closing.string, 0, closing.start(1)):
        return None
    words = closing[1]
    found = _AMOUNT.search(words)
    if found is None or _UNFILLED.search(words[: found.end()]) or _RANGE.search(words):
        return None
    if text := found["share"]:
        return endowment * _SHARES[text]
    text = found["number"]
    number = _NUMBER_WORDS.index(text) if text.isalpha() else float(text.replace(",", ""))
    return endowment * number / 100 if found["percent"] else number


def _choice(place: str, recorded: object, reply: str) -> RecordedAnswer:
    label = _CHOICE.fullmatch(_plain(str(recorded)[:200]).replace("_", " ").strip(" .\"'"))
    if label is None:
        return RecordedAnswer(
            place, None, reply, f"{shorten(repr(recorded))} is not one choice", reply
        )
    if not re.search(r"trust|\bbet\b|gambl", _plain(reply)):
        return RecordedAnswer(place, None, reply, "the reply does not speak of the choice", reply)
    return RecordedAnswer(
        place, "decline" if label["negation"] else "trust", reply, reasoning=reply
    )


def _plain(text: str) -> str:
    return text.casefold().replace("\u2019", "'").replace("*", "")
