"""The tasks `stridelab/game` and `stridelab/bench` of Inspect AI, which finds them by entry point.

A sample is one episode. Each decision is a new chat, worded and sent back as in a run, so that the
same replies earn the same score.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from anyio.to_thread import run_sync
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    get_model,
)
from inspect_ai.scorer import (
    Metric,
    SampleScore,
    Score,
    Scorer,
    Target,
    mean,
    metric,
    scorer,
    stderr,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import span

from stridelab.adapters.episode import Episode
from stridelab.adapters.matchup import LEARNER, SELF, Matchup, Opponent, in_text
from stridelab.adapters.situations import episode_at, situation_at
from stridelab.agents.base.context import Context, Conversation, Outside
from stridelab.analysis.measures.ranking import Part, Scored, Unit, score_of, weighed
from stridelab.analysis.measures.tallies import LossTally
from stridelab.api import problems
from stridelab.core.chance import Chance
from stridelab.core.decision import Decision
from stridelab.core.game import Game
from stridelab.core.records import Losses, Seat
from stridelab.errors import DecisionError, InputError, ProviderError
from stridelab.figures.data import Estimate
from stridelab.models.pool import ModelPool
from stridelab.models.protocol import Finish, Reply, Request
from stridelab.studies.suite import FULL, GAME, QUICK, RETRIES, cells_of

_MODEL = "own:inspect"
_ENDING = "stridelab:ending"
_FINISHES: Mapping[str, Finish] = {
    "max_tokens": "truncated",
    "model_length": "overflow",
    "content_filter": "refused",
}
_MESSAGES: Mapping[str, Callable[..., ChatMessage]] = {
    "system": ChatMessageSystem,
    "user": ChatMessageUser,
    "assistant": ChatMessageAssistant,
}


@task
def game(
    game: problems.GameChoice = "kuhn-poker",
    parameters: Mapping[str, Any] | None = None,
    seat: str | None = None,
    opponent: Opponent = None,
    task: str = "play",
    trials: int = 20,
    seed: int = 0,
) -> Task:
    """Any game, in one seat, against an opponent with no model."""
    if opponent == SELF:
        raise InputError("an evaluation needs a known opponent, and not self")
    if trials < 1 or seed < 0:
        raise InputError("trials must be at least 1, and seed at least 0")
    if isinstance(game, Game):
        chosen = game.with_parameters(parameters) if parameters else game
    else:
        chosen = problems.game(game, **parameters or {})
    matchup = in_text(chosen, seat, opponent, task)
    samples = [_sample(matchup, chosen.name, Chance(seed, n), {}) for n in range(trials)]
    return Task(samples, solver=play(Seat(agent="cot").retries), scorer=[scored(), payoff()])


@task
def bench(
    quick: bool = False,
    family: str | Sequence[str] = (),
    level: int | Sequence[int] = (),
    task: str = "play",
    seed: int = 0,
) -> Task:
    """The suite: the games that `stridelab bench` plays with the same seed."""
    suite, samples = (QUICK if quick else FULL).part(family, level), []
    for cell in cells_of(suite, LEARNER, seed, "entrant"):
        matchup = in_text(Game(GAME, cell.parameters), None, None, task)
        part = {name: cell.factors[name] for name in ("family", "level", "weight")}
        for number in range(cell.trials):
            chance = Chance(cell.seed or 0, number)
            samples.append(_sample(matchup, f"{part['family']}-{part['level']}", chance, part))
    return Task(samples, solver=play(RETRIES), scorer=[scored(), payoff()], version=suite.name)


def _sample(matchup: Matchup, name: str, chance: Chance, part: Mapping[str, Any]) -> Sample:
    """The game is solved only when the sample is played, so its input is just a title."""
    return Sample(
        input=f"{name}, trial {chance.trial}, as {matchup.learners[0]}",
        id=f"{name}-{chance.trial}",
        metadata={**part, "situation": situation_at(matchup, chance)},
    )


class _Relay:
    """Asks the model under evaluation, with Inspect's settings, and keeps the chat."""

    def __init__(self, state: TaskState) -> None:
        self._state = state

    async def complete(self, request: Request) -> Reply:
        sent = [_MESSAGES[each.role](content=each.text) for each in request.messages]
        is_first = not self._state.messages
        self._state.messages.extend(sent if is_first else sent[-1:])
        self._state.output = output = await get_model().generate(sent)
        if output.empty:
            return Reply(text="")
        self._state.messages.append(output.message)
        return Reply(text=output.completion, finish=_FINISHES.get(output.stop_reason, "stop"))


