"""Converts a model's safetensors to a quantised GGUF file, with NumPy alone."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray

from stridelab.errors import InputError

Json = dict[str, Any]

CONFIGURATION_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
TEMPLATE_FILE = "chat_template.jinja"
ADVICE = (
    "only the SmolLM2 and SmolLM3 families are converted from safetensors. Name a repository of "
    "GGUF files, or a GGUF file, instead"
)
VOCABULARY_TENSORS = ("token_embd.weight", "output.weight")
"""These keep 8 bits whatever the rest has, as their errors go straight into the probabilities."""


@dataclass(frozen=True)
class Family:
    """Models that are converted in the same way, and how they are told from their files."""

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


def convert(checkpoint: Checkpoint, shards: list[Path], target: Path) -> None:
    """Write the model to `target`, holding one tensor in memory at a time."""
    writer = gguf.GGUFWriter(target, checkpoint.family.architecture, use_temp_file=True)
    try:
        _add_shape(writer, checkpoint)
        _add_vocabulary(writer, checkpoint)
        for shard in shards:
            _add_tensors(writer, checkpoint, shard)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _add_shape(writer: gguf.GGUFWriter, checkpoint: Checkpoint) -> None:
    config = checkpoint.config
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{checkpoint.family.quantisation}"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(checkpoint.rope_theta)
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_vocabulary(writer: gguf.GGUFWriter, checkpoint: Checkpoint) -> None:
    config, tokenizer = checkpoint.config, checkpoint.tokenizer
    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    types = [gguf.TokenType.UNUSED] * len(tokens)
    for token, number in tokenizer["model"]["vocab"].items():
        tokens[number], types[number] = token, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], types[added["id"]] = added["content"], kind
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(checkpoint.pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    if config.get("bos_token_id") is not None:
        writer.add_bos_token_id(config["bos_token_id"])
    # Training may save a list of them. llama.cpp knows the usual ends of a turn by their text.
    ends = config["eos_token_id"]
    writer.add_eos_token_id(ends[0] if isinstance(ends, list) else ends)
    writer.add_add_bos_token(False)
    writer.add_chat_template(checkpoint.chat_template)


def _add_tensors(writer: gguf.GGUFWriter, checkpoint: Checkpoint, shard: Path) -> None:
    config = checkpoint.config
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with SafetensorsLocal(shard) as tensors:
        for name, tensor in tensors.items():
            gguf_name = names.get_name(name, try_suffixes=(".weight",))
            if gguf_name is None or tensor.dtype not in ("BF16", "F16", "F32"):
                raise InputError(f"its tensor {name} is of an unknown kind; {ADVICE}")
            stored = gguf.GGMLQuantizationType[tensor.dtype]
            values = gguf.dequantize(np.asarray(tensor.mmap_bytes()), stored).reshape(tensor.shape)
            if count := heads.get(name.split(".")[-2]):
                values = _interleave_halves(values, count)
            if values.ndim == 1:
                writer.add_tensor(gguf_name, values)
            else:
                bits = "Q8_0" if gguf_name in VOCABULARY_TENSORS else checkpoint.family.quantisation
                kind = gguf.GGMLQuantizationType[bits]
                writer.add_tensor(gguf_name, gguf.quantize(values, kind), raw_dtype=kind)


def _interleave_halves(weights: NDArray[Any], heads: int) -> NDArray[Any]:
    """The hub rotates each head's two halves together; llama.cpp rotates neighbouring rows."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)
