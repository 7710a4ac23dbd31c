"""A negotiator of NegMAS as an agent.

It negotiates in a real NegMAS mechanism, which is fed the trial's offers, one a step. It is told
its own utility, from 0 to 1, and the deadline, but no discount and nothing of the other side.
"""

import inspect
import math
import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from stridelab.agents.base.design import Design, Options
from stridelab.agents.model_free.scripted_bargainers import PATIENCE
from stridelab.core.decision import Decision
from stridelab.core.multiples import round_down, round_up
from stridelab.core.policies import Policy, unforeseeable
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError, needs_extra, unknown_name
from stridelab.games.bargaining.alternating.solver import TurnTerms
from stridelab.games.bargaining.history import QUIT
from stridelab.games.bargaining.issues.terms import IssuesView
from stridelab.games.bargaining.multi.terms import PackageTerms
from stridelab.games.bargaining.terms import opposite
from stridelab.games.bargaining.view import BargainerView

MAX_OUTCOMES = 5000
MAX_STEPS = 200


class NegmasOptions(Options):
    negotiator: str = "BoulwareTBNegotiator"
    """The name of a class in `negmas.sao` or `negmas_genius_agents`, such as Atlas3."""


class NegmasNegotiator(Design):
    """In bargaining by alternating offers, plays a negotiator of NegMAS, such as a prize winner."""

    name = "negmas"
    uses_model = False
    options: NegmasOptions
    _session: "_Session | None" = None

    @classmethod
    def check(cls, options: NegmasOptions, view: View) -> None:
        if not (isinstance(view, BargainerView) and isinstance(view.terms, TurnTerms)):
            raise InputError(f"negmas bargains by alternating offers, and cannot play {view.game}")
        _grid_for(view)
        if options.negotiator not in _negotiators():
            raise InputError(unknown_name("negotiator", options.negotiator, _negotiators()))

    def known_policy(self) -> Policy:
        return Policy(self.name, script=unforeseeable, is_quick=False)

    async def decide(self, view: View) -> Decision:
        assert isinstance(view, BargainerView)
        name, rng = self.options.negotiator, self.context.chance.stream(self.name, view.step)
        try:
            with _global_generators_seeded(int(rng.integers(2**32))):
                self._session = self._session or _Session(name, view)
                return Decision(action=self._session.move(view), source="program")
        except Exception as error:  # Whatever its code raises is the negotiator's failure.
            raise DecisionError("error", f"{name} raised {error!r}") from error


class OutcomeGrid:
    """A seat's offers as the finite space of outcomes that a negotiator needs.

    An outcome gives each issue a level, from 0, the worst for the seat, to `steps`, the best.
    A price is one issue, whose worst level is the seat's limit.
    """

    def __init__(self, view: BargainerView) -> None:
        terms, seat = view.terms, view.seat
        self._best, self._worst = (np.ravel(terms.ideal(s)) for s in (seat, opposite(seat)))
        weights, self.least_utility = np.ones(1), 0.0
        if isinstance(terms, PackageTerms):
            weights, self.least_utility = terms.weights(seat, 1), view.walk_away or 0.0
        else:
            room = min(
                max(view.gain(terms.ideal(seat)) - view.least_gain(1), 0), terms.span(seat, 1)
            )
            self._worst = self._best + (room if seat == "buyer" else -room)
        self.weights: list[float] = (weights / weights.sum()).tolist()
        """What each issue adds to the seat's utility, of at most 1."""
        self.steps = min(int(MAX_OUTCOMES ** (1 / len(weights))) - 1, MAX_STEPS)
        if not self.steps:
            raise InputError(f"{len(weights)} issues pass the limit of {MAX_OUTCOMES:,} outcomes")
        if terms.tick is not None:
            ticks = round(float(np.ptp([self._best[0], self._worst[0]])) / terms.tick)
            self.steps = min(self.steps, max(ticks, 1))

    def utility(self) -> Any:
        import negmas

        return negmas.LinearUtilityFunction(
            [weight / self.steps for weight in self.weights],
            issues=[
                negmas.make_issue(self.steps + 1, f"issue{n}") for n in range(len(self.weights))
            ],
            reserved_value=self.least_utility,
        )

    def outcome(self, offer: Any) -> tuple[int, ...]:
        """The outcome that is nearest to `offer`."""
        ranges = self._best - self._worst
        shares = (np.ravel(offer) - self._worst) / np.where(ranges, ranges, np.inf)
        return tuple((shares.clip(0, 1) * self.steps).round().astype(int).tolist())

    def offer(self, view: BargainerView, outcome: tuple[int, ...] | None) -> Action:
        """The legal offer for an outcome, rounded in the seat's favour. None is the best one."""
        terms, seat = view.terms, view.seat
        shares = np.ones(len(self.weights)) if outcome is None else np.divide(outcome, self.steps)
        offer: Any
        if isinstance(terms, PackageTerms):
            offer = terms.package(seat, shares)
        elif terms.may_quit and view.gain(terms.ideal(seat)) < view.least_gain(view.round):
            return QUIT
        else:
            price = float((self._worst + shares * (self._best - self._worst))[0])
            offer = (round_up if seat == "seller" else round_down)(price, terms.tick)
        return view.space.check(terms.held(seat, offer, view.round, view.walk_away))


