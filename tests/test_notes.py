"""What a reader assumed or ignored travels with the result, to every front."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.advising import call, inputs, reply, task, twice
from support.servers import ChatServer
from support.serving import Served, play_form, words

import stridelab as sl
from stridelab.errors import cache_with_notes, noting, warn
from stridelab.models.protocol import DEFAULT_MODEL
from stridelab.models.scripted import ScriptedModel
from stridelab.studies.suite import QUICK, plan_suite
from stridelab.tools.arguments import GameLoader, files_in
from stridelab.tools.paging import Pager
from stridelab.tools.solving import SolverTools

TABLE = "state,action,next_state,probability,reward,colour\nnew,run,new,1,4,red\n"
NOTE = "plant.csv: ignored 'colour'"


@pytest.fixture(autouse=True)
def plant(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plant.csv").write_text(TABLE)


def assert_noted(notes):
    assert [note[: len(NOTE)] for note in notes] == [NOTE]


def test_a_game_its_solution_and_its_run_keep_the_notes():
    for _ in range(2):
        with pytest.warns(sl.InputWarning, match=NOTE):
            game = sl.game("mdp", instance="plant.csv", horizon=2)
        assert_noted(game.notes)
        assert_noted(sl.solve(game).notes)
    assert NOTE in words(sl.run(game, agent="random").report().read_text())
    assert sl.solve("chicken").notes == ()


def test_a_run_keeps_the_notes_of_its_agents(tmp_path):
    (tmp_path / "people.csv").write_text("persona,age,,bio\nYou are a calm old nurse.,60,x,y\n")
    agent = sl.agent("direct", model=ScriptedModel(lambda _: "Answer: 1"), persona="people.csv")
    assert "ignored column 3" in agent.notes[0]
    assert agent.notes[0] in sl.run("dictator", agent=agent).notes


def test_a_study_keeps_the_notes_of_its_files(tmp_path):
    claim = {"finding": "Pays", "source": "me", "tested": "Pay", "measure": "payoff", "above": 0}
    study = {
        "parts": {"all": {"game": "mdp", "instance": "plant.csv", "agent": "random"}},
        "paper": {"title": "Mine", "citation": "Nobody 2030", "claims": [claim]},
    }
    (tmp_path / "mine.json").write_text(json.dumps(study))
    assert_noted(sl.reproduce("mine.json").notes)


def test_the_suite_keeps_the_notes_of_its_agents(tmp_path):
    (tmp_path / "people.csv").write_text("persona,age,,bio\nYou are a calm old nurse.,60,x,y\n")
    keys = {"agent": "direct", "model": "openai:x", "options": {"persona": "people.csv"}}
    notes = plan_suite(QUICK.part((), 1), keys).experiment.notes
    assert "ignored column 3" in notes[0]


def test_the_command_prints_them_once_and_puts_them_in_json_and_the_report(cli, tmp_path):
    solved = cli("solve", "mdp", "--instance", "plant.csv", "--set", "horizon=2", "--json")
    assert_noted(solved.json["notes"])
    assert solved.err.count(NOTE) == 1
    assert_noted(cli("run", "mdp", "--instance", "plant.csv", "--dry-run", "--json").json["notes"])
    cli("run", "mdp", "--instance", "plant.csv", "--agent", "random", "--out", "run")
    assert NOTE in words(sl.open_run("run").report().read_text())


def test_a_tool_gives_them(tmp_path):
    tools = SolverTools(GameLoader(lambda: files_in(tmp_path)), Pager())
    (note,) = tools.solve("mdp", '{"horizon": 2}', "plant.csv").notes
    assert NOTE in note
    assert tools.solve("chicken").notes == []


def test_ask_gives_them_whatever_the_model_says():
    solve = call("solve", game="mdp", instance="plant.csv", parameters={"horizon": 2})
    said = reply(task(inputs=inputs(horizon=(2, "2 months")), value=8, advice="Expect 8."))
    upload = sl.Upload("plant.csv", TABLE.encode())
    answer = sl.ask("What do 2 months bring?", files=upload, model=twice(solve, said))
    assert_noted(answer.tasks[0].notes)
    assert NOTE in str(answer)


def test_the_web_app_shows_them_with_an_answer_and_an_estimate(tmp_path):
    form, files = {"game": "mdp", "set.horizon": "2"}, {"instance": ("plant.csv", TABLE)}
    with Served(tmp_path / "runs") as served:
        answer = served.submit("/solve", form, files=files)["html"]
        whole = served.host.get(re.search(r'href="(\S+answer.json)"', answer)[1]).text
        form |= {"agent": "random", "model": DEFAULT_MODEL}
        estimate = served.submit("/runs/new", form, files=files)["html"]
        other = served.submit("/solve", {"game": "chicken"})["html"]
    assert f"Note: {NOTE}" in words(answer)
    assert f"Note: {NOTE}" in words(estimate)
    assert_noted(json.loads(whole)["notes"])
    assert "Note:" not in other


def test_the_web_app_shows_them_in_play_and_in_ask(tmp_path):
    solve = call("solve", game="mdp", instance="plant.csv", parameters={"horizon": 2})
    said = reply(task(inputs=inputs(horizon=(2, "2 months")), value=8, advice="Expect 8."))
    replies, table = iter([solve, said] * 2), ("plant.csv", TABLE)
    with (
        ChatServer(lambda body: next(replies)) as chat,
        Served(tmp_path / "runs", ["compatible:test"], chat.url) as served,
    ):
        answer = served.submit("/ask", {"text": "What do 2 months bring?"}, files={"file": table})
        served.submit("/play/mdp", play_form({"player": "random"}), files={"instance": table})
        played = served.host.get(served.latest_run()).text
    assert f"Note: {NOTE}" in words(answer["html"])
    assert f"Note: {NOTE}" in words(played)


def test_threads_keep_their_notes_apart_and_a_cached_read_gives_its_own_again():
    together = threading.Barrier(4)
    read = cache_with_notes(4)(warn)

    def request(name):
        with noting() as notes:
            together.wait()
            read(name)
            together.wait()
        return list(notes)

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(request, "abcddcba")) == [[name] for name in "abcddcba"]
