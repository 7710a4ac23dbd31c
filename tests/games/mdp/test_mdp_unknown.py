from pathlib import Path

import numpy as np
import pytest
from support.playing import cases, play

import stridelab as sl
from stridelab.games.mdp.unknown.toolkit import Estimates
from stridelab.games.mdp.unknown.view import Experience, Observed
from stridelab.reasoning.demonstration import describe_problem
from stridelab.reasoning.workspace import Workspace

EXAMPLE = Path(__file__).parents[3] / "examples" / "machine-replacement.csv"
SMALL = sl.game("mdp-unknown", horizon=2, states=2, actions=2, episodes=2)


@pytest.mark.parametrize("case", cases("ucb-vi"), ids=lambda case: case["id"])
def test_shared_cases(case):
    parameters, answer = dict(case["instance"]), case["answer"]
    seen = Experience().extended(
        Observed(state=state, action=action, next_state=reached, total_reward=reward)
        for state, action, reached, reward in parameters.pop("history")
    )
    game = sl.game("mdp-unknown", **parameters)
    view = game.view().model_copy(update={"earlier_episodes": seen, "episode": 1})
    model, toolkit = Estimates(view.setting, seen), game.rules.toolkits[0]
    workspace = Workspace(toolkit, view)
    assert workspace.think(toolkit.algorithm).answered
    found = {
        "counts": model.visits,
        "rewards": model.rewards,
        "bonus": model.bonus,
        "transitions": np.dstack([model.expected(unit) for unit in np.eye(parameters["states"])]),
        "q_values": [workspace.memory.tables.q_values(h) for h in range(parameters["horizon"])],
    }
    for key, expected in answer.items():
        np.testing.assert_allclose(found[key], expected, atol=1e-9)


def test_the_reference_learns_what_greed_never_finds():
    trap = {"transitions": [[[1, 0], [0, 1]], [[1, 0], [0, 1]]], "rewards": [[0.3, 0], [0, 1]]}
    game = sl.game("mdp-unknown", horizon=4, episodes=25, **trap)
    learner, greedy = play(game, "reference"), play(game, "greedy")
    assert learner.result.measures["last_episode_regret"] == 0
    assert greedy.result.measures["last_episode_regret"] == pytest.approx(3 - 4 * 0.3)
    regret = sum(decided.score.regret for decided in learner.decisions)
    assert learner.result.measures["cumulative_regret"] == pytest.approx(regret)
    assert [decided.episode for decided in learner.decisions] == sorted(list(range(25)) * 4)


@pytest.mark.parametrize("parameters", [{"instance": EXAMPLE}, {"start": [0.5, 0, 0.5]}])
def test_contract(parameters):
    sl.check(sl.game("mdp-unknown", horizon=3, episodes=3, **parameters))


def test_the_same_record_gives_the_same_view_whatever_the_model():
    history = [[0, 1, 1, 0.5], [1, 0, 1, -0.25], {"action": 1, "next_state": 1, "reward": 0.7}]
    views = [SMALL.instance(seed).recall(history, {}) for seed in (1, 2)]
    assert views[0] == views[1]
    view = SMALL.view(history=history)
    assert (view.episode, view.step, view.state) == (1, 1, 1)
    assert "In state 1, action 0 led to 1, with reward -0.25." in view.describe_situation()
    assert "-0.25" not in describe_problem(SMALL.rules.toolkits[0].memory(view))


@pytest.mark.parametrize(
    ("history", "message"),
    [
        ([1], "needs its next_state and its reward"),
        ([[0, 1, 1, 0], [0, 1, 1, 0]], "did not lead to state 0"),
        ([[0, 0, 0, 0]] * 5, "the last episode was already over"),
    ],
)
def test_a_faulty_record_is_refused(history, message):
    with pytest.raises(sl.InputError, match=message):
        SMALL.view(history=history)
