"""The tools on the official SDK's server, with portable schemas and readable errors."""

import asyncio
import json
from functools import partial
from inspect import cleandoc
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, Tool, ToolAnnotations
from pydantic import ValidationError

import stridelab
from stridelab.errors import StridelabError, shorten, unknown_name
from stridelab.mcp.operation_tools import OperationTools
from stridelab.mcp.play_tools import PlayTools
from stridelab.mcp.sessions import Sessions
from stridelab.text.display import printable
from stridelab.tools.arguments import GameLoader, files_in
from stridelab.tools.paging import Pager
from stridelab.tools.solving import SolverTools
from stridelab.values import Frozen, explain

MAX_ERROR_LENGTH = 2000
INSTRUCTIONS = """\
Exact answers to decision problems and games. You state the problem, and a solver does the sums.
- Most decisions, with or without rivals: write them as a rules file for solve_rules.
- Bargaining over a price with an offer on the table: negotiate.
- Auctions with a range of values, bargaining from its start, VCG prices, MDP tables: \
describe_game, then solve.
- To play a game and be scored: start_game. To work through an algorithm: open_workspace.
Put every stated fact into the problem, ask the user for one that is missing, tell them what was \
assumed, and take every figure from a result."""


class Server(MCPServer[Any]):
    def __init__(self, folder: Path | None = None, *, is_shared: bool = False) -> None:
        """`is_shared` is whether several clients may call it, as over HTTP."""
        super().__init__(
            "stridelab",
            instructions=INSTRUCTIONS,
            version=stridelab.__version__,
            log_level="WARNING",
        )
        # Assistants send calls in batches, and the steps of an algorithm must keep their order.
        self._one_at_a_time = asyncio.Lock()
        games = GameLoader(partial(files_in, folder) if folder else None)
        sessions, pager = Sessions(is_shared=is_shared), Pager(is_shared=is_shared)
        desks, play = OperationTools(games, sessions, pager), PlayTools(games, sessions, pager)
        reading = [*SolverTools(games, pager).functions(), desks.show_workspace, play.show_turn]
        changing = [desks.open_workspace, desks.call_operation, desks.run_thought]
        changing += [play.start_game, play.make_move, sessions.close_session]
        tool: Any
        for tool in [*reading, *changing]:
            hints = ToolAnnotations(
                read_only_hint=tool in reading,
                destructive_hint=tool == sessions.close_session,
                open_world_hint=False,
            )
            self.add_tool(tool, description=cleandoc(tool.__doc__), annotations=hints)

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        return [t.model_copy(update={"input_schema": _portable(t.input_schema)}) for t in tools]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        await self._check_names(name, arguments)
        # Providers' strict modes send null for an argument that is left out.
        given = {key: value for key, value in arguments.items() if value is not None}
        try:
            async with self._one_at_a_time:
                result = await super().call_tool(name, given, context)
        except ToolError as error:
            cause = error.__cause__
            if isinstance(cause, StridelabError):
                raise _readable(str(cause)) from None
            if isinstance(cause, ValidationError) and type(error) is ToolError:
                raise _readable(explain(cause, Frozen, what="argument")) from None
            raise
        assert isinstance(result, CallToolResult)
        # The SDK's own text gives each number a line, at several times the tokens.
        text = json.dumps(result.structured_content, ensure_ascii=False, separators=(",", ":"))
        return result.model_copy(update={"content": [TextContent(type="text", text=text)]})

    async def _check_names(self, name: str, arguments: dict[str, Any]) -> None:
        """Refuse an unknown argument, which the SDK would silently drop."""
        known = {tool.name: tool.input_schema["properties"] for tool in await self.list_tools()}
        if name not in known:
            raise _readable(unknown_name("tool", name, known))
        for argument in arguments:
            if argument not in known[name]:
                raise _readable(unknown_name("argument", argument, known[name]))


def _portable(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema without extra properties and without defaults, which some providers refuse."""
    properties = {
        name: {key: value for key, value in field.items() if key != "default"}
        for name, field in schema.get("properties", {}).items()
    }
    return {**schema, "properties": properties, "additionalProperties": False}


def _readable(message: str) -> ToolError:
    return ToolError(printable(shorten(message, MAX_ERROR_LENGTH)))
