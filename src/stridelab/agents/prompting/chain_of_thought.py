"""The STRIDE paper's baselines: reasoning in words, with or without a code interpreter."""

import asyncio
from functools import cache
from typing import Any

from pydantic import Field

from stridelab.agents.base.context import Asking, Context, Conversation
from stridelab.agents.base.design import Design, Options
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.replies import answer_format, usable_text
from stridelab.agents.base.toolkits import find_toolkit, new_sandbox, with_sandbox_limits
from stridelab.agents.prompting.answer_line import (
    ask_for_decision,
    read_decision,
    state_format,
    state_problem,
)
from stridelab.core.decision import Decision
from stridelab.core.events import Thought
from stridelab.core.rules import Rules
from stridelab.core.toolkit import Toolkit
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError
from stridelab.games import GAMES
from stridelab.models.protocol import Message, Reply, assistant, system, user
from stridelab.reasoning.demonstration import example_traces
from stridelab.reasoning.sandbox import SEARCH_ROOM, SEARCH_SECONDS, Execution, Sandbox
from stridelab.reasoning.thoughts import code_blocks, fenced, same_code
from stridelab.text.display import format_action

ASKING = Asking(answer_tokens=2000)

SYSTEM = Prompt(
    "cot-system",
    "You are an expert in decision theory and game theory, playing the game below. Choose what "
    "is best for you over the whole game, given that any others do the same for themselves."
    "\n\n{rules}",
)
REQUEST = Prompt(
    "cot-request",
    "{problem}\n\nThink step by step: name the method that solves this, and carry it out. {format}",
)
INTERPRETER = Prompt(
    "cot-code-interpreter",
    "You have a Python interpreter. To use it, end your reply with a ```python block and no "
    "answer; you are then shown what it prints. It has math, itertools and functools, but no "
    "NumPy, files or network. The dictionary `facts` holds the problem's data, exactly, under "
    "these keys: {keys}.",
)
OUTPUT = Prompt("cot-code-output", "The code printed:\n{output}\n\nGo on. {format}")


class ChainOfThought(Design):
    """Baseline: reads the whole problem and reasons step by step in words."""

    name = "cot"

    async def decide(self, view: View) -> Decision:
        context = self.context
        rules = context.words(SYSTEM, rules=view.general_rules)
        messages = [system(rules), user(_request(context, view))]
        return await ask_for_decision(context, view, messages, ASKING)


class CodeOptions(Options):
    max_programs: int = Field(5, ge=1, le=100)
    """The most programs for one decision."""


class ChainOfThoughtWithCode(Design):
    """Baseline: reasons step by step and may run its own Python in the sandbox, without NumPy."""

    name = "cot-code"
    aid = "with code"
    options: CodeOptions

    def examples(self, view: View) -> tuple[list[Message], str | None]:
        """The turns that come before the problem, and the code that they show."""
        return [], None

    async def decide(self, view: View) -> Decision:
        context, facts = self.context, facts_of(view)
        interpreter = with_sandbox_limits(
            context, context.words(INTERPRETER, keys=describe_keys(facts))
        )
        sandbox = new_sandbox(context, SEARCH_SECONDS, SEARCH_ROOM)
        rules = context.words(SYSTEM, rules=view.general_rules)
        opening = system(f"{rules}\n\n{interpreter} {sandbox.describe_limits()}")
        examples, shown = self.examples(view)
        messages = [opening, *examples, user(_request(context, view))]
        conversation = Conversation(context, messages, ASKING)
        ran: list[str] = []
        limited = False

        async def respond(reply: Reply) -> Decision | None:
            nonlocal limited
            text = usable_text(reply)
            program = "\n".join(code_blocks(text))
            # An answer beside new code is a guess at its output, so the code runs first.
            is_new = program and not any(same_code(program, earlier) for earlier in ran)
            if not is_new or len(ran) == self.options.max_programs:
                return read_decision(text, view)
            ran.append(program)
            execution = await asyncio.to_thread(sandbox.run, program, {"facts": facts}, {}, 1000)
            self._record(program, execution, shown)
            limited = execution.unsupported
            lines = [execution.printed.rstrip(), execution.error or execution.shown]
            output = "\n".join(filter(None, lines)) or "(nothing)"
            conversation.say(_output(context, view, output))
            return None

        try:
            return await conversation.run(respond, answer_format(view.space))
        except DecisionError as error:
            if limited and error.outcome == "unreadable":
                raise DecisionError("unsupported", error.fault, error.reply) from None
            raise

    def _record(self, program: str, execution: Execution, shown: str | None) -> None:
        thought = Thought(
            text=program,
            printed=execution.printed,
            error=execution.error,
            unsupported=execution.unsupported,
            copied=None if shown is None else same_code(program, shown),
        )
        self.context.record(thought)


class FewShotChainOfThoughtWithCode(ChainOfThoughtWithCode):
    """Baseline: `cot-code` after a worked example that solves another instance in plain Python."""

    name = "few-shot-cot-code"

    @classmethod
    def check(cls, options: Options, view: View) -> None:
        if find_toolkit(view, cls.name).worked_code is None:
            raise InputError(f"{cls.name} needs a worked example, and {view.game} has none")

    def examples(self, view: View) -> tuple[list[Message], str | None]:
        toolkit = find_toolkit(view, self.name)
        assert toolkit.worked_code is not None
        example, printed, action = worked_in_code(toolkit, GAMES.find(view.game))
        turns = [
            user(_request(self.context, example)),
            assistant(f"I will carry out the method in code.\n{fenced(toolkit.worked_code)}"),
            user(_output(self.context, example, printed)),
            assistant(f"Answer: {action}"),
        ]
        return turns, toolkit.worked_code


@cache
def worked_in_code(toolkit: Toolkit, rules: type[Rules[Any]]) -> tuple[View, str, str]:
    """The toolkit's first example, what its worked code prints, and the right answer."""
    solved = example_traces(toolkit, rules)[0]
    view = solved.view
    program = toolkit.worked_code or ""
    sandbox = Sandbox(max_seconds=SEARCH_SECONDS, room=SEARCH_ROOM)
    execution = sandbox.run(program, {"facts": facts_of(view)}, {}, 1000)
    if execution.error is not None:
        raise InputError(f"{rules.name}: its worked code fails: {execution.error}")
    return view, execution.printed.strip(), format_action(solved.answer)


def facts_of(view: View) -> dict[str, Any]:
    """The view's data, less the fields that are for operations alone, marked `repr=False`."""
    unshown = {name for name, field in type(view).model_fields.items() if not field.repr}
    return view.model_dump(mode="json", exclude={"game", "space", "takes_message", *unshown})


def describe_keys(facts: dict[str, Any]) -> str:
    return ", ".join(
        f"{key} ({describe_keys(value)})" if isinstance(value, dict) and len(value) < 20 else key
        for key, value in facts.items()
    )


def _request(context: Context, view: View) -> str:
    problem = state_problem(context, view)
    return context.words(REQUEST, problem=problem, format=state_format(context, view))


def _output(context: Context, view: View, output: str) -> str:
    return context.words(OUTPUT, output=output, format=answer_format(view.space))
