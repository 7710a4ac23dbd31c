"""The games, grouped into families for the pages that list them."""

import sys
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from stridelab import games
from stridelab.core.presentation import Family
from stridelab.values import summary_of

_OWN = Family("own", "Your games", rank=0)
_GAMES_FOLDER = Path(games.__file__).parent


@dataclass(frozen=True)
class Section:
    """One family in the list of games."""

    title: str
    emblem: Markup
    games: dict[str, str]
    """Each game's summary, by its name."""


def families() -> list[Section]:
    """The user's own games come first, and in each family the game that it is named for."""
    return [
        Section(family.title, Markup(_read(f"{family.key}/emblem.svg")), summaries)
        for family, summaries in _grouped()
    ]


def first_game() -> str:
    """The built-in game that is listed first, which forms open with."""
    return next(name for family, names in _grouped() if family is not _OWN for name in names)


def own_title(game: str) -> str | None:
    """The title that a game's family gives it, if any."""
    rules = games.GAMES.get(game)
    return _family(rules).game_titles.get(game) if rules else None


def scene_styles() -> str:
    """The style sheets of all families' scenes, as one."""
    return _read("*/scene.css")


def summary(game_or_design: type) -> str:
    return summary_of(game_or_design).replace("`", "")


def _grouped() -> list[tuple[Family, dict[str, str]]]:
    def place(name: str) -> tuple[int, bool, bool]:
        family = _family(known[name])
        return family.rank, name != family.key, family.key not in name

    known = games.GAMES.all()
    grouped: dict[str, tuple[Family, dict[str, str]]] = {}
    for name in sorted(known, key=place):
        family = _family(known[name])
        grouped.setdefault(family.key, (family, {}))[1][name] = summary(known[name])
    return list(grouped.values())


def _family(rules: type) -> Family:
    _, is_built_in, rest = rules.__module__.partition(f"{games.__name__}.")
    if not is_built_in:
        return _OWN
    folder = rest.partition(".")[0]
    default = Family(folder, folder.replace("_", " ").capitalize())
    return getattr(sys.modules[f"{games.__name__}.{folder}"], "FAMILY", default)


def _read(pattern: str) -> str:
    return "".join(path.read_text("utf-8") for path in sorted(_GAMES_FOLDER.glob(pattern)))
