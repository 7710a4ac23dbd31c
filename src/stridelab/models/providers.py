"""Each provider's address, key and quirks, as data."""

import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from stridelab.core.errors import InputError


@dataclass(frozen=True)
class Provider:
    key_variables: tuple[str, ...]
    url_variables: tuple[str, ...] = ()
    url: str | None = None
    hosted: bool = True
    """A hosted provider needs a key, and has a public price list and a known set of models."""
    extras: tuple[Literal["grammar", "seed"], ...] = ()
    """Fields that are sent until the server turns out to reject them."""
    temperature_headers: tuple[tuple[str, str], ...] = ()
    """Headers that choose a version of the API which still takes a temperature."""
    cuts_prompts: Literal["never", "perhaps", "silently"] = "never"
    reasons_by_default: bool | None = None
    """Whether to leave room for reasoning that nobody asked for. None: as the model is listed."""


PROVIDERS = {
    "openai": Provider(("OPENAI_API_KEY",), ("OPENAI_BASE_URL",), "https://api.openai.com/v1"),
    "anthropic": Provider(
        ("ANTHROPIC_API_KEY",),
        ("ANTHROPIC_BASE_URL",),
        "https://api.anthropic.com",
        temperature_headers=(("anthropic-version", "2023-06-01"),),
    ),
    "google": Provider(
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        ("GOOGLE_GEMINI_BASE_URL",),
        "https://generativelanguage.googleapis.com",
    ),
    "openrouter": Provider(
        ("OPENROUTER_API_KEY",), ("OPENROUTER_BASE_URL",), "https://openrouter.ai/api/v1"
    ),
    "ollama": Provider(
        ("OLLAMA_API_KEY",),
        ("OLLAMA_BASE_URL",),
        "http://localhost:11434/v1",
        hosted=False,
        extras=("seed",),
        cuts_prompts="silently",
        reasons_by_default=True,
    ),
    "compatible": Provider(
        ("COMPATIBLE_API_KEY",),
        hosted=False,
        extras=("grammar", "seed"),
        cuts_prompts="perhaps",
        reasons_by_default=False,
    ),
}


@dataclass(frozen=True)
class Endpoint:
    """One model at one address."""

    prefix: str
    model: str
    url: str
    key: str | None = field(repr=False)

    @classmethod
    def find(cls, prefix: str, model: str, base_url: str | None) -> "Endpoint":
        provider = PROVIDERS[prefix]
        url = address_of(prefix, base_url)
        if url is None:
            raise InputError("it needs a base URL, such as --base-url http://localhost:8080/v1")
        key = _setting(provider.key_variables)
        variable = " or ".join(provider.key_variables)
        if key is None and provider.hosted:
            raise InputError(f"it needs a key: set {variable} in the environment or in a .env file")
        if key is not None and not re.fullmatch(r"[!-~]+", key):
            raise InputError(f"{variable} holds a space, a line break or a character outside ASCII")
        return cls(prefix, model, url, key)

    @property
    def provider(self) -> Provider:
        return PROVIDERS[self.prefix]

    @property
    def name(self) -> str:
        return f"{self.prefix}:{self.model}"

    def redact(self, text: str) -> str:
        """Remove the key from a server's words, with the half-masked forms that some send back."""
        if self.key:
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(self.key)}(?![A-Za-z0-9])", "[key]", text)
        return re.sub(r"(?<![\w*-])[\w-]+\*{4,}[\w-]*", "[key]", text)


def is_listed_as_reasoning(profile: Mapping[str, object]) -> bool:
    """`profile` is what Pydantic AI knows of a model."""
    return bool(profile.get("supports_thinking") or profile.get("thinking_always_enabled"))


def address_of(prefix: str, base_url: str | None) -> str | None:
    provider = PROVIDERS[prefix]
    url = base_url or _setting(provider.url_variables) or provider.url
    if url is None:
        return None
    url = check_base_url(url)
    if provider.hosted:
        return url.removesuffix("/v1") if prefix == "anthropic" else url
    return url if urlsplit(url).path or prefix != "ollama" else f"{url}/v1"


def check_base_url(url: str) -> str:
    """The URL in its plain form. It is stored with a run, so one that may hold a key is refused.

    No message repeats the URL, for the same reason.
    """
    url = url.strip()
    if "@" in url or "?" in url or "#" in url:
        raise InputError(
            "the base URL holds credentials or a query, which would be stored with the run; "
            "put the key in the provider's variable instead, such as COMPATIBLE_API_KEY"
        )
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or " " in url or not url.isprintable():
        raise InputError("the base URL should have the form http://localhost:8080/v1")
    return url.rstrip("/").removesuffix("/chat/completions")


def _setting(variables: tuple[str, ...]) -> str | None:
    """The first of `variables` that the environment sets, or else that `.env` does."""
    for variable in variables:
        if value := os.environ.get(variable, "").strip():
            return value
    saved = _dotenv() if variables else {}
    return next(filter(None, ((saved.get(name) or "").strip() for name in variables)), None)


def _dotenv() -> dict[str, str | None]:
    """The nearest `.env` at or above the working folder. The environment is left as it is."""
    from dotenv import dotenv_values

    here = Path.cwd()
    for path in (folder / ".env" for folder in (here, *here.parents)):
        try:
            if not path.is_file():
                continue
            data = path.read_bytes()
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}") from None
        # Windows editors and PowerShell save UTF-16, or UTF-8 with a byte-order mark.
        encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return dotenv_values(stream=io.StringIO(data.decode(encoding, "replace"), newline=None))
    return {}
