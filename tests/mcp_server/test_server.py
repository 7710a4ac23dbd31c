"""The SDK's own client drives the server: over standard input and output once, then in process."""

import asyncio
import functools
import json
import re
import shutil
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from mcp import Client, StdioServerParameters
from support.assistant import COMMAND, ROOT, Assistant, connected, environment
from support.built_in import BUILT_IN, SHORT
from support.runs import results

import stridelab as sl
from stridelab.mcp.sessions import MAX_SESSIONS
from stridelab.runs.seating import stated_seats
from stridelab.runs.ticks import with_tick
from stridelab.tools.paging import ALWAYS_KEPT, KEPT, MAX_CHARACTERS, Pager

VAN = {
    "rounds": 3,
    "buyer_discount": 0.9,
    "seller_discount": 0.8,
    "buyer_value": 100,
    "seller_cost": 0,
    "first_proposer": "seller",
}
# The seller keeps all 100 in round 3, so gets 80 in round 2, so leaves 0.9 * 20 in round 1.
VAN_PRICES = [82, 80, 100]


def test_the_command_serves_a_real_client_and_a_noisy_game_of_ones_own(tmp_path, caplog):
    own = Path(shutil.copy(ROOT / "examples/knapsack.py", tmp_path))
    own.write_text(f"{own.read_text()}\nprint('loaded', flush=True)\n")
    command = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "--plugin", str(own)], env=environment()
    )

    async def converse():
        async with Client(command) as client:
            use = Assistant(client)
            solved = await use("solve", game="bargaining", parameters=json.dumps(VAN))
            assert solved["solution"]["prices"] == pytest.approx(VAN_PRICES)
            assert "missing" in await use.refused("solve", game="bargaining")
            assert "game is missing" in await use.refused("solve")
            assert "--folder" in await use.refused("solve", game="mdp", instance="a.csv")
            rules = "def play():\n    return {'me': choose('me', [1, 2])}"
            assert (await use("solve_rules", rules=rules))["solution"]["value"] == {"me": 2}
            session = (await use("start_game", game="knapsack"))["session"]
            desk = await use("show_workspace", session=session)
            ran = await use("run_thought", session=session, program=desk["algorithm"])
            turn = await use("make_move", session=session, action=ran["answer"])
            assert turn["last_move"]["optimal"]

    asyncio.run(converse())
    # The client logs each line of output that is not a message.
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []


@connected
async def test_schemas_are_portable_and_results_are_typed(use):
    for tool in (await use.client.list_tools()).tools:
        assert tool.description and tool.output_schema["properties"]
        assert tool.input_schema["additionalProperties"] is False
        for field in tool.input_schema["properties"].values():
            assert field.keys() - {"items"} == {"type", "description"}
            assert field.get("items", field)["type"] in ("string", "integer", "number")


@connected
async def test_every_solver_gives_the_answer_of_the_library_in_its_stated_type(use):
    listed = {game["name"]: game for game in (await use("list_games"))["games"]}
    solvable = [name for name in BUILT_IN if listed[name]["has_solver"] and name != "auction"]
    assert len(solvable) > 15
    for name in solvable:
        parameters = SHORT.get(name, {})
        solved = await use("solve", game=name, parameters=parameters, seed=1)
        expected = sl.solve(sl.game(name, **parameters), seed=1)
        whole = json.loads(expected.model_dump_json())
        paged = {note.partition(" ")[0] for note in solved["left_out"]} - set(solved["solution"])
        assert solved["solution"] == {k: v for k, v in whole.items() if k not in paged}, name
        schema = (await use("describe_game", game=name))["solution_schema"]
        jsonschema.validate(solved["solution"], schema)


@connected
async def test_what_is_left_out_can_be_read_in_pages(use):
    parameters = {"states": 400, "actions": 2, "horizon": 2}
    expected = sl.solve(sl.game("mdp", **parameters), seed=3)
    solved = await use("solve", game="mdp", parameters=parameters, seed=3)
    assert solved["solution"]["value"] == expected.value
    (note,) = (note for note in solved["left_out"] if note.startswith("q_values (2 x 400 x 2"))
    read = functools.partial(use, "read_more", reference=re.search(r"result-\d+", note)[0])
    assert '["q_values", "0"]' in (await read(path=["q_values"]))["left_out"][0]
    rows, start = [], 0
    while start is not None:
        page = await read(path=["q_values", 1], start=start)
        rows, start = rows + page["value"], page["next_start"]
    assert rows == expected.q_values[1].tolist()
    assert (await read(path=["values", "0", "7"]))["value"] == expected.values[0, 7]
    for bad in ({"path": ["values", "9"]}, {"path": ["value", "0"]}, {"path": ["nope"]}):
        assert "path:" in await use.refused("read_more", **read.keywords, **bad)
    assert "below 3" in await use.refused("read_more", **read.keywords, path=["values"], start=3)


