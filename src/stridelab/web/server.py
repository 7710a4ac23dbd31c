"""Opens the listening socket and runs the HTTP server on it."""

import socket

import uvicorn

from stridelab.errors import InputError
from stridelab.web.app import create_app
from stridelab.web.site import Site

USUAL_PORT = 8765
CLOSING_SECONDS = 5


def listen(host: str, port: int | None) -> socket.socket:
    """Without a `port`, the usual one, or any other if that is taken."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return listen(host, 0)
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server(uvicorn.Server):
    def __init__(self, site: Site) -> None:
        # No access log: the addresses in it would be the seats' private links.
        config = uvicorn.Config(
            create_app(site),
            access_log=False,
            log_level="warning",
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=CLOSING_SECONDS,
        )
        super().__init__(config)
        self._site = site

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._site.release_pages()
        await super().shutdown(sockets)
        self._site.jobs.stop_all()
