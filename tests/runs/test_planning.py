"""Experiment files: what cells they make, and how their faults are told."""

from pathlib import Path

import pytest

from stridelab.errors import InputError
from stridelab.runs.planning import plan_run, plan_source

EXAMPLES = Path(__file__).parents[2] / "examples" / "experiments"
URL = "http://localhost:8080/v1"


def cells(changes=None, **keys):
    return plan_run({"game": "bargaining", **keys}, Path(), changes).experiment.cells


def labels(cell):
    return tuple(seat.label for seat in cell.seats.values())


def agents(cell):
    return tuple(seat.agent for seat in cell.seats.values())


def test_a_grid_crosses_its_axes_and_records_them_as_factors():
    made = cells(
        trials=4,
        grid={
            "rounds": [3, 6],
            "buyer_value, seller_cost": [[1, 0], [100, 40]],
            "design": {"planning": None, "asking": {"options": {"plans": False}, "trials": 2}},
        },
    )

    assert len(made) == len({cell.id for cell in made}) == 8
    assert made[-1].factors == {
        "rounds": 6,
        "buyer_value": 100,
        "seller_cost": 40,
        "design": "asking",
    }
    assert made[-1].parameters == {"rounds": 6, "buyer_value": 100, "seller_cost": 40}
    assert [(cell.trials, cell.seats["buyer"].options) for cell in made[:2]] == [
        (4, {}),
        (2, {"plans": False}),
    ]


def test_a_level_that_changes_nothing_adds_no_cell():
    made = cells(
        grid={
            "agent": ["stride", "reference"],
            "model": ["openai:a", "openai:b"],
            "options.plans": [True, False],
        }
    )

    assert len(made) == 5
    assert made[-1].factors == {"agent": "reference"}


def test_blocks_inherit_the_grid_but_for_what_they_fix():
    made = cells(
        grid={"agent": ["stride", "direct"]},
        blocks=[{"grid": {"rounds": [3, 9]}}, {"game": "mdp", "agent": "greedy"}],
    )

    assert [(cell.game, agents(cell)[0], cell.factors.get("rounds")) for cell in made] == [
        ("bargaining", "stride", 3),
        ("bargaining", "stride", 9),
        ("bargaining", "direct", 3),
        ("bargaining", "direct", 9),
        ("mdp", "greedy", None),
    ]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, ["cot direct", "direct cot"]),
        ({"pairing": "rotation"}, ["cot direct", "direct cot"]),
        ({"pairing": "all"}, ["cot cot", "cot direct", "direct cot", "direct direct"]),
        ({"opponent": "random"}, ["cot random", "random cot", "direct random", "random direct"]),
        ({"seats": {"buyer": "random"}}, ["random cot", "random direct"]),
    ],
)
def test_players_take_the_open_seats(keys, expected):
    assert [" ".join(agents(c)) for c in cells(players=["cot", "direct"], **keys)] == expected


def test_a_round_robin_of_models_meets_every_pair_both_ways():
    made = cells(agent="direct", players={name: f"openai:{name}" for name in "abc"})

    assert len(made) == 6
    assert labels(made[0]) == ("direct@openai:a", "direct@openai:b")
    assert made[0].factors == {"seats.buyer": "a", "seats.seller": "b"}


def test_flags_replace_an_axis_but_not_a_named_opponent():
    made = cells(
        {"model": "ollama:mine", "trials": 7},
        trials=100,
        seats={"seller": "direct@openai:judge"},
        grid={"model": ["openai:a", "openai:b"], "rounds": [3, 6]},
    )

    assert [(cell.factors, cell.trials) for cell in made] == [
        ({"rounds": 3}, 7),
        ({"rounds": 6}, 7),
    ]
    assert labels(made[0]) == ("stride@ollama:mine", "direct@openai:judge")


def test_a_model_flag_that_would_change_nothing_is_refused():
    with pytest.raises(InputError, match="ollama:mine would play in no seat"):
        cells({"model": "ollama:mine"}, players=["openai:a", "openai:b"])


def test_a_flag_may_not_make_a_variants_name_untrue():
    variants = {"big": {"model": "openai:a", "temperature": 0}, "small": {"model": "openai:b"}}
    with pytest.raises(InputError, match="model cannot be set here, as the grid's 'size'"):
        cells({"model": "openai:c"}, grid={"size": variants})


@pytest.mark.parametrize(
    ("keys", "changes", "expected"),
    [
        ({"model": "compatible:a", "seats": {"seller": "openai:b"}}, {}, [URL, None]),
        ({"model": "compatible:a"}, {"model": "openai:b"}, [None, None]),
        ({"grid": {"model": ["compatible:a", "openai:b"]}}, {}, [URL, URL, None, None]),
        ({"seats": {"buyer": "ollama:a"}}, {}, [URL, None]),
        ({"seats": {"buyer": "compatible:a", "seller": "openai:b"}}, {}, [URL, None]),
    ],
)
def test_a_base_url_never_gets_the_key_of_a_provider_it_was_not_meant_for(keys, changes, expected):
    made = cells(changes, base_url=URL, **keys)
    assert [seat.base_url for cell in made for seat in cell.seats.values()] == expected


