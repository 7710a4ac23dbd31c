"""The tools that work through a game's operations, over a working memory."""

from typing import Annotated, Any

from pydantic import Field

from stridelab.core.spaces import Nothing
from stridelab.core.toolkit import OperationError
from stridelab.errors import DecisionError, InputError, noting
from stridelab.mcp.sessions import Session, SessionId, SessionTools
from stridelab.reasoning.demonstration import describe_problem
from stridelab.reasoning.workspace import Workspace, describe_call, describe_range
from stridelab.tools.arguments import GameName, Instance, Parameters, Written, read_json
from stridelab.values import Described

CALLS_SHOWN = 10


class Desk(Described):
    session: str
    notes: list[str]
    """What was assumed or ignored in reading the problem. Tell the user."""
    problem: str
    """The decision that is due, the variables that programs can read, and what is in memory."""
    operations: list[str]
    ranges: list[str]
    """The legal values of the operations' arguments."""
    algorithm: str
    """A program over the operations that finds the best action."""


class Called(Described):
    result: Any = None
    """Unrounded. Null if the operation only writes to working memory."""
    memory: str
    left_out: list[str]


class Ran(Described):
    answer: Any = None
    """What the program passed to `answer`, unrounded."""
    fault: str | None
    """Why that answer is not a legal action, if it is not."""
    printed: str
    calls: int
    last_calls: list[str]
    """Rounded. To see an earlier result, print it."""
    memory: str
    left_out: list[str]


class OperationTools(SessionTools):
    def open_workspace(
        self,
        game: GameName,
        parameters: Parameters = "",
        instance: Instance = "",
        seat: Annotated[str, Field(description="By default, the seat whose turn it is.")] = "",
        history: Annotated[
            Written, Field(description='A JSON list of the moves so far, such as [80, "reject"].')
        ] = "",
        facts: Annotated[
            Written,
            Field(description='A JSON object. For a process: {"step": 2, "state": "worn"}.'),
        ] = "",
    ) -> Desk:
        """Open a working memory on one decision, at the start of a game or in its middle.

        Large tables stay in it. Work on it with call_operation or run_thought.
        """
        chosen = self.games.game(game, parameters, instance)
        known = read_json("facts", facts, dict)
        if misplaced := known.keys() & {"self", "seat", "history"}:
            raise InputError(f"facts: {min(misplaced)!r} is not a fact")
        with noting() as notes:
            view = chosen.view(seat or None, read_json("history", history, list), **known)
        session = Session(view, [*chosen.notes, *notes])
        _at_a_decision(session)
        self.sessions.make_room()
        return self.show_workspace(self.sessions.add(session))

    def show_workspace(self, session: SessionId) -> Desk:
        """Show the operations and the working memory of a workspace, or of your seat in a game."""
        held = self.sessions.find(session)
        workspace = _at_a_decision(held)
        memory, toolkit = workspace.memory, workspace.toolkit
        return Desk(
            session=session,
            notes=held.notes,
            problem=self.pager.text(describe_problem(memory), keep_end=True),
            operations=[operation.describe() for operation in toolkit.operations],
            ranges=[f"{name}: {describe_range(legal)}" for name, legal in memory.ranges().items()],
            algorithm=toolkit.thought_for(toolkit.examples[-1]) if toolkit.examples else "",
        )

    def call_operation(
        self,
        session: SessionId,
        operation: Annotated[str, Field(description="Its name, such as add_reward.")],
        arguments: Annotated[
            Written, Field(description='A JSON object, such as {"step": 4}.')
        ] = "",
    ) -> Called:
        """Do one exact step of an algorithm in working memory. For many steps, use run_thought."""
        held = self.sessions.find(session)
        workspace = _at_a_decision(held)
        call = workspace.call(operation, read_json("arguments", arguments, dict))
        if call.error is not None:
            raise OperationError(call.error)
        held.operations_called += 1
        shown, left_out = self.pager.fit({"result": call.result})
        return Called(**shown, memory=workspace.memory.describe(), left_out=left_out)

    def run_thought(
        self,
        session: SessionId,
        program: Annotated[str, Field(description="Python, which may end with answer(VALUE).")],
    ) -> Ran:
        """Run a short program over the operations and variables, in a sandbox with no files.

        Its variables and functions last for the session. In a game, its answer is not played.
        """
        held = self.sessions.find(session)
        attempt = _at_a_decision(held).think(program)
        thought, fault = attempt.thought, None
        calls = len(thought.calls) + thought.calls_left_out
        held.operations_called += calls
        if thought.error is not None:
            printed = thought.printed and f"\nBefore that it printed:\n{thought.printed}"
            raise OperationError(f"{thought.error}{printed}")
        try:
            if attempt.answered:
                held.view.space.check(thought.answer)
        except DecisionError as error:
            fault = self.pager.text(error.fault)
        shown, left_out = self.pager.fit({"answer": thought.answer})
        return Ran(
            **shown,
            fault=fault,
            printed=thought.printed,
            calls=calls,
            last_calls=[describe_call(call) for call in thought.calls[-CALLS_SHOWN:]],
            memory=thought.memory,
            left_out=left_out,
        )


def _at_a_decision(session: Session) -> Workspace:
    if isinstance(session.view.space, Nothing):
        raise InputError(f"the seat {session.view.seat!r} has nothing to decide now")
    return session.workspace()
