"""Finds the conditions that a request states without a figure, and that its reading leaves out."""

from collections.abc import Iterator, Mapping

from stridelab.advice.answer import Question, Task, Value
from stridelab.advice.facts import IGNORE, wordy_sentences
from stridelab.advice.form import Passage
from stridelab.advice.weighing import weigh
from stridelab.agents.base.context import Context
from stridelab.errors import DecisionError
from stridelab.models.protocol import Message, assistant, system, user

HARMLESS = ("background", "rule", "usual")
COMPLICATION = "complication"
DOUBT = 0.9
"""The probability of a complication from which a sentence is put to the user."""

_INSTRUCTIONS = """\
Label a sentence from a decision problem with one word.
background: it sets the scene, or names the options.
rule: it says who moves when, who wins, or what happens at the end.
usual: people are rational, selfish, well informed or go by averages, or something costs nothing.
complication: feelings, cheating, fear of risk, a budget, a tax, or an extra event to allow for."""

_EXAMPLES = (
    ("I run the box office of our village hall.", "background"),
    ("Whatever I fail to sell goes in the bin.", "rule"),
    ("I could not bear to make a loss, however small.", COMPLICATION),
    ("All I care about is my expected profit.", "usual"),
    ("We each pick a route in secret, without seeing what the other does.", "rule"),
    ("A rival may start to sell them more cheaply.", COMPLICATION),
    ("She is no fool, and agrees if saying no would gain her nothing.", "usual"),
    ("If I refuse he names a price, and after that the deal is off.", "rule"),
    ("He hates me, and would lose money to spite me.", COMPLICATION),
    ("He talks tough, but will do whatever pays him best.", "usual"),
    ("My neighbour and I are thinking of buying a pony.", "background"),
)


async def unplaced_conditions(
    context: Context | None, task: Task, passage: Passage, given: Mapping[str, Value]
) -> list[Question]:
    """A question for each sentence that gave `task` nothing, unless a model finds it harmless."""
    questions = []
    for name, sentence in _unread(task, passage, given):
        # With no model to ask, the opening sentence is taken to set the scene.
        opens = passage.text.startswith(sentence)
        if not (await _is_harmless(context, sentence) if context else opens):
            text = (
                f'No place was found for "{sentence}" Put it in figures, or say "{IGNORE}" if it '
                "does not matter."
            )
            questions.append(Question(name=name, text=text))
    return questions


def _unread(task: Task, passage: Passage, given: Mapping[str, Value]) -> Iterator[tuple[str, str]]:
    quoted = [parameter.words for parameter in task.reading if parameter.words]
    for name, sentence in wordy_sentences(passage).items():
        if name not in given and not any(words in sentence for words in quoted):
            yield name, sentence


async def _is_harmless(context: Context, sentence: str) -> bool:
    messages: list[Message] = [system(_INSTRUCTIONS)]
    for example, label in _EXAMPLES:
        messages += [user(example), assistant(label)]
    labels = {label: label == COMPLICATION for label in (*HARMLESS, COMPLICATION)}
    try:
        weights = await weigh(context, [*messages, user(sentence)], labels)
    except DecisionError:
        return False
    return weights.get(True, 0) < DOUBT
