"""The agent that moves as `adaptive` does, while a model reads and writes the messages."""

import asyncio

from stridelab.agents.base.design import Design, Options
from stridelab.agents.negotiating.dialogue import WORDS, Dialogue, Turn
from stridelab.agents.negotiating.reading import read_message
from stridelab.agents.negotiating.wording import withheld, word_move
from stridelab.core.beliefs import Prior
from stridelab.core.decision import Decision
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError
from stridelab.games.bargaining.adaptive.beliefs import BargainingBeliefs
from stridelab.games.bargaining.multi.terms import MultiIssueView
from stridelab.games.bargaining.view import BargainerView


class Negotiator(Design):
    """Bargains as `adaptive` does, while a model reads the other side and words each move."""

    name = "negotiator"
    aid = "with operations"
    options: Options
    _beliefs: BargainingBeliefs | None = None
    _turns_read = 0

    @classmethod
    def check(cls, options: Options, view: View) -> None:
        if not isinstance(view, BargainerView) or isinstance(view, MultiIssueView):
            raise InputError(
                f"{cls.name} talks over a price or options, and cannot play {view.game}"
            )

    async def decide(self, view: View) -> Decision:
        assert isinstance(view, BargainerView)
        if not view.takes_message:
            raise InputError(
                f"with no messages {self.name} has no use for its model; set `messages`, or use "
                "`adaptive`"
            )
        beliefs = self._beliefs or BargainingBeliefs(view, Prior(self.context.chance))
        self._beliefs = beliefs
        beliefs.update(view)
        turns, reasons = _turns(view), []
        unread = range(self._turns_read, len(turns))
        for n in [n for n in unread if turns[n].message and not turns[n].is_own][-1:]:
            earlier = Dialogue.of(view, turns[:n])
            reading = await read_message(self.context, earlier, turns[n].message or "")
            if reading.doubt:  # Moving on would give the model the credit for `adaptive` alone.
                raise DecisionError("unreadable", reading.doubt)
            beliefs.signals = reading.signals
            reasons.append(f"Their words suggest {reading.signals.describe()}.")
        self._turns_read = len(turns)

        best = await asyncio.to_thread(beliefs.best_response)
        reasons += best.reasons
        message = None
        if best.action != "reject":  # The counter-offer that follows has the words.
            move = str(best.action) if best.action in WORDS else "offer"
            terms = {"offer": [best.action], "accept": [turns[-1].action] if turns else []}
            dialogue = Dialogue.of(view, turns)
            message, fault = await word_move(self.context, dialogue, move, terms.get(move, []))
            reasons += [withheld(fault)] if fault else []
        return Decision(
            action=best.action, message=message, reasoning=" ".join(reasons), source="program"
        )


def _turns(view: BargainerView) -> list[Turn]:
    sides = (view.terms.proposer, view.terms.responder)
    return [
        Turn(sides[n % 2](n // 2 + 1) == view.seat, move.action, move.message)
        for n, move in enumerate(view.history)
        if move.action is not None
    ]
