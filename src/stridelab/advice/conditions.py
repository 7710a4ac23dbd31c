"""Finds the conditions that a request states without a figure, and that its reading leaves out."""

import re
from collections.abc import Iterator, Mapping

from stridelab.advice.answer import Question, Task, Value, in_words
from stridelab.advice.facts import IGNORE, wordy_sentences
from stridelab.advice.form import Passage
from stridelab.agents.base.context import Asking, Context
from stridelab.core import gbnf
from stridelab.core.errors import DecisionError
from stridelab.models.protocol import Message, assistant, system, user

HARMLESS = ("background", "covered", "usual")
COMPLICATION = "complication"

_INSTRUCTIONS = """\
A decision problem was summarised. Label one sentence of the original text with one word.
background: it only sets the scene.
covered: it is a rule that the summary already follows.
usual: it says that people are rational, selfish, well informed, go by averages, or play just once.
complication: it adds a rule, option or motive that the summary lacks, and changes the answer."""

_SUMMARY = (
    "A ticket costs me 5 and sells for 9. Unsold tickets are worth 0. I order once. "
    "Demand is 10 or 20."
)
_EXAMPLES = (
    ("I run the box office of our village hall.", "background"),
    ("Whatever I fail to sell goes in the bin.", "covered"),
    ("I could not bear to make a loss, however small.", COMPLICATION),
    ("All I care about is my expected profit.", "usual"),
    ("I have to decide in advance, and cannot order more.", "covered"),
    ("A rival may start to sell them more cheaply.", COMPLICATION),
    ("Everyone knows these figures and acts sensibly.", "usual"),
    ("Nothing else costs me anything.", "covered"),
)


async def unplaced_conditions(
    context: Context | None, task: Task, passage: Passage, given: Mapping[str, Value]
) -> list[Question]:
    """A question for each sentence that gave `task` nothing, unless a model finds it harmless."""
    questions = []
    for name, sentence in _unread(task, passage, given):
        # With no model to ask, the opening sentence is taken to set the scene.
        opens = passage.text.startswith(sentence)
        if not (await _is_harmless(context, task, sentence) if context else opens):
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


async def _is_harmless(context: Context, task: Task, sentence: str) -> bool:
    labels = (*HARMLESS, COMPLICATION)

    def read(reply: str) -> str:
        if (label := re.sub(r"\W", "", reply).casefold()) not in labels:
            raise DecisionError("illegal", "it is not one of the labels")
        return label

    told = task.statements or [f"{p.meaning}: {in_words(p.value)}." for p in task.reading]
    messages: list[Message] = [system(_INSTRUCTIONS)]
    for place, (example, label) in enumerate(_EXAMPLES):
        messages += [_request("" if place else _SUMMARY, example), assistant(label)]
    messages.append(_request(" ".join([*told, *task.assumptions]), sentence))
    how = Asking("label", 10, grammar=gbnf.rules(root=gbnf.any_of(labels)))
    try:
        label, _ = await context.ask_until_read(messages, how, read, "Reply with one label alone.")
    except DecisionError:
        return False
    return label in HARMLESS


def _request(summary: str, sentence: str) -> Message:
    return user(f"Summary: {summary}\n\n" * bool(summary) + f"Sentence: {sentence}")
