"""STRIDE over the steps of `adaptive`."""

from stridelab.agents.operations.stride import Stride
from stridelab.core.toolkit import Toolkit
from stridelab.core.view import View
from stridelab.errors import InputError
from stridelab.games import GAMES


class StrideAdaptive(Stride):
    """`stride` over the steps of `adaptive`, to which it adds what it reads in messages."""

    name = "stride-adaptive"

    @classmethod
    def toolkit_at(cls, view: View) -> Toolkit:
        beliefs = GAMES.find(view.game).beliefs
        toolkit = None if beliefs is None else beliefs.toolkit(view)
        if toolkit is None:
            raise InputError(f"{cls.name} needs operations on beliefs, and {view.game} has none")
        return toolkit
