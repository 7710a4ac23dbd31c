"""Scripted models, each with one planted fault."""

import pytest
from support.stored import cell, stored_run

import stridelab as sl
from stridelab.analysis.measures.study import open_study
from stridelab.analysis.reporting.findings import Findings
from stridelab.models.scripted import ScriptedModel

GAME = sl.game("bargaining", rounds=2, buyer_discount=0.9, seller_discount=0.5)
SOLVE = "for t in [2, 1]:\n    set_price(round=t, responder_utility=waiting_utility(round=t))\n"


@pytest.mark.parametrize(
    ("agent", "reply", "cause"),
    [
        ("stride", f"{SOLVE}answer(get_price(round=1))", None),
        ("direct", "I would rather not say.", "bad-reply"),
        ("direct", "Answer: 17", "bad-reply"),
        ("stride", "Why, that is not a program!", "bad-reply"),
        ("stride", "answer(get_price(round=9))", "operation-error"),
        (
            "stride",
            "try:\n    get_price(round=1)\nexcept ValueError:\n    answer(0.9)",
            "operation-error",
        ),
        ("stride", "answer(set_price(round=1, responder_utility=0.8))", "wrong-steps"),
        ("stride", f"{SOLVE}answer(get_price(round=2))", "wrong-steps"),
        ("stride", "waiting_utility(round=2)", "wrong-steps"),
        ("stride", f"{SOLVE}get_price(round=1)\nanswer(0.9)", "result-ignored"),
        ("stride", "answer(0.9)", "no-operations"),
        ("direct", "Answer: 0.9", "no-operations"),
    ],
)
def test_a_planted_fault_is_found(tmp_path, agent, reply, cause):
    played = cell(GAME, agent, 1, model="m", seats={"seller": "reference"})
    run = stored_run(tmp_path, played, m=ScriptedModel(lambda request: reply))
    first = run.decisions().iloc[0]
    assert first.cause == cause
    assert (first.regret > 0) == (cause is not None)


def test_a_mistake_that_was_put_right_is_not_blamed(tmp_path):
    replies = ["get_price(round=1)", f"{SOLVE}answer(get_price(round=2))"]
    played = cell(GAME, "stride", 1, model="m", seats={"seller": "reference"})
    run = stored_run(tmp_path, played, m=ScriptedModel(replies))
    assert run.decisions().cause[0] == "wrong-steps"


def test_exploring_an_unknown_model_is_not_called_a_wrong_step(tmp_path):
    run = stored_run(tmp_path, cell(sl.game("mdp-unknown", episodes=3), "reference", 1))
    assert set(run.decisions().cause.dropna()) == {"hidden-information"}


def test_the_causes_add_up_to_the_regret(duel):
    with open_study([duel.folder]) as study:
        (table,) = (e for e in Findings(study).exhibits() if e.title == "Regret by cause")
    total = sum(row[table.columns.index("regret")] for row in table.rows)
    assert total == pytest.approx(duel.decisions().regret.sum())
    assert total > 0
