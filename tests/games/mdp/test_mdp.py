import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from support.playing import cases, play

import stridelab as sl
from stridelab.core.decision import Move
from stridelab.reasoning.workspace import Workspace

EXAMPLE = Path(__file__).parents[3] / "examples" / "machine-replacement.csv"
MACHINE = sl.game("mdp", instance=EXAMPLE, horizon=12)
TRAP = {"transitions": [[[1, 0], [0, 1]], [[1, 0], [0, 1]]], "rewards": [[0.3, 0], [0, 1]]}


def first_score(game, action):
    return game.sample.score(game.sample.start(sl.Chance(0)), "player", action)


@pytest.mark.parametrize("case", cases("mdp"), ids=lambda case: case["id"])
def test_shared_cases(case):
    game, answer = sl.game("mdp", **case["instance"]), case["answer"]
    solution = json.loads(sl.solve(game).model_dump_json())
    for key in ("value", "values", "q_values"):
        np.testing.assert_allclose(solution[key], answer[key], atol=1e-9)
    assert solution["optimal_actions"] == answer["optimal_actions"]
    for action, q in enumerate(answer["q_values"][0][0]):
        score = first_score(game, action)
        assert score.regret == pytest.approx(answer["value"] - q, abs=1e-9)
        assert score.optimal == (action in answer["optimal_actions"][0][0])


@pytest.mark.parametrize(("states", "successors"), [(6, 6), (400, 3)])
def test_quantecon_agrees_with_discounting_and_missing_actions(states, successors):
    from quantecon.markov import DiscreteDP, backward_induction

    rng = np.random.default_rng(states)
    transitions = np.zeros((states, 3, states))
    for row in transitions.reshape(-1, states):
        row[rng.choice(states, successors, replace=False)] = rng.dirichlet(np.ones(successors))
    rewards = rng.normal(size=(states, 3))
    ours = transitions.tolist()
    for state in range(0, states, 2):
        ours[state][0] = None
    game = sl.game("mdp", horizon=7, discount=0.9, transitions=ours, rewards=rewards)
    rewards[::2, 0] = -np.inf
    values, _ = backward_induction(DiscreteDP(rewards, transitions, 0.9), 7)
    np.testing.assert_allclose(sl.solve(game).values, values, atol=1e-12)


def test_no_policy_beats_the_value_of_a_start_distribution():
    game = sl.game("mdp", horizon=3, states=2, actions=2, start=[0.25, 0.75], discount=0.8)
    drawn = game.drawn(game.instance(3))
    transitions, rewards = np.array(drawn["transitions"]), np.array(drawn["rewards"])

    def value(policy):
        total, where = 0, np.array([0.25, 0.75])
        for step, actions in enumerate(np.reshape(policy, (3, 2))):
            total += 0.8**step * where @ rewards[[0, 1], actions]
            where = where @ transitions[[0, 1], actions]
        return total

    best = max(map(value, itertools.product([0, 1], repeat=6)))
    assert sl.solve(game, seed=3).value == pytest.approx(best)


def test_payoff_and_regret_add_up_to_the_value():
    game = sl.game("mdp", horizon=6, discount=0.7, **TRAP)
    for trial in (play(game, "random", trial=number) for number in range(5)):
        regret = sum(decided.score.regret for decided in trial.decisions)
        assert trial.result.payoffs["player"] + regret == pytest.approx(sl.solve(game).value)


def test_outcomes_come_at_their_probabilities_with_their_own_rewards():
    rules, start = MACHINE.sample, MACHINE.sample.recall([], {"step": 0, "state": "worn"})
    moves = {"player": Move(action="run")}
    earned = [rules.advance(start, moves, sl.Chance(0, trial)).earned for trial in range(1500)]
    shares = [earned.count(reward) / 1500 for reward in (700, 600, 0)]
    assert shares == pytest.approx([0.55, 0.3, 0.15], abs=0.04)


def test_a_huge_penalty_does_not_turn_real_losses_into_ties():
    transitions = {"a": {"x": "a", "y": "a", "jump": "pit"}, "pit": {"x": "pit"}}
    rewards = {"a": {"x": 1, "y": 0.99}, "pit": {"x": -1e9}}
    game = sl.game("mdp", horizon=3, transitions=transitions, rewards=rewards)
    assert first_score(game, "y").regret == pytest.approx(0.01)


