"""Finds installed fonts for the characters that matplotlib's own font lacks."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager

MAIN_FAMILY = "DejaVu Sans"


def families_for(text: str) -> tuple[list[str], set[str]]:
    """The font families that draw `text` between them, and the characters that none has."""
    families, missing = [], {sign for sign in text if not sign.isspace()}
    for path in _paths():
        if found := {sign for sign in missing if ord(sign) in _characters(path)}:
            families.append(_registered(path))
            missing -= found
        if not missing:
            break
    return families, missing


def _paths() -> Iterator[str]:
    yield font_manager.findfont(MAIN_FAMILY)
    yield from _installed()


@cache
def _installed() -> list[str]:
    """Upright, regular faces first. Matplotlib's own list omits fonts newer than its cache."""
    faces = []
    for path in font_manager.findSystemFonts():
        with suppress(OSError, RuntimeError):  # Bitmap fonts, such as emoji, cannot be loaded.
            face = font_manager.ttfFontProperty(font_manager.get_font(path))
            # The last-resort font claims every character, and draws each as a box.
            if "lastresort" not in face.name.lower().replace(" ", ""):
                faces.append((face.style != "normal", face.weight != 400, path))
    return [path for *_, path in sorted(faces)]


@cache
def _characters(path: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(path).get_charmap())


@cache
def _registered(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return font_manager.get_font(path).family_name
