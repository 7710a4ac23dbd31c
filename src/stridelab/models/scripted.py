"""A stand-in model with scripted replies, for tests. They say nothing about any real model."""

from collections.abc import Callable, Sequence

from stridelab.errors import ProviderError
from stridelab.models.protocol import Reply, Request


class ScriptedModel:
    """Gives `replies` in order, or what a function makes of each request, and keeps `requests`."""

    def __init__(self, replies: Sequence[str | Reply] | Callable[[Request], str | Reply]) -> None:
        self._replies = [replies] if isinstance(replies, str) else replies
        self.requests: list[Request] = []

    async def complete(self, request: Request) -> Reply:
        self.requests.append(request)
        if callable(self._replies):
            reply = self._replies(request)
        elif len(self.requests) <= len(self._replies):
            reply = self._replies[len(self.requests) - 1]
        else:
            raise ProviderError(f"the script ran out after {len(self._replies)} replies")
        return Reply(text=reply) if isinstance(reply, str) else reply
