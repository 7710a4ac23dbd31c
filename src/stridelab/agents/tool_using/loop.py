"""The tool loop: a model calls tools and sees their results, until it replies without a call."""

import io
import re
import tokenize
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from pydantic import JsonValue

from stridelab.agents.base.context import Asking, Context, Conversation
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.replies import usable_text
from stridelab.agents.tool_using.tools import CallableTool
from stridelab.core.events import Call
from stridelab.errors import DecisionError, InputError, unknown_name
from stridelab.files.documents import parse_json
from stridelab.models.protocol import Message, Reply, ToolCall, assistant
from stridelab.reasoning.calls import observation, read_call, write_call
from stridelab.reasoning.workspace import plain

NATIVE_PROVIDERS = ("openai", "anthropic", "google", "openrouter", "azure", "bedrock", "vertex")
OBSERVATION = Prompt("react-observation", "Observation: {result}")

_ACTION = re.compile(r"^[^\w\n]*action(?: \d+)?[* ]*:[* ]*(.*)$", re.IGNORECASE | re.MULTILINE)

ResultT = TypeVar("ResultT")


def calls_natively(model: str | None) -> bool:
    """Hosted providers all take native tool calls. Other servers and own models may not."""
    return str(model).partition(":")[0] in NATIVE_PROVIDERS


class ToolLoop:
    """One conversation with tools, called natively or by a line `Action: NAME(ARGUMENT=VALUE)`."""

    def __init__(
        self,
        context: Context,
        tools: Iterable[CallableTool],
        *,
        native: bool,
        observe: Callable[[Call], str] = observation,
        variables: Callable[[], Mapping[str, JsonValue]] = dict,
        on_step: Callable[[str, Sequence[Call]], None] = lambda text, calls: None,
    ) -> None:
        """`observe` words a result for the model, and a written call may name the `variables`."""
        self.tools = {tool.name: tool for tool in tools}
        self.native = native
        self.transcript: list[str] = []
        """What the model said, called and saw."""
        self._context = context
        self._observe, self._variables, self._on_step = observe, variables, on_step

    async def run(
        self,
        opening: Sequence[Message],
        how: Asking,
        conclude: Callable[[str], Awaitable[ResultT]],
        reminder: str,
        max_steps: int,
    ) -> ResultT:
        """What `conclude` makes of the last reply. A `DecisionError` of its is sent back."""
        if self.native:
            how = replace(how, grammar=None, tools=tuple(t.native() for t in self.tools.values()))
        conversation = Conversation(self._context, opening, how)

        async def respond(reply: Reply) -> ResultT | None:
            if reply.tool_calls:
                await self._call_natively(reply, conversation)
            elif action := _ACTION.search(text := usable_text(reply)):
                await self._call_in_text(action, conversation)
            else:
                return await conclude(text)
            return None

        return await conversation.run(respond, reminder, max_steps)

    async def _call_in_text(self, action: re.Match[str], conversation: Conversation) -> None:
        # Whatever follows the first action is the model imagining its result.
        step = action.string[: _end_of_call(action)]
        conversation.messages[-1] = assistant(step)
        written = read_call(step[action.start(1) :], self._variables())
        if written.name not in self.tools:
            raise DecisionError("illegal", unknown_name("tool", written.name, self.tools))
        tool = self.tools[written.name]
        call = await tool.use(written.arguments(tool.parameters))
        self._on_step(step, [call])
        conversation.say(seen := self._context.words(OBSERVATION, result=self._observe(call)))
        self.transcript += [step, seen]

    async def _call_natively(self, reply: Reply, conversation: Conversation) -> None:
        self.transcript += filter(None, [reply.text])
        calls = []
        for asked in reply.tool_calls:
            calls.append(call := await self._use(asked))
            seen = self._observe(call)
            conversation.messages.append(Message(role="tool", text=seen, tool_call_id=asked.id))
            self.transcript.append(f"{write_call(call.operation, call.arguments)} -> {seen}")
        self._on_step(reply.text, calls)

    async def _use(self, asked: ToolCall) -> Call:
        """Run a native tool call. An error becomes its result, since providers require one."""
        try:
            if asked.name not in self.tools:
                raise InputError(unknown_name("tool", asked.name, self.tools))
            arguments = plain(parse_json(asked.arguments or "{}"))
            if not isinstance(arguments, dict):
                raise InputError("the arguments must be one JSON object")
        except InputError as error:
            return Call(operation=asked.name, arguments={}, error=str(error))
        return await self.tools[asked.name].use(arguments)


def _end_of_call(action: re.Match[str]) -> int:
    """The end of the action's line, or of the later line on which its brackets close."""
    lines = io.StringIO(action.string[action.start(1) :])
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(lines.readline):
            if token.type == tokenize.NEWLINE:
                return len(action.string[: action.start(1) + lines.tell()].rstrip())
    return action.end()
