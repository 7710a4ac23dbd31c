"""How an agent asks models and people, and records events. Every answer is journalled."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal, Protocol, TypeAlias, TypeVar

from pydantic import JsonValue

from stridelab.agents.base.notebook import INVITATION, KEPT, split_notes, with_invitation
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.replies import usable_text
from stridelab.core.chance import Chance
from stridelab.core.decision import Decision
from stridelab.core.events import Asked, Event, Note, SentBack
from stridelab.core.records import Seat
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError, shorten
from stridelab.memory.short_term import ShortTermMemory
from stridelab.models.pool import ModelPool
from stridelab.models.protocol import (
    NO_TEXT,
    Message,
    Reply,
    Request,
    Tool,
    assistant,
    system,
    user,
)
from stridelab.models.thinking import split_reasoning
from stridelab.values import digest

ReadT = TypeVar("ReadT")

Person: TypeAlias = Callable[[View], Awaitable[Decision]]

LONGEST_SENT_BACK = 4000
"""Characters of a bad reply that are repeated, unless the agent asked for a longer one."""
LONGEST_FAULT = 1000

SEND_BACK = Prompt("send-back", "That reply could not be used: {fault}. {reminder}")


@dataclass(frozen=True)
class Query:
    """A request to a model, a person or a tool. A resumed trial gets the stored answer to it."""

    key: str
    """Unique within the trial, and the same in every replay of it."""
    seat: str
    kind: Literal["model", "person", "lookup"]
    content: JsonValue


class Journal(Protocol):
    async def once(self, query: Query, fetch: Callable[[], Awaitable[JsonValue]]) -> JsonValue:
        """The stored answer to `query`. If there is none, `fetch` one and store it."""
        ...


class NoJournal:
    async def once(self, query: Query, fetch: Callable[[], Awaitable[JsonValue]]) -> JsonValue:
        return await fetch()


@dataclass(frozen=True)
class Outside:
    """The models, journal, person and event listener that the seats of one trial share."""

    models: ModelPool
    journal: Journal = field(default_factory=NoJournal)
    person: Person | None = None
    on_event: Callable[[Event], None] = lambda event: None
    rehearsal: bool = False
    """Whether this is a dry run, with made-up replies, in which agents must write no files."""


@dataclass(frozen=True)
class Asking:
    """The settings of one request to a model. The seat's own settings take precedence."""

    purpose: str = "decide"
    answer_tokens: int = 1000
    temperature: float = 0.0
    grammar: str | None = None
    tools: tuple[Tool, ...] = ()
    model: str | None = None
    """Another model than the seat's."""


