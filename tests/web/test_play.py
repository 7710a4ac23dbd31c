"""Seats and sessions, over HTTP."""

import html
import json
import re
from pathlib import Path
from unittest.mock import Mock

import pytest
from support.built_in import BUILT_IN
from support.servers import error
from support.serving import Player, Served, follow, play_form, words

import stridelab as sl
from stridelab.web import sessions
from stridelab.web.pages import seat

TERMS = {"rounds": 3, "buyer_discount": 0.9, "seller_discount": 0.8}
PEOPLE = {"buyer": "human", "seller": "human"}


def the_run(served):
    (folder,) = served.folder.iterdir()
    return sl.open_run(folder)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Served(tmp_path_factory.mktemp("runs")) as served:
        yield served


def any_legal_move(part):
    if choice := re.search(r'name="choice" value="(.*?)"', part):
        return {"action": html.unescape(choice[1])}
    if highs := re.findall(r'type="range" min=".*?" max="(.*?)"', part):
        return {"action": "", "part": highs} if 'name="part"' in part else {"action": highs[0]}
    return {"action": "no idea"}


@pytest.mark.parametrize("game", BUILT_IN)
def test_every_game_can_be_played_to_its_end_and_stepped_through(shared, game):
    small = {"mdp-unknown": {"episodes": 2}, "trust-society": {"members": 5, "rounds": 2}}
    form = play_form({}, {"seed": "1"}, **small.get(game, {}))
    assert "Start the game" in shared.host.get(f"/play/{game}").text
    container = shared.submit(f"/play/{game}/seats", form)["html"]
    first, *others = re.findall(r'name="seat\.(.*?)\.agent"', container)
    (player,) = shared.open_session(game, {first: "human", **dict.fromkeys(others, "random")}, form)
    while "Your move" in (part := player.sees("Your move", "The game is over")):
        player.move(**any_legal_move(part))
    trial = f"{shared.latest_run()}/trials/0/0"
    assert "Decision 1 of" in shared.host.get(f"{trial}?at=0").text
    assert f"Payoff of {first}" in shared.host.get(trial).text


def test_a_plugin_gets_a_form_and_a_general_view(served):
    game = sl.game(str(Path(__file__).parents[2] / "examples" / "knapsack.py"))
    assert "Your games" in served.host.get("/").text
    (player,) = served.open_session(game.name, {"player": "human"}, {"seed": "4"})
    instance = game.instance(4)
    view = instance.view(instance.start(sl.Chance(4)), "player")
    assert words(view.describe_instance()) in words(player.sees("Your move"))


def test_the_review_has_the_best_move_and_its_cost_and_the_game_is_an_ordinary_run(served):
    (buyer,) = served.open_session("bargaining", {"buyer": "human", "seller": "reference"}, **TERMS)
    buyer.move("0,5")
    # The seller would have taken 0.8 * (1 - 0.9), and so accepts.
    assert "You chose 0.5 Best 0.08 lost 0.42" in words(buyer.sees("The game is over"))
    first = the_run(served).decisions().iloc[0]
    assert (first.agent, first.source, first.action) == ("human", "person", 0.5)


def test_bad_moves_and_moves_from_a_stale_page_are_refused(served):
    buyer, seller = served.open_session("bargaining", PEOPLE, **TERMS)
    turn = buyer.turn()
    assert "must be a number from 0 to 1" in buyer.send("7").json()["error"]
    assert [buyer.send(text).status_code for text in ("", "nan", "cheap")] == [400] * 3
    assert seller.send("0.3", turn=turn).status_code == 409
    buyer.move("0.3")
    seller.move("reject")
    seller.move("0.9")
    buyer.move("reject")
    buyer.turn()
    assert buyer.send("0.3", turn=turn).status_code == 409


def test_a_restart_loses_no_move_and_asks_the_model_nothing_twice(with_model, chat):
    chat.reply = lambda body: "Answer: " + ("reject" if chat.count != 2 else "0.77")
    (buyer,) = with_model.open_session(
        "bargaining", {"buyer": "human", "seller": "direct"}, **TERMS
    )
    buyer.move("0.11")
    before = buyer.sees("Your move")
    with_model.restart()
    assert buyer.sees("Your move") == before
    assert chat.count == 2
    with_model.restart()
    buyer.move("accept", turn=re.search(r'name="turn" value="(.*?)"', before)[1])
    ending = buyer.sees("The game is over")
    with_model.restart()
    assert buyer.sees("The game is over") == ending
    assert list(the_run(with_model).decisions().action) == [0.11, "reject", 0.77, "accept"]


