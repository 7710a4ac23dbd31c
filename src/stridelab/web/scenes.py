"""Draws a seat's view with its game's own template, or in its own words if there is none."""

from typing import NamedTuple

from markupsafe import Markup

from stridelab.core.presentation import Audience
from stridelab.web.live_trials import LiveTrial
from stridelab.web.rendering import render


class Drawing(NamedTuple):
    html: Markup
    payoff_is_expected: bool


def scene(match: LiveTrial, seat: str, audience: Audience) -> Drawing:
    own = match.instance.scene(match.states, seat, audience)
    html = render(
        own.template if own else "scene.html",
        view=match.view(seat),
        you=None if audience == "everything" else seat,
        active=audience == "playing",
        **(own.values if own else {}),
    )
    return Drawing(html, bool(own and own.payoff_is_expected))
