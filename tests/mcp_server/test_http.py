"""The command serves Streamable HTTP on loopback, to requests that are addressed to it."""

import asyncio
import re
import signal
import socket
import subprocess
from functools import partial

import httpx
from mcp import Client
from support.assistant import COMMAND, Assistant, environment


def test_a_real_client_plays_and_a_rebound_name_is_refused():
    async def converse(url):
        async with Client(url) as client:
            use = Assistant(client)
            rules = "def play():\n    return {'me': choose('me', [1, 2])}"
            assert (await use("solve_rules", rules=rules))["solution"]["value"] == {"me": 2}
            session = (await use("start_game", game="tic-tac-toe"))["session"]
            assert (await use("make_move", session=session, action="4"))["last_move"]["optimal"]

    def status(url, **headers):
        opening = {"jsonrpc": "2.0", "id": 1, "method": "initialize"}
        client = {"name": "test", "version": "1"}
        asked = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        headers["accept"] = "application/json, text/event-stream"
        body = {**opening, "params": asked}
        return httpx.post(url, json=body, headers=headers, trust_env=False).status_code

    command = [*COMMAND, "--http", "--port", "0", "--allow-host", "lab.example"]
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, env=environment(), stdout=subprocess.PIPE, text=True, preexec_fn=as_in_a_terminal
    ) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/mcp", server.stdout.readline())[0]
            asyncio.run(converse(url))
            assert status(url) == status(url, host="lab.example") == 200
            assert status(url, host="rebound.example") == 421
            assert status(url, origin="http://rebound.example") == 403
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 130


def test_a_port_in_use_and_a_flag_without_http_are_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        refusal = cli("mcp", "--http", "--port", port).err
    assert f"cannot listen on 127.0.0.1, port {port}" in refusal
    assert "need --http" in cli("mcp", "--port", "9000").err