def test_a_seat_is_drawn_once_for_each_change_and_each_audience(served, monkeypatch):
    buyer, seller = served.open_session("bargaining", PEOPLE, **TERMS)
    buyer.turn()
    spy = Mock(wraps=seat.scene)
    monkeypatch.setattr(seat, "scene", spy)
    assert "Links and results" not in buyer.sees("Your move")
    assert spy.call_count == 0
    assert "Links and results" in served.host.get(buyer.link).text
    assert "Links and results" not in buyer.sees("Your move")
    buyer.move("0.25")
    assert "0.25" in seller.sees("Your move")


def test_a_queue_behind_a_program_is_not_shown_as_a_wait(served, monkeypatch):
    monkeypatch.setattr(seat, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(seat, "PROGRAM_SECONDS", 60)
    seats = {"buyer": "human", "seller": "reference"}
    player, _ = served.open_session("bargaining", seats, {"groups": "2"}, **TERMS)
    player.move("0.01")
    assert "Your move" in player.sees("Your move", "Waiting for")


def test_a_sealed_bid_outlasts_a_restart(served):
    seats = {"bidder-1": "human", "bidder-2": "human"}
    first, second = served.open_session("auction-first-price", seats, bidders=2)
    first.move("40")
    served.restart()
    second.move("30")
    assert "went to bidder-1 for 40" in first.sees("The game is over")


def test_seat_links_as_the_first_release_stored_them_open(served):
    served.open_session("bargaining", PEOPLE, **TERMS)
    (folder,) = served.folder.iterdir()
    (folder / "seats.json").write_text(
        '{"links":[{"token":"old-buyer","trial":0,"seat":"buyer"},'
        '{"token":"old-seller","trial":0,"seat":"seller"}],"open_thinking":false,"paused":false}'
    )
    served.restart()
    Player(served.guest, "/seat/old-buyer").move("0.3")
    assert "0.3" in Player(served.guest, "/seat/old-seller").sees("Your move")


def test_a_paused_session_stays_paused_until_the_host_resumes_it(served):
    buyer, seller = served.open_session("bargaining", PEOPLE, **TERMS)
    buyer.move("0.3")
    turn, run = seller.turn(), served.latest_run()
    served.submit(f"{run}/stop")
    served.restart()
    served.guest.post(f"{seller.link}/retry")
    assert seller.send("accept", turn=turn).status_code == 409
    seller.sees("paused")
    served.submit(f"{run}/resume")
    seller.move("accept")
    buyer.sees("The game is over")


def test_an_idle_session_makes_room_and_comes_back(served, monkeypatch):
    monkeypatch.setattr(sessions, "IDLE_SECONDS", 0)
    monkeypatch.setattr("stridelab.web.jobs.MAX_JOBS", 1)
    buyer, seller = served.open_session("bargaining", PEOPLE, **TERMS)
    buyer.move("0.3")
    served.open_session("bargaining", PEOPLE, **TERMS)[0].turn()
    assert "0.3" in seller.sees("Your move")


def test_a_providers_fault_is_told_to_the_host_alone_and_play_can_go_on(with_model, chat):
    chat.reply, chat.faults = "Answer: accept", iter([error(401, "The key is wrong")])
    (buyer,) = with_model.open_session(
        "bargaining", {"buyer": "human", "seller": "direct"}, **TERMS
    )
    buyer.move("0.3")
    assert "key is wrong" not in buyer.sees("broken off")
    assert "key is wrong" in Player(with_model.host, buyer.link).sees("broken off")
    buyer.client.post(f"{buyer.link}/retry")
    buyer.sees("The game is over")


def traffic(served, game, seats, moves, seen_by, **parameters):
    """All that one seat is sent, before each move and at the end, with its link taken out."""
    players = dict(zip(seats, served.open_session(game, seats, **parameters), strict=True))
    viewer, sent = players[seen_by], []

    def listen():
        for path in ("", "?thinking", "/live", "/live?thinking"):
            response = served.guest.get(viewer.link + path)
            text = response.text + str([kv for kv in response.headers.items() if kv[0] != "date"])
            sent.append(re.sub(r"\b[0-9a-f]{16}\b", "", text.replace(viewer.link, "")))

    for role, action in moves:
        players[role].turn()
        listen()
        players[role].move(action)
    viewer.sees("The game is over")
    listen()
    return sent


def test_a_buyers_value_changes_nothing_that_the_seller_is_sent(served):
    moves = [("seller", "0.6"), ("buyer", "reject"), ("seller", "0.4"), ("buyer", "accept")]

    def sent(to, value):
        return traffic(served, "bargaining-private", PEOPLE, moves, to, buyer_value=value, **TERMS)

    assert sent("seller", 0.7319) == sent("seller", 0.9173)
    assert "0.7319" in sent("buyer", 0.7319)[0]


def test_a_walk_away_price_changes_nothing_that_the_other_side_is_sent(served):
    moves = [("buyer", "0.5"), ("seller", "reject"), ("seller", "0.9"), ("buyer", "accept")]

    def sent(limit):
        return traffic(
            served, "bargaining", PEOPLE, moves, "buyer", seller_walk_away=limit, **TERMS
        )

    assert sent(0.2468) == sent(0.4321)


def test_a_rivals_budget_estimates_and_pending_bid_change_nothing_that_is_sent(served):
    def sent(budget, bias, losing_bid):
        bidders = [{"name": "ann"}, {"name": "bo", "budget": budget, "overestimate_percent": bias}]
        items = [{"name": "Vase", "price": 100, "true_value": 200}]
        moves = [("bo", losing_bid), ("ann", "500"), ("bo", "withdraw")]
        lists = {"bidders": json.dumps(bidders), "items": json.dumps(items)}
        return traffic(served, "auction", {"ann": "human", "bo": "human"}, moves, "ann", **lists)

    one = sent(7777, 50, "123")
    assert one == sent(9999, -20, "123")
    other = sent(7777, 50, "456")
    # Until ann has bid too, in the second of these moments, bo's bid is sealed.
    assert one[:8] == other[:8]
    assert one[8:] != other[8:]


@pytest.mark.parametrize("opened", [False, True])
def test_an_agents_thinking_reaches_a_player_only_if_the_host_allows_it(with_model, chat, opened):
    chat.reply = "My value is a secret.\nAnswer: accept"
    more = {"open_thinking": "true"} if opened else {}
    seats = {"buyer": "cot", "seller": "human"}
    (seller,) = with_model.open_session("bargaining-private", seats, more, **TERMS)
    seller.move("0.2")
    address = f"{seller.link}/live?thinking"
    assert ("is a secret" in follow(with_model.guest, address, "is over")) == opened
    assert "is a secret" in follow(with_model.host, address, "is over")
    assert "is a secret" not in follow(with_model.host, f"{seller.link}/live", "is over")


def test_scores_wait_while_another_group_has_the_same_hidden_values(served):
    seats = {"buyer": "greedy", "seller": "human"}
    first, second = served.open_session(
        "bargaining-private", seats, {"groups": "2"}, buyer_value=0.9, **TERMS
    )
    first.move("0.2")
    assert "You chose" not in first.sees("when every group has finished")
    second.move("0.3")
    first.sees("You chose")


def test_the_optimal_values_of_a_process_are_shown_only_afterwards(served):
    process = {"transitions": "[[[1], [1]]]", "rewards": "[[0.125, 0.25]]", "horizon": 3}
    (player,) = served.open_session("mdp", {"player": "human"}, **process)
    for _ in range(3):
        assert "0.75" not in player.sees("Your move")
        player.move("0")
    assert "State 0 0.75 0.5 0.25" in words(player.sees("The game is over"))


def test_seats_follow_the_parameters_and_offer_only_agents_that_can_play(served):
    container = served.submit("/play/trust/seats", {"set.trustee_plays": ["false", "true"]})["html"]
    assert re.findall("<legend>(.*?)<", container) == ["sender", "trustee"]
    assert ">persona<" in container
    assert ">bdi<" not in container


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"set.rounds": "many"}, "rounds: 'many' is not a number"),
        ({"set.rounds": "0"}, "rounds: should be greater than or equal to 1"),
        ({"set.buyer_value": "1,200"}, "could be 1200 or 1.2"),
        ({"groups": "201"}, "groups: there can be 1 to 200"),
        ({"seed": "-1"}, "seed"),
        ({"seat.seller.agent": "strid"}, "did you mean 'stride'"),
        ({"seat.seller.options": "just words"}, "seat seller: options: expected a line"),
    ],
)
def test_a_bad_form_is_explained_and_leaves_no_run(shared, fields, message):
    before = list(shared.folder.iterdir())
    assert message in shared.refused("/play/bargaining", play_form({"buyer": "human"}, fields))
    assert list(shared.folder.iterdir()) == before


@pytest.mark.parametrize(("states", "seed"), [(3, ""), (100, "7")])
def test_a_solved_game_is_played_by_its_seed_if_its_draws_are_long(served, states, seed):
    solved = served.submit("/solve", {"game": "mdp", "set.states": states, "seed": 7})["html"]
    form = served.host.get(re.search(r'href="(/play/.*?)"', solved)[1]).text
    assert re.search(r'name="seed"[^>]*value="(.*?)"', form)[1] == seed
    assert len(form) < 100_000
