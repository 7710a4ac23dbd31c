"""`stridelab mcp`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stridelab.cli.common import PluginFlag, add_plugins
from stridelab.errors import InputError, needs_extra
from stridelab.files.paths import typed_path

if TYPE_CHECKING:
    from stridelab.mcp.server import Server

USUAL_HOST, USUAL_PORT = "127.0.0.1", 8766


def mcp(
    plugins: PluginFlag = None,
    folder: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Let the assistant use the games and instances in DIR."),
    ] = None,
    http: Annotated[
        bool,
        typer.Option("--http", help="Serve Streamable HTTP, not standard input and output."),
    ] = False,
    host: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help=f"With --http: where to listen ({USUAL_HOST})."),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help=f"With --http: {USUAL_PORT}, or 0 for any free one."),
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Option(
            "--allow-host",
            metavar="NAME",
            help="With --http: another name by which clients reach it, such as a proxy's.",
        ),
    ] = None,
) -> None:
    """Offer the solvers and games to an AI assistant, as a Model Context Protocol server."""
    with needs_extra("mcp"):
        from stridelab.mcp.server import Server

    if not http and (host, port, names) != (None, None, None):
        raise InputError("--host, --port and --allow-host need --http")
    if folder is not None and not typed_path(folder).is_dir():
        raise InputError(f"{folder}: no such folder")
    # Standard output is the protocol's. Once it is serving, the SDK diverts stray prints itself.
    with redirect_stdout(sys.stderr):
        add_plugins(plugins)
        server = Server(folder and typed_path(folder).resolve())
    if http:
        _serve_http(server, host or USUAL_HOST, USUAL_PORT if port is None else port, names or [])
    else:
        server.run("stdio")


def _serve_http(server: "Server", host: str, port: int, names: list[str]) -> None:
    import uvicorn

    from stridelab.mcp.http import PATH, http_app
    from stridelab.web.guard import is_loopback
    from stridelab.web.server import CLOSING_SECONDS, listen

    name = f"[{host}]" if ":" in host else host
    app = http_app(server, [name, *names])
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=CLOSING_SECONDS)
    with listen(host, port) as listener:
        address = f"http://{name}:{listener.getsockname()[1]}{PATH}"
        print(f"Serving MCP at {address}. Ctrl-C stops.", flush=True)
        if not is_loopback(host):
            print("Other machines can connect, with no password and no encryption.", flush=True)
        uvicorn.Server(config).run([listener])
