"""The bidder's loop: plan, bid, update beliefs, replan, and learn between auctions."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import Field, JsonValue

from stridelab.agents.base.context import Asking, Context, Conversation
from stridelab.agents.base.design import Design, Options
from stridelab.agents.bdi import forms, wording
from stridelab.agents.bdi.lessons import MAX_LESSONS, Lessons, read_lesson_file
from stridelab.core.decision import Decision
from stridelab.core.events import Note
from stridelab.core.rules import Rules
from stridelab.core.view import Ending, View
from stridelab.errors import DecisionError, InputError
from stridelab.files.references import FromFile
from stridelab.games.auction.ascending.bidding import profit_of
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

REPLY_TOKENS = 800
TOKENS_FOR_EACH_NAME = 30

ReadT = TypeVar("ReadT")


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
        listed = forms.as_json(items)
        task = words(wording.PLAN, intention=self._intention(view), items=listed)
        talk = self._open(view, task, PlanNote.topic, forms.plan_grammar(items))
        reminder = words(wording.PLAN_REMINDER, items=listed)
        priorities = await self._read_or_none(
            talk, lambda text: forms.read_plan(text, view), reminder
        )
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
        form = words(wording.BID_FORMAT)
        task = words(
            wording.BID,
            intention=self._intention(view),
            bidding=view.describe_bidding(),
            question=view.question(),
            format=form,
        )
        talk = self._open(view, task, "decide", forms.BID_GRAMMAR)
        decision, _ = await talk.until_read(lambda text: forms.read_bid(text, view), form)
        return decision

    async def _update_beliefs(self, view: AuctionView) -> None:
        """Have the model update its books. It is told the truth, but must correct them itself."""
        words, options = self.context.words, self.options
        sales = "\n".join(sale.describe() for sale in view.sales[self._sales_booked :])
        task = words(wording.BELIEF, sales=sales)
        talk = self._open(view, task, BeliefNote.topic, forms.books_grammar(view))
        reminder = words(wording.BELIEF_REMINDER)
        truth = Books.true(view.seat, view.briefing, view.sales)
        revisions = options.belief_revisions if options.correct_belief else 0
        for revision in range(revisions + 1):
            books = await self._read_or_none(
                talk, lambda text: forms.read_books(text, view), reminder
            )
            if books is not None:
                self._books, self._sales_booked = books, len(view.sales)
            # Stale books are checked too, or a model could avoid errors by writing none.
            belief = BeliefNote.of(
                view.seat, self._current_books(view), truth, len(view.sales), revision
            )
            self._note(belief, talk)
            if books is None or not belief.wrong:
                return
            told = forms.as_json(truth.model_dump())
            talk.say(words(wording.CORRECTION, wrong=", ".join(belief.wrong), truth=told))

    async def _learn(self, view: AuctionView) -> None:
        form = self.context.words(wording.LEARN_FORMAT)
        task = self.context.words(
            wording.LEARN,
            sales="\n".join(sale.describe() for sale in view.sales),
            profits=", ".join(f"{n} {profit_of(n, view.sales)}" for n in view.briefing.bidders),
            count=MAX_LESSONS,
            format=form,
        )
        talk = self._open(view, task, LessonsNote.topic, forms.LESSONS_GRAMMAR)
        if (lessons := await self._read_or_none(talk, forms.read_lessons, form)) is not None:
            self._lessons = lessons
            self._note(LessonsNote(lessons=lessons), talk)

    def _current_books(self, view: AuctionView) -> Books:
        return self._books or Books.true(view.seat, view.briefing, ())

    def _intention(self, view: AuctionView) -> str:
        if not self._priorities:
            return ""
        left = {lot.name: self._priorities[lot.name] for lot in view.lots_left}
        return self.context.words(wording.INTENTION, priorities=forms.as_json(left))

    def _open(self, view: AuctionView, task: str, purpose: str, grammar: str) -> Conversation:
        words, briefing = self.context.words, view.briefing
        listed = "\n".join(f"- {lesson}" for lesson in self._lessons)
        request = words(
            wording.REQUEST,
            instance=view.describe_instance(),
            lessons=listed and words(wording.LESSONS, lessons=listed),
            books=forms.as_json(self._current_books(view).model_dump()),
            task=task,
        )
        messages = [
            system(words(wording.SYSTEM, rules=view.general_rules)),
            user(request.replace("\n\n\n\n", "\n\n")),
        ]
        tokens = REPLY_TOKENS + TOKENS_FOR_EACH_NAME * (len(briefing.lots) + len(briefing.bidders))
        how = Asking(purpose, tokens, grammar=grammar if self.options.grammar else None)
        return Conversation(self.context, messages, how)

    async def _read_or_none(
        self, talk: Conversation, read: Callable[[str], ReadT], reminder: str
    ) -> ReadT | None:
        try:
            return (await talk.until_read(read, reminder))[0]
        except DecisionError as error:
            self.context.record(
                Note(topic="unusable", text=error.reply, data={"fault": error.fault})
            )
            return None

    def _note(self, note: PlanNote | BeliefNote | LessonsNote, talk: Conversation) -> None:
        data = note.model_dump(mode="json")
        self.context.record(Note(topic=note.topic, text=talk.last_reply, data=data))
