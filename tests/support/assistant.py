"""An MCP client, as tests use it."""

import asyncio
import functools
import inspect
import json
import os
import sys
from pathlib import Path

from mcp import Client

from stridelab.mcp.server import Server
from stridelab.tools.paging import MAX_CHARACTERS

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "stridelab", "mcp"]


def environment():
    return {"PYTHONPATH": str(ROOT / "src"), "STRIDELAB_HOME": os.environ["STRIDELAB_HOME"]}


class Assistant:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        assert len(result.content[0].text) < 4 * MAX_CHARACTERS
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.structured_content
        return result.content[0].text


def connected(test):
    """Runs an async test with `use`, a client of a fresh server."""

    async def run(**fixtures):
        async with Client(Server(ROOT / "examples")) as client:
            await test(Assistant(client), **fixtures)

    @functools.wraps(test)
    def wrapper(**fixtures):
        asyncio.run(run(**fixtures))

    signature = inspect.signature(test)
    wrapper.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])
    return wrapper