def test_greedy_falls_into_the_trap():
    trial = play(sl.game("mdp", horizon=3, **TRAP), "greedy")
    assert [decided.score.optimal for decided in trial.decisions] == [False, False, True]


def test_a_terminal_outcome_ends_the_trial():
    trial = play(sl.game("mdp", instance=EXAMPLE, horizon=3, start="broken"), "reference")
    assert [decided.action for decided in trial.decisions] == ["sell"]
    assert trial.result.payoffs == {"player": 250}


@pytest.mark.parametrize(
    "parameters",
    [
        {"instance": EXAMPLE, "horizon": 6, "start": {"new": 0.5, "failing": 0.5}, "discount": 0.9},
        {"instance": "gym:FrozenLake-v1", "horizon": 8},
        {"states": ["a", "b", "c"], "terminal": ["c"]},
    ],
)
def test_contract(parameters):
    sl.check(sl.game("mdp", **parameters))


def test_a_view_comes_from_facts_or_from_a_history():
    view = MACHINE.view(step=2, state="worn")
    assert view.space.options == ("run", "service", "replace")
    assert sl.agent("reference").decide(view).action == "service"
    assert sl.read_view(view.model_dump_json()) == view
    steps = [{"action": "run", "next_state": "good"}, ["good", "run", "worn", 850]]
    assert MACHINE.view(history=steps) == view == MACHINE.view(history=["run", "run"], state="worn")
    assert sl.game("mdp", horizon=3, **TRAP).view(history=[1, 1]).state == 1
    assert MACHINE.view(history=[["broken", "sell"]]).kind == "wait"


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"step": 3}, "missing state"),
        ({"history": ["run"]}, "missing state"),
        ({"step": 12, "state": "new"}, "step must be from 0 to 11"),
        ({"state": "wron"}, "did you mean 'worn'"),
        ({"stat": "worn"}, "unknown fact 'stat'"),
        ({"history": ["sell"]}, "state new has no action 'sell'"),
        ({"history": [["new", "run", "broken"]]}, "run cannot lead from new to broken"),
        ({"history": [["broken", "sell"], "run"]}, r"history\[1\]: the episode was already over"),
    ],
)
def test_a_faulty_record_is_refused(record, message):
    with pytest.raises(sl.InputError, match=message):
        MACHINE.view(**record)


def test_operations_are_safe_to_repeat_and_say_what_is_missing():
    game = sl.game("mdp", horizon=2, **TRAP)
    workspace = Workspace(game.rules.toolkits[0], game.view())
    assert "V of step 1 is not known" in workspace.call("add_lookahead", {"step": 0}).error
    assert "Q of step 0 is empty" in workspace.call("best_action", {"step": 0, "state": 0}).error
    for step in (1, 1, 0, 0):
        for name in ("add_reward", "add_lookahead", "update_value"):
            workspace.call(name, {"step": step})
    assert workspace.call("get_q", {"step": 0, "state": 0}).result == {"0": 0.6, "1": 1.0}


def test_a_drawn_instance_is_worded_exactly():
    game = sl.game("mdp", states=10, actions=10)
    transitions = np.array(game.drawn(game.instance(1))["transitions"])
    assert (transitions == transitions.round(2)).all()
    assert 0.3 < (transitions > 0).mean() < 0.6


def test_solve_never_invents_the_horizon(cli):
    finished = cli("solve", "mdp", "--instance", EXAMPLE)
    assert finished.status == 2
    assert "missing horizon." in finished.err
    shown = cli("solve", "mdp", "--instance", EXAMPLE, "--set", "horizon=12").out
    assert "service (steps 0-9), run (steps 10-11)" in shown


def test_every_row_of_a_long_policy_names_the_actions_of_the_answer():
    plan = sl.solve(sl.game("mdp", states=60, horizon=1, start=41), seed=2)
    rows = plan.exhibits()[1].page(0, 60).rows
    best = {state: " or ".join(map(str, plan.optimal_actions[0][state])) for state in range(60)}
    assert {state: words for state, _, words in rows} == best
