import pytest
from support.stored import cell, stored_run

import stridelab as sl
from stridelab.analysis.measures.entrants import subjects_of
from stridelab.figures.subjects import subject_labels
from stridelab.runs.planning import plan_run

MODELS = ["openai:a", "openai:b"]
BUYER = {"seats": {"seller": "reference"}}


def planned(*experiments):
    plans = (plan_run({"game": "bargaining", **keys}, None) for keys in experiments)
    cells = [cell for plan in plans for cell in plan.experiment.cells]
    return [subject for own in subjects_of(cells) for subject in own.values()]


@pytest.mark.parametrize(
    ("experiments", "expected"),
    [
        ([{"agent": "greedy", **BUYER}], ["greedy"]),
        ([{"agent": "greedy"}], ["greedy, as buyer", "greedy, as seller"]),
        ([{"agent": "direct", "model": MODELS[0], "seats": {"buyer": "greedy"}}], ["direct"]),
        ([{"grid": {"agent": ["reference", "greedy"]}, **BUYER}], ["reference", "greedy"]),
        (
            [{"players": ["greedy", "reference"], "opponent": "reference"}],
            [
                f"{who}, as {seat}"
                for who in ("greedy", "reference")
                for seat in ("buyer", "seller")
            ],
        ),
        (
            [{"players": ["greedy", "reference"]}],
            [
                "greedy, as buyer, against reference",
                "reference, as seller, against greedy",
                "reference, as buyer, against greedy",
                "greedy, as seller, against reference",
            ],
        ),
        (
            [{"model": MODELS[0], "grid": {"seats.seller": ["greedy", "random"]}}],
            ["stride, against greedy", "stride, against random"],
        ),
        ([{"grid": {"model": MODELS}, **BUYER}], ["stride@a", "stride@b"]),
        (
            [
                {
                    "grid": {
                        "design": {"random": {"agent": "random"}, "mine": {"agent": "greedy"}}
                    },
                    **BUYER,
                }
            ],
            ["random", "mine"],
        ),
        (
            [{"agent": "noisy", "options": {"error": error}, **BUYER} for error in (0.1, 0.4)],
            ["noisy, error=0.1", "noisy, error=0.4"],
        ),
        (
            [{"agent": "greedy", "parameters": {"rounds": n}, **BUYER} for n in (2, 4)],
            ["greedy, rounds=2", "greedy, rounds=4"],
        ),
    ],
)
def test_the_seats_under_study_and_their_names(experiments, expected):
    assert list(subject_labels(planned(*experiments)).values()) == expected


def test_a_factor_has_a_column_even_if_a_figure_has_its_name():
    first, _ = planned({"agent": "greedy", "grid": {"rounds": [2, 4]}, **BUYER})
    assert first.row({"rounds": 1.5}) == {
        "entrant": "greedy",
        "seat": "buyer",
        "factor rounds": "2",
        "rounds": 1.5,
    }


def test_like_cells_of_several_runs_are_named_by_what_differs(tmp_path):
    same = cell(sl.game("mdp", horizon=2), "random")
    runs = [
        stored_run(tmp_path / name, same, seed=seed)
        for name, seed in zip("abc", (0, 0, 1), strict=True)
    ]
    found = runs[0].compare(*runs[1:], baseline="random #3")
    assert set(found.a) == {"random, seed=0, run=a", "random, seed=0, run=b"}
    assert set(found.b) == {"random, seed=1"}
