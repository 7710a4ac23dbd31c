"""What `ask` gives back. Fronts draw these values and add nothing to them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypeAlias

import yaml
from pydantic import computed_field

from stridelab.core.decision import Usage
from stridelab.errors import InputError
from stridelab.figures.data import Figure, Table
from stridelab.values import Described, Frozen

RULES_SUFFIX = ".rules.py"

Value: TypeAlias = bool | int | float | str
Status: TypeAlias = Literal["answered", "incomplete", "declined"]
ReadBy: TypeAlias = Literal["code", "model", "you"]


class Turn(Described):
    """One message of the conversation."""

    role: Literal["user", "assistant"]
    text: str
    name: str = ""
    """The input or question that the text is the value of, if the user named one."""

    @property
    def said(self) -> str:
        return f"{self.name} = {self.text}" if self.name else self.text


class Parameter(Described):
    """One input of a task, and where it came from."""

    name: str
    """The key under which `given` corrects it."""
    meaning: str
    value: Value
    words: str
    """The words of the request that state it."""
    read_by: ReadBy
    """`code` where the value is checked against a numeral, and `model` where words imply it."""


class Question(Frozen):
    """Something that the request leaves open. `given={name: ...}` answers it."""

    name: str
    text: str
    options: tuple[str, ...] = ()


class Task(Described):
    """One question of a request, with its reading and its answer."""

    number: int
    text: str
    depends_on: tuple[int, ...] = ()
    """The numbers of the tasks whose results it uses."""
    status: Status
    route: str | None = None
    """The tool that answered it, or the expert's topic."""
    game: str | None = None
    statements: tuple[str, ...] = ()
    """The game as a model read it, in plain words."""
    reading: tuple[Parameter, ...] = ()
    assumptions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """What was assumed or ignored in reading the files and the game."""
    unused: tuple[str, ...] = ()
    """Words with a number in them that played no part, each with the reason."""
    questions: tuple[Question, ...] = ()
    advice: str
    """What to do; or why there is no answer."""
    value: Value | None = None
    """The advice as one value, such as the price to ask."""
    later: tuple[str, ...] = ()
    """What to do in later rounds."""
    adaptive: str | None = None
    """For a negotiation: what `adaptive` would do, which assumes no perfect counterpart."""
    sensitivity: Table | None = None
    exhibits: tuple[Figure, ...] = ()
    instance: dict[str, Any] | None = None
    """The game and its parameters, as an instance file holds them."""

    def in_brief(self) -> str:
        """What a later turn may refer to, in one line."""
        asked = (f"{question.text} [{question.name}]" for question in self.questions)
        return " ".join([f"{self.number}. {self.text}", *self.statements, self.advice, *asked])

    def reading_table(self) -> Table | None:
        if not self.reading:
            return None
        rows = tuple(
            (p.name, p.meaning, in_words(p.value), p.words, p.read_by) for p in self.reading
        )
        return Table(
            title="Inputs",
            columns=("name", "meaning", "value", "from the words", "read by"),
            rows=rows,
        )

    def instance_text(self) -> str:
        """YAML that `stridelab solve --instance` reads."""
        if self.instance is None:
            raise InputError(f"task {self.number} was not solved as a game, so it has no instance")
        return yaml.safe_dump(
            self.instance, sort_keys=False, allow_unicode=True, default_flow_style=None
        )

    @property
    def rules(self) -> str | None:
        """The rules file that it was solved as, if it was."""
        return None if self.instance is None else self.instance.get("rules")

    def sections(self) -> Iterator[Table | tuple[str, tuple[str, ...]]]:
        """Tables, and lines under a heading, in the order in which to show them."""
        questions = tuple(
            f"{q.text} [{q.name}{': ' * bool(q.options)}{' or '.join(q.options)}]"
            for q in self.questions
        )
        heading = {"answered": "Advice", "incomplete": "Not yet", "declined": "No answer"}
        for section in (
            ("Read as", self.statements),
            self.reading_table(),
            ("Assumed", self.assumptions),
            ("Notes", self.notes),
            ("Not used", self.unused),
            (heading[self.status], (self.advice,)),
            ("Questions", questions),
            ("Later", self.later),
            ("If they do not play perfectly", (self.adaptive,) if self.adaptive else ()),
            self.sensitivity,
        ):
            if isinstance(section, Table) or (section and section[1]):
                yield section


class Answer(Described):
    """What `ask` gives: a task for each question in the request. Print it to read the advice."""

    model: str
    tasks: tuple[Task, ...]
    conversation: tuple[Turn, ...]
    """The request, each later turn, and the answers in brief."""
    usage: Usage | None = None
    """The requests, tokens, cost and time that this answer took."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def request(self) -> str:
        """The user's first message."""
        return self.conversation[0].text

    @computed_field  # type: ignore[prop-decorator]
    @property
    def status(self) -> Status:
        """`incomplete` if any task is; `declined` if all are."""
        statuses = {task.status for task in self.tasks}
        if "incomplete" in statuses:
            return "incomplete"
        return "answered" if "answered" in statuses else "declined"

    @property
    def advice(self) -> str:
        """The advice of every task, a line each."""
        return "\n".join(task.advice for task in self.tasks)

    @property
    def questions(self) -> tuple[Question, ...]:
        """What all the tasks still need to know."""
        return tuple(question for task in self.tasks for question in task.questions)

    def instance_files(self, path: Path) -> dict[Path, str]:
        """The text of each solved game. Where there are several, their tasks number the files."""
        as_rules = path.name.lower().endswith(RULES_SUFFIX)
        if not as_rules and path.suffix.lower() not in (".yaml", ".yml"):
            raise InputError(f"{path}: end its name in .yaml for an instance, or in {RULES_SUFFIX}")
        solved = [task for task in self.tasks if task.instance is not None]
        if not solved:
            raise InputError(f"{path}: nothing to save, as no game was solved")
        if as_rules and (built_in := next((t.game for t in solved if t.rules is None), None)):
            raise InputError(f"{path}: this was read as the game {built_in}, so save it as .yaml")
        texts = {t.number: str(t.rules) if as_rules else t.instance_text() for t in solved}
        if len(solved) == 1:
            return {path: texts[solved[0].number]}
        suffix = RULES_SUFFIX if as_rules else path.suffix
        stem = path.name[: -len(suffix)]
        return {path.with_name(f"{stem}-{n}{suffix}"): text for n, text in texts.items()}

    def __str__(self) -> str:
        blocks = []
        for task in self.tasks:
            if len(self.tasks) > 1:
                blocks.append(f"Task {task.number}: {task.text}")
            for section in task.sections():
                heading, lines = _as_lines(section) if isinstance(section, Table) else section
                blocks.append("\n  ".join((heading, *lines)))
        return "\n\n".join(blocks)


def in_words(value: Value) -> str:
    """Numbers get two decimals, or four significant digits if that is more."""
    if isinstance(value, str | bool):
        return str(value)
    if abs(value) >= 1e15 or 0 < abs(value) < 10:
        return f"{value:.4g}"
    return f"{value:z,.2f}".removesuffix(".00")


def _as_lines(table: Table) -> tuple[str, tuple[str, ...]]:
    rows = ([table.words(entry)[0] for entry in row] for row in table.rows)
    return table.title, tuple(" | ".join(row) for row in (table.columns, *rows))
