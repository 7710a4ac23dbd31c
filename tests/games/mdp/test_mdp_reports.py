import pytest

import stridelab as sl
from stridelab.analysis.measures.study import open_study


def exhibits(game, folder, agents):
    sl.run(game, grid={"agent": agents}, trials=3, out=folder)
    with open_study([folder]) as study:
        records = [record for source in study.sources for record in source.records()]
        return {exhibit.title: exhibit for exhibit in game.rules.exhibits(records)}, records


def test_regret_by_episode_ends_at_the_mean_cumulative_regret(tmp_path):
    game = sl.game("mdp-unknown", horizon=2, episodes=4)
    charts, records = exhibits(game, tmp_path / "run", ["random"])
    mean = sum(record.trial.result.measures["cumulative_regret"] for record in records) / 3
    (total,), (each,) = charts["Cumulative regret"].series, charts["Regret by episode"].series
    assert total.x == (1, 2, 3, 4)
    assert total.y[-1] == pytest.approx(mean) == sum(each.y)
    assert total.low[-1] < mean < total.high[-1]


def test_prices_are_drawn_against_the_exact_ones(tmp_path):
    shown, _ = exhibits(sl.game("vcg", horizon=2), tmp_path / "run", ["reference", "random"])
    _, exact, guessed = shown["Prices against VCG"].series
    assert exact.y == pytest.approx(exact.x, abs=1e-9)
    assert guessed.x == exact.x
    assert [row[1].value for row in shown["Accuracy of prices"].rows] == [1, 0]


@pytest.mark.model
def test_the_built_in_model_plans_from_the_middle_of_a_game():
    transitions = {"idle": {"rest": "idle", "train": "fit"}, "fit": {"work": "fit"}}
    rewards = {"idle": {"rest": 0.3}, "fit": {"work": 1}}
    game = sl.game("mdp", horizon=6, transitions=transitions, rewards=rewards)
    assert sl.agent("stride").decide(game.view(step=3, state="idle")).action == "train"
