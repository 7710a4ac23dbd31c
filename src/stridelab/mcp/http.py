"""The server over Streamable HTTP."""

from collections.abc import Sequence

from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette

from stridelab.mcp.arguments import MAX_ARGUMENT_LENGTH
from stridelab.mcp.server import Server

PATH = "/mcp"
LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


def http_app(server: Server, names: Sequence[str] = ()) -> Starlette:
    """An app that answers only requests addressed to loopback or to one of `names`.

    That stops a web page from reaching it by DNS rebinding. Left to itself, the SDK checks the
    address only when it listens on loopback.
    """
    hosts = [f"{name}{port}" for name in (*LOOPBACK_NAMES, *names) for port in ("", ":*")]
    guard = TransportSecuritySettings(
        enable_dns_rebinding_protection=True,
        allowed_hosts=hosts,
        allowed_origins=[f"{scheme}://{host}" for host in hosts for scheme in ("http", "https")],
    )
    return server.streamable_http_app(
        streamable_http_path=PATH,
        transport_security=guard,
        max_request_body_size=2 * MAX_ARGUMENT_LENGTH,
    )