@dataclass(eq=False, repr=False)
class Context:
    """What an agent uses to ask a model and to record events, for one seat in one trial.

    A trial resumes by running again from its start, so an agent must be a function of its views,
    `chance`, `learned` and what these methods return.
    """

    role: str
    seat: Seat
    chance: Chance
    outside: Outside
    learned: JsonValue = None
    """What `Design.finish` returned in the previous trial of this series."""
    person_number: int = 0
    """The index of this seat's persona: the number of the series plus that of the seat."""
    preamble: str = ""
    """Text added to the end of every system message, such as a persona."""
    notes: dict[str, str] = field(default_factory=dict)
    """Texts added after the preamble, by topic, such as a wrapping design's lessons."""
    temperature: float | None = None
    """A wrapping design's default temperature, in place of each request's own."""
    answer_tokens: int | None = None
    """The room for every reply, in place of each request's own."""
    notebook: str | None = None
    """The model's own notes. None if it keeps none."""
    short_term: ShortTermMemory = field(default_factory=ShortTermMemory)
    decision: int = 0
    _events: list[Event] = field(default_factory=list)
    _repeats: Counter[str] = field(default_factory=Counter)

    def words(self, prompt: Prompt, **values: object) -> str:
        return prompt.fill(self.seat.prompts, values)

    def record(self, event: Event) -> None:
        stamped = event.model_copy(update={"seat": self.role, "decision": self.decision})
        self._events.append(stamped)
        self.outside.on_event(stamped)

    def note(self, topic: str, text: str = "", /, **data: JsonValue) -> None:
        self.record(Note(topic=topic, text=text, data=data))

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    async def ask(self, messages: Sequence[Message], how: Asking, *, exchanged: int = 0) -> Reply:
        """One reply. Asking the same again gives an independent sample.

        A prompt that overflows is sent again without the oldest of the game's history and of the
        last `exchanged` messages, and a note records what was dropped.
        """
        whole = self._with_preamble(messages)
        opening = len(whole) - exchanged
        if self.notebook is not None:
            kept = self.notebook and self.words(KEPT, notes=self.notebook)
            invitation = self.words(INVITATION, kept=kept)
            whole = with_invitation(whole, opening, invitation)
            how = replace(how, grammar=None)  # A grammar leaves no place for notes.
        while True:
            fitted, dropped = self.short_term.fit(whole, opening)
            if dropped is not None:
                self.record(dropped)
            reply = await self._request(fitted, how)
            if reply.finish != "overflow" or not self.short_term.make_room(whole, opening):
                return reply if self.notebook is None else self._without_notes(reply)

    def _without_notes(self, reply: Reply) -> Reply:
        text, notes = split_notes(reply.text)
        if notes is not None and reply.finish == "stop":
            self.notebook = notes
            self.note("notes", notes)
        return reply.model_copy(update={"text": text})

    async def _request(self, messages: tuple[Message, ...], how: Asking) -> Reply:
        seat = self.seat
        name = how.model or seat.model
        assert name is not None, "a design that asks must set `uses_model`"
        usual = how.temperature if self.temperature is None else self.temperature
        request = Request(
            messages=messages,
            tools=how.tools,
            grammar=how.grammar,
            temperature=usual if seat.temperature is None else seat.temperature,
            temperature_is_optional=seat.temperature is None,
            top_p=seat.top_p,
            extra_body=seat.extra_body if name == seat.model else {},
            max_tokens=seat.max_tokens,
            answer_tokens=self.answer_tokens or how.answer_tokens,
            reasoning_effort=seat.reasoning_effort,
        )
        content = request.model_dump(mode="json", exclude_defaults=True)
        key = self._key([name, content])
        seed = self.chance.number("reply", key) % 2**31

        async def fetch() -> JsonValue:
            model = self.outside.models.get(name, seat.base_url_of(name))
            reply = await model.complete(request.model_copy(update={"seed": seed}))
            return reply.model_dump(mode="json")

        query = Query(key, self.role, "model", {"model": name, **content, "seed": seed})
        reply = Reply.model_validate(await self.outside.journal.once(query, fetch))
        self.record(
            Asked(
                key=key,
                purpose=how.purpose,
                prompt_tokens=reply.prompt_tokens,
                completion_tokens=reply.completion_tokens,
                cost=reply.cost,
            )
        )
        return _without_reasoning(reply)

    async def ask_until_read(
        self, messages: Sequence[Message], how: Asking, read: Callable[[str], ReadT], reminder: str
    ) -> ReadT:
        return await Conversation(self, messages, how).until_read(read, reminder)

    async def ask_person(self, view: View) -> Decision:
        async def fetch() -> JsonValue:
            if self.outside.person is None:
                raise InputError("a human seat needs the terminal or the web app")
            return (await self.outside.person(view)).model_dump(mode="json")

        content: JsonValue = {"episode": view.episode, "step": view.step, "kind": view.kind}
        query = Query(self._key([content]), self.role, "person", content)
        return Decision.model_validate(await self.outside.journal.once(query, fetch))

    async def look_up(
        self, content: JsonValue, fetch: Callable[[], Awaitable[JsonValue]]
    ) -> JsonValue:
        """Call `fetch` and journal its result, for anything that could differ when resuming."""
        query = Query(self._key(["lookup", content]), self.role, "lookup", content)
        return await self.outside.journal.once(query, fetch)

    def _key(self, content: Sequence[object]) -> str:
        name = digest([self.role, *content])
        self._repeats[name] += 1
        return f"{name}-{self._repeats[name]}"

    def _with_preamble(self, messages: Sequence[Message]) -> tuple[Message, ...]:
        preamble = "\n\n".join(filter(None, [self.preamble, *self.notes.values()]))
        if not preamble:
            return tuple(messages)
        if messages[0].role != "system":
            return (system(preamble), *messages)
        return (system(f"{messages[0].text}\n\n{preamble}"), *messages[1:])


