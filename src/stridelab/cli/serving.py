"""`stridelab serve` and `stridelab mcp`."""

import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from stridelab.cli.common import PluginFlag, option, switch
from stridelab.errors import InputError, needs_extra
from stridelab.files.paths import typed_path
from stridelab.text.display import printable

_EVERY_ADDRESS = ("0.0.0.0", "::", "")
USUAL_HOST, MCP_PORT = "127.0.0.1", 8766


def serve(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Where runs are found, and new ones are kept.")
    ] = Path("runs"),
    port: int | None = option(
        "--port PORT", "By default 8765, or any that is free.", min=0, max=65535
    ),
    host: str = option(
        "--host ADDRESS", "0.0.0.0 lets other machines take seats.", default=USUAL_HOST
    ),
    public_url: str | None = option(
        "--public-url URL", "The address in seat links, such as that of a proxy."
    ),
    models: list[str] | None = option(
        "--model MODEL", "Offer only these. By default: the built-in one, and what your keys allow."
    ),
    base_url: str | None = option("--base-url URL", "The server of the compatible: models."),
    plugins: PluginFlag = None,
) -> None:
    """Open the web app: play against agents, watch them think, explore runs."""
    import socket

    from stridelab.api.tokens import new_token
    from stridelab.web.allowed_models import AllowedModels
    from stridelab.web.guard import Access, is_loopback
    from stridelab.web.server import Server, listen
    from stridelab.web.site import Site

    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    _find_games_and_agents()
    allowed = AllowedModels.of(models or [], base_url)
    access = Access(new_token(), is_loopback(host), _origin(public_url))
    site = Site(folder, access, allowed)
    with listen(host, port) as listener:
        name = _in_url(socket.gethostname() if host in _EVERY_ADDRESS else host)
        print(f"Serving the runs in {printable(str(folder))}. Ctrl-C stops. Your private link:\n")
        print(f"  http://{name}:{listener.getsockname()[1]}/?token={access.token}\n", flush=True)
        if not access.loopback:
            print("Other machines can connect, and the traffic is not encrypted.", flush=True)
        Server(site).run([listener])


def _origin(url: str | None) -> str | None:
    if url is not None and not re.fullmatch(r"https?://[\w.:\[\]-]+/?", url):
        raise InputError("--public-url should have the form https://lab.example.org, with no path")
    return url and url.rstrip("/").lower()


def mcp(
    plugins: PluginFlag = None,
    folder: Path | None = option(
        "--folder DIR", "Let the assistant use the games and instances in DIR."
    ),
    http: bool = switch("--http", "Serve Streamable HTTP, not standard input and output."),
    host: str | None = option("--host ADDRESS", f"With --http: where to listen ({USUAL_HOST})."),
    port: int | None = option(
        "--port PORT", f"With --http: {MCP_PORT}, or 0 for any free one.", min=0, max=65535
    ),
    names: list[str] | None = option(
        "--allow-host NAME",
        "With --http: another name by which clients reach it, such as a proxy's.",
    ),
    no_token: bool = switch(
        "--no-token", "With --http: admit anyone, as behind a proxy that checks."
    ),
) -> None:
    """Offer the solvers and games to an AI assistant, as a Model Context Protocol server."""
    with needs_extra("mcp"):
        from stridelab.mcp.server import Server

    if not http and (host, port, names, no_token) != (None, None, None, False):
        raise InputError("--host, --port, --allow-host and --no-token need --http")
    if folder is not None and not typed_path(folder).is_dir():
        raise InputError(f"{folder}: no such folder")
    folder = folder and typed_path(folder).resolve()
    # Standard output is the protocol's. Once it is serving, the SDK diverts stray prints itself.
    with redirect_stdout(sys.stderr):
        _find_games_and_agents()
    if http:
        port = MCP_PORT if port is None else port
        _serve_http(folder, host or USUAL_HOST, port, names or [], no_token=no_token)
    else:
        Server(folder).run("stdio")


def _serve_http(
    folder: Path | None, host: str, port: int, names: list[str], *, no_token: bool
) -> None:
    import uvicorn

    from stridelab.api.tokens import new_token
    from stridelab.mcp.http import PATH, TOKENS_VARIABLE, fixed_tokens, http_app
    from stridelab.web.guard import is_loopback
    from stridelab.web.server import listen, server_config

    name, fixed, token = _in_url(host), fixed_tokens(), new_token()
    with listen(host, port) as listener:
        app = http_app(folder, [None] if no_token else fixed or [token], [name, *names])
        address = f"http://{name}:{listener.getsockname()[1]}{PATH}"
        print(f"Serving MCP at {address}. Ctrl-C stops.")
        if no_token:
            print("Anyone who can connect is admitted.")
        elif fixed:
            print(f"Each client needs one of the tokens in {TOKENS_VARIABLE}.")
        else:
            print("Give your client this header, which is new at each start:\n")
            print(f"  Authorization: Bearer {token}\n")
            print(f"If it takes only an address: {address}?token={token}")
        if not is_loopback(host):
            print("Other machines can connect, and the traffic is not encrypted.")
        sys.stdout.flush()
        uvicorn.Server(server_config(app)).run([listener])


def _find_games_and_agents() -> None:
    """Before there are threads, which would race to import them."""
    from stridelab.agents.base.design import DESIGNS
    from stridelab.games import GAMES

    for registry in (GAMES, DESIGNS):
        registry.all()


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
