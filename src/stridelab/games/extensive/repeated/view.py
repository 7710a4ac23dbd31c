"""What a player of a repeated game knows: every round so far, in plain words."""

from collections.abc import Collection
from typing import ClassVar

from pydantic import Field

from stridelab.core.presentation import Features, Index, NumericActions
from stridelab.core.spaces import Action
from stridelab.core.view import SEND, TALK
from stridelab.games.extensive.view import ExtensiveView

TALKING = (
    "Before they choose, the players can each send all the others a message. They write at the "
    "same moment, and nothing that they say binds them."
)
PAST = ("earlier", "earned", "heard", "round", "step")
"""The fields that tell of earlier play or talk, beside `last` and `defected`."""
STANDING = ("last", "defected")


class RepeatedView(ExtensiveView):
    has_whole_tree: ClassVar[bool] = False

    round: int
    """From 1."""
    rounds: int | None
    """None where chance decides how many there are."""
    heard: tuple[str, ...] = ()
    """The messages before this round."""
    has_talk: bool = Field(repr=False)
    last: dict[str, str]
    """Where all choose at once: each player's choice in the round before."""
    defected: tuple[str, ...] = Field(repr=False)
    """Those of them who have ever taken another option than the game's first."""
    plan_set: int | None = Field(None, exclude=True, repr=False)
    """This decision's number in `benchmark`, where that covers all rounds."""

    @property
    def set_in_benchmark(self) -> int | None:
        return self.information_set if self.plan_set is None else self.plan_set

    def describe_situation(self) -> str:
        lines = ["So far:", *self.earlier] if self.earlier else []
        if self.rounds != 1 and self.kind != "over":
            lines.append(
                f"This is round {self.round}{f' of {self.rounds}' if self.rounds else ''}."
            )
        lines += self.heard
        if self.seen:
            lines += ["You have seen:", *(f"- {each}" for each in self.seen)]
        return "\n".join(lines)

    def lines_to_keep(self) -> int:
        return len(self.describe_situation().split("\n")) - len(self.earlier)

    def question(self) -> str:
        return "What do you say before you choose?" if self.kind == TALK else super().question()

    def greedy_action(self) -> Action | None:
        return SEND if self.kind == TALK else super().greedy_action()

    def features(self, drawn: Collection[str]) -> Features:
        """Each player's last option is numbered from 1, and is 0 before there is one."""
        form, last = self.source.form(), {}
        for player in form.model.players if form.is_simultaneous else ():
            options = [None, *form.options_of(player)]
            last[f"last of {player}"] = Index(options.index(self.last.get(player)), len(options))
        return {**super().features(drawn), "round": self.round, **last}  # type: ignore[dict-item]

    def numeric_actions(self) -> NumericActions | None:
        actions = super().numeric_actions()
        options = [*(actions.options if actions else ()), *([SEND] if self.has_talk else [])]
        return NumericActions(options=list(dict.fromkeys(options))) if options else None
