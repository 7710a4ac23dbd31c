"""Another frame for a game of one stage: other names, another order or a story. Payoffs stay."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal, TypeAlias

from pydantic import BeforeValidator, StringConstraints, ValidationError, WrapValidator

from stridelab.errors import InputError, located, shorten, unknown_name, warn
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.solvers.tree import NONE, Tree
from stridelab.text.display import format_action, one_line
from stridelab.values import Frozen

MAX_OUTCOMES_LISTED = 400
MAX_OUTCOMES_AFTER_A_STORY = 36
"""Past this the game's own words are clearer than a list, so only new names make one."""

Label: TypeAlias = Annotated[
    str,
    StringConstraints(min_length=1, max_length=200),
    BeforeValidator(lambda v: one_line(str(v)) if isinstance(v, str | int | float) else v),
]


def _explained(form: str) -> WrapValidator:
    """One message for a value that has none of several forms."""

    def checked(value: object, check: Callable[[object], object]) -> object:
        try:
            return check(value)
        except ValidationError:
            raise ValueError(f"should be {form}, but is {shorten(repr(value))}") from None

    return WrapValidator(checked)


OptionNames: TypeAlias = Annotated[
    dict[Label, Label] | list[Label] | None, _explained("like [A, B] or {old name: A}")
]
OptionOrder: TypeAlias = Annotated[
    Literal["reversed"] | list[Label] | None, _explained("reversed, or like [B, A]")
]
Story: TypeAlias = (
    Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)] | None
)


class Framing(Frozen):
    option_names: OptionNames = None
    option_order: OptionOrder = None
    story: Story = None

    def names_in(self, form: ExtensiveForm) -> dict[str, str]:
        """What each of the game's own options is called."""
        options = _all_options(form)
        given = self.option_names or {}
        with located("option_names"):
            if isinstance(given, list):
                if len(given) != len(options):
                    raise InputError(f"give a name for each of {', '.join(options)}, in that order")
                given = dict(zip(options, given, strict=True))
            _check_known(list(given), options)
            names = {option: given.get(option, option) for option in options}
            if given and len({name.casefold() for name in names.values()}) < len(names):
                raise InputError("two options would have the same name")
        return names

    def ordered(self, options: Sequence[str]) -> Sequence[str]:
        """`options`, under their new names, as players are offered them."""
        order = self.option_order or []
        if order == "reversed":
            return options[::-1]
        return sorted(options, key=lambda o: order.index(o) if o in order else len(order))

    def applied(self, form: ExtensiveForm) -> ExtensiveForm:
        """The game under its new names and words. Its options keep their places."""
        if form.has_stages:
            raise InputError("a game that goes on with `again` cannot be framed; edit its rules")
        names = self.names_in(form)
        if isinstance(self.option_order, list):
            with located("option_order"):
                _check_known(self.option_order, list(names.values()))
        if not (self.option_names or self.story):
            return form
        most = MAX_OUTCOMES_LISTED if self.option_names else MAX_OUTCOMES_AFTER_A_STORY
        if fault := _why_not_listed(form, most):
            if self.option_names:
                raise InputError(
                    f"option_names: the rules would have to be told anew, but {fault}. Rename the "
                    "options in a copy of the rules file"
                )
            warn(f"the story is followed by the game's own words, since {fault}")
            return replace(form, words=f"{self.story}\n\n{form.words}")
        tree = _renamed(form.tree, names)
        words = "\n\n".join(filter(None, [self.story, self._outcomes_in_words(tree)]))
        steps = [s._replace(labels=_labels(s.labels, names)) if s.player else s for s in form.steps]
        # What the rules reveal is in their own words, and tells nothing that the choices do not.
        steps = [step if step.player else step._replace(seen_by=frozenset()) for step in steps]
        steps = [step._replace(name="") for step in steps]
        return replace(form, words=words, model=tree, steps=steps, untold=(), unsaid="")

    def _outcomes_in_words(self, tree: Tree) -> str:
        lines = ["The players choose at the same moment, unseen by each other."]
        if tree.has_perfect_information:
            lines = ["The players choose in turn, and each sees the earlier choices."]
        for ending in self._endings_below(tree, 0):
            choices = (f"{who} chooses {option}" for who, option in _choices_to(tree, ending))
            paid = zip(tree.players, tree.payoffs[ending].tolist(), strict=True)
            gains = (f"{player} gets {format_action(amount)}" for player, amount in paid)
            lines.append(f"If {' and '.join(choices)}, {' and '.join(gains)}.")
        return "\n".join(lines)

    def _endings_below(self, tree: Tree, node: int) -> Iterator[int]:
        children = dict(zip(tree.labels(node), tree.children(node).tolist(), strict=True))
        if not children:
            yield node
        for label in self.ordered(list(children)):
            yield from self._endings_below(tree, children[label])


def _all_options(form: ExtensiveForm) -> list[str]:
    return list(dict.fromkeys(o for player in form.model.players for o in form.options_of(player)))


def _check_known(given: Sequence[str], options: Sequence[str]) -> None:
    for name in given:
        if name not in options:
            raise InputError(unknown_name("option", name, options))


def _why_not_listed(form: ExtensiveForm, most: int) -> str | None:
    """Why a list of outcomes would not tell the whole of the rules."""
    tree = form.model
    if not isinstance(tree, Tree) or len(tree.endings) > most:
        return f"the game has more than {most} outcomes"
    if form.has_chance:
        return "chance has a part in the game"
    if not (tree.has_perfect_information or form.is_simultaneous):
        return "its players see some choices and not others"
    return None


def _renamed(tree: Tree, names: Mapping[str, str]) -> Tree:
    sets = [s._replace(actions=_labels(s.actions, names), name="", seen=()) for s in tree.sets]
    tree = replace(tree, sets=sets)
    if tree.has_perfect_information:
        seen = (_choices_to(tree, node) for node in tree.node_of_set.tolist())
        told = (tuple(f"{who} chose {option}" for who, option in own) for own in seen)
        sets = [found._replace(seen=own) for found, own in zip(sets, told, strict=True)]
    return replace(tree, sets=sets)


def _labels(labels: Sequence[str], names: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(names.get(label, label) for label in labels)


def _choices_to(tree: Tree, node: int) -> list[tuple[str, str]]:
    route = tree.route_to(node)
    return [
        (tree.mover(n), tree.labels(n)[branch]) for n, branch in route if tree.set_at[n] != NONE
    ]
