"""Draws a seat's view with its game's own template, or in its own words if there is none."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

from markupsafe import Markup

from stridelab.core.presentation import Audience, Scene
from stridelab.web.live_trials import LiveTrial
from stridelab.web.rendering import render


@runtime_checkable
class HasScenes(Protocol):
    def scene(self, states: Sequence[Any], seat: str, audience: Audience) -> Scene | None:
        """A drawing of what `seat` sees in the last of `states`. None shows the view's words."""


class Drawing(NamedTuple):
    html: Markup
    payoff_is_expected: bool


def scene(match: LiveTrial, seat: str, audience: Audience) -> Drawing:
    instance = match.instance
    own = instance.scene(match.states, seat, audience) if isinstance(instance, HasScenes) else None
    html = render(
        own.template if own else "scene.html",
        view=match.view(seat),
        you=None if audience == "everything" else seat,
        active=audience == "playing",
        **(own.values if own else {}),
    )
    return Drawing(html, bool(own and own.payoff_is_expected))
