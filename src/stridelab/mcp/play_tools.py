"""The tools with which an assistant takes a seat and is scored."""

import secrets
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from stridelab.adapters.episode import Episode
from stridelab.adapters.matchup import LEARNER, Matchup
from stridelab.agents.base.design import DESIGNS
from stridelab.agents.base.replies import read_value
from stridelab.agents.base.talk import MAX_MESSAGE_LENGTH
from stridelab.core.chance import Chance
from stridelab.core.decision import Decision
from stridelab.core.events import Decided
from stridelab.core.game import Game
from stridelab.core.stepper import first_view
from stridelab.errors import DecisionError, InputError
from stridelab.mcp.sessions import Session, SessionId, SessionTools
from stridelab.runs.seating import seat_game, stated_seats, with_seats
from stridelab.runs.ticks import with_tick
from stridelab.tools.arguments import GameName, Instance, Parameters, Seed, Written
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


class Match(Session):
    """An episode, in which the client has one seat."""

    def __init__(self, episode: Episode, notes: Sequence[str]) -> None:
        self.episode = episode
        (self.seat,) = episode.matchup.learners
        self.refused_moves = 0
        super().__init__(episode.view(self.seat), notes)

    @property
    def is_over(self) -> bool:
        return self.episode.is_over


class PlayTools(SessionTools):
    def start_game(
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
        chosen = self.games.game(game, parameters, instance)
        matchup = _matchup(chosen, seat or chosen.seats[0], opponent)
        self.sessions.make_room()
        episode = Episode(matchup, Chance(secrets.randbits(48) if seed is None else seed))
        return self.show_turn(self.sessions.add(Match(episode, chosen.notes)))

    def make_move(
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
        if match.is_over:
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
        match.episode.play(Decision(action=chosen, message=message or None, source="person"))
        match.view = match.episode.view(match.seat)
        return self._turn(session, briefing=None)

    def show_turn(self, session: SessionId) -> Turn:
        """Show a game's rules and where it stands, or its review if it is over."""
        view = self._match(session).view
        briefing = f"{view.general_rules}\n\n{view.describe_instance()}"
        return self._turn(session, self.pager.text(briefing))

    def _match(self, session: str) -> Match:
        match = self.sessions.find(session)
        if not isinstance(match, Match):
            raise InputError(f"{session} is a workspace, not a game; start_game begins one")
        return match

    def _turn(self, session: str, briefing: str | None) -> Turn:
        match = self._match(session)
        episode, view, pager, is_over = match.episode, match.view, self.pager, match.is_over
        review, left_out = self._review(match) if is_over else (None, [])
        last_move = None
        if episode.moments and not is_over and episode.scorer.instance.hidden_from(match.seat):
            left_out.append("Scores come at the end, as they could give hidden values away.")
        elif episode.moments:
            shown, notes = pager.fit(_verdict(episode.moments[-1][1]))
            last_move, left_out = Verdict(**shown), [*left_out, *notes]
        return Turn(
            session=session,
            seat=match.seat,
            briefing=briefing,
            notes=match.notes if briefing else [],
            last_move=last_move,
            situation=pager.text(view.describe_situation(), keep_end=True),
            question=None if is_over else pager.text(view.question()),
            legal_actions=None if is_over else pager.text(view.space.describe()),
            takes_message=view.takes_message and not is_over,
            review=review,
            left_out=left_out,
        )

    def _review(self, match: Match) -> tuple[Review, list[str]]:
        episode = match.episode
        moves = [_verdict(decided) for _, decided in episode.moments]
        verdicts = [move.optimal for move in moves if move.optimal is not None]
        regrets = [move.regret for move in moves if move.regret is not None]
        payoffs = episode.scorer.instance.result(episode.state).payoffs
        agents = {role: seat.agent for role, seat in episode.matchup.seats.items()}
        shown, left_out = self.pager.fit({"payoffs": payoffs, "agents": agents, "moves": moves})
        losses = episode.losses[match.seat]
        review = Review(
            **shown,
            score=losses.score,
            score_note=losses.note,
            decisions=len(moves),
            optimal_rate=sum(verdicts) / len(verdicts) if verdicts else None,
            total_regret=sum(regrets) if regrets else None,
            refused_moves=match.refused_moves,
            operations_called=match.operations_called,
            seed=episode.chance.seed,
        )
        return review, left_out


def _matchup(game: Game, seat: str, opponent: str) -> Matchup:
    """The game with the client in `seat`.

    Other seats get `opponent`, or else the agent that the instance states, or else the strongest
    one that needs no model.
    """
    game, client = with_tick(with_seats(game, [seat])), LEARNER.agent
    programs = [n for n, design in DESIGNS.all().items() if not design.uses_model and n != client]
    if opponent and opponent not in programs:
        raise InputError(f"opponent: choose an agent that needs no model: {', '.join(programs)}")
    instance, wishes = game.sample, {seat: client}
    seating = stated_seats(instance)
    for role in game.seats:
        stated = seating.get(role, {}).get("agent")
        best = "reference" if game.rules.toolkit_for(first_view(instance, role)) else "random"
        wishes.setdefault(role, opponent or (str(stated) if stated in programs else best))
    return Matchup(*seat_game(game, {}, wishes, None))


def _verdict(decided: Decided) -> Verdict:
    score = decided.score
    return Verdict(
        kind=decided.kind,
        action=decided.action,
        optimal=score.optimal,
        regret=score.regret,
        best=score.best,
    )
