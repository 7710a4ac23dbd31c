"""The best response to a bargainer whose policy is known, by backward induction over the rounds.

The policy is asked what it would do, as an opponent could be. Bisection finds where it stops
accepting, and the offers tried on the way are the candidates. Amounts are in the money of their
round. The result is exact for a policy that goes by the round and the offer alone. Otherwise:

- Against one that recalls the history, only a few of the offers that it rejects are followed up.
- A private valuation is one of `TYPES` quantiles, until an offer that depends on it gives it away.
  Where that would take too long, the best response knows it from the start.
- Private values of packages are known to it from the start.
"""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import pairwise, product
from typing import Any, TypeAlias

import numpy as np

from stridelab.core.decision import TOLERANCE, Move, Score
from stridelab.core.policies import (
    LooksBackError,
    OutOfReachError,
    Policy,
    Sampled,
    random_moves,
    without,
)
from stridelab.core.spaces import Action
from stridelab.core.yardstick import Yardstick
from stridelab.distributions import Floats
from stridelab.games.bargaining.history import QUIT, History, offer_on_table, round_of
from stridelab.games.bargaining.issues.terms import IssueTerms
from stridelab.games.bargaining.rules import MAX_ROUNDS, BargainingRules
from stridelab.games.bargaining.terms import VALUATION, PriceTerms, opposite

TYPES = 16
RANDOM_OFFERS = 64
RANDOM_OFFERS_WITH_TYPES = 11
"""How many evenly spread offers stand for a random one."""
MAX_OFFERS_LISTED = 1200
"""A script need not accept by a threshold, so it is shown every price if all rounds have so few."""
MAX_ROUNDS_RECALLED = 100
MAX_ROUNDS_WITH_TYPES = 30
MAX_QUESTIONS = 20_000
MAX_SLOW_QUESTIONS = 200
"""How often a quick policy, and a slow one such as `adaptive`, may be asked for its move."""
ROUGH = 1 / 1024
"""The precision of a claim, where the search is approximate anyway."""
SLACK = 4
"""An opponent accepts within a tolerance of its own, which must not pass for a better offer."""

Belief: TypeAlias = tuple[float, ...]
"""For each type, what its prior weight is multiplied by. The last type is the true one."""
Mix: TypeAlias = Mapping[Action, float]

_REJECT = Move(action="reject")
_spread_over = lru_cache(maxsize=256)(random_moves)
"""Most rounds, and most trials, have the same offers to choose from."""


class RespondingRules(BargainingRules):
    """Bargaining whose moves are scored against the seated opponent, if its policy is known."""

    @property
    def has_one_value(self) -> bool:
        """Whether all equilibria pay alike, so that they can score play against a model."""
        return self.is_scored

    @abstractmethod
    def reference_move(self, state: History) -> Action:
        """The move of the agent `reference`."""

    def reference_recalls(self, side: str) -> bool:
        """Whether the reference's move as `side` depends on the earlier offers."""
        return False

    def yardstick(self, seat: str, known: Mapping[str, Policy]) -> Yardstick | None:
        policy = known.get(other := opposite(seat))
        if policy is None or self.terms.rounds > MAX_ROUNDS:
            return None if self.has_one_value else Yardstick("none")
        if policy.is_reference and self.is_scored and self.walk_away(other) is None:
            return None
        return best_response(self, seat, policy)


@lru_cache(maxsize=8)
def best_response(rules: RespondingRules, seat: str, policy: Policy) -> Yardstick:
    recalls = policy.error < 1 and not policy.script and rules.reference_recalls(opposite(seat))
    with suppress(OutOfReachError):
        with suppress(LooksBackError):
            if policy.is_quick and not recalls:
                return _BestResponse(rules, seat, policy, recalls=False)
        return _BestResponse(rules, seat, policy, recalls=True)
    return Yardstick("playouts")


@cache
def _evenly(responses: tuple[str, ...]) -> Mix:
    return dict.fromkeys(responses, 1 / len(responses))


