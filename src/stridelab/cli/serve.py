"""`stridelab serve`."""

from pathlib import Path
from typing import Annotated

import typer

from stridelab.cli.common import PluginFlag, add_plugins
from stridelab.errors import InputError
from stridelab.text.display import printable

_EVERY_ADDRESS = ("0.0.0.0", "::", "")


def serve(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Where runs are found, and new ones are kept.")
    ] = Path("runs"),
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 8765, or any that is free.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other machines take seats.")
    ] = "127.0.0.1",
    public_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The address in seat links, such as that of a proxy."),
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="Offer only these. By default: the built-in one, and what your keys allow.",
        ),
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The server of the compatible: models.")
    ] = None,
    plugins: PluginFlag = None,
) -> None:
    """Open the web app: play against agents, watch them think, explore runs."""
    import secrets
    import socket

    from stridelab.web.allowed_models import AllowedModels
    from stridelab.web.guard import Access, is_loopback
    from stridelab.web.server import Server, listen
    from stridelab.web.site import Site

    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    add_plugins(plugins)
    allowed = AllowedModels.of(models or [], base_url)
    access = Access(secrets.token_urlsafe(24), is_loopback(host), _origin(public_url))
    site = Site(folder, access, allowed)
    with listen(host, port) as listener:
        name = socket.gethostname() if host in _EVERY_ADDRESS else host
        name = f"[{name}]" if ":" in name else name
        print(f"Serving the runs in {printable(str(folder))}. Ctrl-C stops. Your private link:\n")
        print(f"  http://{name}:{listener.getsockname()[1]}/?token={access.token}\n", flush=True)
        if not access.loopback:
            print("Other machines can connect, and the traffic is not encrypted.", flush=True)
        Server(site).run([listener])


def _origin(url: str | None) -> str | None:
    import re

    if url is not None and not re.fullmatch(r"https?://[\w.:\[\]-]+/?", url):
        raise InputError("--public-url should have the form https://lab.example.org, with no path")
    return url and url.rstrip("/").lower()
