"""ReAct (Yao et al. 2023): a thought, one action and its observation, until the answer is known."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Literal

from pydantic import Field, field_validator

from stridelab.agents.base.context import Asking
from stridelab.agents.base.design import Options
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.toolkits import find_toolkit
from stridelab.agents.operations.toolkit_design import OperatingDesign
from stridelab.agents.prompting.answer_line import (
    read_decision,
    state_format,
    state_problem,
    value_grammar,
)
from stridelab.agents.tool_using.loop import OBSERVATION, ToolLoop, calls_natively
from stridelab.agents.tool_using.tools import (
    ADVISER_TOOL,
    CallableTool,
    FunctionsOption,
    adviser_tool,
    check_distinct,
    functions_in,
    operation_tools,
    outcome_of,
    typed_tool,
)
from stridelab.core.decision import Decision
from stridelab.core.events import Call, Thought
from stridelab.core.spaces import Action
from stridelab.core.toolkit import Toolkit
from stridelab.core.view import View
from stridelab.games import GAMES
from stridelab.models.pool import split_name
from stridelab.models.protocol import Message, assistant, system, user
from stridelab.reasoning.calls import LITERAL_GRAMMAR, call_grammar, observation, write_call
from stridelab.reasoning.demonstration import describe_problem, example_traces
from stridelab.reasoning.thoughts import reasoning_in
from stridelab.reasoning.workspace import Workspace, plain
from stridelab.text import gbnf
from stridelab.text.display import format_action

STEP_TOKENS = 400
CALLS_DEMONSTRATED = 30

SYSTEM = Prompt(
    "react-system",
    "You make decisions with tools, which do the arithmetic exactly.\n\n{rules}\n\n"
    "Tools:\n{tools}\n\n{protocol} {thinking}",
)
TEXT_PROTOCOL = Prompt(
    "react-text",
    'To use a tool, end your reply with one line "Action: NAME(ARGUMENT=VALUE)" and wait for its '
    "observation. When you know the decision, give the answer instead of an action.",
)
NATIVE_PROTOCOL = Prompt(
    "react-native", "Call the tools that you need. When you know the decision, answer in text."
)
THINKING = Prompt(
    "react-thinking", 'Start each reply with a line "Thought: ...": what you know and need next.'
)
NO_THINKING = Prompt("act-only-thinking", "Write no thoughts or explanations.")
PROBLEM = Prompt("react-problem", "New problem.\n{problem}\n{format}")
REMINDER = Prompt("react-reminder", "Use one of the tools, or give the answer. {format}")


class ReactOptions(Options):
    protocol: Literal["auto", "text", "native"] = "auto"
    """How tools are called. `auto` is native for hosted providers, and text for other servers."""
    max_steps: int = Field(60, ge=1, le=10_000)
    """The most replies for one decision."""
    tools: FunctionsOption = ()
    """A Python file whose typed, documented functions are further tools."""
    adviser: str | None = None
    """Another model, which the agent may ask as a tool."""

    @field_validator("adviser")
    @classmethod
    def _names_a_model(cls, name: str | None) -> str | None:
        if name is not None and not name.startswith("own:"):
            split_name(name)
        return name

    def further_tools(self) -> list[str]:
        names = [function.__name__ for function in functions_in(self.tools)]
        return [*names, ADVISER_TOOL] if self.adviser else names


class React(OperatingDesign):
    """Alternates a thought, one call of an operation or tool, and its observation."""

    name = "react"
    options: ReactOptions
    thinks: ClassVar[bool] = True

    @classmethod
    def check(cls, options: Any, view: View) -> None:
        names = options.further_tools()
        if not names or _toolkit(view):
            names += [each.call_name() for each in find_toolkit(view, cls.name).operations]
        check_distinct(names)

    async def decide(self, view: View) -> Decision:
        context, protocol = self.context, self.options.protocol
        workspace = self.workspace_at(view) if _toolkit(view) else None
        native = calls_natively(context.seat.model) if protocol == "auto" else protocol == "native"
        loop = ToolLoop(
            context,
            self._tools(workspace),
            native=native,
            variables=workspace.memory.variables if workspace else dict,
            on_step=partial(self._record, workspace=workspace),
        )

        async def conclude(text: str) -> Decision:
            decision = read_decision(text, view)
            self._record(text, [], workspace, decision.action)
            return decision.model_copy(update={"reasoning": "\n".join([*loop.transcript, text])})

        how = Asking("act", STEP_TOKENS, grammar=step_grammar(view, loop.tools, self.thinks))
        reminder = context.words(REMINDER, format=state_format(context, view))
        opening = self._opening(view, workspace, loop)
        return await loop.run(opening, how, conclude, reminder, self.options.max_steps)

    def _tools(self, workspace: Workspace | None) -> list[CallableTool]:
        options, context = self.options, self.context
        tools = operation_tools(workspace) if workspace else []
        tools += [
            typed_tool(f, partial(outcome_of, f), context) for f in functions_in(options.tools)
        ]
        return [*tools, adviser_tool(options.adviser, context)] if options.adviser else tools

    def _record(
        self,
        text: str,
        calls: Sequence[Call],
        workspace: Workspace | None,
        answer: Action | None = None,
    ) -> None:
        thought = Thought(
            text=text,
            calls=tuple(calls),
            error=next((call.error for call in calls if call.error), None),
            answer=plain(answer),
            memory=workspace.memory.describe() if workspace else "",
        )
        self.context.record(thought)

    def _opening(self, view: View, workspace: Workspace | None, loop: ToolLoop) -> list[Message]:
        context, words = self.context, self.context.words
        opening = words(
            SYSTEM,
            rules=view.general_rules,
            tools="\n".join(tool.describe() for tool in loop.tools.values()),
            protocol=words(NATIVE_PROTOCOL if loop.native else TEXT_PROTOCOL),
            thinking=words(THINKING if self.thinks else NO_THINKING),
        )
        example = self._example(view, workspace.toolkit) if workspace else []
        # Operations read the instance for themselves, but other tools have to be told it.
        if workspace is None:
            problem = state_problem(context, view)
        elif self.options.further_tools():
            problem = f"{view.describe_instance()}\n{describe_problem(workspace.memory)}"
        else:
            problem = describe_problem(workspace.memory)
        request = user(words(PROBLEM, problem=problem, format=state_format(context, view)))
        if loop.native and example:
            # Some providers refuse a history with tool calls that they did not sign.
            told = "\n".join(message.text for message in example)
            opening, example = f"{opening}\n\nAn example, with its calls written out:\n{told}", []
        return [system(opening), *example, request]

    def _example(self, played: View, toolkit: Toolkit) -> list[Message]:
        """The shortest trace of the reference algorithm on another instance, as an exchange."""
        words = self.context.words
        traces = [t for t in example_traces(toolkit, GAMES.find(played.game)) if t.view != played]
        if not traces:
            return []
        shown = min(traces, key=lambda trace: len(trace.calls))
        view, calls = shown.view, shown.calls
        problem = describe_problem(toolkit.memory(view))
        messages = [user(words(PROBLEM, problem=problem, format=state_format(self.context, view)))]
        skipped = range(CALLS_DEMONSTRATED // 2, len(calls) - CALLS_DEMONSTRATED // 2)
        for number, call in enumerate(calls):
            if number not in skipped:
                thought = f"Next comes {call.operation}."
                thought = thought if number else reasoning_in(shown.program)
                step = f"Action: {write_call(call.operation, call.arguments)}"
                result = observation(call)
                if skipped and number + 1 == skipped.start:
                    result += f"\n({len(skipped)} more steps like these are left out.)"
                messages += [self._turn(thought, step), user(words(OBSERVATION, result=result))]
        return [*messages, self._turn("That settles it.", f"Answer: {format_action(shown.answer)}")]

    def _turn(self, thought: str, step: str) -> Message:
        return assistant(f"Thought: {thought}\n{step}" if self.thinks else step)


class ActOnly(React):
    """Control: `react` with the same tools and example, but no thoughts."""

    name = "act-only"
    thinks = False


def step_grammar(view: View, tools: Mapping[str, CallableTool], thinks: bool) -> str:
    """GBNF for one step: any tool with any arguments, or any answer."""
    calls = [call_grammar(tool.name, tool.arguments, "value") for tool in tools.values()]
    thought = r'"Thought: " line "\n" ' if thinks else ""
    message = r'("Message: " line "\n")? ' if view.takes_message else ""
    answer = f'{message}"Answer: " {value_grammar(view.space) or "line"}'
    return gbnf.rules(
        root=f'{thought}("Action: " call | {answer})',
        call=calls,
        value=[LITERAL_GRAMMAR, '"true"', '"false"', '"null"', "list", "record"],
        list=gbnf.list_of("value"),
        record=r'"{" [^}\n]* "}"',
        line=gbnf.LINE,
    )


def _toolkit(view: View) -> Toolkit | None:
    return GAMES.find(view.game).toolkit_for(view)
