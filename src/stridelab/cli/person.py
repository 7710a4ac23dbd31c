"""The `human` seat at the terminal. While a trial is in play, it shows that seat's view alone."""

import asyncio
import sys
import threading
from concurrent.futures import Future
from typing import Any

from rich.console import Group, RenderableType
from rich.spinner import Spinner
from rich.text import Text

from stridelab.agents.base.replies import read_value
from stridelab.agents.base.talk import MAX_MESSAGE_LENGTH
from stridelab.api.progress import Progress
from stridelab.cli.narration import TrialPrinter
from stridelab.core import spaces
from stridelab.core.decision import Decision
from stridelab.core.events import Decided, Event
from stridelab.core.records import Trial
from stridelab.core.rules import Rules
from stridelab.core.view import SEND, TALK, View
from stridelab.errors import DecisionError, RunStoppedError
from stridelab.runs.experiment import people_in
from stridelab.runs.store import Store
from stridelab.runs.trial import TrialPlan
from stridelab.text.display import printable


class TerminalSeat(Progress):
    one_at_a_time = True

    def __init__(self, store: Store, printer: TrialPrinter) -> None:
        self._printer = printer
        self._last_cell = store.experiment.cells[-1]
        self._moment: tuple[TrialPlan, Rules[Any], Any] | None = None
        self._told: dict[tuple[str, str], list[str]] = {}
        self._keyboard = asyncio.Lock()
        self._others = Spinner("dots", Text("waiting for the other seats", "dim"), style="cyan")
        super().__init__(store)

    def on_state(self, plan: TrialPlan, instance: Rules[Any], state: Any) -> None:
        if self._moment is None or plan is not self._moment[0]:
            self._told = {key: lines for key, lines in self._told.items() if key[1] == "rules"}
            with self.paused():
                self._printer.open(plan, {})
        self._moment = plan, instance, state

    def on_event(self, plan: TrialPlan, event: Event) -> None:
        """Show nothing: events hold others' reasoning, and scores that reveal hidden values."""

    def on_trial(self, trial: Trial) -> None:
        assert self._moment is not None
        plan, instance, state = self._moment
        people = people_in(plan.cell)
        is_last = plan.cell is self._last_cell and plan.number == plan.cell.trials - 1
        # A later trial may meet the same hidden values, so those wait until the run is over.
        may_reveal = is_last or not any(map(instance.hidden_from, people))
        with self.paused():
            for role in people:
                self._tell_news(role, "situation", instance.view(state, role).describe_situation())
            if may_reveal:
                self._review(trial)
            payoffs = trial.result.payoffs
            self._printer.close(
                {r: paid for r, paid in payoffs.items() if may_reveal or r in people}
            )

    def render(self) -> RenderableType:
        return Group(self._others, *self.wait_lines())

    async def ask_person(self, plan: TrialPlan, view: View) -> Decision:
        async with self._keyboard:
            with self.paused():
                self._tell_news(view.seat, "rules", view.general_rules, "dim")
                self._tell_news(view.seat, "instance", view.describe_instance())
                self._tell_news(view.seat, "situation", view.describe_situation())
                self._printer.ask(view.seat, view.question())
                action = SEND if view.kind == TALK else await self._action(view.space)
                message = await self._line("a message, or just Enter") if view.takes_message else ""
        return Decision(
            action=action, message=message[:MAX_MESSAGE_LENGTH] or None, source="person"
        )

    async def _action(self, space: spaces.Space) -> spaces.Action:
        while True:
            entry = await self._line(space.describe())
            if isinstance(space, spaces.Text):
                while entry and (more := await self._line("more, or just Enter", may_end=True)):
                    entry += f"\n{more}"
            if not entry:
                continue
            try:
                return read_value(entry, space)
            except DecisionError as error:
                self._printer.show(
                    Text(printable(f"{error.fault}. Try again."), "yellow"), indent=2
                )

    async def _line(self, hint: str, *, may_end: bool = False) -> str:
        console = self._printer.console
        prompt = Text.assemble((printable(f"  {hint}"), "dim"), (" > ", "bold"))
        console.print(prompt, end="", soft_wrap=True)
        line = await _read_line()
        if not (sys.stdin and sys.stdin.isatty() and line):
            console.print(printable(line.strip()))
        if not line and not may_end:
            raise RunStoppedError("the input ended while it was your turn")
        return line.strip()

    def _tell_news(self, role: str, topic: str, text: str, style: str = "") -> None:
        """Show `text`, without its first lines if they were all shown last time."""
        lines, before = text.splitlines(), self._told.get((role, topic), [])
        self._told[role, topic] = lines
        kept = len(before) if lines[: len(before)] == before else 0
        if lines[kept:]:
            self._printer.console.print()
            self._printer.show(Text(printable("\n".join(lines[kept:])), style))

    def _review(self, trial: Trial) -> None:
        printer = self._printer
        printer.console.print()
        printer.show(Text("The trial is over. This is how it went:", "bold"))
        decided = {event.decision: event for event in trial.decisions}
        for event in trial.events:
            asked = event if isinstance(event, Decided) else decided.get(event.decision)
            printer.questions = {event.seat: asked.question if asked else ""}
            printer.tell(event)


async def _read_line() -> str:
    """A line of input, or "" at its end, while other seats' requests and Ctrl-C go on working.

    The thread reads beneath Python's buffer, whose lock it would otherwise hold at exit.
    """
    source: Any = getattr(getattr(sys.stdin, "buffer", None), "raw", sys.stdin)
    line: Future[str] = Future()
    line.set_running_or_notify_cancel()

    def read() -> None:
        try:
            data = source.readline() if source else ""
        except OSError:
            data = ""
        line.set_result(data if isinstance(data, str) else data.decode(errors="replace"))

    threading.Thread(target=read, daemon=True).start()
    return await asyncio.wrap_future(line)
