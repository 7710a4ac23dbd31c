"""The exports, rewards and episodes, in TRL's own trainers, for one step of a tiny random model.

Off by default: it needs the extra `trl`, and downloads the built-in model's tokenizer.
"""

import json
import math
from contextlib import chdir

import pytest
from support.stored import cell, stored_run

import stridelab as sl
from stridelab.cli import main

trl = pytest.importorskip("trl")
datasets = pytest.importorskip("datasets")
transformers = pytest.importorskip("transformers")

GAME = sl.game("bargaining", rounds=3)
ONE_STEP = {"max_steps": 1, "use_cpu": True, "bf16": False, "report_to": [], "save_strategy": "no"}


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("model"))
    tokenizer = transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), num_attention_heads=1, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def exported(table, folder):
    stored_run(folder / "run", cell(GAME, "random", 3))
    with chdir(folder), pytest.raises(SystemExit, match="0"):
        main(["export", "run", "--table", table, "--out", "rows.jsonl"])
    rows = str(folder / "rows.jsonl")
    return datasets.load_dataset("json", data_files=rows, split="train", cache_dir=str(folder))


@pytest.mark.parametrize(
    ("table", "method"),
    [
        ("demonstration-completions", "SFT"),
        ("optimal-completions", "SFT"),
        ("optimal-play", "SFT"),
        ("preferences", "DPO"),
    ],
)
def test_a_trainer_learns_from_an_export(tiny_model, tmp_path, table, method):
    settings = getattr(trl, f"{method}Config")(
        str(tmp_path), per_device_train_batch_size=1, **ONE_STEP
    )
    rows = exported(table, tmp_path)
    trainer = getattr(trl, f"{method}Trainer")(tiny_model, args=settings, train_dataset=rows)
    batch = next(iter(trainer.get_train_dataloader()))
    learned = batch["completion_mask"] if method == "DPO" else batch["labels"] >= 0
    assert (learned.float().mean() < 0.5) == ("prompt" in rows.column_names)
    assert 0 < trainer.train().training_loss < math.inf


def test_grpo_calls_the_reward_function(tiny_model, tmp_path):
    settings = trl.GRPOConfig(
        str(tmp_path),
        per_device_train_batch_size=2,
        num_generations=2,
        max_completion_length=4,
        logging_steps=1,
        **ONE_STEP,
    )
    rows = datasets.Dataset.from_list(sl.training_prompts(GAME, trials=2))
    trainer = trl.GRPOTrainer(tiny_model, sl.regret_reward, args=settings, train_dataset=rows)
    trainer.train()
    # Four random tokens hold no legal action.
    assert trainer.state.log_history[0]["rewards/regret_reward/mean"] == -1


class Scripted(trl.GRPOTrainer):
    """Random weights call no tool, so one rollout is made to cooperate and the other to defect."""

    def _generate_single_turn(self, prompt_ids, *unused, **more):
        replies = []
        for number, ids in enumerate(prompt_ids):
            call = {"name": "play", "arguments": {"answer": ["cooperate", "defect"][number]}}
            is_over = "The game is over" in self.processing_class.decode(ids)
            text = "Done." if is_over else f"<tool_call>\n{json.dumps(call)}\n</tool_call>"
            replies.append(self.processing_class.encode(f"{text}<|im_end|>"))
        return replies, None, None


@pytest.mark.parametrize("trainer", [Scripted, trl.GRPOTrainer])
def test_grpo_takes_a_step_on_whole_episodes(tiny_model, tmp_path, trainer):
    game = sl.game("repeated-prisoners-dilemma", rounds=3)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model)
    tokenizer.chat_template = trl.chat_template_utils.qwen3_chat_template
    settings = trl.GRPOConfig(
        str(tmp_path),
        per_device_train_batch_size=2,
        num_generations=2,
        max_completion_length=1500 if trainer is Scripted else 4,
        logging_steps=1,
        **ONE_STEP,
    )
    rows = sl.training_episodes(game, opponent="grim", episodes=2, reward="payoff")
    training = trainer(
        tiny_model,
        args=settings,
        processing_class=tokenizer,
        train_dataset=datasets.Dataset.from_list(rows),
        environment_factory=sl.TrainingEnvironment,
    )
    training.train()
    step = training.state.log_history[0]
    # Cooperating earns 9, and defecting 7. Silence gets the least that any play earns.
    assert (step["reward"], step["grad_norm"] > 0) == (
        (8, True) if trainer is Scripted else (5, False)
    )
