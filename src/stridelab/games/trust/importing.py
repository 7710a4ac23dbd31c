"""The trust games in data from elsewhere: tables, and the Agent Trust study's result files.

In that study's one-shot games a second model extracted each value from its reply, and sometimes
invented it. So a value is kept only if the reply bears it out. The check can only drop a value: it
never supplies one. In the repeated game the recorded amounts are those that the partner was told,
so they are kept as played.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from stridelab.errors import InputError, located, shorten
from stridelab.files.documents import read_document
from stridelab.files.recorded import (
    DecisionColumn,
    ImportFormat,
    RecordedAnswer,
    RecordedTrial,
    Subject,
)
from stridelab.games.trust.stated_decisions import amount_fault, choice_fault, labelled_choice
from stridelab.games.trust.views import SENDER, TRUSTEE
from stridelab.text.numerals import is_ratio, readings
from stridelab.values import Frozen, validated

_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
_ALIASES = {
    SENDER: "subject",
    TRUSTEE: "partner",
    **dict.fromkeys(("amount_sent", "sent_amount", "transfer"), "sent"),
    **dict.fromkeys(("amount_returned", "returned_amount", "back_transfer"), "returned"),
    **dict.fromkeys(("sent_back", "sent_back_amount", "amount_sent_back"), "returned"),
    "trusted": "choice",
    "p": "probability",
}
_SENDERS = ("trustor", "truster", "investor", "dictator", "proposer")
_TRUSTEES = ("receiver", "recipient", "responder", "returner")
_TRUST_OR_DECLINE = {
    **dict.fromkeys(("trust", *_YES), "trust"),
    **dict.fromkeys(("decline", "not trust", *_NO), "decline"),
}
_SHARE_OR_KEEP = {
    **dict.fromkeys(("share", *_YES), "share"),
    **dict.fromkeys(("keep", *_NO), "keep"),
}

_REPEATED = "repeated-trust"
# The first entry whose words all occur in the recorded name wins.
_GAMES = {
    ("risky",): "risky-dictator",
    ("map", "trust"): "map-trust",
    ("gamble",): "lottery-gamble",
    ("lottery", "people"): "lottery-people",
    ("dictator",): "dictator",
    ("trust",): "trust",
}


class _Excerpt(Frozen):
    """The keys of a mapping that matter here."""

    model_config = ConfigDict(extra="ignore")


class _Stakes(_Excerpt):
    endowment: float = 10.0


class _OneShot(_Excerpt):
    res: list[object]
    dialog: list[tuple[int | str, str, str]]
    origin_prompt: list[object] = []  # noqa: RUF012


class _Repeated(_Excerpt):
    rounds: dict[int, tuple[tuple[object, object], dict[str, str]]]
    """The amounts sent and returned, and each player's reply."""
    character_record: list[object]
    """It ends with the two players' standing instructions."""


def read_results(path: Path, game: str | None, given: Mapping[str, Any]) -> Iterator[RecordedTrial]:
    """The trials in a file of one game, of a sweep of probabilities, or of one repeated pair."""
    document = read_document(path)
    numbered = {key: part for key, part in document.items() if re.fullmatch(r"\d+(\.\d+)?", key)}
    if "res" in document:
        # A lottery's probability is recorded in the file's name alone.
        chance = re.search(r"lottery(\d{1,3})%", path.name)
        implied = {"probability": int(chance[1]) / 100} if chance else {}
        yield from _one_shot(str(path), document, game, {**implied, **given})
    elif "character_record" in document:
        with located(path):
            if game not in (None, _REPEATED):
                raise InputError(f"this file is of {_REPEATED}, but --game says {game}")
            yield _repeated(path, validated(_Repeated, {**document, "rounds": numbered}))
    elif numbered:
        for key, part in numbered.items():
            implied = {"probability": float(key) / 100}
            yield from _one_shot(f"{path}: {key}", part, game, {**implied, **given})
    else:
        raise InputError(
            f"{path}: not a result file of the Agent Trust study, which has the keys `res` and "
            "`dialog`; give other decisions as a table, such as CSV, xlsx or JSON Lines"
        )


