"""A stated fact is never ignored: what a reading cannot place becomes a question."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from stridelab.advice.answer import Question, Value
from stridelab.advice.form import Passage, can_be, is_idiom
from stridelab.advice.quantities import Quantity, sentences
from stridelab.advice.splitting import asks
from stridelab.errors import InputError

CORRECTION = "correction"
"""An answer whose name starts with this is added to the request in its own words."""
IGNORE = "ignore"

MAX_ADDED_CHARACTERS = 2000

_NUMBER = "number_"
_SENTENCE = "sentence_"
_FEWEST_WORDS = 4
"""Of a sentence that may state a condition. Shorter ones greet and thank."""


def amended(passage: Passage, given: Mapping[str, Value]) -> Passage:
    """`passage` with what the user has added: corrections, and what unplaced numbers mean."""
    additions = [str(words) for name, words in given.items() if name.startswith(CORRECTION)]
    rephrased = (str(given[name]) for name in wordy_sentences(passage) if name in given)
    additions += [words for words in rephrased if not _is_ignored(words)]
    for name, quantity in _by_name(passage).items():
        if name in given and not _is_ignored(given[name]):
            additions.append(f"{quantity.text} is {given[name]}")
    if len("".join(additions)) > MAX_ADDED_CHARACTERS:
        raise InputError(f"corrections have a limit of {MAX_ADDED_CHARACTERS:,} characters in all")
    added = "".join(f"\nCorrection: {words.strip().rstrip('.')}." for words in additions)
    start = len(passage.text) if added else None
    return replace(passage, text=passage.text + added, corrected_from=start)


def is_about_facts(name: str) -> bool:
    return name.startswith((CORRECTION, _NUMBER, _SENTENCE))


def unplaced(
    passage: Passage, used: Iterable[object], given: Mapping[str, Value]
) -> list[Quantity]:
    """The numbers of `passage` that equal none in `used`, and that the user has not waved away."""
    numbers = [abs(value) for value in used if isinstance(value, int | float)]
    ignored = {q.value for name, q in _by_name(passage).items() if _is_ignored(given.get(name))}
    return [
        quantity
        for quantity in passage.quantities
        if quantity.value not in ignored
        and not is_idiom(quantity)
        and not any(math.isclose(abs(quantity.value or 0), number) for number in numbers)
        and quantity.value != 0
    ]


def wordy_sentences(passage: Passage) -> dict[str, str]:
    """The statements that hold no amount and no share, by the name that answers for each."""
    starts = [each.start for each in passage.quantities if not is_beside_the_point(each)]
    text = passage.text[: passage.corrected_from]
    return {
        f"{_SENTENCE}{place}": sentence
        for place, (start, end) in enumerate(sentences(text), start=1)
        if not any(start <= at < end for at in starts)
        and len((sentence := text[start:end].strip()).split()) >= _FEWEST_WORDS
        and not asks(sentence)
    }


def is_beside_the_point(quantity: Quantity) -> bool:
    """Whether its form shows it to be a year, a size or a tally, and no amount or share."""
    return not can_be(quantity, "amount") and not can_be(quantity, "share")


def questions_about(passage: Passage, left: Sequence[Quantity]) -> list[Question]:
    names = {quantity: name for name, quantity in _by_name(passage).items()}
    distinct = {quantity.text: quantity for quantity in reversed(left)}
    return [
        Question(
            name=names[quantity],
            text=f'No place was found for {quantity.text} in "{quantity.words}". Say what it is, '
            f'or "{IGNORE}" if it does not matter.',
        )
        for quantity in sorted(distinct.values(), key=lambda quantity: quantity.start)
    ]


def free_name(name: str, given: Mapping[str, Value]) -> str:
    """`name`, numbered if it asks for a correction and earlier ones must be kept."""
    earlier = sum(key.startswith(CORRECTION) for key in given)
    return f"{name}_{earlier + 1}" if name == CORRECTION and earlier else name


def _by_name(passage: Passage) -> dict[str, Quantity]:
    return {f"{_NUMBER}{place}": each for place, each in enumerate(passage.quantities, start=1)}


def _is_ignored(answer: object) -> bool:
    return str(answer).strip(" .").casefold() == IGNORE
