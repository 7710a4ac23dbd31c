"""Conversion of tiny checkpoints, laid out as Transformers 4 and 5 save them."""

import json
import struct

import gguf
import jinja2
import numpy as np
import pytest

from stridelab.errors import InputError
from stridelab.models.local.weights import Weights

SHAPE = {
    "vocab_size": 4,
    "max_position_embeddings": 64,
    "num_hidden_layers": 1,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "rms_norm_eps": 1e-5,
    "bos_token_id": 0,
    "eos_token_id": 1,
}
TEMPLATE = """\
{%- set today = strftime_now("%d %B %Y") -%}
{{- "Today Date: " ~ today -}}
{{- "/think" if enable_thinking else "/no_think" -}}"""
SHARDS = {
    "model-00001-of-00002.safetensors": "model.embed_tokens.weight",
    "model-00002-of-00002.safetensors": "model.layers.0.mlp.up_proj.weight",
}


@pytest.fixture
def save(monkeypatch, tmp_path):
    monkeypatch.setenv("STRIDELAB_HOME", str(tmp_path / "home"))
    folder = tmp_path / "tuned"
    folder.mkdir()

    def save(pre_tokenizer, **config):
        vocabulary = {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]}
        tokenizer = {"pre_tokenizer": pre_tokenizer, "model": vocabulary, "added_tokens": []}
        files = {"config": SHAPE | config, "tokenizer": tokenizer, "tokenizer_config": {}}
        for name, content in files.items():
            (folder / f"{name}.json").write_text(json.dumps(content))
        (folder / "chat_template.jinja").write_text(TEMPLATE)
        for file, tensor in SHARDS.items():
            data = np.linspace(-1, 1, 128, dtype="<f4").tobytes()
            entry = {"dtype": "F32", "shape": [4, 32], "data_offsets": [0, len(data)]}
            header = json.dumps({tensor: entry}).encode().ljust(256)
            (folder / file).write_bytes(struct.pack("<Q", len(header)) + header + data)
        return str(folder)

    return save


def test_smollm3_is_converted_from_shards_with_no_date_and_no_thinking(save):
    steps = {"pretokenizers": [{"type": "Split"}, {"type": "ByteLevel"}]}
    file = gguf.GGUFReader(Weights.named(save(steps, model_type="smollm3", rope_theta=5e6)).fetch())
    assert file.fields["general.architecture"].contents() == "smollm3"
    assert file.fields["tokenizer.ggml.pre"].contents() == "smaug-bpe"
    kinds = {tensor.name: tensor.tensor_type.name for tensor in file.tensors}
    assert kinds == {"token_embd.weight": "Q8_0", "blk.0.ffn_up.weight": "Q4_0"}
    template = jinja2.Template(file.fields["tokenizer.chat_template"].contents())
    assert template.render(enable_thinking=True) == "/no_think"
    assert template.render(reasoning_effort="none") == "/no_think"
    assert template.render(reasoning_effort="low") == "/think"


def test_smollm2_as_transformers_5_saves_it(save):
    rope = {"rope_theta": 100_000, "rope_type": "default"}
    folder = save({"type": "ByteLevel"}, model_type="llama", rope_parameters=rope, eos_token_id=[1])
    file = gguf.GGUFReader(Weights.named(folder).fetch())
    assert file.fields["llama.rope.freq_base"].contents() == 100_000
    assert file.fields["tokenizer.ggml.pre"].contents() == "gpt-2"
    assert file.fields["tokenizer.ggml.eos_token_id"].contents() == 1


def test_scaled_positions_are_refused(save):
    rope = {"rope_theta": 100_000, "rope_type": "yarn"}
    folder = save({"type": "ByteLevel"}, model_type="llama", rope_parameters=rope)
    with pytest.raises(InputError, match="only the SmolLM2 and SmolLM3"):
        Weights.named(folder).fetch()


def test_a_missing_shard_is_named(save, tmp_path):
    folder = save({"type": "ByteLevel"}, model_type="llama", rope_theta=1e5)
    (tmp_path / "tuned" / "model-00002-of-00002.safetensors").unlink()
    with pytest.raises(InputError, match="has 2 safetensors files; found 1"):
        Weights.named(folder)
