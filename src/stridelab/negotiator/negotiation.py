"""A negotiation that a program conducts move by move, or message by message."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from stridelab.agents.base.context import Context
from stridelab.agents.negotiating.confirming import confirmed
from stridelab.agents.negotiating.dialogue import ASK, TALK, WORDS, Turn
from stridelab.agents.negotiating.reading import Reading, checked, read_message
from stridelab.agents.negotiating.vetting import fault_in
from stridelab.agents.negotiating.wording import plain_sentence, withheld, word_move
from stridelab.api.deciding import Agent, agent, context_of, usage_in
from stridelab.core.beliefs import Prior, Recommendation
from stridelab.core.chance import Chance
from stridelab.core.spaces import Action
from stridelab.errors import InputError, located, shorten
from stridelab.games.bargaining.adaptive.beliefs import BargainingBeliefs
from stridelab.games.bargaining.history import QUIT, response_in
from stridelab.games.bargaining.terms import PriceTerms
from stridelab.models.protocol import Model
from stridelab.negotiator.choosing import Choice, Decider, choose, is_past_limit
from stridelab.negotiator.record import Record
from stridelab.negotiator.setting import Offer, PackageSetting, PriceSetting
from stridelab.runs.blocking import wait_for

Told: TypeAlias = float | str | Mapping[str, Any]
"""A price, as a number or as text such as `$8,500`; a package; or `accept`, `reject` or `quit`."""
Issues: TypeAlias = Mapping[str, Mapping[Any, float]] | str | Path
Voice: TypeAlias = str | Model | Agent | None

MAX_MESSAGE_LENGTH = 20_000
_BARE_WORDS = {"accept": "accept", "deal": "accept", "reject": "reject", QUIT: QUIT}
_ONLY_FOR: dict[str, dict[str, object]] = {
    "a price": {"their_limit": None, "tick": "auto"},
    "`issues`": {"issues": None, "steps": None, "their_values": None, "packages": 1},
}


class NegotiationMove(Recommendation):
    """Your move, with its reasons and the `message` that states it. Only that is for sending."""

    action: Offer | str  # type: ignore[assignment]
    """A price, a package, `accept`, `reject` or `quit`; or `ask`, which makes no move."""
    message: str
    alternatives: tuple[Offer, ...] = ()
    """Further packages of about the same worth to you, which the message puts up too."""
    reading: Reading | None = None
    """What their message was taken to mean, if the move replies to one."""


class _Heard(NamedTuple):
    reading: Reading
    record: Record
    choice: Choice


class Negotiation:
    """One side's negotiation: tell it what the other side did or wrote, and get your move.

    Over a price, `limit` is the one at which you gain nothing: the buyer's value or the seller's
    cost. `their_limit` is the same for the other side: a number, `[low, high]` or another
    distribution. `tick` is the step of your prices.

    Over several `issues`, each maps its options to what they are worth to you; or give the path of
    a profile of Genius. `limit` is the worth at which you gain nothing. `steps` fills in numbers
    or dates between an issue's options, `their_values` is for when you know them, and `packages`
    is how many to put up at once.

    `rounds` counts both sides' offers, and None means no deadline. A round of delay multiplies
    your gain by `discount` and costs you `round_cost`. `outside_option` is what you gain with no
    deal, and `breakdown` the chance that a refusal ends the talks. Whoever moves first opens.

    `model` reads and words messages, and is told `about` but no limit or value. It is a name, your
    own model, or `sl.agent("negotiator", model=...)` with that agent's settings.
    """

    def __init__(
        self,
        side: str = "buyer",
        *,
        limit: float | None = None,
        their_limit: float | tuple[float, float] | list[float] | Mapping[str, Any] | None = None,
        issues: Issues | None = None,
        steps: Mapping[str, float] | None = None,
        their_values: Issues | None = None,
        packages: int = 1,
        rounds: int | None = None,
        discount: float = 1.0,
        their_discount: float = 1.0,
        outside_option: float = 0.0,
        round_cost: float = 0.0,
        breakdown: float = 0.0,
        tick: float | Literal["auto"] | None = "auto",
        model: Voice = None,
        about: str = "",
    ) -> None:
        given = {name: value for name, value in locals().items() if name not in ("self", "model")}
        other_kind = "`issues`" if issues is None else "a price"
        for name, unset in _ONLY_FOR[other_kind].items():
            if given.pop(name) != unset:
                raise InputError(f"`{name}` is only for talks over {other_kind}")
        setting = PriceSetting.of(given) if issues is None else PackageSetting.of(given)
        self._start(Record.empty(setting), model)

    def _start(self, record: Record, model: Voice) -> None:
        self._record = record
        if model is not None and not isinstance(model, Agent):
            model = agent("negotiator", model=model)
        if model is not None and model.seat.model is None:
            raise InputError(f"model: the agent {model.seat.agent} has no model")
        self._voice = model
        self._beliefs = BargainingBeliefs(record.view(()), Prior(Chance(0)))

    def __repr__(self) -> str:
        record = self._record
        return f"Negotiation({record.setting.side!r}, moves={len(record.turns)}, over={self.over})"

    @property
    def over(self) -> bool:
        """Whether a deal, a quit or the deadline has ended the talks."""
        return self._record.over

    @property
    def deal(self) -> Offer | None:
        """The price or package that was agreed, or None."""
        deal = self._record.deal
        return None if deal is None else self._record.setting.shown(deal)

    @property
    def price(self) -> float | None:
        """The price that was agreed, or None."""
        return deal if isinstance(deal := self.deal, float) else None

    @property
    def moves(self) -> list[dict[str, Any]]:
        """What each side has done, in order: `seat`, `action` and any `message`.

        The action of a turn that had only words is `talk`.
        """
        return self._record.moves()

    def tell(self, action: Told, message: str | None = None) -> None:
        """Record the other side's move. An offer also rejects yours, or revises their own."""
        self._record = self._record.after(Turn(False, self._action(action), _text(message)))

    def play(self, action: Told, message: str | None = None) -> None:
        """Record a move that you chose yourself. One past your limit is refused."""
        move = self._action(action)
        record = self._record.after(Turn(True, move, _text(message)))
        offer = record.deal if move in WORDS else move
        if offer is not None and is_past_limit(record.view(()), offer):
            raise InputError(f"{shorten(str(record.setting.shown(offer)))} is past your limit")
        self._record = record

    def advise(self, agent: Decider | None = None) -> NegotiationMove:
        """Your best move with its reasons and its message, without making it.

        The action is `accept`, `quit` or an offer, which rejects any on the table; `reject` only
        where no round is left for a counter-offer. `agent` decides in place of `adaptive`, unless
        its move would give you less than no deal.
        """
        return self._advice(agent)[0]

    def next_move(self, agent: Decider | None = None) -> NegotiationMove:
        """`advise`, and record that move as made."""
        move, choice = self._advice(agent)
        self._record = _with_own(self._record, choice, move.message)
        return move

    def read(self, message: str) -> Reading:
        """What a message of theirs would be taken to mean. Nothing is recorded."""
        return wait_for(self._hear(message, self._context()))[0]

    def reply(self, message: str) -> NegotiationMove:
        """Read their message, decide, and word the answer. Both moves are recorded.

        A question or an unclear message gets the action `ask`, and uses up no round. If they
        accept, the action is `accept`, and the message restates the terms.
        """
        return wait_for(self.areply(message))

    async def areply(self, message: str) -> NegotiationMove:
        """`reply`, for async programs."""
        started, context = time.monotonic(), self._context()
        reading, record, choice = await self._hear(message, context)
        move = await _worded(record, choice, context, started)
        self._record = record if record.over else _with_own(record, choice, move.message)
        return move.model_copy(update={"reading": reading})

    def to_json(self) -> str:
        """All that `from_json` needs but the model. It holds your limit, so keep it to yourself."""
        return self._record.to_json()

    @classmethod
    def from_json(cls, text: str | bytes, *, model: Voice = None) -> Self:
        """The negotiation that `to_json` saved."""
        with located("the saved negotiation"):
            record = Record.from_json(text)
        negotiation = cls.__new__(cls)
        negotiation._start(record, model)
        return negotiation

    def _action(self, told: object) -> Action:
        if isinstance(told, str) and told == TALK:
            return TALK
        return response_in(told) or self._record.setting.read(told, self._record.game)

    def _context(self) -> Context | None:
        return None if self._voice is None else context_of(self._voice, self._record.setting.side)

    async def _hear(self, message: str, context: Context | None) -> _Heard:
        """What `message` means, and what follows from that. Nothing is recorded."""
        if self.over:
            raise InputError("the negotiation is over")
        if (bare := self._bare_move(_text(message) or "")) is not None:
            return self._following(self._checked(bare, message), message)
        if context is None:
            raise InputError(
                f"reading {shorten(repr(message))} needs a model: give `model=`, or `tell` the "
                "move that it makes"
            )
        dialogue = self._record.dialogue
        reading = await read_message(context, dialogue, message)
        if isinstance(reading.offer, float) and self._is_too_good(reading.offer):
            reading = reading.doubted(f"{reading.offer:.10g} is too good to be meant")
        heard = self._following(self._checked(reading, message), message)
        if heard.choice.kind in ("offer", ASK):
            return heard
        reading = await confirmed(context, dialogue, message, heard.reading)
        return self._following(reading, message) if reading.doubt else heard

    def _following(self, reading: Reading, message: str) -> _Heard:
        record = _with_theirs(self._record, reading, message)
        return _Heard(reading, record, self._answer(record, reading))

    def _checked(self, reading: Reading, message: str) -> Reading:
        reading = checked(reading, self._record.dialogue, message)
        if reading.offer is None:
            return reading
        try:
            offer = self._record.setting.shown(self._action(reading.offer))
        except InputError as error:
            return reading.doubted(str(error))
        return reading.model_copy(update={"offer": offer})

    def _is_too_good(self, price: float) -> bool:
        """Whether it beats your ideal by half the range, as when a discount is read as a price."""
        terms, side = self._record.game.terms, self._record.setting.side
        return isinstance(terms, PriceTerms) and terms.claim(side, price, 1) > 1.5

    def _bare_move(self, message: str) -> Reading | None:
        """A message that is only an offer, or one of `_BARE_WORDS`, needs no model."""
        signals = dict(self._record.signals)
        if not (text := message.strip().rstrip(".!")):
            return Reading(kind="unclear", doubt="it is empty", **signals)
        if kind := _BARE_WORDS.get(text.lower()):
            return Reading(kind=kind, **signals)
        with suppress(InputError):
            offer = self._record.setting.read(text, self._record.game)
            return Reading(kind="offer", offer=self._record.setting.shown(offer), **signals)
        return None

    def _answer(self, record: Record, reading: Reading) -> Choice:
        if (deal := record.deal) is not None:
            return Choice(Recommendation(action="accept", reasons=("They accepted.",)), (deal,))
        if record.over:
            return Choice(Recommendation(action=QUIT, reasons=("The talks ended with no deal.",)))
        may_open = reading.kind == "question" and not record.state
        if record.turns[-1].action != TALK or may_open:
            with suppress(InputError):  # The last offer may be theirs to make.
                return choose(record, self._beliefs, None)
        why = "They made no move."
        if reading.doubt:
            why = f"Their message is unclear: {reading.doubt}."
        return Choice(Recommendation(action=ASK, reasons=(why,)), record.dialogue.open_offers)

    def _advice(self, agent: Decider | None) -> tuple[NegotiationMove, Choice]:
        started, record = time.monotonic(), self._record
        choice = choose(record, self._beliefs, agent)
        if (context := self._context()) is None:
            return _plainly_worded(record, choice), choice
        return wait_for(_worded(record, choice, context, started)), choice