@connected
async def test_drawn_arrays_are_paged_without_being_written_out(use, monkeypatch):
    parameters = {"states": 40, "actions": 2}
    game = sl.game("mdp", **parameters)
    expected = game.drawn(game.instance(3))
    monkeypatch.setattr(type(game.sample.transitions), "to_json", None)
    solved = await use("solve", game="mdp", parameters=parameters, seed=3)
    assert solved["drawn"] == {"horizon": 5, "rewards": expected["rewards"]}
    (note,) = (note for note in solved["left_out"] if note.startswith("transitions (40 x 2 x 40"))
    page = await use("read_more", reference=note.split('"')[1], path=["transitions", 39])
    assert page["value"] == expected["transitions"][39]


def test_vast_arrays_give_way_sooner_but_not_those_of_the_latest_call():
    pager = Pager()
    for _ in range(ALWAYS_KEPT + 1):
        pager.fit({"q": np.broadcast_to(1.0, 10**8)})
    assert pager.read_more("result-2", ["q"]).total == 10**8
    with pytest.raises(sl.InputError, match="repeat the call"):
        pager.read_more("result-1")


@connected
async def test_a_long_briefing_is_cut_and_only_the_latest_are_kept(use):
    parameters = {"states": 15, "actions": 4}
    turn = await use("start_game", game="mdp", parameters=parameters, seed=0)
    text = turn["briefing"][:MAX_CHARACTERS]
    reference = re.search(r"result-\d+", turn["briefing"])[0]
    start = MAX_CHARACTERS
    while start is not None:
        page = await use("read_more", reference=reference, start=start)
        text, start = text + page["value"], page["next_start"]
    assert text.count("In state") == 60
    for _ in range(KEPT):
        await use("show_turn", session=turn["session"])
    assert "repeat the call" in await use.refused("read_more", reference=reference)


@connected
async def test_operations_share_a_working_memory_from_the_middle_of_a_game(use):
    desk = await use("open_workspace", game="bargaining", parameters=VAN, history='[95, "reject"]')
    call = functools.partial(use, "call_operation", session=desk["session"])
    early = await use.refused(*call.args, **call.keywords, operation="get_price", arguments="{}")
    assert "round is missing" in early
    for number in (3, 2):
        waiting = await call(operation="waiting_utility", arguments={"round": number})
        arguments = {"round": number, "responder_utility": waiting["result"]}
        await call(operation="set_price", arguments=json.dumps(arguments))
    think = functools.partial(use, "run_thought", **call.keywords)
    ran = await think(program="answer(get_price(round=2))")
    assert (ran["answer"], ran["fault"]) == (pytest.approx(80), None)
    assert "not legal" in (await think(program="answer(500)"))["fault"]
    assert "line 1" in await use.refused("run_thought", **call.keywords, program="1 / 0")
    assert "not a game" in await use.refused("make_move", **call.keywords, action="1")


@connected
async def test_a_table_in_the_folder_is_solved_and_worked_on(use):
    table = {"game": "mdp", "instance": "machine-replacement.csv", "parameters": {"horizon": 6}}
    assert table["instance"] in (await use("list_games"))["instances"]
    solution = (await use("solve", **table))["solution"]
    desk = await use("open_workspace", **table, facts={"step": 2, "state": solution["states"][2]})
    ran = await use("run_thought", session=desk["session"], program=desk["algorithm"])
    assert ran["answer"] in solution["optimal_actions"][2][2]


@pytest.mark.parametrize("name", BUILT_IN)
@connected
async def test_every_game_is_scored_as_in_a_run(use, name, tmp_path):
    parameters = SHORT.get(name, {})
    game = with_tick(sl.game(name, **parameters))
    run = await sl.arun(game, agent="random", seed=5, trials=1, out=tmp_path, progress=False)
    (trial,) = results(run.folder)[1]
    own = [decided for decided in trial.decisions if decided.seat == game.seats[0]]
    opponent = "" if stated_seats(game.sample) else "random"
    turn = await use("start_game", game=name, parameters=parameters, opponent=opponent, seed=5)
    for decided in own:
        assert turn["question"] == decided.question
        turn = await use("make_move", session=turn["session"], action=decided.action)
    assert turn["review"]["payoffs"] == trial.result.payoffs
    assert [move["regret"] for move in turn["review"]["moves"]] == [d.score.regret for d in own]
    assert turn["review"]["score"] == trial.losses[game.seats[0]].score


@connected
async def test_the_best_move_comes_after_the_move_and_an_illegal_one_is_not_played(use):
    turn = await use("start_game", game="bargaining", parameters=VAN, seat="seller")
    assert "82" not in json.dumps(turn)
    session = turn["session"]
    assert "from 0 to 100" in await use.refused("make_move", session=session, action="120")
    assert "definite" in await use.refused("make_move", session=session, action="80 or 90")
    assert "no message" in await use.refused("make_move", session=session, action=9, message="Hi")
    turn = await use("make_move", session=session, action="$70")
    assert (turn["last_move"]["best"], turn["last_move"]["regret"]) == pytest.approx((82, 12))
    assert turn["review"]["payoffs"] == {"buyer": 30, "seller": 70}
    assert turn["review"]["refused_moves"] == 2
    assert "over" in await use.refused("make_move", session=session, action="70")


