"""Routes that the user registers: a typed function, or a model for a topic."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from stridelab.advice.answer import in_words
from stridelab.advice.form import Form, Passage, Slot
from stridelab.advice.quantities import Quantity, folded
from stridelab.advice.route import Advice, Route
from stridelab.agents.base.context import Asking, Context
from stridelab.agents.base.replies import usable_text
from stridelab.agents.tool_using.tools import Function, function_tool
from stridelab.errors import DecisionError, InputError, shorten
from stridelab.models.protocol import user
from stridelab.values import summary_of

MAX_RESULT_CHARACTERS = 2000
_STEM = 5
"""Letters that two words must share to count as one, as in "converts" and "conversion"."""
_FILLERS = frozenset(("what", "that", "this", "with", "from", "about", "into", "each", "quest"))


class _Own(Route):
    def fit(self, passage: Passage) -> float:
        """Certain if the passage has every word of the name; possible if any of the summary."""
        said, named = _stems(passage.plain), _stems(self.name)
        if named and named <= said:
            return 1
        return 0.5 * bool(said & (named | _stems(self.summary)))


class ToolRoute(_Own):
    """Numbers and choices are read like a solver's, and text is copied from the request."""

    def __init__(self, function: Function, context: Context) -> None:
        self._tool = function_tool(function, context)
        self.name, self.summary = self._tool.name, summary_of(self._tool.arguments).rstrip(".")
        schema = self._tool.arguments.model_json_schema()
        self._required = schema.get("required", [])
        self._fields = {key: _resolved(f, schema) for key, f in schema["properties"].items()}
        for key in self._required:
            if self._fields[key].get("type") not in ("number", "integer", "string", "boolean"):
                raise InputError(f"the tool {self.name}: {key} must be a number, text or a choice")

    async def read(self, form: Form) -> None:
        form.tag(self._slots)
        for key, field in self._fields.items():
            meaning = field.get("description", key.replace("_", " ")).rstrip(".")
            slot = Slot(key, meaning, f"What is the value of: {meaning}?", "any")
            needed = key in self._required
            if options := field.get("enum", field.get("type") == "boolean" and ("yes", "no")):
                names = [str(option) for option in options]
                cues = {name: rf"(?<!\w){re.escape(folded(name))}(?!\w)" for name in names}
                await form.choice(slot, names, [cues] * ("enum" in field), needed=needed)
            elif field.get("type") in ("number", "integer"):
                await form.number(slot, needed=needed)
            elif field.get("type") == "string":
                await _read_text(form, slot, needed=needed)
            if not needed and key not in form.parameters:
                form.assume(f"{key} is the tool's default, {field.get('default')}.")

    async def run(self, values: Mapping[str, Any], passage: Passage) -> Advice:
        arguments = {
            key: next((o for o in self._fields[key].get("enum", ()) if str(o) == value), value)
            for key, value in values.items()
        }
        call = await self._tool.use(arguments)
        if call.error is not None:
            raise InputError(call.error)
        value = call.result
        if not isinstance(value, int | float | str):
            value = json.dumps(value, ensure_ascii=False)
        return Advice(f"{self.name} gives {shorten(in_words(value), MAX_RESULT_CHARACTERS)}", value)

    def _slots(self, quantity: Quantity) -> Sequence[str]:
        """A number belongs to the parameter whose name stands next to it, as in "30 years"."""
        for words in (quantity.after.split()[:1], quantity.lead.split()[-3:]):
            near = _stems(" ".join(words))
            if len(named := [key for key in self._fields if _stems(key) & near]) == 1:
                return named
        return ()


class ExpertRoute(_Own):
    """Its reply is passed on as it is, marked as a model's, and no other task can build on it."""

    def __init__(self, topic: str, model: str, context: Context) -> None:
        self.name, self.summary = topic, f"questions about {topic}"
        self._model, self._context = model, context

    def fit(self, passage: Passage) -> float:
        # A topic has many words that its name lacks, and an exact solver should come first.
        return 0.5

    async def read(self, form: Form) -> None:
        form.use_all()
        form.assume(f"These are the words of {self._model}. No solver has checked them.")

    async def run(self, values: Mapping[str, Any], passage: Passage) -> Advice:
        results = [f'("{q.text}" is {q.value:.12g}.)' for q in passage.quantities if q.task]
        question = user(" ".join([passage.text, *results]))
        reply = await self._context.ask([question], Asking("advise", model=self._model))
        try:
            return Advice(usable_text(reply).strip(), None)
        except DecisionError as error:
            raise InputError(f"the reply of {self._model} was {error.outcome}") from None


async def _read_text(form: Form, slot: Slot, *, needed: bool) -> None:
    form.names.add(slot.name)
    if slot.name in form.given:
        typed = str(form.given[slot.name])
        form.note(slot.name, slot.meaning, typed, typed, "you")
    elif words := await form.reader.copy(form.passage.text, slot.question):
        form.note(slot.name, slot.meaning, words, words, "model")
    elif needed:
        form.ask_back(slot)


def _resolved(field: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """A field's JSON schema, looking through `X | None` and named enumerations."""
    inner = next(iter(field.get("anyOf", ())), field)
    named = schema.get("$defs", {}).get(inner.get("$ref", "").rpartition("/")[2], {})
    return {**named, **inner, **field}


def _stems(text: str) -> set[str]:
    words = re.findall(r"[^\W\d_]{3,}", folded(text))
    return {word.removesuffix("s")[:_STEM] for word in words} - _FILLERS - {"the", "and", "for"}