async def _worded(
    record: Record, choice: Choice, context: Context | None, started: float
) -> NegotiationMove:
    """The move in a model's words if there is one, with what models have used since `started`."""
    if context is None:
        return _plainly_worded(record, choice)
    message, fault = await word_move(context, record.dialogue, choice.kind, choice.offers)
    usage = usage_in(context.take_events(), time.monotonic() - started)
    if (earlier := choice.best.usage) is not None:
        usage = replace(usage + earlier, seconds=usage.seconds)
    return _move(record, choice, message, fault).model_copy(update={"usage": usage})


def _plainly_worded(record: Record, choice: Choice) -> NegotiationMove:
    """With the deciding agent's own words if they pass the check, and else a plain sentence."""
    words = " ".join((choice.best.message or "").split())
    fault = fault_in(words, choice.kind, choice.offers, is_privy=True) if words else None
    if fault or not words:
        words = plain_sentence(choice.kind, choice.offers, record.dialogue)
    return _move(record, choice, words, fault)


def _move(record: Record, choice: Choice, message: str, fault: str | None) -> NegotiationMove:
    best = choice.best
    offers = list(map(record.setting.shown, choice.offers)) if choice.kind == "offer" else []
    return NegotiationMove(
        action=offers[0] if offers else choice.kind,
        alternatives=tuple(offers[1:]),
        message=message,
        reasons=(*best.reasons, withheld(fault)) if fault else best.reasons,
        figures=best.figures,
        usage=best.usage,
    )


def _with_own(record: Record, choice: Choice, message: str) -> Record:
    action = TALK if choice.kind == ASK else choice.best.action
    alternatives = choice.offers[1:] if choice.kind == "offer" else ()
    return record.after(Turn(True, action, message, alternatives))


def _with_theirs(record: Record, reading: Reading, message: str) -> Record:
    action: Action = TALK if reading.kind in ("question", "unclear") else reading.kind
    if action in ("offer", "accept"):
        offer = record.game.read_offer(reading.offer)
        ours, is_taken = record.dialogue.open_offers, action == "accept" or record.is_last_word
        # Other terms than those on the table are theirs, and are weighed as any offer is.
        action = "accept" if is_taken and ours == (offer,) else offer
        if record.is_last_word and offer not in ours:
            action = "reject"
    signals = record.signals if reading.doubt else reading.signals
    return replace(record.after(Turn(False, action, message)), signals=signals)


def _text(message: object) -> str | None:
    if message is not None and not isinstance(message, str):
        raise InputError(f"a message should be text, but is {shorten(repr(message))}")
    if message is not None and len(message) > MAX_MESSAGE_LENGTH:
        raise InputError(
            f"the message is longer than the limit of {MAX_MESSAGE_LENGTH:,} characters"
        )
    return message
