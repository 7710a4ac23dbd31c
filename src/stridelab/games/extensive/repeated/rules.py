"""A game of one stage as a repeated game, with or without talk. Only one round's tree is built."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean
from typing import Any, ClassVar, Self

from pydantic import JsonValue, PrivateAttr

from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.history import replay_history
from stridelab.core.policies import Policy
from stridelab.core.presentation import Audience, Scene
from stridelab.core.records import Bounds, Result, TrialRecord
from stridelab.core.rules import Rules
from stridelab.core.spaces import Action, OneOf
from stridelab.core.toolkit import Toolkit
from stridelab.core.view import SEND, TALK, View
from stridelab.core.yardstick import Yardstick
from stridelab.errors import InputError, located, warn
from stridelab.figures.data import Figure
from stridelab.games.extensive.benchmark import Known
from stridelab.games.extensive.reciprocity import RECIPROCATORS, reciprocator
from stridelab.games.extensive.repeated.behaviour import (
    ByRound,
    bounds_of_behaviour,
    joint_behaviour,
    own_behaviour,
)
from stridelab.games.extensive.repeated.figures import BY_ROUND, figures_of_rounds
from stridelab.games.extensive.repeated.match import MAX_ROUNDS, Horizon, Match, Referee, Standing
from stridelab.games.extensive.repeated.replies import Opponents, OverRounds, Process
from stridelab.games.extensive.repeated.view import TALKING, RepeatedView
from stridelab.games.extensive.rules import ExtensiveGame
from stridelab.games.extensive.solution.answer import ExtensiveSolution, solution_of
from stridelab.games.extensive.solution.problem import Problem


class RepeatedGame(Rules[Match]):
    """Its parameters are those of the class `once`, which plays one round."""

    model_config = ExtensiveGame.model_config
    toolkits = ExtensiveGame.toolkits
    once: ClassVar[Any]

    _told: ExtensiveGame | None = PrivateAttr(None)
    """`stage`, as played by the seats that are told of opponents who play every round alike."""
    _processes: Mapping[str, Process] = PrivateAttr(default_factory=dict)
    """For the seats that are told of opponents who go by earlier rounds."""

    @classmethod
    def toolkit_for(cls, view: View) -> Toolkit | None:
        return ExtensiveGame.toolkit_for(view)

    @cached_property
    def stage(self) -> ExtensiveGame:
        stage: ExtensiveGame = self.once.model_construct(self.model_fields_set, **dict(self))
        return stage

    @cached_property
    def _referee(self) -> Referee:
        horizon = Horizon.of(getattr(self, "repetitions", None) or 1)
        has_talk = bool(getattr(self, "messages", False)) and len(self.seats) > 1
        return Referee(self.stage.play, horizon, has_talk)

    @cached_property
    def _opponents(self) -> Opponents:
        def dress(view: View, standing: Standing) -> View:
            return self._dressed(view, replace(start, standing=standing))

        start = replace(self.start(Chance(0)), is_talking=False)
        return Opponents(self.stage.form, self._referee.horizon, self.stage.view_at, dress)

    @property
    def seats(self) -> tuple[str, ...]:
        return self.stage.seats

    def seating(self) -> Mapping[str, Mapping[str, JsonValue]]:
        return self.stage.seating()

    def telling(self, told: Mapping[str, Known]) -> Self:
        steady, processes = {}, {}
        for seat, known in told.items():
            others = {role: policy for role, policy in known.items() if role != seat}
            if (once := self._opponents.steady(others)) is not None:
                steady[seat] = once
            elif process := self._opponents.process(seat, others):
                processes[seat] = process
        seated = self.model_copy()
        seated._told, seated._processes = self.stage.telling(steady), processes
        return seated

    def start(self, chance: Chance) -> Match:
        return self._referee.start(chance)

    def movers(self, state: Match) -> tuple[str, ...]:
        return self.seats if state.is_talking else self.stage.movers(state.position)

    def advance(self, state: Match, moves: Mapping[str, Move], chance: Chance) -> Match:
        by_player = {self.seats.index(seat): move for seat, move in moves.items()}
        return self._referee.after(state, by_player, chance)

    def default_action(self, state: Match, seat: str) -> None:
        """The first option is played, and is then left out of the measures of behaviour."""

    def view(self, state: Match, seat: str) -> RepeatedView:
        view = self._dressed(self._told_stage.view(state.position, seat), state)
        if process := self._process_at(state, seat):
            planned = {"benchmark": process.benchmark, "plan_set": process.set_at(state)}
            return view.model_copy(update={**planned, "opponents": process.opponents})
        return view

    def _dressed(self, view: View, state: Match) -> RepeatedView:
        """The view of one round, with all that the player knows of the others."""
        form, referee, standing = self.stage.form, self._referee, state.standing
        parts = [self.stage.words, referee.horizon.in_words(), TALKING * referee.has_talk]
        facts: dict[str, Any] = {**dict(view), "rules": "\n\n".join(filter(None, parts))}
        if state.is_talking:
            facts |= {"kind": TALK, "space": OneOf(options=(SEND,)), "takes_message": True}
        if state.is_talking or state.is_over:
            facts |= {"information_set": None, "choice": ""}
        if state.is_over:
            facts |= {"kind": "over", "seen": ()}
        player, last = self.seats.index(view.seat), zip(self.seats, standing.last, strict=False)
        facts |= {"step": state.decisions[player], "earlier": state.told[player]}
        return RepeatedView(
            **facts | {"earned": state.earned[player]},
            round=len(state.rounds) + (not state.is_over),
            rounds=referee.horizon.rounds,
            heard=state.heard[player],
            has_talk=referee.has_talk,
            last={seat: form.options_of(seat)[option] for seat, option in last},
            defected=tuple(self.seats[each] for each in sorted(standing.defected)),
        )

    def recall(self, history: Sequence[object], facts: Mapping[str, Any]) -> Match:
        """Each entry is a move, in the order of the seats where several move at once."""
        if self.stage.form.has_chance:
            raise InputError("a record cannot be given for a repeated game in which chance draws")
        endless = self.model_copy()
        if not self._referee.horizon.rounds:
            vars(endless)["_referee"] = replace(self._referee, horizon=Horizon.of(MAX_ROUNDS))
        state: Match = replay_history(endless, history, facts, None, in_order=True)
        return state

    def score(self, state: Match, seat: str, action: Action | None) -> Score:
        """Against the policies that `seat` is told, or else against equilibrium in each round."""
        if state.is_talking:
            return Score()
        action = self.stage.default_action(state.position, seat) if action is None else action
        if process := self._process_at(state, seat):
            return process.regrets.score(state, action)
        return self._told_stage.score(state.position, seat, action)

    def reference_answer(self, state: Match, seat: str) -> object:
        if state.is_talking:
            return SEND
        if self._process_at(state, seat):
            return self.score(state, seat, None).best
        return self._told_stage.reference_answer(state.position, seat)

    @property
    def _told_stage(self) -> ExtensiveGame:
        return self._told or self.stage

    def _process_at(self, state: Match, seat: str) -> Process | None:
        """That in which `seat` answers its opponents, if it has one and play is within it."""
        process = self._processes.get(seat)
        return process if process and process.set_at(state) is not None else None

    def yardstick(self, seat: str, known: Known) -> Yardstick:
        """Against models and people, cooperating is not a mistake, so there is seldom any."""
        horizon, is_known = self._referee.horizon, len(known) == len(self.seats) - 1
        steady = self._opponents.steady(known)
        if is_known and steady is None:
            process = self._opponents.process(seat, known)
            return (
                OverRounds(process.regrets, self.stage, seat) if process else Yardstick("playouts")
            )
        inner = self.stage.yardstick(seat, steady or {})
        is_open = inner.basis == "none"
        if inner.basis == "equilibrium":
            is_open = self.stage.form.equilibrium.concept != "minimax"
        if is_open and horizon.rounds != 1:
            return Yardstick("repeated")
        return OverRounds(inner, self.stage, seat, horizon.expected_rounds)

    def strategy_in_words(self, seat: str, policy: Policy) -> str | None:
        if (steady := self._opponents.steady({seat: policy})) is None:
            return None
        words = self.stage.strategy_in_words(seat, steady[seat])
        if words or policy.script or self._referee.horizon.rounds == 1:
            return words and f"plays every round alike: it {words}"
        return "plays every round alike: the equilibrium of that round by itself."

    def expected_in_equilibrium(self, seat: str) -> float | None:
        """If the equilibrium of one round is played in every round."""
        once = self.stage.expected_in_equilibrium(seat)
        return None if once is None else once * self._referee.horizon.expected_rounds

    @property
    def seats_are_alike(self) -> bool:
        return self.stage.seats_are_alike

    def payoffs_so_far(self, state: Match) -> Mapping[str, float]:
        return dict(zip(self.seats, state.earned, strict=True))

    def measure_bounds(self) -> Mapping[str, Bounds]:
        return bounds_of_behaviour(self.stage.form, self.stage.source.own_names())

    def result(self, state: Match) -> Result:
        form, names = self.stage.form, self.stage.source.own_names()
        own = {s: own_behaviour(form, state.rounds, p, names) for p, s in enumerate(self.seats)}
        joint = joint_behaviour(form, state.rounds)
        details: Any = {BY_ROUND: {"": joint, **own}}
        lasted = {} if self._referee.horizon.rounds else {"rounds": len(state.rounds)}
        return Result(
            payoffs=dict(self.payoffs_so_far(state)),
            measures={**_means(joint), **lasted},
            seat_measures={seat: _means(measures) for seat, measures in own.items()},
            details=details,
        )

    def hidden_from(self, seat: str) -> frozenset[str]:
        return self.stage.hidden_from(seat)

    def has_revealed(self, state: Match, seat: str) -> bool:
        return bool(state.rounds) or self.stage.has_revealed(state.position, seat)

    @classmethod
    def exhibits(cls, trials: Iterable[TrialRecord]) -> Sequence[Figure]:
        return figures_of_rounds(trials)

    def scene(self, states: Sequence[Match], seat: str, audience: Audience) -> Scene:
        drawn = self.stage.scene([states[-1].position], seat, "playing")
        return replace(drawn, template=drawn.template.with_name("repeated") / "scene.html")

    def solve(self) -> ExtensiveSolution:
        self._warn_of_one_round()
        return self.stage.solve()

    def solve_assuming(
        self, against: Mapping[str, Any], risk_tolerance: float | None
    ) -> ExtensiveSolution:
        if not any(isinstance(way, str) and way in RECIPROCATORS for way in against.values()):
            self._warn_of_one_round()
            return self.stage.solve_assuming(against, risk_tolerance)
        free = [seat for seat in self.seats if seat not in against]
        named = {seat: reciprocator(way) for seat, way in against.items() if way in RECIPROCATORS}
        with located(self.name):
            process = self._opponents.process(free[0], named) if free else None
            if process is None or risk_tolerance is not None:
                raise InputError(
                    f"fix all the players but one at {' or '.join(RECIPROCATORS)}, and give no "
                    "risk tolerance"
                )
        return solution_of(Problem(process.benchmark.tree), process.benchmark.solution)

    def to_efg(self) -> str:
        raise InputError(
            f"{self.name}: only one round has a tree; leave out repetitions and messages"
        )

    def _warn_of_one_round(self) -> None:
        if (rounds := self._referee.horizon.expected_rounds) != 1:
            warn(
                f"this is the answer for one round. Playing so in every round pays {rounds:.6g} "
                "times as much. The repeated game may also have equilibria that cooperate"
            )


def _means(measures: ByRound) -> dict[str, float | bool | None]:
    known = {name: [v for v in values if v is not None] for name, values in measures.items()}
    return {name: fmean(values) if values else None for name, values in known.items()}
