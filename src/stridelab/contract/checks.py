"""The checks. Each raises `BreachError` at the first fault, or returns why it does not apply."""

import json
import math
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from stridelab.agents.base.context import Outside
from stridelab.contract.leaks import check_secrets, purposes_drawn, shown_by
from stridelab.contract.walks import MOMENTS_EXAMINED, BreachError, Moment, require, walk
from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.game import Game
from stridelab.core.records import Result, Seat
from stridelab.core.rules import Rules, score_decision
from stridelab.core.spaces import Nothing
from stridelab.core.stepper import first_view, settled
from stridelab.core.view import TALK, View
from stridelab.errors import InputError, StridelabError, shorten
from stridelab.models.pool import ModelPool
from stridelab.plugins import blaming_plugins
from stridelab.reasoning.demonstration import demonstrate
from stridelab.reasoning.workspace import Workspace
from stridelab.runs.blocking import wait_for
from stridelab.runs.experiment import make_cell
from stridelab.runs.scoring import knows_the_model
from stridelab.runs.trial import TrialPlan, play_trial

MAX_SEATS_PLAYED = 10
"""The reference plays whole trials in this many seats. In the others it makes single decisions."""


@dataclass(frozen=True)
class Finding:
    promise: str
    verdict: Literal["kept", "broken", "not applicable"]
    detail: str = ""


@dataclass(frozen=True)
class _Subject:
    game: Game
    trials: int
    seed: int

    def instances(self) -> Iterator[tuple[Rules[Any], Chance]]:
        for trial in range(self.trials):
            yield self.game.instance(self.seed, trial), Chance(self.seed, trial)

    def moments(self) -> Iterator[tuple[Rules[Any], Moment]]:
        for instance, chance in self.instances():
            for moment in islice(walk(instance, chance), MOMENTS_EXAMINED):
                yield instance, moment


def check_game(game: Game, trials: int = 4, seed: int = 0) -> list[Finding]:
    """Check each promise on `trials` instances of `game`."""
    if trials < 1:
        raise InputError(f"trials must be at least 1, but is {trials}")
    if seed < 0:
        raise InputError(f"seed must be at least 0, but is {seed}")
    subject = _Subject(game, trials, seed)
    forms = _finding(_right_types, subject)
    if forms.verdict == "broken":  # The other checks would only stumble over the same fault.
        return [forms]
    return [forms, *(_finding(check, subject) for check in _CHECKS)]


def _finding(check: Callable[[_Subject], str | None], subject: _Subject) -> Finding:
    promise = (check.__doc__ or "").rstrip(".")
    try:
        with blaming_plugins():
            exemption = check(subject)
    except (BreachError, StridelabError) as breach:
        return Finding(promise, "broken", str(breach))
    except Exception as error:  # noqa: BLE001
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return Finding(promise, "broken", f"{frame.filename}, line {frame.lineno}: {error!r}")
    return Finding(promise, "not applicable", exemption) if exemption else Finding(promise, "kept")


def _right_types(subject: _Subject) -> None:
    """Methods give the types that they promise."""
    for instance, chance in subject.instances():
        for name in ("seats", "view_types", "toolkits"):
            _expect(instance, name, getattr(instance, name, None), tuple, list)
        _expect(instance, "movers", instance.movers(instance.start(chance)), tuple, list)
        for count, moment in enumerate(walk(instance, chance)):
            if count < MOMENTS_EXAMINED or not moment.moves:
                _check_moment(instance, moment)


def _check_moment(instance: Rules[Any], moment: Moment) -> None:
    if not moment.moves:
        _expect(instance, "result", instance.result(moment.state), Result)
    for seat, move in moment.moves.items():
        _expect(instance, "score", instance.score(moment.state, seat, move.action), Score)
        view = instance.view(moment.state, seat)
        _expect(instance, "view", view, View)
        for wording in (view.describe_instance, view.describe_situation, view.question):
            _expect(view, wording.__name__, wording(), str)
        if toolkit := instance.toolkit_for(view):
            memory = toolkit.memory(view)
            forgot = f"{type(memory).__name__}.__init__ must call super().__init__(view)"
            require(hasattr(memory, "view"), forgot)
            _expect(memory, "variables", memory.variables(), dict)


def _expect(owner: object, name: str, value: object, *kinds: type) -> None:
    if not isinstance(value, kinds):
        place = f"{type(owner).__name__}.{name}"
        raise BreachError(f"{place} must give a {kinds[0].__name__}, not {shorten(repr(value))}")


def _moves_matter(subject: _Subject) -> str | None:
    """Different moves lead to different states."""
    rng, had_choice = Chance(0).stream("other moves"), False
    for instance, moment in subject.moments():
        spaces = {seat: instance.view(moment.state, seat).space for seat in moment.moves}
        others = [{s: Move(action=spaces[s].sample(rng)) for s in spaces} for _ in range(8)]
        if other := next((moves for moves in others if moves != moment.moves), None):
            had_choice = True
            states = (instance.advance(moment.state, m, Chance(0)) for m in (moment.moves, other))
            if len(set(map(repr, states))) > 1:
                return None
    require(not had_choice, "advance ignores the action, which is `moves[seat].action`")
    return "no seat ever has a choice"


def _same_seed_same_play(subject: _Subject) -> None:
    """The same seed gives the same play, also from the stored parameters."""
    game = subject.game
    rebuilt = game.with_parameters(json.loads(json.dumps(game.parameters)))
    for instance, chance in subject.instances():
        require(instance.seats == game.seats, "the seats depend on what is drawn")
        stored = rebuilt.completed(json.loads(json.dumps(game.drawn(instance))))
        copies = [instance, rebuilt.instance(chance.seed, chance.trial), stored]
        stories = {_story(copy, chance) for copy in copies}
        require(len(stories) == 1, f"trial {chance.trial} took another course when played again")


