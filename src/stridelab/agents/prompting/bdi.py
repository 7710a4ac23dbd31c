"""AucArena's belief-desire-intention bidder: it plans, bids, updates its books, and learns.

All its requests start with the same text, which prefix caches can reuse. The grammars of the
replies fix only the layout and the names of items and bidders, never a number.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import BaseModel, Field, JsonValue, ValidationError

from stridelab.agents.base.context import Asking, Context, Conversation
from stridelab.agents.base.design import Design, Options
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.replies import last_json_object
from stridelab.agents.prompting.answer_line import read_decision
from stridelab.core.decision import Decision
from stridelab.core.rules import Rules
from stridelab.core.view import Ending, View
from stridelab.errors import DecisionError, InputError, located, shorten, unknown_name
from stridelab.files.documents import parse_json, read_text
from stridelab.files.references import FromFile
from stridelab.files.tables import read_table
from stridelab.games.auction.ascending.bidding import WITHDRAW, profit_of
from stridelab.games.auction.ascending.entries import PlanStrategy
from stridelab.games.auction.ascending.notes import (
    BeliefNote,
    Books,
    LessonsNote,
    PlanNote,
    Priority,
)
from stridelab.games.auction.ascending.view import AuctionView
from stridelab.models.protocol import system, user
from stridelab.text import gbnf
from stridelab.values import explain, validated

REPLY_TOKENS = 800
TOKENS_FOR_EACH_NAME = 30
MAX_LESSONS = 8
"""The most that a bidder writes. It can be given more."""
MAX_LESSON_LENGTH = 1000

Lessons: TypeAlias = Annotated[
    tuple[Annotated[str, Field(max_length=MAX_LESSON_LENGTH)], ...], Field(max_length=100)
]

FormT = TypeVar("FormT", bound=BaseModel)
ValueT = TypeVar("ValueT")

SYSTEM = Prompt("bdi-system", "You are a bidder, and you want to outdo your rivals.\n\n{rules}")
REQUEST = Prompt("bdi-request", "{instance}\n\n{lessons}\n\nYour books: {books}\n\n{task}")
LESSONS = Prompt("bdi-lessons", "Your lessons from earlier auctions:\n{lessons}")
INTENTION = Prompt(
    "bdi-intention", "Your priorities (1 can be given up, 2 if money allows, 3 top): {priorities}"
)

PLAN = Prompt(
    "bdi-plan",
    """
{intention}

Decide how to spread your money. Reason in one short paragraph, then end with a JSON object that \
gives each item a priority: 1 can be given up, 2 if money allows, 3 top. The items left are {items}.
""",
)
PLAN_REMINDER = Prompt(
    "bdi-plan-reminder", "End with a JSON object that maps each of {items} to 1, 2 or 3."
)

BID = Prompt("bdi-bid", "{intention}\n\n{bidding}\n{question} {format}")
BID_FORMAT = Prompt(
    "bdi-bid-format",
    'Reason in a sentence or two, then end with the line "Answer: withdraw" or "Answer: bid '
    'AMOUNT", in whole dollars.',
)

BELIEF = Prompt(
    "bdi-belief",
    """
{sales}

Note briefly what this says about your rivals, then end with your books brought up to date, as \
JSON of the same form. In winning_bids, map each item that a bidder has won to its price.
""",
)
BELIEF_REMINDER = Prompt(
    "bdi-belief-reminder",
    "End with a JSON object that has remaining_budget, total_profits and winning_bids.",
)
CORRECTION = Prompt(
    "bdi-correction", "You are wrong about {wrong}. The truth is {truth}\nWrite your books again."
)

LEARN = Prompt(
    "bdi-learn",
    """
The auction is over.
{sales}
Profits: {profits}.

