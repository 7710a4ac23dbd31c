"""The tools with which an assistant takes a seat and is scored."""

import secrets
from typing import Annotated, Any

from pydantic import Field

from stridelab.agents.base.replies import read_value
from stridelab.agents.base.talk import MAX_MESSAGE_LENGTH
from stridelab.core.decision import Decision
from stridelab.core.events import Decided
from stridelab.core.records import Trial
from stridelab.errors import DecisionError, InputError
from stridelab.mcp.client_trial import ClientTrial, plan_client_trial
from stridelab.mcp.sessions import SessionId, Sessions
from stridelab.tools.arguments import GameLoader, GameName, Instance, Parameters, Seed, Written
from stridelab.tools.paging import Pager
from stridelab.values import Described, Frozen


class Verdict(Frozen):
    """One of the client's moves. The score is null where the game defines none."""

    kind: str
    action: Any = None
    optimal: bool | None
    regret: float | None
    best: Any = None


class Review(Described):
    """How a game went. A list or table that is null was too large, and is named in `left_out`."""

    payoffs: dict[str, float | None] | None = None
    agents: dict[str, str] | None = None
    score: float | None
    """1 for the best play against these opponents, and 0 for random play."""
    score_note: str | None
    """What a reader of the score must know, or why there is none."""
    decisions: int
    optimal_rate: float | None
    total_regret: float | None
    refused_moves: int
    operations_called: int
    seed: int
    """With it, the same game can be played again."""
    moves: list[Verdict] | None = None


class Turn(Described):
    session: str
    seat: str
    briefing: str | None
    """The rules and all that the seat knows of the instance. Left out after a move."""
    notes: list[str]
    """What was assumed or ignored in reading the problem. Given with the briefing."""
    last_move: Verdict | None
    situation: str
    question: str | None
    """Null once the game is over."""
    legal_actions: str | None
    takes_message: bool
    review: Review | None
    """Given once the game is over."""
    left_out: list[str]


class PlayTools:
    def __init__(self, games: GameLoader, sessions: Sessions, pager: Pager) -> None:
        self._games = games
        self._sessions = sessions
        self._pager = pager

    async def start_game(
        self,
        game: GameName,
        parameters: Parameters = "",
        instance: Instance = "",
        seat: Annotated[str, Field(description="Your role. By default, the first.")] = "",
        opponent: Annotated[
            str,
            Field(
                description="Who takes the other seats: reference (the game's own algorithm, the "
                "default where it has one), random, greedy, or in the open auction rule."
            ),
        ] = "",
        seed: Annotated[
            Seed, Field(description="Repeats a game. Leave it out, and it is secret until the end.")
        ] = None,
    ) -> Turn:
        """Take a seat in a game, in which each of your moves is scored against the best one.

        Parameters that are left open are drawn. Move with make_move. The session also has a
        working memory, if the game has operations: see show_workspace.
        """
        chosen = self._games.game(game, parameters, instance)
        seat = seat or chosen.seats[0]
        plan = plan_client_trial(
            chosen, seat, opponent, secrets.randbits(48) if seed is None else seed
        )
        self._sessions.make_room()
        match = ClientTrial(plan, seat, chosen.notes)
        try:
            await match.settle()
        except BaseException:
            match.close()
            raise
        return await self.show_turn(self._sessions.add(match))

    async def make_move(
        self,
        session: SessionId,
        action: Annotated[
            Written, Field(description="The action alone and unrounded: accept, 7.5 or [1, 0.25].")
        ],
        message: Annotated[
            str, Field(description="Words for the other seats, if the turn takes a message.")
        ] = "",
    ) -> Turn:
        """Make your move, and get its score and your next turn. An illegal move is not played."""
        match = self._match(session)
        if await match.settle() is not None:
            raise InputError("this game is over; show_turn gives its review")
        if message and not match.view.takes_message:
            raise InputError("this turn takes no message; leave it out")
        if len(message) > MAX_MESSAGE_LENGTH:
            raise InputError(f"message: longer than the limit of {MAX_MESSAGE_LENGTH} characters")
        try:
            chosen = read_value(action, match.view.space)
        except DecisionError:
            match.refused_moves += 1
            raise
        match.move(Decision(action=chosen, message=message or None, source="person"))
        return await self._turn(session, briefing=None)

    async def show_turn(self, session: SessionId) -> Turn:
        """Show a game's rules and where it stands, or its review if it is over."""
        match = self._match(session)
        await match.settle()
        briefing = f"{match.view.general_rules}\n\n{match.view.describe_instance()}"
        return await self._turn(session, self._pager.text(briefing))

    def _match(self, session: str) -> ClientTrial:
        match = self._sessions.find(session)
        if not isinstance(match, ClientTrial):
            raise InputError(f"{session} is a workspace, not a game; start_game begins one")
        return match

    async def _turn(self, session: str, briefing: str | None) -> Turn:
        match = self._match(session)
        trial = await match.settle()
        view, pager = match.view, self._pager
        review, left_out = (None, []) if trial is None else self._review(match, trial)
        last_move = None
        if match.decisions and match.has_secrets and trial is None:
            left_out.append("Scores come at the end, as they could give hidden values away.")
        elif match.decisions:
            shown, notes = pager.fit(_verdict(match.decisions[-1]))
            last_move, left_out = Verdict(**shown), [*left_out, *notes]
        return Turn(
            session=session,
            seat=match.seat,
            briefing=briefing,
            notes=match.notes if briefing else [],
            last_move=last_move,
            situation=pager.text(view.describe_situation(), keep_end=True),
            question=None if trial else pager.text(view.question()),
            legal_actions=None if trial else pager.text(view.space.describe()),
            takes_message=view.takes_message and trial is None,
            review=review,
            left_out=left_out,
        )

    def _review(self, match: ClientTrial, trial: Trial) -> tuple[Review, list[str]]:
        scores = [decided.score for decided in match.decisions]
        verdicts = [score.optimal for score in scores if score.optimal is not None]
        regrets = [score.regret for score in scores if score.regret is not None]
        shown, left_out = self._pager.fit(
            {
                "payoffs": trial.result.payoffs,
                "agents": {role: seat.agent for role, seat in match.plan.cell.seats.items()},
                "moves": [_verdict(decided) for decided in match.decisions],
            }
        )
        losses = (trial.losses or {})[match.seat]
        review = Review(
            **shown,
            score=losses.score,
            score_note=losses.note,
            decisions=len(scores),
            optimal_rate=sum(verdicts) / len(verdicts) if verdicts else None,
            total_regret=sum(regrets) if regrets else None,
            refused_moves=match.refused_moves,
            operations_called=match.operations_called,
            seed=match.plan.seed,
        )
        return review, left_out


def _verdict(decided: Decided) -> Verdict:
    score = decided.score
    return Verdict(
        kind=decided.kind,
        action=decided.action,
        optimal=score.optimal,
        regret=score.regret,
        best=score.best,
    )