def _story(instance: Rules[Any], chance: Chance) -> str:
    moments = list(walk(instance, chance))
    views = [instance.view(m.state, seat) for m in moments[:MOMENTS_EXAMINED] for seat in m.moves]
    told = [view.model_dump_json() for view in views] + [repr(m.moves) for m in moments]
    return "\n".join([*told, instance.result(moments[-1].state).model_dump_json()])


def _only_legal_moves(subject: _Subject) -> None:
    """Only movers can move, default moves are legal, and every trial ends with payoffs."""
    for instance, chance in subject.instances():
        for by_default in (False, True):
            for moment in walk(instance, chance, by_default=by_default):
                for seat in instance.seats:
                    space = instance.view(moment.state, seat).space
                    may_move = not isinstance(space, Nothing)
                    require(may_move == (seat in moment.moves), f"{seat}'s view and movers differ")
                    if may_move and moment.moves[seat].action is not None:
                        space.check(moment.moves[seat].action)
            unpaid = set(instance.seats) - set(instance.result(moment.state).payoffs)
            require(not unpaid, f"the result has no payoff for {', '.join(sorted(unpaid))}")


def _views_round_trip(subject: _Subject) -> None:
    """Views round-trip through JSON, wording and all."""
    for instance, moment in subject.moments():
        for seat in instance.seats:
            view = instance.view(moment.state, seat)
            require(type(view) in instance.view_types, f"{type(view)} is not among view_types")
            again = type(view).model_validate_json(view.model_dump_json())
            require(shown_by(again) == shown_by(view), f"{seat}'s view changed at step {view.step}")


def _scores_are_sound(subject: _Subject) -> str | None:
    """Regret is never negative, and the best action has none."""
    scored = False
    for instance, moment in subject.moments():
        for seat, move in moment.moves.items():
            score = instance.score(moment.state, seat, move.action)
            scored |= score.regret is not None or score.optimal is not None
            require((score.regret or 0) >= 0, f"{seat} got a regret of {score.regret}")
            require(not (score.optimal and score.regret), f"{seat} was optimal with regret")
            if score.best is not None and score.optimal is not None:
                best = instance.view(moment.state, seat).space.check(score.best)
                verdict = instance.score(moment.state, seat, best)
                require(verdict.optimal, f"{seat}'s best action {best!r} is not scored as optimal")
    return None if scored else "the game scores no decisions"


def _nothing_hidden_leaks(subject: _Subject) -> str | None:
    """No hidden value reaches a view, a prompt or an operation's result."""
    secrets = [
        check_secrets(instance, seat, chance)
        for instance, chance in subject.instances()
        for seat in instance.seats
    ]
    if any(secrets):
        return None
    drawn = sorted(purposes_drawn(*next(subject.instances())))
    if drawn and len(subject.game.seats) > 1:
        return f"`hidden_from` names nothing, so the draws for {', '.join(drawn)} count as public"
    return "the game hides nothing"


def _reference_has_no_regret(subject: _Subject) -> str | None:
    """The reference algorithm has no regret wherever it knows the model, mid-game too."""
    game = subject.game
    taught = [seat for seat in game.seats if game.rules.toolkit_for(first_view(game.sample, seat))]
    if not taught:
        return "the game has no operations"
    for toolkit in game.rules.toolkits:
        require(demonstrate(toolkit, game.rules, None).examples, "a toolkit has no example")
    for seat in taught[:: math.ceil(len(taught) / MAX_SEATS_PLAYED)]:
        for trial in range(subject.trials):
            _play_reference(game, seat, subject.seed, trial)
    for instance, moment in subject.moments():
        for seat in set(moment.moves) & set(taught):
            _start_reference_at(instance, moment.state, seat)
    return "it plays, but the game has no `score`" if game.rules.score is Rules.score else None


def _play_reference(game: Game, seat: str, seed: int, trial: int) -> None:
    """Against random rivals, so that its standing plan is tried off the equilibrium path."""
    seats = {role: Seat(agent="reference" if role == seat else "random") for role in game.seats}
    plan = TrialPlan(make_cell(game, seats, trial + 1), game, seed, trial)
    exact = knows_the_model(game.sample, seat)
    played = wait_for(play_trial(plan, Outside(ModelPool())))
    for decided in played.decisions:
        if decided.seat == seat:
            place = f"trial {trial}, step {decided.step}, as {seat}"
            require(decided.outcome == "ok", f"{place}: {decided.fault}")
            wrong = exact and decided.score.optimal is False
            require(not wrong, f"{place}: it played {decided.action}, not {decided.score.best}")


def _start_reference_at(instance: Rules[Any], state: object, seat: str) -> None:
    view = instance.view(state, seat)
    toolkit = instance.toolkit_for(view)
    assert toolkit is not None
    if view.kind == TALK:
        return
    thought = Workspace(toolkit, view).think(toolkit.algorithm).thought
    place = f"starting at step {view.step}, as {seat}"
    require(thought.error is None, f"{place}: {thought.error}")
    score = score_decision(instance, state, seat, *settled(view, thought.answer, Chance(0)))
    wrong = knows_the_model(instance, seat) and score.optimal is False
    require(not wrong, f"{place}: it played {thought.answer}, not {score.best}")


_CHECKS = (
    _same_seed_same_play,
    _only_legal_moves,
    _moves_matter,
    _views_round_trip,
    _scores_are_sound,
    _nothing_hidden_leaks,
    _reference_has_no_regret,
)