def _types_of(rules: RespondingRules, side: str) -> tuple[list[RespondingRules], Floats, bool]:
    """An instance for each valuation of `side`, their weights, and whether they are quantiles.

    The true instance comes last, with no weight.
    """
    hidden = rules.belief_about(side)
    assert hidden is not None
    if is_listed := 0 < len(hidden.values) <= TYPES:
        valuations = np.unique(hidden.values)
        weights = np.diff(hidden.at_most(valuations), prepend=0)
    else:
        valuations = hidden.quantile((np.arange(TYPES) + 0.5) / TYPES)
        weights = np.full(TYPES, 1 / TYPES)
    name = f"{side}_{VALUATION[side]}"
    types = [rules.model_copy(update={name: each}) for each in valuations.tolist()]
    return [*types, rules], np.append(weights, 0), not is_listed


class _BestResponse(Yardstick):
    """The regrets of `seat` against the other side's `policy`.

    `recalls` is whether the policy may go by the whole history. A type is one possible valuation
    of the other side, and a `kind` is its index.
    """

    def __init__(self, rules: RespondingRules, seat: str, policy: Policy, recalls: bool) -> None:
        self._rules, self._terms, self._seat = rules, rules.terms, seat
        self._policy, self._recalls, self._other = policy, recalls, opposite(seat)
        # Where no equilibrium is known, the reference plays as `adaptive` does.
        is_adaptive = recalls and not policy.script and not rules.is_scored
        self._is_slow = is_adaptive or not policy.is_quick
        self._ideal = Move(action=rules.terms.ideal(rules.terms.proposer(1)))
        has_secret = rules.belief_about(self._other) is not None and policy.error < 1
        hindsight = has_secret and (recalls or rules.terms.rounds > MAX_ROUNDS_WITH_TYPES)
        self._types, self._prior, self._is_continuum = (
            _types_of(rules, self._other)
            if has_secret and not hindsight
            else ([rules], np.ones(1), False)
        )
        self._start: Belief = tuple((self._prior > 0).astype(float).tolist())
        self._is_exact = not recalls and not has_secret
        self._answers: dict[Any, Mix] = {}
        self._knots: dict[Any, dict[float, tuple[Action, float]]] = {}
        self._values: dict[Any, float] = {}
        self._waiting: dict[Any, float] = {}
        self._questions_left = np.inf
        self._random_loss = self._solve()
        if isinstance(rules.terms, IssueTerms):
            hindsight, self._is_exact = True, self._is_exact and rules.terms.efficient.is_whole
        super().__init__("best-response" if self._is_exact else "best-found", hindsight=hindsight)

    def _solve(self) -> float:
        """Value the start of the game within the limits, and give what random play loses there."""
        if self._recalls and self._terms.rounds > MAX_ROUNDS_RECALLED:
            raise OutOfReachError
        if self._recalls and self._policy.error and self._runs_of_offers() > MAX_QUESTIONS:
            raise OutOfReachError
        if self._recalls or len(self._types) > 1:
            self._questions_left = MAX_SLOW_QUESTIONS if self._is_slow else MAX_QUESTIONS
        else:  # From the end, so that no recursion runs deep.
            for past, at_random in product(reversed(range(self._terms.rounds)), (False, True)):
                self._value(self._standoff(past), self._start, at_random)
        best, random = (self._value((), self._start, at_random) for at_random in (False, True))
        self._questions_left = np.inf
        return best - random if best - random > self._slack(1) else 0.0

    def _runs_of_offers(self) -> int:
        """How many sequences of offers the other side can make, if any one may be random."""
        turns = (n for n in range(self._terms.rounds) if self._terms.proposer(n + 1) == self._other)
        return math.prod(self._random_offers(past) + (self._policy.error < 1) for past in turns)

    def score(self, state: History, action: Action | None) -> Score:
        number, (loss, best) = round_of(state), self._shortfall(state, action)
        stake = SLACK * self._terms.stake(self._seat, number)
        best = action if action is not None and loss < -self._slack(number) else best
        return Score.from_loss(loss, stake=stake, best=best, discount=self._discount(number))

    def loss(self, state: History, action: Action | None, regret: float) -> float:
        if regret or action is None:
            return regret
        loss, number = self._shortfall(state, action)[0], round_of(state)
        return loss * self._discount(number) if loss < -self._slack(number) else 0.0

    def random_loss(self) -> float:
        return self._random_loss

    def _shortfall(self, state: History, action: Action | None) -> tuple[float, Action]:
        """How far `action` trails the best move, and that move: the first, of equal ones."""
        belief, number = self._belief_at(state), round_of(state)
        moves = self._moves(state, belief)
        worths = {move: self._worth(state, belief, move, False) for move in moves}
        most = max(worths.values())
        best = next(move for move in moves if worths[move] >= most - self._slack(number) / 2)
        if self._is_continuum and np.count_nonzero(belief) > 1 and not isinstance(action, str):
            # The candidates lie between types, where a few types stand exactly for them all.
            offers: list[Any] = sorted(move for move in worths if move != QUIT)
            worth = np.interp(action, offers, [worths[offer] for offer in offers])  # type: ignore[arg-type]
            return most - float(worth), best
        return most - self._worth(state, belief, action, False), best

    # What a position and a move are worth, under the best play or under random play

    def _value(self, state: History, belief: Belief, at_random: bool) -> float:
        key = (self._situation(state), belief, at_random)
        if key not in self._values:
            if self._rules.movers(state) == (self._other,):
                value = sum(
                    chance * share * self._worth_of_offer_made(state, after, offer, at_random)
                    for chance, after, offers in self._offers(state, belief)
                    for offer, share in offers.items()
                )
            elif at_random:
                moves = self._random_moves(self._rules, state, self._seat).items()
                value = sum(p * self._worth(state, belief, move, True) for move, p in moves)
            else:
                candidates = self._moves(state, belief)
                value = max(self._worth(state, belief, move, False) for move in candidates)
            self._values[key] = value
        return self._values[key]

    def _worth_of_offer_made(
        self, state: History, belief: Belief, offer: Action, at_random: bool
    ) -> float:
        if offer == QUIT:
            return self._terms.outside_option(self._seat)
        responses = self._rules.responses_to(offer, self._seat, round_of(state))
        worths = [self._outcome(state, offer, each, belief, at_random) for each in responses]
        return sum(worths) / len(worths) if at_random else max(worths)

    def _worth(self, state: History, belief: Belief, move: Action | None, at_random: bool) -> float:
        if len(state) % 2:
            return self._outcome(state[:-1], state[-1].action, move, belief, at_random)
        if move == QUIT:
            return self._terms.outside_option(self._seat)
        chances, after = self._response(state, move, belief)
        possible = [(response, p) for response, p in chances.items() if p]
        return sum(self._outcome(state, move, each, after, at_random) * p for each, p in possible)

    def _outcome(
        self, state: History, offer: Any, response: Action | None, belief: Belief, at_random: bool
    ) -> float:
        """What it is worth that `offer` is made in `state`, and gets that response."""
        terms, seat, number = self._terms, self._seat, round_of(state)
        if response == "accept":
            return self._rules.gain(seat, offer, number)
        if response == QUIT or number == terms.rounds:
            return terms.outside_option(seat)
        key = (self._situation(state, offer if self._recalls else None), belief, at_random)
        if key not in self._waiting:
            later = self._value((*state, Move(action=offer), _REJECT), belief, at_random)
            self._waiting[key] = terms.value_of_waiting(seat, later)
        return self._waiting[key]

    def _moves(self, state: History, belief: Belief) -> Sequence[Action]:
        """The moves among which the best one lies."""
        if offer_on_table(state) is not None:
            return self._rules.responses(state, self._seat)
        kinds = np.flatnonzero(belief).tolist()
        if self._recalls:
            offers = self._few_offers(state)
        elif self._is_continuum and len(kinds) > 1:
            offers = self._offers_between(state, kinds)
        else:
            offers = [offer for k in kinds for offer, _ in self._tried(state, k).values()]
        return list(dict.fromkeys([*offers, *[QUIT] * self._terms.may_quit]))

    def _few_offers(self, state: History) -> list[Action]:
        """The offer that pays most at once, holding out, and in a short game two more between."""
        number, tried = round_of(state), list(self._tried(state, 0).values())
        if (usual := self._usual_offer(state)) is not None:
            tried.append((usual, self._answer(state, 0, usual).get("accept", 0.0)))
        gains = {offer: p * self._rules.gain(self._seat, offer, number) for offer, p in tried if p}
        offers = [max(gains, key=gains.__getitem__)] if gains else []
        claims = [1.0]
        if self._terms.rounds <= 4 and number < self._terms.rounds:
            refused = min((c for c, (_, p) in self._tried(state, 0).items() if not p), default=1.0)
            claims += [refused, (refused + 1) / 2]
        return [*offers, *(self._offer(claim, number) for claim in claims)]

    def _usual_offer(self, state: History) -> Action | None:
        """The equilibrium offer. A policy that learns may accept it, yet reject kinder ones."""
        offer = self._rules.best_offer(state) if self._rules.is_scored else QUIT
        return None if offer == QUIT else offer

    def _offers_between(self, state: History, kinds: Sequence[int]) -> list[Action]:
        """For each pair of neighbouring types, an offer that only one of them accepts."""
        limits = np.sort([self._limit(state, kind) for kind in range(TYPES)])
        if limits[-1] - limits[0] <= ROUGH:
            return [offer for offer, _ in self._tried(state, kinds[0]).values()]
        outer = [2 * limits[0] - limits[1], *limits, 2 * limits[-1] - limits[-2]]
        claims = np.clip([0, *((low + high) / 2 for low, high in pairwise(outer)), 1], 0, 1)
        return [self._offer(claim, round_of(state)) for claim in claims.tolist()]

    def _limit(self, state: History, kind: int) -> float:
        """The claim at which a type stops accepting; its mean, if that is random."""
        tried = self._tried(state, kind)
        chances = np.array([chance for _, chance in tried.values()])
        floor, ceiling = self._policy.error / (2 + self._terms.may_quit), 1 - self._policy.error
        return float(np.trapezoid((chances - floor) / ceiling, list(tried)))

    def _tried(self, state: History, kind: int) -> Mapping[float, tuple[Action, float]]:
        """By rising claim, offers and their chances, closest together where the chance changes."""
        key, number = (self._situation(state), kind), round_of(state)
        if key in self._knots:
            return self._knots[key]
        is_rough = self._is_slow or (self._is_continuum and kind < TYPES)
        precision = ROUGH if is_rough else TOLERANCE
        claims = np.linspace(0, 1, 2 if is_rough else 9)
        if isinstance(self._terms, PriceTerms) and (step := self._terms.claim_step):
            precision = max(precision, step / 2)
            is_cheap = not is_rough and not self._recalls
            if is_cheap and self._policy.script and self._terms.rounds / step <= MAX_OFFERS_LISTED:
                claims = np.append(np.arange(0, 1, step), 1)
        if self._is_slow and (usual := self._usual_offer(state)) is not None:
            claims = np.union1d(claims, [self._terms.claim(self._seat, usual, number)])

        def answer(claim: float) -> tuple[Action, float]:
            offer = self._offer(claim, number)
            return offer, self._answer(state, kind, offer).get("accept", 0.0)

        tried = {claim: answer(claim) for claim in claims.tolist()}
        jump, pending = np.ptp([chance for _, chance in tried.values()]), list(pairwise(tried))
        while pending:
            low, high = pending.pop()
            change = abs(tried[low][1] - tried[high][1])
            self._is_exact &= change in (0, jump)
            if change > jump / (8 if is_rough else 32) and high - low > precision:
                middle = (low + high) / 2
                tried[middle] = answer(middle)
                pending += [(low, middle), (middle, high)]
        self._knots[key] = dict(sorted(tried.items()))
        return self._knots[key]

    def _offer(self, claim: float, number: int) -> Action:
        terms, seat = self._terms, self._seat
        offer = terms.offer_claiming(seat, claim, number)
        held: Action = terms.held(seat, offer, number, self._rules.walk_away(seat))
        return held

    # What the other side does, and what that tells of it

    def _belief_at(self, state: History) -> Belief:
        belief, truth = self._start, len(self._types) - 1
        for moves in range(0, len(state) if truth else 0, 2):
            if self._rules.movers(before := state[:moves]) == (self._seat,):
                belief = self._response(before, state[moves].action, belief)[1]
            else:
                made = self._answer(before, truth)
                belief = tuple(
                    b and b * (self._answer(before, k) == made) for k, b in enumerate(belief)
                )
            belief = belief if any(belief) else (*[0.0] * truth, 1.0)
        return belief

    def _weights(self, belief: Belief) -> Floats:
        weights = np.array(belief) if belief[-1] else self._prior * belief
        return np.asarray(weights / weights.sum())

    def _response(self, state: History, offer: Any, belief: Belief) -> tuple[Mix, Belief]:
        """The chance of each response to an offer made in `state`, and the belief after a refusal.

        A type is held to the least chance that it had of rejecting any one offer, which keeps the
        beliefs few. That is Bayes' rule, for a policy that makes no random moves.
        """
        if len(belief) == 1:
            return self._answer(state, 0, offer), belief
        chances, rejects = defaultdict[Action, float](float), np.zeros(len(belief))
        for kind, weight in enumerate(self._weights(belief).tolist()):
            for response, share in self._answer(state, kind, offer).items() if weight else ():
                chances[response] += weight * share
                rejects[kind] += share * (response == "reject")
        return chances, tuple(np.minimum(belief, rejects / (rejects.max() or 1)).round(9).tolist())

    def _offers(self, state: History, belief: Belief) -> Iterator[tuple[float, Belief, Mix]]:
        """For each set of types that offer alike: its chance, the belief in it, and its offers."""
        if len(belief) == 1:
            yield 1.0, belief, self._answer(state, 0)
            return
        alike, weights = defaultdict(list), self._weights(belief)
        for kind in np.flatnonzero(weights).tolist():
            alike[tuple(self._answer(state, kind).items())].append(kind)
        for offers, kinds in alike.items():
            after = np.zeros(len(belief))
            after[kinds] = np.array(belief)[kinds]
            yield weights[kinds].sum(), tuple((after / after.max()).tolist()), dict(offers)

    def _answer(self, state: History, kind: int, offer: Action | None = None) -> Mix:
        """What that type of the other side offers in `state`, or says to the seat's `offer`."""
        policy, rules = self._policy, self._types[kind]
        if offer is not None and policy.error == 1 and not policy.script:
            return _evenly(rules.responses_to(offer, self._other, round_of(state)))
        if (key := (self._situation(state, offer), kind)) in self._answers:
            return self._answers[key]
        self._questions_left -= 1
        if self._questions_left < 0:
            raise OutOfReachError
        moves = defaultdict[Action, float](float)
        if policy.error:
            for move, share in self._random_moves(rules, state, self._other, offer).items():
                moves[move] += policy.error * share
        if policy.script or policy.error < 1:
            if not self._recalls:  # The answer will stand for every history, so none may colour it.
                state = self._standoff(len(state) // 2)
            state = state if offer is None else (*state, Move(action=offer))
        if policy.script:
            view = rules.view(state, self._other)
            lottery = policy.script(view if self._recalls else without(view, "history"))
            self._is_exact &= not isinstance(lottery, Sampled)
            for made, share in lottery.items():
                made = rules.default_action(state, self._other) if made is None else made
                moves[made] += (1 - policy.error) * share
        elif policy.error < 1:
            moves[rules.reference_move(state)] += 1 - policy.error
        self._answers[key] = moves
        return moves

    def _random_moves(
        self, rules: RespondingRules, state: History, side: str, offer: Action | None = None
    ) -> Mix:
        if offer is not None:
            return _evenly(rules.responses_to(offer, side, round_of(state)))
        return _spread_over(rules.space(state, side), self._random_offers(len(state) // 2))

    def _random_offers(self, past_rounds: int) -> int:
        if self._recalls:  # Each offer starts a search of its own, so later ones are fewer.
            return ((4, 1, 1) if self._is_slow else (8, 2, 1))[min(past_rounds // 2, 2)]
        return RANDOM_OFFERS if len(self._types) == 1 else RANDOM_OFFERS_WITH_TYPES

    def _standoff(self, rounds: int) -> History:
        """That many rounds of an offer that nobody accepts, which tells nothing."""
        return (self._ideal, _REJECT) * rounds

    def _situation(self, state: History, offer: Action | None = None) -> Any:
        """What the policy can go by between rounds, or once `offer` is made there."""
        return tuple(move.action for move in state) if self._recalls else len(state), offer

    def _discount(self, number: int) -> float:
        return self._terms.discount(self._seat) ** (number - 1)

    def _slack(self, number: int) -> float:
        return SLACK * self._terms.slack(self._seat, number)
