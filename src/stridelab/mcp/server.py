"""The tools on the official SDK's server, with portable schemas and readable errors."""

import asyncio
import json
from inspect import cleandoc
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, Tool, ToolAnnotations
from pydantic import ValidationError

import stridelab
from stridelab.core.errors import StridelabError, shorten, unknown_name
from stridelab.core.text import printable
from stridelab.core.values import Frozen, explain
from stridelab.mcp.arguments import GameLoader
from stridelab.mcp.operation_tools import OperationTools
from stridelab.mcp.paging import Pager
from stridelab.mcp.play_tools import PlayTools
from stridelab.mcp.sessions import Sessions
from stridelab.mcp.solve_tools import SolveTools

MAX_ERROR_LENGTH = 2000
INSTRUCTIONS = (
    "Exact answers to decision problems: bargaining, auctions, Markov decision processes, "
    "mechanisms, board games and more. Find the game with list_games and its parameters with "
    "describe_game. Then call solve for the answer, open_workspace to work it out step by step or "
    "from the middle of a game, or start_game to play and be scored. Ask the user for a parameter "
    "that they have not given, and take every figure from a result."
)


class Server(MCPServer[Any]):
    def __init__(self, folder: Path | None = None) -> None:
        super().__init__(
            "stridelab",
            instructions=INSTRUCTIONS,
            version=stridelab.__version__,
            log_level="WARNING",
        )
        # Assistants send calls in batches, and the steps of an algorithm must keep their order.
        self._one_at_a_time = asyncio.Lock()
        games, sessions, pager = GameLoader(folder), Sessions(), Pager()
        solve_tools = SolveTools(games, pager)
        operation_tools = OperationTools(games, sessions, pager)
        play_tools = PlayTools(games, sessions, pager)
        reading = [
            solve_tools.list_games,
            solve_tools.describe_game,
            solve_tools.solve,
            pager.read_more,
        ]
        reading += [operation_tools.show_workspace, play_tools.show_turn]
        changing = [
            operation_tools.open_workspace,
            operation_tools.call_operation,
            operation_tools.run_thought,
        ]
        changing += [play_tools.start_game, play_tools.make_move, sessions.close_session]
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
