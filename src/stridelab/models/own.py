"""Wraps a caller's own model object: checks its form, and turns its errors into ours."""

import inspect

from stridelab.errors import InputError, ProviderError, StridelabError, shorten
from stridelab.models.protocol import Model, Reply, Request

_REQUIRED_FORM = (
    "it must have `async def complete(self, request)`, which returns a `Reply(text=...)`"
)


class OwnModel:
    def __init__(self, model: Model, name: str) -> None:
        if not callable(getattr(model, "complete", None)):
            raise InputError(_REQUIRED_FORM)
        self._model = model
        self._name = name

    async def complete(self, request: Request, token_limit: int) -> Reply:
        try:
            pending = self._model.complete(request)
            reply: object = await pending if inspect.isawaitable(pending) else None
        except StridelabError:
            raise
        except Exception as error:
            raise ProviderError(f"{self._name} raised {shorten(repr(error), 300)}") from error
        if not isinstance(reply, Reply):
            raise InputError(f"model {self._name}: {_REQUIRED_FORM}")
        return reply

    async def token_limit(self, request: Request) -> int:
        return request.token_limit(reasons_by_default=False)
