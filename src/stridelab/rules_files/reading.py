"""From the text of a rules file to its game in extensive form."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from stridelab.rules_files.assembly import Assembly
from stridelab.rules_files.enumeration import sample_plays, walk
from stridelab.rules_files.parameters import (
    defaults_of,
    fields_of,
    filled,
    parameters_told,
    shaped_like,
)
from stridelab.rules_files.script import read_script
from stridelab.rules_files.session import line_at, started
from stridelab.rules_files.symmetry import symmetric_game
from stridelab.solvers.extensive_form import ExtensiveForm


def outline_rules(text: str, reserved: str) -> tuple[str, dict[str, Any]]:
    """The docstring and the parameters as Pydantic fields, none of which may be `reserved`."""
    script = read_script(text)
    return filled(script.docstring, defaults_of(script)), fields_of(script, reserved)


def describe_rules(text: str, parameters: Mapping[str, Any]) -> ExtensiveForm:
    """The game that `text` plays with these `parameters`, and with its defaults for the rest."""
    script = read_script(text)
    defaults = defaults_of(script)
    given = {name: shaped_like(defaults.get(name), value) for name, value in parameters.items()}
    words = filled(script.docstring, {**defaults, **given})
    told = parameters_told(script.docstring) | script.names_revealed() | {"state"}
    untold = tuple(
        name for name, v in given.items() if name not in told and v != defaults.get(name)
    )
    with started(script, given) as session:
        sample = sample_plays(script, session)
        if found := symmetric_game(script, given, session, sample[0][1]):
            return ExtensiveForm(words, found[0], [found[1]], untold=untold)
        assembly = Assembly(session, walk(script, session, sample), partial(line_at, script, given))
    return ExtensiveForm(
        words, assembly.tree(), session.steps, assembly.step_at, session.states, untold
    )