@connected
async def test_hidden_values_change_nothing_that_is_shown_before_the_end(use):
    async def shown(value):
        parameters = {"rounds": 3, "value_low": 0, "value_high": 1, "buyer_value": value}
        game = {"game": "bargaining-private", "parameters": parameters, "seed": 1}
        turns = [await use("start_game", **game, seat="seller")]
        session = turns[0]["session"]
        turns.append(await use("make_move", session=session, action="0.99"))
        turns.append(await use("show_workspace", session=session))
        assert turns[1]["last_move"] is None and "at the end" in turns[1]["left_out"][0]
        return json.dumps(turns).replace(session, "")

    assert await shown(0.6) == await shown(0.8)


@connected
async def test_sessions_are_limited_and_only_finished_games_give_way(use):
    start = functools.partial(use, "start_game", game="dictator")
    sessions = [(await start())["session"] for _ in range(MAX_SESSIONS)]
    assert "close_session" in await use.refused("start_game", game="dictator")
    await use("close_session", session=sessions[0])
    await start()
    await use("make_move", session=sessions[2], action="1")
    await start()
    assert "not open" in await use.refused("show_turn", session=sessions[2])
    assert (await use("show_turn", session=sessions[1]))["question"]


BAD = [
    ("solv", {}, "did you mean 'solve'"),
    ("solve", {"game": "bargain"}, "did you mean 'bargaining'"),
    ("solve", {"game": 3}, "game: should be a valid string"),
    ("solve", {"game": "bargaining", "rounds": 3}, "unknown argument 'rounds'"),
    ("solve", {"game": "bargaining", "parameters": "{rounds: 3"}, "parameters: line 1"),
    ("solve", {"game": "bargaining", "parameters": "[3]"}, "expected a JSON object"),
    ("solve", {"game": "bargaining", "parameters": "[" * 5000}, "parameters:"),
    ("solve", {"game": "bargaining", "parameters": " " * 5_000_001}, "limit"),
    ("solve", {"game": "bargaining", "parameters": {"round": 3}}, "did you mean 'rounds'"),
    ("solve", {"game": "bargaining", "parameters": {**VAN, "rounds": 0}}, "rounds"),
    ("solve", {"game": "bargaining", "seed": -1}, "0 or more"),
    ("solve", {"game": "bargaining", "seed": "soon"}, "seed"),
    ("solve", {"game": "mdp", "parameters": {"states": 10**9}, "seed": 0}, "10,000,000"),
    ("solve", {"game": "mdp", "instance": "../pyproject.toml"}, "unknown instance"),
    ("solve", {"game": "trust-society"}, "no exact solution"),
    ("open_workspace", {"game": "dictator"}, "no operations"),
    ("open_workspace", {"game": "tic-tac-toe", "history": [0, 0]}, "history[1]"),
    ("open_workspace", {"game": "tic-tac-toe", "seat": "O"}, "nothing to decide"),
    ("open_workspace", {"game": "tic-tac-toe", "facts": {"seat": "X"}}, "not a fact"),
    ("start_game", {"game": "bargaining", "seat": "sellr"}, "did you mean 'seller'"),
    ("start_game", {"game": "bargaining", "opponent": "stride"}, "needs no model"),
    ("start_game", {"game": "bargaining", "opponent": "human"}, "needs no model"),
    ("start_game", {"game": "bargaining", "opponent": "rule"}, "cannot play"),
    ("make_move", {"session": "mdp-1", "action": "0"}, "not open"),
]


@connected
async def test_bad_arguments_come_back_as_readable_errors(use):
    for tool, arguments, cause in BAD:
        message = await use.refused(tool, **arguments)
        assert cause in message and "pydantic" not in message, (tool, message)
    assert await use("solve", game="bargaining", parameters=VAN, seed=None, instance=None)


@connected
async def test_a_client_cannot_have_a_file_run_or_read(use, tmp_path):
    plugin, mark = tmp_path / "plugin.py", tmp_path / "ran"
    plugin.write_text(f"open({str(mark)!r}, 'w').close()")
    table = str(shutil.copy(ROOT / "examples/machine-replacement.csv", tmp_path))
    for tool in ("describe_game", "solve", "open_workspace", "start_game"):
        assert "not a file's path" in await use.refused(tool, game=str(plugin))
    await use.refused("start_game", game="bargaining", opponent=str(plugin))
    bidders = [{"name": "A", "budget": 9000}, {"name": "B", "budget": 9000, "agent": str(plugin)}]
    await use("start_game", game="auction", parameters={"bidders": bidders, "item_count": 1})
    for instance in ("", "machine-replacement.csv"):
        given = {"game": "mdp", "instance": instance, "parameters": {"transitions": table}}
        assert "not a file's path" in await use.refused("solve", **given)
    await use.refused("solve", game="mdp", instance=table)
    session = (await use("open_workspace", game="tic-tac-toe"))["session"]
    await use.refused("run_thought", session=session, program=plugin.read_text())
    assert not mark.exists()


def test_the_command_names_a_missing_folder(cli):
    finished = cli("mcp", "--folder", "nowhere")
    assert (finished.status, finished.out) == (2, "")
    assert "nowhere: no such folder" in finished.err
