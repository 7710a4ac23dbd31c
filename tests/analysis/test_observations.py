"""What counts as one observation, and where an interval may reach."""

import pytest

import stridelab as sl
from stridelab.models.scripted import ScriptedModel


def only_cell(game, out, **keys):
    (cell,) = sl.run(game, out=out, **keys).to_json()["cells"]
    return cell


@pytest.mark.parametrize(
    ("seed_draws", "temperature", "observations"), [(False, 0, 1), (False, 1, 8), (True, 0, 8)]
)
def test_identical_prompts_at_temperature_0_are_one_observation(
    tmp_path, seed_draws, temperature, observations
):
    fixed = {} if seed_draws else {"transitions": [[[1], [1]]], "rewards": [[1, 0]]}
    model = ScriptedModel(lambda request: "Answer: 0")
    keys = {"agent": "direct", "model": model, "temperature": temperature, "trials": 8}
    cell = only_cell(sl.game("mdp", horizon=1, **fixed), tmp_path, **keys)

    assert (cell["trials"], cell["observations"]) == (8, observations)
    assert cell["seats"][0]["failure_rate_interval"][1] == pytest.approx(
        1 - 0.025 ** (1 / observations)
    )
    assert ("one observation" in sl.open_run(tmp_path).tables()[0].caption) == (observations == 1)


def test_an_interval_stays_inside_the_bounds_of_its_measure(tmp_path):
    cell = only_cell(sl.game("bargaining", rounds=4), tmp_path, agent="random", trials=4)

    assert cell["measures"]["delay_interval"][0] == 0
    assert cell["measures"]["delay_interval"][1] <= 3
    for low, high in (
        cell["measures"]["efficiency_interval"],
        cell["seats"][0]["mean_payoff_interval"],
    ):
        assert 0 <= low < high <= 1