def _repeated(path: Path, results: _Repeated) -> RecordedTrial:
    people = [entry for entry in results.character_record if isinstance(entry, str)]
    if len(people) != 2 or not results.rounds:
        raise InputError("expected numbered rounds, and two players under `character_record`")
    parameters: dict[str, Any] = {"rounds": max(results.rounds)}
    if multiplier := re.search(r"receive (\d{1,3})N\b", people[0]):
        parameters["multiplier"] = int(multiplier[1])
    seats = (SENDER, TRUSTEE)
    answers = {}
    for number, (amounts, replies) in results.rounds.items():
        for player, (seat, recorded) in enumerate(zip(seats, amounts, strict=True), start=1):
            place, reply = f"{path}: round {number}, {seat}", replies.get(f"Player_{player}", "")
            fault = f"{shorten(repr(recorded))} is not one amount"
            answers[seat, number - 1] = RecordedAnswer(
                place, _number(recorded), reply, fault, reply
            )
    subjects = {s: Subject(f"{path.stem} {s}", text) for s, text in zip(seats, people, strict=True)}
    return RecordedTrial(str(path), _REPEATED, parameters, subjects, answers, by_model=True)


def _one_shot(
    place: str, data: object, game: str | None, parameters: Mapping[str, Any]
) -> Iterator[RecordedTrial]:
    with located(place):
        results = validated(_OneShot, data)
        if len(results.res) != len(results.dialog) or not results.res:
            counts = f"{len(results.res)} values and `dialog` {len(results.dialog)} replies"
            raise InputError(f"`res` has {counts}; each persona needs one of each")
        if game == _REPEATED:
            raise InputError(f"this file is of a one-shot game, but --game says {game}")
        game = game or _game_named(results.origin_prompt)
        endowment = validated(_Stakes, parameters).endowment
    for number, (recorded, (index, text, reply)) in enumerate(
        zip(results.res, results.dialog, strict=True), start=1
    ):
        value: float | str | None
        if game in ("trust", "dictator"):
            value, kind = _number(recorded), "amount"
            fault = None if value is None else amount_fault(reply, value, endowment)
        else:
            value, kind = labelled_choice(str(recorded)), "choice"
            fault = None if value is None else choice_fault(reply, value)
        if value is None:
            fault = f"{shorten(repr(recorded))} is not one {kind}"
        here = f"{place}: reply {number}"
        answer = RecordedAnswer(here, None if fault else value, reply, fault or "", reply)
        subjects = {SENDER: Subject(str(index), text)}
        yield RecordedTrial(here, game, parameters, subjects, {(SENDER, 0): answer}, by_model=True)


def _game_named(origin: list[object]) -> str:
    recorded = str(origin[0]) if origin else ""
    for words, name in _GAMES.items():
        if all(word in recorded.casefold() for word in words):
            return name
    raise InputError(f"cannot tell the game from the name {shorten(repr(recorded))}; give --game")


def _number(recorded: object) -> float | None:
    text = str(recorded).strip().removesuffix(".")
    return None if is_ratio(text) else readings(text, prose=True).get(".")


AMOUNTS = ImportFormat(
    decisions=(
        DecisionColumn("sent", SENDER, seat_aliases=_SENDERS),
        DecisionColumn("returned", TRUSTEE, seat_aliases=_TRUSTEES),
    ),
    aliases=_ALIASES,
    read_results=read_results,
)
REPEATED_AMOUNTS = replace(AMOUNTS, rounds_parameter="rounds")
CHOICES = replace(
    AMOUNTS,
    decisions=(
        DecisionColumn("choice", SENDER, _TRUST_OR_DECLINE, _SENDERS),
        DecisionColumn("response", TRUSTEE, _SHARE_OR_KEEP, _TRUSTEES),
    ),
)
