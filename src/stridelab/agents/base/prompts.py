"""Named prompt templates, which a user can replace with a folder of text files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from stridelab.errors import InputError, located, unknown_name
from stridelab.files.documents import read_text

_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")

PROMPTS: dict[str, "Prompt"] = {}
"""Every prompt of the designs imported so far, by name."""


@dataclass(frozen=True)
class Prompt:
    """Text with `{placeholders}`. Other braces are plain text, so JSON needs no escaping."""

    name: str
    text: str

    def __post_init__(self) -> None:
        PROMPTS[self.name] = self

    def fill(self, overrides: Mapping[str, str], values: Mapping[str, object]) -> str:
        """Fill in the placeholders. Braces inside the values are left as they are."""
        template = overrides.get(self.name, self.text).strip()
        return _PLACEHOLDER.sub(lambda found: str(values[found[1]]), template).strip()


def check_prompt(name: str, text: str) -> None:
    if name not in PROMPTS:
        raise InputError(unknown_name("prompt", name, PROMPTS))
    allowed = _PLACEHOLDER.findall(PROMPTS[name].text)
    for placeholder in _PLACEHOLDER.findall(text):
        if placeholder not in allowed:
            raise InputError(unknown_name("placeholder", placeholder, allowed))


def read_prompts(folder: Path) -> dict[str, str]:
    """The prompts in `folder`, one `NAME.txt` each."""
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    prompts = {}
    for path in files:
        if path.suffix.lower() == ".txt" and not path.name.startswith("."):
            prompts[path.stem.lower()] = text = read_text(path)
            with located(path):
                check_prompt(path.stem.lower(), text)
    if not prompts:
        raise InputError(
            f"{folder}: not a folder of .txt prompts; `stridelab prompts {folder}` writes one"
        )
    return prompts
