"""The moves and words of one negotiation, and the state of the game that they lead to."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from pydantic import ValidationError

from stridelab.agents.negotiating.dialogue import TALK, WORDS, Dialogue, Turn
from stridelab.core.decision import Move
from stridelab.core.spaces import Action
from stridelab.distributions import Money
from stridelab.errors import InputError
from stridelab.games.bargaining.adaptive.posterior import SILENCE, Signals
from stridelab.games.bargaining.history import QUIT, Entry, History, agreed
from stridelab.games.bargaining.terms import Side, opposite
from stridelab.games.bargaining.turns import Talks
from stridelab.games.bargaining.view import BargainerView
from stridelab.negotiator.setting import PackageSetting, PriceSetting
from stridelab.values import Frozen, explain

Package = dict[str, str | int | float]


class _Event(Frozen):
    seat: Side
    action: Money | Literal["accept", "reject", "quit", "talk"] | Package
    message: str | None = None
    alternatives: tuple[Package, ...] | None = None


class _Saved(Frozen):
    """Version 1 had a price alone, and no turns of mere words."""

    version: Literal[1, 2] = 2
    setting: PriceSetting | PackageSetting
    moves: tuple[_Event, ...]
    signals: Signals = SILENCE


@dataclass(frozen=True)
class Record:
    setting: PriceSetting | PackageSetting
    game: Talks
    state: History = ()
    turns: tuple[Turn, ...] = ()
    signals: Signals = SILENCE

    @classmethod
    def empty(cls, setting: PriceSetting | PackageSetting) -> Self:
        return cls(setting, setting.game(opener=setting.side))

    @property
    def over(self) -> bool:
        return not self.game.movers(self.state)

    @property
    def is_last_word(self) -> bool:
        """Whether this side's offer is on the table, and no round is left for a counter-offer."""
        view = self.view(self.state)
        return view.kind == "wait" and view.offer is not None and view.terms.is_last(view.round)

    @property
    def deal(self) -> Action | None:
        return self.state[-2].action if agreed(self.state) else None

    @property
    def dialogue(self) -> Dialogue:
        return Dialogue.of(self.view(self.state), self.turns, self.setting.about)

    def view(self, state: History) -> BargainerView:
        return self.game.view(state, self.setting.side)

    def after(self, turn: Turn, *, is_saved: bool = False) -> Self:
        if self.over:
            raise InputError("the negotiation is over")
        seat, game, state = self._seat(turn), self.game, self.state
        if turn.action == QUIT:  # Either side may leave out of turn.
            state = (*state, Move(action=QUIT))
        elif turn.action != TALK:
            game = game if state else self.setting.game(opener=seat)
            state = self.at_own_turn(is_saved=is_saved) if turn.is_own else state
            state = game.recall_move(*self._entry(state, turn))
        return replace(self, game=game, state=state, turns=(*self.turns, turn))

    def _entry(self, state: History, turn: Turn) -> tuple[History, Entry]:
        """The turn as a move of the game. To name one of several packages put up is to take it."""
        action, seat = turn.action, self._seat(turn)
        ours = () if turn.is_own or not self.turns else self.dialogue.open_offers
        if ours[1:] and action == "accept":
            raise InputError("several packages are on the table; tell the one that they accept")
        if ours[1:] and action in ours:
            state, action = (*state[:-1], Move(action=action)), "accept"
        elif not turn.is_own and turn.offers and self.is_last_word:
            raise InputError("no round is left for a counter-offer; tell `accept` or `reject`")
        return state, Entry(seat=seat, action=action, message=turn.message)

    def at_own_turn(self, *, is_saved: bool = False) -> History:
        """The history, in which a refusal with no counter-offer counts as conceding nothing."""
        state, other = self.state, opposite(self.setting.side)
        if not state or state[-1].action != "reject" or self.game.movers(state) != (other,):
            return state
        # A move saved in version 1 may answer a pass as though it had been an offer.
        if len(state) > 2 and (is_saved or self.dialogue.latest_offers(own=False)):
            return (*state, Move(action=state[-4].action))
        # They have named no terms yet, so there are none to accept.
        passed = (*state, Move(action=self.view(state).terms.ideal(other)), Move(action="reject"))
        if not self.game.movers(passed):
            raise InputError("the last offer is theirs to make; first tell what the other side did")
        return passed

    def moves(self) -> list[dict[str, Any]]:
        return [event.model_dump(mode="json", exclude_none=True) for event in self._events()]

    def to_json(self) -> str:
        saved = _Saved(setting=self.setting, moves=self._events(), signals=self.signals)
        return saved.model_dump_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            saved = _Saved.model_validate_json(text)
        except ValidationError as error:
            raise InputError(explain(error, _Saved)) from None
        record = cls.empty(saved.setting)
        for event in saved.moves:
            action, *others = (
                each if isinstance(each, str) else record.game.read_offer(each)
                for each in (event.action, *(event.alternatives or ()))
            )
            is_own = event.seat == saved.setting.side
            record = record.after(Turn(is_own, action, event.message, tuple(others)), is_saved=True)
        return replace(record, signals=saved.signals)

    def _seat(self, turn: Turn) -> Side:
        return self.setting.side if turn.is_own else opposite(self.setting.side)

    def _events(self) -> tuple[_Event, ...]:
        shown: Any = self.setting.shown
        return tuple(
            _Event(
                seat=self._seat(turn),
                action=turn.action if turn.action in WORDS else shown(turn.action),
                message=turn.message,
                alternatives=tuple(map(shown, turn.alternatives)) or None,
            )
            for turn in self.turns
        )
