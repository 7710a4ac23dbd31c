"""STRIDE (arXiv 2405.16376): the model writes the steps, and exact operations do the arithmetic."""

from typing import Annotated

from pydantic import Field

from stridelab.agents.base.context import Asking, Conversation
from stridelab.agents.base.design import Options
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.replies import usable_text
from stridelab.agents.base.toolkits import with_sandbox_limits
from stridelab.agents.operations.toolkit_design import ThinkingDesign, action_of
from stridelab.core.decision import Decision
from stridelab.core.view import View
from stridelab.errors import InputError
from stridelab.files.references import FromFile
from stridelab.games import GAMES
from stridelab.models.protocol import Message, Reply, assistant, system, user
from stridelab.reasoning.demonstration import (
    Demonstration,
    WorkedExample,
    demonstrate,
    describe_problem,
    read_demonstration,
)
from stridelab.reasoning.grammar import thought_grammar
from stridelab.reasoning.thoughts import fenced, program_in, reasoning_in
from stridelab.reasoning.workspace import Workspace

THOUGHT_TOKENS = 500

SYSTEM = Prompt(
    "stride-system",
    """
You make decisions by writing short Python programs. Operations do the arithmetic exactly, on \
tables in working memory, so never calculate or guess a number yourself.

{rules}

Operations:
{operations}

Reply with one Python block. Start with a comment that gives your reasoning, pass arguments by \
name, and use the variables instead of retyping their values. Call answer(VALUE) to decide; until \
you do, you are shown the results and can go on. If you define plan(), it makes your later \
decisions, with the variables brought up to date.
""",
)
PROBLEM = Prompt("stride-problem", "{earlier_result}\n\nNew problem.\n{problem}")
PLAN_FAILED = Prompt("stride-plan-failed", "Your plan() failed here: {fault}")
RESULTS = Prompt("stride-results", "{results}\nGo on, and call answer(VALUE) when you know it.")
REMINDER = Prompt("stride-reminder", "Write the whole program again, corrected.")

_FORM_OF_A_REPLY = WorkedExample(
    problem="This problem has other operations than yours, and only shows the form of a reply.\n"
    "Variables:\ncities = ['Oslo', 'Rome']\ndays = 3\nWhich city gives the most sunshine?",
    thought="""\
# Score each city with an operation, and take the best.
scores = []
for c in cities:
    fun = sunshine(city=c) * days
    scores += [fun]
answer(best(options=cities, values=scores))""",
)
"""Shown where there is no demonstration. Without it a small model rewrites the operations."""


class DemonstrationOptions(Options):
    demonstration: Annotated[Demonstration | None, FromFile(read_demonstration)] = None
    """A file from `stridelab demonstrate`, in place of the built-in demonstration."""

    def examples(self, workspace: Workspace) -> tuple[WorkedExample, ...]:
        if self.demonstration is not None:
            return self.demonstration.examples
        view: View = workspace.memory.view
        return demonstrate(workspace.toolkit, GAMES.find(view.game), view).examples

    def check(self, view: View) -> None:
        if self.demonstration is not None and self.demonstration.game != view.game:
            raise InputError(f"the demonstration is of {self.demonstration.game}, not {view.game}")


class ThoughtOptions(Options):
    max_thoughts: int = Field(6, ge=1, le=1000)
    """The most Thoughts for one decision."""
    plans: bool = True
    """Whether a standing plan may answer later decisions."""
    grammar: bool = True
    """Whether Thoughts are decoded under a grammar, where the server takes one."""


class StrideOptions(ThoughtOptions, DemonstrationOptions):
    pass


class ThoughtWriter(ThinkingDesign):
    """Has the model write the Thoughts, after the `examples` that it is shown."""

    options: ThoughtOptions

    def follows_plans(self) -> bool:
        return self.options.plans

    def examples(self, workspace: Workspace) -> tuple[WorkedExample, ...]:
        return ()

    async def think_afresh(self, workspace: Workspace, plan_fault: str | None) -> Decision:
        context, memory = self.context, workspace.memory
        examples = self.examples(workspace)
        grammar = thought_grammar(workspace.toolkit, memory.ranges())
        conversation = Conversation(
            context,
            self._opening(workspace, examples, plan_fault),
            Asking("think", THOUGHT_TOKENS, grammar=grammar if self.options.grammar else None),
        )
        shown = [example.thought for example in examples]
        reasoning = []

        async def respond(reply: Reply) -> Decision | None:
            program = program_in(usable_text(reply))
            attempt = await self.run(workspace, program, "model", shown)
            action = action_of(attempt, memory.view)
            reasoning.append(reasoning_in(program) or program)
            if action is not None:
                return Decision(action=action, reasoning=" ".join(reasoning), reply=reply.text)
            conversation.say(context.words(RESULTS, results=attempt.feedback()))
            return None

        limit = self.options.max_thoughts
        return await conversation.run(respond, context.words(REMINDER), limit, "Thoughts")

    def _opening(
        self, workspace: Workspace, examples: tuple[WorkedExample, ...], plan_fault: str | None
    ) -> list[Message]:
        """The prompt, with all that is the same for every instance first, for prefix caches."""
        words = self.context.words
        operations = workspace.toolkit.describe_operations()
        rules = workspace.memory.view.general_rules
        instructions = words(SYSTEM, rules=rules, operations=operations)
        # The built-in engine always decodes under the grammar, which admits nothing unsupported.
        if not (self.options.grammar and str(self.context.seat.model).startswith("local:")):
            instructions = with_sandbox_limits(self.context, instructions)
        messages = [system(instructions)]
        result = ""
        for example in examples:
            messages.append(user(words(PROBLEM, earlier_result=result, problem=example.problem)))
            messages.append(assistant(fenced(example.thought)))
            result = example.result
        problem = describe_problem(workspace.memory)
        if plan_fault is not None:
            problem += f"\n{words(PLAN_FAILED, fault=plan_fault)}"
        return [*messages, user(words(PROBLEM, earlier_result=result, problem=problem))]


class Stride(ThoughtWriter):
    """Writes short programs over the game's exact operations, after a demonstration."""

    name = "stride"
    options: StrideOptions

    def examples(self, workspace: Workspace) -> tuple[WorkedExample, ...]:
        return self.options.examples(workspace) or (_FORM_OF_A_REPLY,)
