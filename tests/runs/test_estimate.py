"""The short cuts of a rehearsal change none of its figures."""

import pytest

from stridelab.runs import estimate
from stridelab.runs.scoring import Scorer


@pytest.mark.parametrize(
    "game",
    [
        ["kuhn-poker", "--seat", "second=reference"],
        ["tic-tac-toe", "--seat", "O=reference"],
        [
            "stag-hunt",
            "--seat",
            "second=reference",
            "--set",
            "repetitions=3",
            "--set",
            "messages=true",
        ],
    ],
    ids=lambda game: game[0],
)
def test_the_estimate_is_that_of_trials_played_in_full(cli, monkeypatch, game):
    command = ["run", *game, "--agent", "cot", "--model", "openai:gpt-4o", "--dry-run", "--json"]
    quick = cli(*command).json
    monkeypatch.setattr(estimate, "_NoScorer", Scorer)
    monkeypatch.setattr(estimate, "_with_quick_references", lambda plan: plan)
    assert cli(*command).json == quick
