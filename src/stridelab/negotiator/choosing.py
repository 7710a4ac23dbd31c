"""The next move of a negotiation, by `adaptive` or by any agent, and within the limits."""

from dataclasses import dataclass
from typing import Protocol

from stridelab.agents.negotiating.dialogue import WORDS
from stridelab.core.beliefs import Recommendation
from stridelab.core.decision import Decision, Move
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.errors import InputError
from stridelab.games.bargaining.adaptive.beliefs import BargainingBeliefs
from stridelab.games.bargaining.terms import PriceTerms
from stridelab.games.bargaining.view import BargainerView
from stridelab.negotiator.record import Record
from stridelab.negotiator.setting import PackageSetting

OVERRULED = "The agent's move would give you less than no deal, so `adaptive` chose in its place."


class Decider(Protocol):
    def decide(self, view: View) -> Decision: ...


@dataclass(frozen=True)
class Choice:
    best: Recommendation
    offers: tuple[Action, ...] = ()
    """The terms that the move makes, takes or repeats."""

    @property
    def kind(self) -> str:
        return str(self.best.action) if self.best.action in WORDS else "offer"


def choose(record: Record, beliefs: BargainingBeliefs, agent: Decider | None) -> Choice:
    """The next move. A rejection comes with its counter-offer, if a round is left for one."""
    if record.over:
        raise InputError("the negotiation is over")
    state = record.at_own_turn()
    if record.game.movers(state) != (record.setting.side,):
        raise InputError("your offer is on the table; first tell what the other side did")
    beliefs.signals = record.signals
    beliefs.update(view := record.view(state))
    best = _decision(beliefs, agent)
    if best.action == "accept":
        assert view.offer is not None
        return Choice(best, (view.offer,))
    if best.action == "reject" and record.game.movers(after := (*state, Move(action="reject"))):
        beliefs.update(record.view(after))
        best = _joined(best, _decision(beliefs, agent))
    if best.action in WORDS:
        return Choice(best)
    spare = record.setting.packages - 1 if isinstance(record.setting, PackageSetting) else 0
    others = beliefs.equal_offers(best.action)[:spare] if spare else []
    return Choice(best, (best.action, *others))


def is_past_limit(view: BargainerView, offer: Action) -> bool:
    """Whether a deal at `offer` loses. Only a package, being a sum, is allowed rounding error."""
    slack = 0 if isinstance(view.terms, PriceTerms) else view.terms.slack(view.seat, view.round)
    return view.gain(offer) < -slack or not view.may_accept(offer)


def _decision(beliefs: BargainingBeliefs, agent: Decider | None) -> Recommendation:
    view = beliefs.view
    if agent is None:
        best = beliefs.best_response()
        action = best.action if _is_allowed(view, best.action) else "reject"
        return best.model_copy(update={"action": action})
    decision = agent.decide(view)
    if not _is_allowed(view, action := view.space.check(decision.action)):
        best = _decision(beliefs, None)
        reasons: tuple[str, ...] = (OVERRULED, *best.reasons)
        return best.model_copy(update={"reasons": reasons, "usage": decision.usage})
    reasons = (decision.reasoning,) if decision.reasoning else ()
    return Recommendation(
        action=action, reasons=reasons, message=decision.message, usage=decision.usage
    )


def _is_allowed(view: BargainerView, action: Action) -> bool:
    offer = view.offer if action == "accept" else action
    assert offer is not None
    return offer in WORDS or (view.is_worthwhile(offer) and not is_past_limit(view, offer))


def _joined(response: Recommendation, counter: Recommendation) -> Recommendation:
    return Recommendation(
        action=counter.action,
        reasons=tuple(dict.fromkeys((*response.reasons[:1], *counter.reasons))),
        figures=response.figures | counter.figures,
        message=counter.message or response.message,
        usage=response.usage and counter.usage and response.usage + counter.usage,
    )