Write up to {count} short lessons for auctions with other items and rivals. Keep the earlier \
lessons that still hold. {format}
""",
)
LEARN_FORMAT = Prompt("bdi-learn-format", 'End with JSON of the form {"lessons": ["...", "..."]}.')

_BULLET = re.compile(r"^\s*([-*•]|\d+[.)])\s+")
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


def read_lesson_file(path: Path) -> list[str] | dict[str, tuple[str, ...]]:
    """A text file's lines or, from an export of trials, each seat's last lessons."""
    if path.is_dir():
        raise InputError(
            f"{path}: give a file, such as one from `stridelab export {path} --table trials "
            "--out lessons.jsonl`"
        )
    if path.suffix.lower() not in (".txt", ".md"):
        return _exported(path)
    lines = (_BULLET.sub("", line).strip() for line in read_text(path).splitlines())
    if lessons := [line for line in lines if line and not line.startswith("#")]:
        return lessons
    raise InputError(f"{path}: holds no lessons; write one on each line")


def _exported(path: Path) -> dict[str, tuple[str, ...]]:
    lessons, cells = {}, set()
    for row in read_table(path, ["cell", "seat", "learned"]):
        if row.has("learned"):
            with located(f"{row.place}, column learned"):
                learned = parse_json(row.text("learned"))
                if isinstance(learned, dict) and "lessons" in learned:
                    lessons[row.text("seat")] = validated(LessonsNote, learned).lessons
                    cells.add(row.text("cell"))
    if not lessons:
        raise InputError(f"{path}: no seat learned lessons; that takes enable_learning=true")
    if len(cells) > 1:
        raise InputError(f"{path}: {len(cells)} cells learned lessons; keep the rows of one")
    return lessons


class BdiOptions(Options):
    plan_strategy: PlanStrategy = "adaptive"
    """`adaptive` replans after each item, `static` plans once, and `none` never plans."""
    correct_belief: bool = True
    """Whether wrong beliefs are sent back with the truth. They are counted either way."""
    belief_revisions: int = Field(4, ge=0, le=20)
    """The most corrections after one item."""
    enable_learning: bool = False
    """Whether it writes lessons after each auction, and reads them in the next."""
    lessons: Annotated[Lessons | dict[str, Lessons], FromFile(read_lesson_file)] = ()
    """Lessons to start with: a .txt file with one on each line, or an export of trials."""
    grammar: bool = True
    """Whether replies are decoded under a grammar, where the server takes one."""

    def lessons_for(self, seat: str) -> tuple[str, ...]:
        if not isinstance(self.lessons, dict):
            return self.lessons
        if seat in self.lessons:
            return self.lessons[seat]
        if len(self.lessons) != 1:
            raise InputError(f"lessons: none are for {seat}, only for {', '.join(self.lessons)}")
        return next(iter(self.lessons.values()))


class Bdi(Design):
    """In the open auction, plans by priorities, keeps its own books, replans and can learn.

    It is never shown its remaining budget or anyone's profit, but has to keep track of them.
    A plan, belief or lesson that cannot be read leaves the old one standing and costs no bid.
    """

    name = "bdi"
    options: BdiOptions

    def __init__(self, options: BdiOptions, context: Context) -> None:
        super().__init__(options, context)
        self._lessons = options.lessons_for(context.role)
        if isinstance(context.learned, dict) and "lessons" in context.learned:
            self._lessons = LessonsNote.model_validate(context.learned).lessons
        self._books: Books | None = None
        self._sales_booked = 0
        self._sales_seen: int | None = None
        self._priorities: dict[str, Priority] = {}

    @classmethod
    def check(cls, options: BdiOptions, view: View) -> None:
        if not isinstance(view, AuctionView):
            raise InputError(f"bdi bids in the game auction, and cannot play {view.game}")
        options.lessons_for(view.seat)

    @classmethod
    def learns_in(cls, options: BdiOptions, rules: type[Rules[Any]]) -> bool:
        return options.enable_learning

    async def decide(self, view: View) -> Decision:
        assert isinstance(view, AuctionView)
        if self._sales_seen != len(view.sales):
            is_first, strategy = self._sales_seen is None, self.options.plan_strategy
            if view.sales:
                await self._update_beliefs(view)
            if strategy == "adaptive" or (strategy == "static" and is_first):
                await self._plan(view)
            self._sales_seen = len(view.sales)
        return await self._bid(view)

    async def finish(self, ending: Ending) -> JsonValue:
        assert isinstance(ending.view, AuctionView)
        await self._update_beliefs(ending.view)
        if not self.options.enable_learning:
            return None
        await self._learn(ending.view)
        return LessonsNote(lessons=self._lessons).model_dump(mode="json")

    async def _plan(self, view: AuctionView) -> None:
        words, items = self.context.words, [lot.name for lot in view.lots_left]
        listed = as_json(items)
        task = words(PLAN, intention=self._intention(view), items=listed)
        talk = self._open(view, task, PlanNote.topic, plan_grammar(items))
        reminder = words(PLAN_REMINDER, items=listed)
        priorities = await self._read_or_none(talk, lambda text: read_plan(text, view), reminder)
        if priorities is not None:
            earlier, self._priorities = self._priorities, priorities
            changed = any(earlier.get(item) != priorities[item] for item in items)
            plan = PlanNote(
                items_done=len(view.sales),
                priorities=priorities,
                changed=changed if earlier else None,
            )
            self._note(plan, talk)

    async def _bid(self, view: AuctionView) -> Decision:
        words = self.context.words
        form = words(BID_FORMAT)
        task = words(
            BID,
            intention=self._intention(view),
            bidding=view.describe_bidding(),
            question=view.question(),
            format=form,
        )
        talk = self._open(view, task, "decide", BID_GRAMMAR)
        return await talk.until_read(lambda text: read_bid(text, view), form)

    async def _update_beliefs(self, view: AuctionView) -> None:
        """Have the model update its books. It is told the truth, but must correct them itself."""
        words, options = self.context.words, self.options
        sales = "\n".join(sale.describe() for sale in view.sales[self._sales_booked :])
        task = words(BELIEF, sales=sales)
        talk = self._open(view, task, BeliefNote.topic, books_grammar(view))
        reminder = words(BELIEF_REMINDER)
        truth = Books.true(view.seat, view.briefing, view.sales)
        revisions = options.belief_revisions if options.correct_belief else 0
        for revision in range(revisions + 1):
            books = await self._read_or_none(talk, lambda text: read_books(text, view), reminder)
            if books is not None:
                self._books, self._sales_booked = books, len(view.sales)
            # Stale books are checked too, or a model could avoid errors by writing none.
            belief = BeliefNote.of(
                view.seat, self._current_books(view), truth, len(view.sales), revision
            )
            self._note(belief, talk)
            if books is None or not belief.wrong:
                return
            told = as_json(truth.model_dump())
            talk.say(words(CORRECTION, wrong=", ".join(belief.wrong), truth=told))

    async def _learn(self, view: AuctionView) -> None:
        form = self.context.words(LEARN_FORMAT)
        task = self.context.words(
            LEARN,
            sales="\n".join(sale.describe() for sale in view.sales),
            profits=", ".join(f"{n} {profit_of(n, view.sales)}" for n in view.briefing.bidders),
            count=MAX_LESSONS,
            format=form,
        )
        talk = self._open(view, task, LessonsNote.topic, LESSONS_GRAMMAR)
        if (lessons := await self._read_or_none(talk, read_lessons, form)) is not None:
            self._lessons = lessons
            self._note(LessonsNote(lessons=lessons), talk)

    def _current_books(self, view: AuctionView) -> Books:
        return self._books or Books.true(view.seat, view.briefing, ())

    def _intention(self, view: AuctionView) -> str:
        if not self._priorities:
            return ""
        left = {lot.name: self._priorities[lot.name] for lot in view.lots_left}
        return self.context.words(INTENTION, priorities=as_json(left))

    def _open(self, view: AuctionView, task: str, purpose: str, grammar: str) -> Conversation:
        words, briefing = self.context.words, view.briefing
        listed = "\n".join(f"- {lesson}" for lesson in self._lessons)
        request = words(
            REQUEST,
            instance=view.describe_instance(),
            lessons=listed and words(LESSONS, lessons=listed),
            books=as_json(self._current_books(view).model_dump()),
            task=task,
        )
        messages = [
            system(words(SYSTEM, rules=view.general_rules)),
            user(request.replace("\n\n\n\n", "\n\n")),
        ]
        tokens = REPLY_TOKENS + TOKENS_FOR_EACH_NAME * (len(briefing.lots) + len(briefing.bidders))
        how = Asking(purpose, tokens, grammar=grammar if self.options.grammar else None)
        return Conversation(self.context, messages, how)

    async def _read_or_none(
        self, talk: Conversation, read: Callable[[str], ValueT], reminder: str
    ) -> ValueT | None:
        try:
            return await talk.until_read(read, reminder)
        except DecisionError as error:
            self.context.note("unusable", error.reply, fault=error.fault)
            return None

    def _note(self, note: PlanNote | BeliefNote | LessonsNote, talk: Conversation) -> None:
        self.context.note(note.topic, talk.last_reply, **note.model_dump(mode="json"))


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
