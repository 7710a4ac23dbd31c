"""A caller's own model object, held to what the rest of the package expects of a model."""

import inspect

from stridelab.core.errors import InputError, ProviderError, StridelabError, shorten
from stridelab.models.protocol import Model, Reply, Request

_FORM = "it must have `async def complete(self, request)`, which returns a `Reply(text=...)`"


class OwnModel:
    def __init__(self, model: Model, name: str) -> None:
        if not callable(getattr(model, "complete", None)):
            raise InputError(_FORM)
        self._model = model
        self._name = name

    async def complete(self, request: Request, token_limit: int) -> Reply:
        try:
            coming = self._model.complete(request)
            reply: object = await coming if inspect.isawaitable(coming) else None
        except StridelabError:
            raise
        except Exception as error:
            raise ProviderError(f"{self._name} raised {shorten(repr(error), 300)}") from error
        if not isinstance(reply, Reply):
            raise InputError(f"model {self._name}: {_FORM}")
        return reply

    async def token_limit(self, request: Request) -> int:
        return request.token_limit(reasons_by_default=False)