@solver
def play(retries: int) -> Solver:
    """Plays the sample's episode. A reply that cannot be used is sent back `retries` times."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        episode = await run_sync(episode_at, state.metadata["situation"])
        state.messages = []
        seat = Seat(agent="cot", model=_MODEL, retries=retries)
        outside = Outside(ModelPool(own={_MODEL: _Relay(state)}))
        context = Context(episode.matchup.learners[0], seat, episode.chance, outside)
        try:
            while not episode.is_over:
                async with span(f"turn {len(episode.turns) + 1}"):
                    await _take_turn(episode, context)
                    transcript().info(asdict(episode.turns[-1]), source="stridelab")
        finally:
            # A limit of Inspect's ends a sample early, and then it is still scored.
            episode.forfeit()
            state.store.set(_ENDING, _ending(episode))
        return state

    return solve


async def _take_turn(episode: Episode, context: Context) -> None:
    view, wording = episode.view(episode.seat), episode.matchup.task
    context.short_term.view = view
    conversation = Conversation(context, wording.chat(view, episode.opponents), wording.asking)
    answer: Decision | DecisionError
    try:
        answer = await conversation.run(
            lambda reply: run_sync(episode.read, reply, view), wording.reminder(view)
        )
    except DecisionError as failure:
        answer = failure
    except ProviderError as error:  # Inspect must see its own limits and errors as they were.
        raise error.__cause__ or error from None
    await run_sync(episode.play, answer)


def _ending(episode: Episode) -> dict[str, Any]:
    (losses,) = episode.losses.values()
    turns = [asdict(turn) for turn in episode.turns]
    return {"losses": losses.model_dump(), "payoff": episode.payoff, "turns": turns}


@metric(scores="unreduced")
def score() -> Metric:
    """The score as stridelab gives it, with its 95% interval, and for the suite by its parts."""

    def compute(scores: list[SampleScore]) -> dict[str, float | None]:
        games, weights = _games(scores)

        def over(parts: Sequence[Part]) -> Estimate | None:
            return score_of(weighed({u: g for u, g in games.items() if u.part in parts}, weights))

        figures: dict[str, float | None] = {"score": math.nan}
        if whole := over(list(weights)):
            figures = {"score": whole.value, "score_low": whole.low, "score_high": whole.high}
        groups = defaultdict(list)
        for part in (part for part in sorted(weights) if part.family):
            groups[f"level_{part.level}"].append(part)
            groups[part.family].append(part)
        for name in sorted(groups, key=lambda name: not name.startswith("level_")):
            figures |= {name: found.value} if (found := over(groups[name])) else {}
        return figures

    return compute


def _games(samples: Sequence[SampleScore]) -> tuple[dict[Unit, Scored], dict[Part, float]]:
    """Each sample's score, over all its epochs, and the weight of each part of the suite."""
    tallies, weights = defaultdict[Part, LossTally](LossTally), {}
    numbers = defaultdict[Part, dict[object, int]](dict)
    for sample in samples:
        given = sample.sample_metadata or {}
        part = Part(str(given.get("level", "")), given.get("family", ""))
        weights[part] = given.get("weight", 1)
        number = numbers[part].setdefault(sample.sample_id, len(numbers[part]))
        tallies[part].add(Losses.model_validate((sample.score.metadata or {})["losses"]), number)
    games = {
        Unit(part, "", number): Scored(value, 1)
        for part, tally in tallies.items()
        for number, value in tally.scores().items()
    }
    return games, weights


@metric(scores="unreduced")
def failure_rate() -> Metric:
    """The share of decisions that had no usable reply."""

    def compute(scores: list[SampleScore]) -> float:
        turns = [turn for each in scores for turn in (each.score.metadata or {})["turns"]]
        return sum(turn["outcome"] != "ok" for turn in turns) / (len(turns) or 1)

    return compute


@scorer(name="score", metrics=[score(), failure_rate()])
def scored() -> Scorer:
    """Gives an episode its own score, or a note that says why it has none."""

    async def judge(state: TaskState, target: Target) -> Score:
        ending = state.store.get(_ENDING)
        losses = Losses.model_validate(ending["losses"])
        # Inspect leaves NaN out of its metrics, and a loss must count even where it has no scale.
        unscaled = 0.0 if losses.own else math.nan
        return Score(
            value=unscaled if losses.score is None else losses.score,
            answer=", ".join(str(turn["played"]) for turn in ending["turns"]),
            explanation=losses.note,
            metadata=ending,
        )

    return judge


@scorer(metrics=[mean(), stderr()])
def payoff() -> Scorer:
    """Gives an episode what the seat earned, luck included."""

    async def judge(state: TaskState, target: Target) -> Score:
        earned = state.store.get(_ENDING)["payoff"]
        return Score(value=math.nan if earned is None else earned)

    return judge
