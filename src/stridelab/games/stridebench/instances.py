"""Draws an instance of a family: a rules file on which simple rules do badly."""

from functools import cache, lru_cache
from pathlib import Path
from random import Random

import numpy as np
from jinja2 import Environment, StrictUndefined, Template

from stridelab.core.chance import Chance
from stridelab.files.documents import read_text
from stridelab.games.stridebench import kept
from stridelab.games.stridebench.announced import AnnouncedStrategies
from stridelab.games.stridebench.families import FAMILIES, LEVELS, PLAYER, TEST_NUMBERS
from stridelab.games.stridebench.generators import KEY, Terms
from stridelab.games.stridebench.kept import Instance
from stridelab.rules_files.reading import describe_rules
from stridelab.solvers.amounts import Amounts
from stridelab.solvers.evaluation import action_values, expected_payoffs, stage_amounts, unlinked
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.solvers.tree import Floats, Policy, Tree

TEXTS = Path(__file__).with_name("texts")

MOST_FOR_A_HABIT = 0.4
"""The highest score of `greedy`, and of always taking the first option, or the last."""
MOST_FOR_FORESIGHT = 0.7
"""The highest score of looking two turns ahead or, where play must mix, of never mixing and of
mixing evenly."""
FIRST_LEVEL_OF_FORESIGHT = 3
"""Below it, two turns are most of a game."""
LEAST_AT_STAKE = 0.1
"""Random play loses at least this share of the best payoff, so that no score rests on trifles."""
MAX_DRAWS = 2000
TRAINING_FILES = 1024
_TEMPLATES = Environment(trim_blocks=True, undefined=StrictUndefined)
_ROUNDING = 1e-6
"""Small games often land on a threshold exactly, and every machine must keep the same ones."""


@lru_cache(maxsize=16)
def instance_of(family: str, level: int, number: int) -> Instance:
    """The instance that `number` stands for. It is solved once, and then kept on disk."""
    name = f"{family}-{level}-{number}"
    # Training never runs out of instances, so they share a fixed number of files.
    file = name if number < TEST_NUMBERS else f"train-{number % TRAINING_FILES}"
    if (instance := kept.read(file, name)) is None:
        kept.write(file, name, instance := _first_hard_draw(family, level, number))
    return instance


def prepare(family: str, level: int, number: int) -> None:
    """Solve a test instance unless it is kept, in which case it is not read until it is played."""
    if not kept.has(f"{family}-{level}-{number}"):
        instance_of(family, level, number)


def _first_hard_draw(family: str, level: int, number: int) -> Instance:
    games = FAMILIES[family].games
    generate, size = games[number % len(games)], FAMILIES[family].sizes[LEVELS.index(level)]
    for attempt in range(MAX_DRAWS):
        terms = generate(Random(Chance(number).number(family, level, attempt)), *size)
        text = rules_text(generate.__name__, terms)
        if is_hard(form := describe_rules(text, {}), family, level):
            return Instance({name: terms[name] for name in terms if name != KEY}, text, form)
    raise AssertionError(f"no {family} game of level {level} was hard enough")


def rules_text(game: str, terms: Terms) -> str:
    """The rules file in `texts/`, with its docstring filled in and its `TERMS` defined."""
    _, words, code = read_text(TEXTS / f"{game}.rules.py").split('"""', 2)
    return f'"""{template(words).render(terms)}"""\n\nTERMS = {terms!r}{code}'


@cache
def template(text: str) -> Template:
    """A backslash at the end of a line joins it to the next, as in a docstring."""
    return _TEMPLATES.from_string(text.replace("\\\n", ""))


def is_hard(form: ExtensiveForm, family: str, level: int) -> bool:
    tree, solution = form.tree, form.equilibrium.policy
    best = form.equilibrium.values[tree.players.index(PLAYER)]
    own = tree.player_of_move == tree.players.index(PLAYER)
    habits, foresight = _habits(tree), []
    if FAMILIES[family].is_announced:
        strategies = AnnouncedStrategies(tree)
        pure = strategies.pure_values()
        random = pure.mean()
        values = [strategies.value(policy[own]) for policy in habits]
        foresight += [pure.max(), strategies.value(tree.uniform_policy()[own])]
    else:

        def value(policy: Policy) -> float:
            return float(expected_payoffs(tree, np.where(own, policy, solution))[0])

        random, values = value(tree.uniform_policy()), list(map(value, habits))
        if level >= FIRST_LEVEL_OF_FORESIGHT:
            next_turn = stage_amounts(unlinked(tree), habits[-1])
            foresight.append(value(_myopic(tree, next_turn)))
    stake = best - random
    return stake > LEAST_AT_STAKE * abs(best) + _ROUNDING and all(
        (earned - random) / stake < most + _ROUNDING
        for found, most in ((values, MOST_FOR_A_HABIT), (foresight, MOST_FOR_FORESIGHT))
        for earned in found
    )


def _habits(tree: Tree) -> list[Policy]:
    """Always the first option, always the last, and the one that pays most at once."""
    order = np.arange(tree.first_move[-1], dtype=float)
    return [_highest(tree, -order), _highest(tree, order), _myopic(tree)]


def _myopic(tree: Tree, later: Amounts | None = None) -> Policy:
    """The moves that pay most within their stage, counting the next one as worth `later`."""
    return _highest(tree, action_values(unlinked(tree, later), tree.uniform_policy()))


def _highest(tree: Tree, values: Floats) -> Policy:
    """At each information set, the first of the moves with the highest value."""
    ranked = np.lexsort((-np.round(values / _ROUNDING), tree.set_of_move))
    return np.bincount(ranked[tree.first_move[:-1]], minlength=len(values)).astype(float)
