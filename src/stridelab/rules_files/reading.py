"""From the text of a rules file to its game in extensive form."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from stridelab.errors import InputError
from stridelab.garbage import uncollected
from stridelab.rules_files.assembly import Assembly
from stridelab.rules_files.enumeration import not_repeatable, sample_plays, walk
from stridelab.rules_files.keeping import line_that_changes_something, line_that_keeps_something
from stridelab.rules_files.parameters import (
    defaults_of,
    filled,
    parameters_told,
    shaped_like,
)
from stridelab.rules_files.script import Script, read_script
from stridelab.rules_files.session import started
from stridelab.rules_files.symmetry import symmetric_game
from stridelab.solvers.extensive_form import ExtensiveForm

SECONDS_TO_LIST_AGAIN = 20


@uncollected()
def describe_rules(text: str, parameters: Mapping[str, Any]) -> ExtensiveForm:
    """The game that `text` plays with these `parameters`, and with its defaults for the rest."""
    script = read_script(text)
    defaults = defaults_of(script)
    given = {name: shaped_like(defaults.get(name), value) for name, value in parameters.items()}
    words = filled(script.docstring, {**defaults, **given})
    told = parameters_told(script.docstring) | script.names_revealed | {"state"}
    untold = tuple(
        name for name, v in given.items() if name not in told and v != defaults.get(name)
    )
    return replace(_form(script, given), words=words, untold=untold)


def _form(script: Script, given: Mapping[str, Any]) -> ExtensiveForm:
    """`play` is called many times in one interpreter, so a play could change what later ones find.

    Where one may have, as with a dict of results that is kept for speed, the game is listed once
    more with the top of the file run anew for every play. The two must be the same.
    """
    keeps = line_that_keeps_something(script) is not None
    is_watched = not keeps and line_that_changes_something(script) is not None
    began = time.monotonic()
    with started(script, given) as session:
        before = session.fingerprint() if is_watched else 0

        def has_kept() -> bool:
            return keeps or (is_watched and (before is None or before != session.fingerprint()))

        sample = sample_plays(session)
        keeps = has_kept()
        if found := symmetric_game(session, sample[0][1], afresh=keeps):
            return found
        form = Assembly(session, walk(session, sample)).form()
        if not has_kept():
            return form
    seconds = SECONDS_TO_LIST_AGAIN + 5 * (time.monotonic() - began)
    with suppress(InputError), started(script, given, afresh=True) as session:
        batches = walk(session, sample_plays(session), seconds)
        if _contents(Assembly(session, batches).form()) == _contents(form):
            return form
    raise not_repeatable(script)


def _contents(form: ExtensiveForm) -> list[object]:
    """All that makes the game, whatever numbers its steps were given."""
    tree = form.tree
    assert form.step_at is not None
    steps = [form.steps[number] for number in form.step_at[tree.child_count > 0].tolist()]
    arrays = (tree.parent, tree.payoffs, tree.next_stage, tree.discount)
    return [tree.players, tree.stages, steps, *(array.tobytes() for array in arrays)]
