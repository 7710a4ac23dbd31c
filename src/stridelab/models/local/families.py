"""The model families that are converted from safetensors, and how each is told from its files."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stridelab.errors import InputError

Json = dict[str, Any]

CONFIGURATION_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
TEMPLATE_FILE = "chat_template.jinja"
ADVICE = (
    "only the SmolLM2 and SmolLM3 families are converted from safetensors. Name a repository of "
    "GGUF files, or a GGUF file, instead"
)


@dataclass(frozen=True)
class Family:
    architecture: str
    """The same name in `config.json` and in llama.cpp."""
    quantisation: str
    pre_tokenizers: Mapping[tuple[str, ...], str]
    """llama.cpp's name for each accepted sequence of pre-tokenizer steps."""
    fixed_settings: Json = field(default_factory=dict)
    """Values of `config.json` that llama.cpp assumes for the architecture."""
    template_edits: Mapping[str, str] = field(default_factory=dict)
    """Patterns in the chat template, and their replacements."""


FAMILIES = (
    Family(
        architecture="llama",
        quantisation="Q8_0",
        # Transformers 5 drops the first step on loading, so a model tuned there never saw it.
        pre_tokenizers={("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"},
    ),
    Family(
        architecture="smollm3",
        quantisation="Q4_0",
        pre_tokenizers={("Split", "ByteLevel"): "smaug-bpe"},
        fixed_settings={"no_rope_layer_interval": 4, "use_sliding_window": False},
        template_edits={
            # With today's date in the prompt, the same request would get another reply tomorrow.
            r"(?m)^.*(strftime_now|Today Date).*\n": "",
            # llama.cpp turns thinking on unless told otherwise, so the effort decides instead.
            r"\A": '{%- set enable_thinking = (reasoning_effort or "none") != "none" -%}',
        },
    ),
)


@dataclass(frozen=True)
class Checkpoint:
    """What a folder saved by Transformers says about its model, apart from the tensors."""

    family: Family
    config: Json
    tokenizer: Json
    pre_tokenizer: str
    rope_theta: float
    chat_template: str

    @classmethod
    def read(cls, folder: Path) -> "Checkpoint":
        """Refuse other families, whose conversion would load and then write nonsense."""
        config, tokenizer, chat = (_read_json(folder / name) for name in CONFIGURATION_FILES)
        family = next((f for f in FAMILIES if f.architecture == config.get("model_type")), None)
        splitting = tokenizer.get("pre_tokenizer") or {}
        steps = tuple(step.get("type") for step in splitting.get("pretokenizers", [splitting]))
        rope = config.get("rope_parameters") or {}
        if (
            family is None
            or steps not in family.pre_tokenizers
            or rope.get("rope_type", "default") != "default"
            or any(config.get(key) for key in ("rope_scaling", "attention_bias", "mlp_bias"))
            or any(config.get(key, value) != value for key, value in family.fixed_settings.items())
        ):
            raise InputError(ADVICE)
        apart = folder / TEMPLATE_FILE
        template = apart.read_text("utf-8") if apart.is_file() else chat.get("chat_template")
        if not isinstance(template, str):
            raise InputError("it has no chat template; name the instruction-tuned version")
        for pattern, replacement in family.template_edits.items():
            template = re.sub(pattern, replacement, template)
        theta = rope.get("rope_theta") or config["rope_theta"]
        return cls(family, config, tokenizer, family.pre_tokenizers[steps], theta, template)


def _read_json(path: Path) -> Json:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, TypeError, ValueError) as error:
        raise InputError(f"its {path.name} cannot be read ({error}); {ADVICE}") from None
