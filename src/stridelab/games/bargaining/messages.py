"""What bargainers say beside their moves. It changes no payoff and no rule."""

import json
import math
import re

from stridelab.errors import shorten
from stridelab.text.display import printable
from stridelab.text.numerals import readings

MAX_MESSAGE_LENGTH = 500

_FIGURE = re.compile(r"[0-9]+(?:[.,'][0-9]+)*%?")


def deliverable(message: str | None, secret: float | None) -> str | None:
    """`message` on one line of bounded length, without any figure that states `secret`."""

    def censored(figure: re.Match[str]) -> str:
        stated = readings(figure[0]).values()
        told = secret is not None and any(math.isclose(abs(secret), number) for number in stated)
        return "[withheld]" if told else figure[0]

    line = " ".join((message or "")[: 10 * MAX_MESSAGE_LENGTH].split())
    return shorten(printable(_FIGURE.sub(censored, line)), MAX_MESSAGE_LENGTH) or None


def quoted(message: str) -> str:
    """`message` in quotes that it cannot close, so that it never passes for the rules."""
    return json.dumps(deliverable(message, None) or "", ensure_ascii=False)
