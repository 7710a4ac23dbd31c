"""An endless task set for verifiers. Each seat that the model plays has a chat and a trace."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack
from dataclasses import asdict
from typing import Any, Literal, Self

import verifiers.v1 as vf
from openai import APIError, AsyncOpenAI
from pydantic import Field, model_validator
from verifiers.v1.dialects.chat import message_to_wire

from stridelab.adapters.episode import Episode
from stridelab.adapters.matchup import SELF
from stridelab.adapters.rewards import (
    Games,
    Reward,
    final_reward,
    matchups_by_game,
    training_stream,
)
from stridelab.adapters.situations import episode_at, situation_of
from stridelab.api.problems import game
from stridelab.api.studies import training_games
from stridelab.core.game import Game
from stridelab.errors import InputError
from stridelab.models.protocol import Reply


class GameConfig(vf.TasksetConfig):
    game: str | None = None
    """A game's name or file. Unset: the generators of the benchmark, by family and level."""
    parameters: dict[str, Any] = {}  # noqa: RUF012
    family: list[str] = []  # noqa: RUF012
    level: list[int] = []  # noqa: RUF012
    seat: str | None = None
    """Unset: each seat in turn."""
    opponent: str | dict[str, Any] | None = None
    """An agent with no model, or `self` for self-play. Unset: `reference`."""
    formulate: bool = False
    """Whether each reply is a rules file, whose solution makes the move."""
    reward: Literal["score", "payoff"] | None = None
    """Unset: the score, or in self-play the payoff."""
    seed: int = Field(0, ge=0)

    def games(self) -> Games:
        if (self.family or self.level) if self.game else self.parameters:
            raise InputError("give a game with its parameters, or else family and level")
        if self.game:
            return game(self.game, **self.parameters)
        return training_games(family=self.family, level=self.level)

    @model_validator(mode="after")
    def _check(self) -> Self:
        """A fault that is found here is shown as one of the settings, with no traceback."""
        if isinstance(games := self.games(), Game):
            matchups_by_game(games, self.seat, self.opponent, "play")
        return self


class GameData(vf.TaskData):
    situation: str
    reward: Reward


class GameTask(vf.Task[GameData, vf.State, vf.TaskConfig]):
    pass


class GameTaskset(vf.Taskset[GameTask, GameConfig]):
    INFINITE = True

    def load(self) -> Iterator[GameTask]:
        config = self.config
        reward: Reward = config.reward or ("payoff" if config.opponent == SELF else "score")
        task = "formulate" if config.formulate else "play"
        games = config.games()
        for each in training_stream(games, config.seat, config.opponent, task, reward, config.seed):
            data = GameData(
                name=f"{config.game or _part_of(each)} {each.seat} {each.chance.trial}",
                situation=situation_of(each),
                reward=reward,
                **_opening(each),
            )
            yield GameTask(data, config.task)


class GameEnvConfig(vf.EnvConfig):
    # The library's default runtime is a hosted one. No program of the model's runs in this one.
    player: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())


class GameEnv(vf.Env[GameEnvConfig]):
    async def run(self, task: GameTask, agents: vf.Agents) -> None:
        episode = await asyncio.to_thread(episode_at, task.data.situation)
        chats: dict[str, Any] = {}
        async with AsyncExitStack() as stack:
            while not episode.is_over:
                if (seat := episode.seat) in chats:
                    segment = await chats[seat].turn(episode.follow_up)
                else:
                    own = task.with_data(prompt=_opening(episode)["prompt"])
                    chats[seat] = await stack.enter_async_context(agents.player.interaction(own))
                    segment = await chats[seat].turn()
                if segment.terminated:
                    break
                reply = _reply(segment, chats[seat].trace)
                await asyncio.to_thread(episode.step, reply)
        # A limit forfeits the game, but a provider's failure is no fault of the model's.
        if all(chat.trace.ok for chat in chats.values()):
            await asyncio.to_thread(episode.forfeit)
            for seat, chat in chats.items():
                await asyncio.to_thread(_record, episode, seat, task.data.reward, chat.trace)


class ChatHarness(vf.Harness[vf.HarnessConfig]):
    """One request a turn, from this process, so that nothing is installed or launched."""

    APPENDS_SYSTEM_PROMPT = SUPPORTS_RESUME = True
    EXECUTES_CODE = NEEDS_CONTAINER = False

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace,
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: vf.TaskData,
    ) -> vf.ProgramResult:
        system, prompt = self.resolve_prompt(data)
        chat = [vf.SystemMessage(content=system)] if system else []
        chat += [vf.UserMessage(content=prompt)] if isinstance(prompt, str) else prompt
        async with AsyncOpenAI(base_url=endpoint, api_key=secret, timeout=None) as client:
            try:
                messages = list(map(message_to_wire, chat))
                await client.chat.completions.create(model=ctx.model, messages=messages)
            except APIError as error:  # The library knows whether one of its limits was the cause.
                return vf.ProgramResult(exit_code=1, stdout="", stderr=str(error))
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


def _part_of(episode: Episode) -> str:
    return "{family}-{level}".format_map(episode.matchup.game.parameters)


def _opening(episode: Episode) -> dict[str, str]:
    system, request = episode.messages
    return {"system_prompt": system["content"], "prompt": request["content"]}


def _reply(segment: vf.Segment, trace: vf.Trace) -> Reply:
    is_cut = trace.calls[-1].finish_reason == "length"
    return Reply(text=segment.last_reply, finish="truncated" if is_cut else "stop")


def _record(episode: Episode, seat: str, reward: Reward, trace: vf.Trace) -> None:
    turns = [turn for turn in episode.turns if turn.seat == seat]
    regrets = [turn.regret for turn in turns if turn.regret is not None]
    figures = {
        "score": episode.scores[seat],
        "payoff": episode.payoffs[seat],
        "regret": sum(regrets) if regrets else None,
        "failures": sum(turn.outcome != "ok" for turn in turns),
    }
    trace.record_reward(reward, final_reward(episode, seat, reward))
    trace.record_metrics({name: value for name, value in figures.items() if value is not None})
    trace.info |= {"seat": seat, "turns": [asdict(turn) for turn in turns]}
