"""A game in extensive form as `Rules`, so that every agent and front can play it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import ConfigDict, JsonValue, PrivateAttr

from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.policies import OutOfReachError, Policy
from stridelab.core.presentation import Audience, Scene, Situation
from stridelab.core.records import Basis, Bounds, Result, TrialRecord
from stridelab.core.rules import Rules
from stridelab.core.spaces import Action, Mix, OneOf
from stridelab.core.toolkit import Toolkit
from stridelab.core.view import View
from stridelab.core.yardstick import Yardstick
from stridelab.errors import InputError, located, warn
from stridelab.figures.data import Figure, Table
from stridelab.formats.gambit_writer import write_efg
from stridelab.formats.imported import ImportedGame
from stridelab.games.extensive.beliefs import ExtensiveBeliefs
from stridelab.games.extensive.benchmark import Benchmark, Known, answering, benchmark_for
from stridelab.games.extensive.framing import Framing
from stridelab.games.extensive.histories import hidden_draws, hints_at_hidden_draws, recall
from stridelab.games.extensive.opponents import strategy_in_words
from stridelab.games.extensive.play import Position, SymmetricPlay, TreePlay, play_of, steps_taken
from stridelab.games.extensive.policies import (
    SETS_MET,
    exploitability,
    exploitability_of_play,
    figures_of_play,
)
from stridelab.games.extensive.reciprocity import RECIPROCATORS, reciprocator
from stridelab.games.extensive.references import TEXT
from stridelab.games.extensive.solution.answer import ExtensiveSolution, solution_of
from stridelab.games.extensive.solution.figures import matrix
from stridelab.games.extensive.solution.problem import Assumptions, Problem
from stridelab.games.extensive.solution.strategy import strategies
from stridelab.games.extensive.sources import Source, describe
from stridelab.games.extensive.toolkits import TOOLKITS, toolkit_of
from stridelab.games.extensive.view import ExtensiveView
from stridelab.games.extensive.yardsticks import Unrolled, regrets_in
from stridelab.solvers.extensive_form import ExtensiveForm, as_action
from stridelab.solvers.symmetric import SymmetricGame
from stridelab.solvers.tree import Tree
from stridelab.text.display import format_action
from stridelab.values import validated


class ExtensiveGame(Rules[Position]):
    """A game from a rules file, or from another description of its tree."""

    model_config = ConfigDict(use_attribute_docstrings=False)  # The text gives the fields.
    view_types: ClassVar[tuple[type[View], ...]] = (ExtensiveView,)
    toolkits = TOOLKITS
    beliefs = ExtensiveBeliefs
    text: ClassVar[str | None] = None

    _told: Mapping[str, Benchmark] = PrivateAttr(default_factory=dict)

    @classmethod
    def toolkit_for(cls, view: View) -> Toolkit | None:
        return toolkit_of(view) if isinstance(view, ExtensiveView) else None

    @cached_property
    def source(self) -> Source:
        own = self._own_fields
        given = self.model_dump(mode="json", by_alias=True, include=own, exclude_unset=True)
        text = as_text(getattr(self, TEXT, self.text))
        return Source(text=text, parameters=given, framing=self._framing)

    @property
    def _own_fields(self) -> set[str]:
        """The parameters of the text itself, which alone go by an alias."""
        return {name for name, field in type(self).model_fields.items() if field.alias}

    @cached_property
    def _framing(self) -> Framing | None:
        given = {
            name: value for name in Framing.model_fields if (value := getattr(self, name, None))
        }
        return Framing(**given) if given else None

    @cached_property
    def form(self) -> ExtensiveForm:
        """The game that is played. It comes from the text that views carry and a run stores."""
        with located(self.name):
            return self.source.form()

    @cached_property
    def _as_read(self) -> ExtensiveForm:
        """The same game, for which an imported one need not be written out as text."""
        rules = getattr(self, TEXT, None)
        return rules.form if isinstance(rules, ImportedGame) and not self._framing else self.form

    @property
    def model(self) -> Tree | SymmetricGame:
        return self._as_read.model

    @cached_property
    def play(self) -> TreePlay | SymmetricPlay:
        return play_of(self.form)

    @property
    def seats(self) -> tuple[str, ...]:
        return self.model.players

    @cached_property
    def words(self) -> str:
        """The rules, with any parameter that was changed though the docstring does not show it."""
        given = self.source.parameters
        told = (
            f"The parameter {name} is {format_action(given[name])}." for name in self.form.untold
        )
        return " ".join([self.form.words, *told])

    def seating(self) -> Mapping[str, Mapping[str, JsonValue]]:
        # Seats are filled once, before play, and only play makes this matter.
        if self.form.unsaid:
            warn(f"{self.name}: {self.form.unsaid}")
        return {}

    def telling(self, told: Mapping[str, Known]) -> Self:
        _ = self.play  # Before the copy, so that all copies share one tree.
        found = {seat: answering(self.form, seat, k, self.view_at) for seat, k in told.items() if k}
        seated = self.model_copy()
        seated._told = {seat: benchmark for seat, benchmark in found.items() if benchmark.known}
        return seated

    def start(self, chance: Chance) -> Position:
        return self.play.settled(Position.first(len(self.seats)), chance)

    def movers(self, state: Position) -> tuple[str, ...]:
        return tuple(self.seats[player] for player in self.play.due(state))

    def view(self, state: Position, seat: str) -> ExtensiveView:
        view = self._view(state, seat)
        others = [self._view(other, seat) for other in state.alternatives]
        if any(other.earned != view.earned for other in others):
            view, *others = (each.model_copy(update={"earned": None}) for each in (view, *others))
        if any(other != view for other in others):
            raise InputError(
                f"the record leaves out something that {seat} saw. Give every choice that it saw "
                "in history, and every draw in chance={NAME: [OUTCOME, ...]}. "
                f"The draws so far are {list(dict.fromkeys(state.draws))}"
            )
        return view

    def _view(self, state: Position, seat: str) -> ExtensiveView:
        player, model, told = self.seats.index(seat), self.model, self._told.get(seat)
        facts: dict[str, Any] = {"kind": "wait", "seen": state.seen[player]}
        if isinstance(model, Tree) and model.stages[state.stage]:
            states = self.form.states
            facts["state_name"] = model.stages[state.stage]
            facts["state"] = states[state.stage] if states else None
        if due := self.play.due(state).get(player):
            number, found = due
            offered = self._framing.ordered(found.actions) if self._framing else found.actions
            space = OneOf(options=tuple(map(as_action, offered)), mixable=self.form.mixes)
            facts |= {"kind": "choice", "space": space, "information_set": number}
            facts |= {"choice": found.name, "seen": found.seen}
        return ExtensiveView(
            game=self.name,
            seat=seat,
            # A count of everyone's moves would give away the hidden ones.
            step=len(state.sets_met[player]),
            rules=self.words,
            earlier=state.earlier[player],
            earned=state.earned[player]
            if state.stages_played and self.form.pays_on_the_way
            else None,
            source=self.source,
            opponents={role: policy.name for role, policy in told.known.items()} if told else {},
            benchmark=told,
            **facts,
        )

    def advance(self, state: Position, moves: Mapping[str, Move], chance: Chance) -> Position:
        branches = {
            player: found.actions.index(str(moves[self.seats[player]].action))
            for player, (_, found) in self.play.due(state).items()
        }
        return self.play.settled(self.play.moved(state, branches), chance)

    def default_action(self, state: Position, seat: str) -> Action:
        """The option that is listed first."""
        return as_action(self.play.due(state)[self.seats.index(seat)][1].actions[0])

    def recall(self, history: Sequence[object], facts: Mapping[str, Any]) -> Position:
        return recall(self.source.form(), history, facts)

    def score(self, state: Position, seat: str, action: Action | None) -> Score:
        """Against the equilibrium that `reference` plays, or the policies that `seat` is told."""
        benchmark = self._benchmark_of(seat)
        if benchmark.fault:
            return Score()
        regrets = regrets_in(benchmark, self.play, self.seats.index(seat), "equilibrium")
        return regrets.score(state, action)

    def reference_answer(self, state: Position, seat: str) -> object:
        benchmark = self._benchmark_of(seat)
        if benchmark.fault:
            return None
        number, _ = self.play.due(state)[self.seats.index(seat)]
        used = {option: share for option, share in benchmark.shares_at(number).items() if share}
        return used if self.form.mixes and len(used) > 1 else max(used, key=used.__getitem__)

    def strategy_in_words(self, seat: str, policy: Policy) -> str | None:
        with self._named_in_errors():
            return strategy_in_words(self.form, seat, policy, self.view_at)

    def _benchmark_of(self, seat: str) -> Benchmark:
        return self._told.get(seat) or benchmark_for(self.form)

    def yardstick(self, seat: str, known: Known) -> Yardstick:
        model, player = self.model, self.seats.index(seat)
        choosers = model.choosers if isinstance(model, Tree) else range(len(self.seats))
        is_known = all(self.seats[each] in known for each in choosers if each != player)
        benchmark = benchmark_for(self.form, known if is_known else None, self.view_at)
        key = (seat, is_known)
        if key not in benchmark.yardsticks:
            try:
                benchmark.yardsticks[key] = self._yardstick(benchmark, player, is_known)
            except OutOfReachError:
                benchmark.yardsticks[key] = Yardstick("playouts")
        return benchmark.yardsticks[key]

    def _yardstick(self, benchmark: Benchmark, player: int, is_known: bool) -> Yardstick:
        play = self.play
        if benchmark.fault and benchmark.known and isinstance(play, TreePlay):
            return Unrolled(benchmark, play, player, self._view).regrets()
        if benchmark.fault:
            return Yardstick("playouts" if benchmark.known else "no-optimum")
        if is_known:
            basis: Basis = "best-response" if benchmark.is_exact else "best-found"
            return regrets_in(benchmark, play, player, basis)
        if benchmark.has_one_value:
            return regrets_in(benchmark, play, player, "equilibrium")
        return Yardstick("none")

    @property
    def has_mixed_strategies(self) -> bool:
        return self.form.mixes

    def payoffs_so_far(self, state: Position) -> Mapping[str, float]:
        return dict(zip(self.seats, state.earned, strict=True))

    def measure_bounds(self) -> Mapping[str, Bounds]:
        model = self.model
        if not isinstance(model, Tree) or len(model.links):
            return {}
        return {"payoff": (float(model.payoffs.min()), float(model.payoffs.max()))}

    def result(self, state: Position) -> Result:
        met = zip(self.seats, state.sets_met, strict=True)
        details: dict[str, Any] = {SETS_MET: {seat: list(sets) for seat, sets in met if sets}}
        return Result(payoffs=dict(self.payoffs_so_far(state)), details=details)

    def hidden_from(self, seat: str) -> frozenset[str]:
        return hidden_draws(self.form, seat)

    def has_revealed(self, state: Position, seat: str) -> bool:
        return hints_at_hidden_draws(self.form, state, seat)

    def decision_views(self, seat: str) -> Sequence[View]:
        return [self.view_at(seat, number) for number in self.form.sets_of(seat)]

    def exploitability(self, seat: str, mixes: Sequence[Mix]) -> float:
        by_set = dict(zip(self.form.sets_of(seat), mixes, strict=True))
        with self._named_in_errors():
            return exploitability(self.form, seat, by_set)

    def exploitability_of_play(self, trials: Iterable[TrialRecord]) -> Mapping[str, float]:
        return exploitability_of_play(self.form, trials)

    @classmethod
    def exhibits(cls, trials: Iterable[TrialRecord]) -> Sequence[Figure]:
        return figures_of_play(trials)

    def scene(self, states: Sequence[Position], seat: str, audience: Audience) -> Scene:
        """What the seat has seen. The host, and a player once it is over, get all that happened."""
        is_open = audience in ("reviewing", "everything")
        values = {
            "matrix": _matrix(self.form, marks_best=is_open),
            "history": self._history(states[-1]) if is_open else None,
        }
        return Scene(Path(__file__).with_name("scene.html"), values)

    def _history(self, state: Position) -> list[str]:
        """Every choice and draw of the present stage, in order."""
        if isinstance(self.play, SymmetricPlay):
            return [*(each for seen in state.seen for each in seen), *self.revealed_at_end(state)]
        if self.form.step_at is None:
            return self.form.tree.events_to(state.node)
        return [step.observation(branch) for step, branch in steps_taken(self.form, state)]

    def revealed_at_end(self, state: Position) -> Sequence[str]:
        """What all players are shown after the last choice."""
        last = list(takewhile(lambda each: not each[0].player, steps_taken(self.form, state)[::-1]))
        return [step.observation(branch) for step, branch in last[::-1] if step.seen_by is None]

    @property
    def seats_are_alike(self) -> bool:
        return self.form.has_like_players

    def expected_in_equilibrium(self, seat: str) -> float | None:
        benchmark = benchmark_for(self.form)
        if benchmark.fault:
            return None
        return float(benchmark.solution.values[self.seats.index(seat)])

    def situation(self, state: Position, seat: str) -> Situation | None:
        """The seat's information set, with the reported equilibrium's mix there."""
        view, benchmark = self._view(state, seat), benchmark_for(self.form)
        if benchmark.fault or view.information_set is None:
            return None
        known = "; ".join(
            filter(None, (view.state_name and f"state: {view.state_name}", *view.seen))
        )
        name = ", ".join(filter(None, (view.choice, known and f"knowing: {known}")))
        shares = benchmark.shares_at(view.information_set)
        return Situation(name, {as_action(option): p for option, p in shares.items() if p})

    def solve(self) -> ExtensiveSolution:
        with self._named_in_errors():
            return solution_of(self._problem(Assumptions()), self._as_read.equilibrium)

    def solve_assuming(
        self, against: Mapping[str, Any], risk_tolerance: float | None
    ) -> ExtensiveSolution:
        assumptions = validated(Assumptions, {"against": against, "risk_tolerance": risk_tolerance})
        with self._named_in_errors():
            against = {seat: self._strategy(seat, s) for seat, s in assumptions.against.items()}
            problem = self._problem(assumptions.model_copy(update={"against": against})).reduced()
            return solution_of(problem, problem.solve())

    def to_efg(self) -> str:
        with self._named_in_errors():
            if not isinstance(self.model, Tree):
                raise InputError("a tree of every profile would pass the limit; use fewer players")
            return write_efg(self.model, self.name, self._as_read.words)

    def _problem(self, assumptions: Assumptions) -> Problem:
        def rebuild(changes: Mapping[str, Any]) -> Tree | SymmetricGame:
            given = self.model_dump(by_alias=True, exclude_unset=True)
            source = validated(type(self), {**given, **changes}).source
            form = describe(source.text, source.parameters)
            return (source.framing.applied(form) if source.framing else form).model

        parameters = self.model_dump(mode="json", by_alias=True, include=self._own_fields)
        return Problem(self.model, assumptions, parameters, rebuild)

    def _strategy(self, seat: str, given: Any) -> Any:
        """`given`, spelled out if it names an agent such as tit-for-tat."""
        if seat not in self.seats or not isinstance(given, str) or given not in RECIPROCATORS:
            return given
        known = Benchmark(self.form, {seat: reciprocator(given)}, self.view_at)
        return strategies(known.tree, known.known_policy).get(seat, given)

    def _named_in_errors(self) -> AbstractContextManager[None]:
        _ = self.model  # Its own errors have the name already.
        return located(self.name)

    def view_at(self, seat: str, information_set: int) -> ExtensiveView:
        return self._view(self.play.at(information_set), seat)


@lru_cache(maxsize=16)
def _matrix(form: ExtensiveForm, *, marks_best: bool) -> Table | None:
    return matrix(Problem(form.model), marks_best=marks_best)


def as_text(rules: Any) -> str:
    return rules.text if isinstance(rules, ImportedGame) else str(rules)
