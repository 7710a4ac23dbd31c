"""The usual fixed strategies for repeated games. Cooperating is the first of two options."""

from stridelab.agents.base.design import Design, Options
from stridelab.core.decision import Decision
from stridelab.core.spaces import OneOf
from stridelab.core.view import View
from stridelab.games.extensive.benchmark import reciprocated


class Reciprocator(Design):
    uses_model = False
    is_scripted = True

    async def decide(self, view: View) -> Decision:
        options = view.space.options if isinstance(view.space, OneOf) else ()
        state = getattr(view, "state", None)
        branch = reciprocated(self.name, view.seat, state, [str(option) for option in options])
        return Decision(action=options[branch], source="program")

    @classmethod
    def check(cls, options: Options, view: View) -> None:
        listed = view.space.options if isinstance(view.space, OneOf) else ("", "")
        reciprocated(cls.name, view.seat, getattr(view, "state", None), list(map(str, listed)))


class TitForTat(Reciprocator):
    """In a repeated game, cooperates at first and then does what the other player did last."""

    name = "tit-for-tat"


class Grim(Reciprocator):
    """In a repeated game, cooperates until the other player defects, and then never again."""

    name = "grim"


class WinStayLoseShift(Reciprocator):
    """In a repeated game, cooperates at first, and switches whenever the other player defects."""

    name = "win-stay-lose-shift"
