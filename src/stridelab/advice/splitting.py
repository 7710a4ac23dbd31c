"""The first stage: a request becomes tasks, each of which may use the results of earlier ones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from stridelab.advice.form import Passage
from stridelab.advice.quantities import folded, references, sentences
from stridelab.advice.reader import Reader
from stridelab.advice.route import Route
from stridelab.errors import InputError

MAX_QUESTIONS = 20

_ASKS = re.compile(
    r"\?\s*$|^\W*(?:(?:and|then|also|now|next|first|please),? )*"
    r"(?:calculate|compute|work out|convert|tell me|find|add|subtract|multiply|divide)\b"
)
_SECOND_QUESTION = re.compile(r",? and (?:then )?(?=(?:what(?:'s| is| would)|how much is) )")
_LOOKS_BACK = (
    r"\b(?:i|me|my|we|us|our|you|he|she|they|it|that|this|then|if|later|odds|best|optimal)\b"
    r"|\b(?:buyer|seller|deal|price|offer|bid|move|round|chance|risk|gain|profit|strateg|plan"
    r"|expect|choice|option|better)"
)
_NEW_TOPIC = (
    r"^\W*(?:and )?(?:also|separately|second(?:ly)?,|next,|another|unrelated|besides|meanwhile"
    r"|on (?:another|a different)|in addition|\d[.)] )"
)


@dataclass(frozen=True)
class Piece:
    number: int
    text: str

    @property
    def depends_on(self) -> tuple[int, ...]:
        return tuple(sorted({source for _, source in references(self.text, self.number)}))


async def split(request: str, routes: Sequence[Route], reader: Reader, cues: bool) -> list[Piece]:
    """Cut after each question, and join again what only adds to the task before it."""
    texts: list[str] = []
    parts = _parts(request)
    if len(parts) > MAX_QUESTIONS:
        raise InputError(f"the request holds more than {MAX_QUESTIONS} questions; ask them apart")
    for part in parts:
        if texts and not await _stands_alone(texts[-1], part, routes, None if cues else reader):
            texts[-1] += part
        else:
            texts.append(part)
    return [Piece(number, text.strip(" ,\n")) for number, text in enumerate(texts, start=1)]


def asks(sentence: str) -> bool:
    return bool(_ASKS.search(folded(sentence)))


def _parts(request: str) -> list[str]:
    plain = folded(request)
    ends = {end for start, end in sentences(request) if asks(request[start:end])}
    ends |= {found.start() for found in _SECOND_QUESTION.finditer(plain)}
    cuts = sorted({0, *ends, len(request)})
    return [request[start:end] for start, end in pairwise(cuts)]


async def _stands_alone(
    earlier: str, part: str, routes: Sequence[Route], reader: Reader | None
) -> bool:
    # Any earlier result will do to see whether the words make a task.
    before, passage = (Passage(text, 2, {1: 1.0}) for text in (earlier, part))
    known, kind = _kind(before, routes), _kind(passage, routes)
    if not part.strip():
        return False
    if "calculation" in (known, kind) and (passage.quantities or kind or part.rstrip()[-1] == "?"):
        return True
    if not (before.quantities or known):
        return False
    if reader is not None:
        question = f'Does "{part.strip()}" add to the problem before it, or pose a new one?'
        return await reader.pick(earlier + part, question, ("adds", "new")) == "new"
    if passage.says(_NEW_TOPIC) and part.rstrip().endswith("?"):
        return bool(kind or not passage.quantities)
    if _is_unrelated(passage) and known:
        return True
    return kind is not None and known is not None and kind != known


def _is_unrelated(passage: Passage) -> bool:
    """Whether it is a whole question in which no word looks back or asks for a decision."""
    is_question = passage.text.rstrip().endswith("?") and len(passage.text.split()) > 3
    return is_question and not passage.quantities and not passage.says(_LOOKS_BACK)


def _kind(passage: Passage, routes: Sequence[Route]) -> str | None:
    return next((route.name for route in routes if route.fit(passage) == 1), None)
