"""Readers and grammars for the bidder's replies: bids, plans, books and lessons.

The grammars fix only the layout and the names of items and bidders, never a number.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from stridelab.agents.base.replies import last_json_object
from stridelab.agents.bdi.lessons import MAX_LESSON_LENGTH, MAX_LESSONS
from stridelab.agents.prompting.answer_line import read_decision
from stridelab.core.decision import Decision
from stridelab.errors import DecisionError, shorten, unknown_name
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.ascending.notes import Books, LessonsNote, Priority
from stridelab.games.auction.ascending.view import AuctionView
from stridelab.text import gbnf
from stridelab.values import explain

FormT = TypeVar("FormT", bound=BaseModel)
ValueT = TypeVar("ValueT")

_PRIORITIES: Mapping[str, Priority] = {"1": 1, "2": 2, "3": 3}
# Whole sentences: reasoning that is cut off in mid-number leaves a small model bidding the stub.
_SENTENCE = r'[A-Z] ([^\n{}.:] | "." [0-9]){0,200} [.:]'
_REASONING = rf'{_SENTENCE} (" " {_SENTENCE})? "\n"'

# Both choices start with a word, so that the likelier first token is the likelier choice.
BID_GRAMMAR = gbnf.rules(root=f'{_REASONING} "Answer: " ("bid " [1-9] [0-9]{{0,9}} | "{WITHDRAW}")')
LESSONS_GRAMMAR = gbnf.rules(
    root=rf'"{{\"lessons\": [" {gbnf.separated("lesson", at_most=MAX_LESSONS)} "]}}"',
    lesson=r'"\"" [A-Z] [^"\\\n\t]{10,200} "\""',
)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def plan_grammar(items: Sequence[str]) -> str:
    return gbnf.rules(root=f"{_REASONING} {gbnf.json_object(dict.fromkeys(items, '[1-3]'))}")


def books_grammar(view: AuctionView) -> str:
    bidders = view.briefing.bidders
    books = {
        "remaining_budget": "number",
        "total_profits": gbnf.json_object(dict.fromkeys(bidders, "number")),
        "winning_bids": gbnf.json_object(dict.fromkeys(bidders, "won")),
    }
    return gbnf.rules(
        root=f"{_REASONING} {gbnf.json_object(books)}",
        won=f'"{{" ({gbnf.separated("price", at_most=len(view.sales) + 1)})? "}}"',
        price=f'{gbnf.any_value(sale.item for sale in view.sales)} ": " number',
        number=['"0"', '"-"? [1-9] [0-9]{0,11}'],
    )


def read_bid(text: str, view: AuctionView) -> Decision:
    try:
        return read_decision(text, view)
    except DecisionError as error:
        if error.outcome != "illegal":
            raise
        # This bidder keeps its own books, so the refusal is where it learns of its real budget.
        raise DecisionError("illegal", f"{error.fault}, as you have {view.budget} left") from None


def read_plan(text: str, view: AuctionView) -> dict[str, Priority]:
    """A priority for each item left. Priorities for items already sold are dropped."""
    given = _by_name(_last_object(text), "item", [lot.name for lot in view.briefing.lots])
    priorities = {}
    for lot in view.lots_left:
        if (priority := _PRIORITIES.get(str(given.get(lot.name)))) is None:
            raise DecisionError("unreadable", f"{lot.name} has no priority of 1, 2 or 3")
        priorities[lot.name] = priority
    return priorities


def read_books(text: str, view: AuctionView) -> Books:
    books = _as_form(Books, text)
    bidders, items = view.briefing.bidders, [lot.name for lot in view.briefing.lots]
    return Books(
        remaining_budget=books.remaining_budget,
        total_profits=_by_name(books.total_profits, "bidder", bidders),
        winning_bids={
            name: _by_name(won, "item", items)
            for name, won in _by_name(books.winning_bids, "bidder", bidders).items()
        },
    )


def read_lessons(text: str) -> tuple[str, ...]:
    written = (" ".join(lesson.split()) for lesson in _as_form(LessonsNote, text).lessons)
    lessons = tuple(dict.fromkeys(shorten(one, MAX_LESSON_LENGTH) for one in written if one))
    if not 1 <= len(lessons) <= MAX_LESSONS:
        raise DecisionError("unreadable", f"it needs 1 to {MAX_LESSONS} lessons")
    return lessons


def _as_form(form: type[FormT], text: str) -> FormT:
    values = {key: value for key, value in _last_object(text).items() if key in form.model_fields}
    try:
        return form.model_validate(values)
    except ValidationError as error:
        raise DecisionError("unreadable", explain(error, form)) from None


def _last_object(text: str) -> dict[str, Any]:
    try:
        found: dict[str, Any] = json.loads(last_json_object(text))
    except ValueError:
        raise DecisionError("unreadable", "it does not end with a valid JSON object") from None
    return found


def _by_name(values: Mapping[str, ValueT], what: str, names: Sequence[str]) -> dict[str, ValueT]:
    """`values` under the known names, which match whole and in any letter case."""
    known = {name.casefold(): name for name in names}
    for key in values:
        if key.strip().casefold() not in known:
            raise DecisionError("unreadable", unknown_name(what, key, names))
    return {known[key.strip().casefold()]: value for key, value in values.items()}