def test_an_instance_that_repeats_makes_a_series():
    assert cells(trials=6, repeat_instance=True)[0].series_length == 6
    assert cells(trials=6, repeat_instance=True, series_length=2)[0].series_length == 2
    assert cells(trials=6)[0].series_length == 1


def test_paths_start_at_the_file_or_for_flags_at_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study").mkdir()
    Path("study/terms.yaml").write_text("rounds: 4")
    Path("terms.yaml").write_text("rounds: 5")
    Path("study/plan.yaml").write_text("game: bargaining\ninstance: terms.yaml\nout: results")

    plan = plan_source("study/plan.yaml", {})
    flagged = plan_source("study/plan.yaml", {"instance": "terms.yaml", "out": "mine"})

    assert (plan.experiment.cells[0].parameters, plan.out) == ({"rounds": 4}, Path("study/results"))
    assert (flagged.experiment.cells[0].parameters, flagged.out) == ({"rounds": 5}, Path("mine"))

    changes = {"grid": {"instance": ["terms.yaml"]}, "factors": {"source": "terms.yaml"}}
    (varied,) = plan_source("study/plan.yaml", changes).experiment.cells
    assert (varied.parameters, varied.factors["source"]) == ({"rounds": 5}, "terms.yaml")


def test_seats_within_a_seat_are_an_unknown_key():
    with pytest.raises(InputError, match="seat buyer: unknown key 'seats'"):
        cells(grid={"seats.buyer.seats": [1, 2]})


@pytest.mark.parametrize(
    "keys",
    [
        {"game": "mine.py"},
        {"instance": "terms.yaml"},
        {"agent": "mine.py"},
        {"players": ["mine.py", "random"]},
        {"demonstration": "shown.yaml"},
        {"grid": {"seats.buyer.prompts": ["folder"]}},
        {"out": "elsewhere"},
        {"scheduler": "tcp://127.0.0.1:8786"},
    ],
)
def test_without_a_folder_no_path_is_followed(keys):
    with pytest.raises(InputError, match=" here"):
        plan_run({"game": "bargaining", **keys}, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trails: 3", "unknown key 'trails'; did you mean 'trials'"),
        ("trials: 0", "trials: should be greater than or equal to 1"),
        ("grid: {round: [3]}", "round=3: bargaining: unknown parameter 'round'"),
        ("grid: {rounds: 3}", "grid.rounds: expected a list of values"),
        ("parameters: {rounds: {1: 2, a: 3}}", "rounds: should be a valid integer"),
        ("grid: {rounds: []}", "grid.rounds: expected a list of values"),
        ("grid: {'rounds, buyer_value': [[1]]}", "expected lists of 2 values"),
        ("grid: {kind: {a: {round: 1}}}", "grid.kind: a: unknown key 'round'"),
        ("blocks: [{}, {out: x}]", r"blocks\[1\]: unknown key 'out'"),
        ("blocks: [{}, {}]", "comes twice"),
        ("seats: {byer: random}", "unknown seat 'byer'; did you mean 'buyer'"),
        ("seats: {buyer: 3}", "seats.buyer: expected AGENT"),
        ("seats: {buyer: {agnet: random}}", "unknown key 'agnet'"),
        ("seats: {buyer: {options: 3}}", "options: should be a valid dictionary"),
        ("seats: {buyer: {agent: [random]}}", "agent: should be a valid string"),
        ("options: {plan: false}", "unknown option 'plan'; did you mean 'plans'"),
        ("players: [random]", "needs at least 2, but there are 1"),
        ("players: [random, random]", "listed twice"),
        ("opponent: random", "need `players`"),
        ("model: openai:gpt-4o\nlimits: {openai:gpt4o: {concurrency: 1}}", "did you mean"),
        ("limits: {a: {concurency: 1}}", "concurency"),
        (
            f"base_url: {URL}\ngrid: {{model: [ollama:a, openai:b]}}",
            "would serve ollama and openai",
        ),
        (f"grid: {{rounds: {[*range(1, 101)]}, buyer_value: {[*range(1, 101)]}}}", "5,000 cells"),
        ("trials: 6000000\ngrid: {rounds: [1, 2]}", "limit of 10,000,000"),
    ],
)
def test_a_fault_is_told_with_its_file_and_place(text, message, tmp_path):
    path = tmp_path / "study.yaml"
    path.write_text(f"game: bargaining\n{text}")
    with pytest.raises(InputError, match=rf"study\.yaml: .*{message}"):
        plan_source(path, {})


def test_the_shipped_comparison_has_three_hosted_models():
    experiment = plan_source(EXAMPLES / "bargaining-models.yaml", {}).experiment
    providers = {name.partition(":")[0] for name, _ in experiment.models()}
    assert providers == {"openai", "anthropic", "google"}