class OptionGrid:
    """The outcomes where issues have options of their own. Each lists its options' indices."""

    def __init__(self, view: IssuesView) -> None:
        self._view = view
        if math.prod(len(issue.options) for issue in view.terms.issues) > MAX_OUTCOMES:
            raise InputError(f"the packages pass the limit of {MAX_OUTCOMES:,} outcomes")

    def utility(self) -> Any:
        import negmas

        terms, seat = self._view.terms, self._view.seat
        values, span = terms.values(seat), terms.span(seat, 1)
        least = terms.limit(seat) + terms.outside_option(seat) - terms.ends(seat)[0]
        return negmas.LinearAdditiveUtilityFunction(
            [{n: (value - min(each)) / span for n, value in enumerate(each)} for each in values],
            issues=[negmas.make_issue(len(each), f"issue{n}") for n, each in enumerate(values)],
            reserved_value=max(least / span, 0),
        )

    def outcome(self, offer: Any) -> tuple[int, ...]:
        return tuple(self._view.terms.choices(offer).tolist())

    def offer(self, view: BargainerView, outcome: tuple[int, ...] | None) -> Action:
        terms = self._view.terms
        return terms.ideal(view.seat) if outcome is None else terms.package(np.array(outcome))


def _grid_for(view: BargainerView) -> OutcomeGrid | OptionGrid:
    return OptionGrid(view) if isinstance(view, IssuesView) else OutcomeGrid(view)


class _Session:
    def __init__(self, name: str, view: BargainerView) -> None:
        import negmas

        self._grid = _grid_for(view)
        utility = self._grid.utility()
        issues = list(utility.outcome_space.issues)
        opens = view.terms.proposer(1) == view.seat

        self._deadline = view.terms.rounds if view.terms.has_deadline else PATIENCE
        # A step to answer the last offer, and one for a pass that starts the mechanism.
        self._mechanism = negmas.SAOMechanism(
            issues=issues, n_steps=self._deadline + 1 + opens, one_offer_per_step=True
        )
        self._stand_in, self._negotiator = negmas.NiceNegotiator(), _negotiators()[name]()
        self._mechanism.add(self._stand_in, ufun=negmas.LinearUtilityFunction(issues=issues))
        self._mechanism.add(self._negotiator, ufun=utility)
        if opens:
            self._step(self._stand_in, negmas.ResponseType.NO_RESPONSE, None)
        self._moves_fed, self._last_asked = 0, -1

    def move(self, view: BargainerView) -> Action:
        self._catch_up(view)
        self._last_asked = view.step
        terms, state = view.terms, self._mechanism.state
        if view.offer is not None:
            response = self._negotiator.respond(state, self._stand_in.id).name
            if response == "END_NEGOTIATION" and terms.may_quit:
                return QUIT
            # The grid ends at the seat's limit, so an offer beyond it looks better than it is.
            is_gainful = view.may_accept(view.offer) and view.is_worthwhile(view.offer)
            return "accept" if response == "ACCEPT_OFFER" and is_gainful else "reject"
        outcome = self._negotiator.propose(state)
        if outcome is None:
            return QUIT if terms.may_quit else self._grid.offer(view, None)
        return self._grid.offer(view, getattr(outcome, "outcome", outcome))

    def _catch_up(self, view: BargainerView) -> None:
        """Feed in the new offers. A negotiator seated mid-game is also asked at its past turns."""
        from negmas import ResponseType

        for index in range(self._moves_fed, len(view.history)):
            number, is_offer = index // 2 + 1, not index % 2
            offers = view.terms.proposer(number) == view.seat
            if index > self._last_asked and offers and is_offer:
                self._negotiator.propose(self._mechanism.state)
            elif index > self._last_asked and not offers and not is_offer:
                self._negotiator.respond(self._mechanism.state, self._stand_in.id)
            if is_offer:
                outcome = self._grid.outcome(view.history[index].action)
                if number <= self._deadline:
                    author = self._negotiator if offers else self._stand_in
                    self._step(author, ResponseType.REJECT_OFFER, outcome)
                else:  # With no deadline, its clock stays at the end.
                    self._mechanism.state.current_offer = outcome
        self._moves_fed = len(view.history)

    def _step(self, author: Any, response: Any, outcome: tuple[int, ...] | None) -> None:
        from negmas import SAOResponse

        self._mechanism.step(action={author.id: SAOResponse(response, outcome)})


@contextmanager
def _global_generators_seeded(seed: int) -> Iterator[None]:
    """Negotiators draw from the global generators, and a trial must play the same way again."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@cache
def _negotiators() -> dict[str, Any]:
    with needs_extra("negmas"):
        import negmas.sao
        import negmas_genius_agents

    own = (kind for _, kind in inspect.getmembers(negmas.sao, inspect.isclass))
    ready = (k for k in own if issubclass(k, negmas.gb.GBNegotiator) and not inspect.isabstract(k))
    return {kind.__name__: kind for kind in (*ready, *negmas_genius_agents.get_agents())}