class Conversation:
    """The messages that lead to one decision, and how many bad replies may still be sent back."""

    def __init__(self, context: Context, messages: Sequence[Message], how: Asking) -> None:
        self.messages = list(messages)
        self.last_reply = ""
        self._context = context
        self._how = how
        self._opening = len(messages)
        self._retries_left = context.seat.retries

    async def run(
        self,
        respond: Callable[[Reply], Awaitable[ReadT | None]],
        reminder: str,
        max_replies: int | None = None,
        unit: str = "steps",
    ) -> ReadT:
        """Ask until `respond` makes a result of a reply.

        `respond` gives None to ask again, once it has added to the conversation. If it raises a
        `DecisionError`, the model is told the fault and `reminder`, while the seat's retries last.
        """
        for _ in count() if max_replies is None else range(max_replies):
            reply = await self._ask()
            try:
                if (result := await respond(reply)) is not None:
                    return result
            except DecisionError as error:
                self._send_back(error, reminder)
        raise DecisionError("unanswered", f"no answer after {max_replies} {unit}", self.last_reply)

    async def until_read(self, read: Callable[[str], ReadT], reminder: str) -> ReadT:
        """Ask until `read` accepts a reply's text."""

        async def respond(reply: Reply) -> ReadT:
            return read(usable_text(reply))

        return await self.run(respond, reminder)

    def say(self, text: str) -> None:
        self.messages.append(user(text))

    async def _ask(self) -> Reply:
        exchanged = len(self.messages) - self._opening
        reply = await self._context.ask(self.messages, self._how, exchanged=exchanged)
        self.last_reply = reply.text
        # Several providers refuse a history that holds an empty turn.
        said_something = reply.text.strip() or reply.tool_calls
        self.messages.append(reply.as_message() if said_something else assistant(NO_TEXT))
        return reply

    def _send_back(self, error: DecisionError, reminder: str) -> None:
        # Sending back only lengthens a prompt that was already too long.
        if not self._retries_left or error.outcome == "overflow":
            raise DecisionError(error.outcome, error.fault, self.last_reply)
        self._retries_left -= 1
        context = self._context
        context.record(SentBack(outcome=error.outcome, fault=error.fault, reply=self.last_reply))
        fault = shorten(error.fault.rstrip("."), LONGEST_FAULT)
        room = max(LONGEST_SENT_BACK, 4 * (context.answer_tokens or self._how.answer_tokens))
        self.messages[-1] = _clipped(self.messages[-1], room)
        self.say(context.words(SEND_BACK, fault=fault, reminder=reminder))


def _without_reasoning(reply: Reply) -> Reply:
    """Providers do this too, but a user's own model does not."""
    text, reasoning = split_reasoning(reply.text)
    return reply.model_copy(update={"text": text, "reasoning": reply.reasoning + reasoning})


def _clipped(message: Message, room: int) -> Message:
    """A long reply as its two ends, without the provider's fields, which would repeat it whole."""
    text, kept = message.text, room // 2
    if len(text) <= room or message.tool_calls:
        return message
    gap = f"[{len(text) - 2 * kept} characters are left out]"
    return assistant(f"{text[:kept]}\n{gap}\n{text[-kept:]}")
