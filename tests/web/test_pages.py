"""What players, teachers and researchers see, in one browser and on one server."""

import csv
import itertools
import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browsing import PHONE, answer, fill, fits_the_screen, press, seat
from support.servers import ChatServer, error
from support.serving import Served

import stridelab as sl
from stridelab.studies.suite import QUICK
from stridelab.web.pages.launch import SUITES

pytestmark = pytest.mark.browser

RULES = Path(__file__).parents[1] / "cases" / "rules"
TERMS = {"rounds": 3, "buyer_discount": 0.9, "seller_discount": 0.8}


@pytest.fixture(scope="module")
def model():
    with ChatServer() as server:
        yield server


@pytest.fixture(scope="module")
def app(tmp_path_factory, model):
    with Served(tmp_path_factory.mktemp("runs"), ["compatible:test"], model.url) as served:
        yield served


def rows_of(table):
    return [" ".join(text.split()) for text in table.locator("tbody tr").all_inner_texts()]


def start(page):
    press(page, "Start the game")


# Playing


def test_the_usual_trust_game_has_a_trustee_who_can_return_all_that_is_shown(app, visit):
    page = visit(app, "/play/trust")
    seat(page, trustee="human")
    start(page)
    links = [page.locator(f"[data-seat={r}]").get_attribute("href") for r in ("sender", "trustee")]
    page.goto(links[0])
    answer(page, "0.7", "Send")
    expect(page.locator("#move")).to_contain_text("Waiting")
    page.goto(links[1])
    expect(page.locator("#move")).to_contain_text("from 0 to 2.1 in steps of 0.01")
    answer(page, "2.1", "Return")
    expect(page.locator("#payoff")).to_have_text("0")
    page.goto(links[0])
    expect(page.locator("#payoff")).to_have_text("11.40")


@pytest.mark.parametrize("tick", ["", "none"])
def test_playing_again_keeps_the_set_up_and_the_best_price_shown_loses_nothing(app, visit, tick):
    page = visit(app, "/play/bargaining")
    money = {"buyer_value": "$251,371.13", "seller_cost": 200_000, "tick": tick}
    fill(page, rounds=5, buyer_discount="93%", seller_discount=0.8137, **money)
    seat(page, buyer="reference", seller="human")
    page.get_by_label("First proposer").select_option("seller")
    start(page)
    answer(page, 210_000, "Offer")
    best = page.locator(".review .best").inner_text()
    assert re.fullmatch(r"2\d{5}\.\d{3,}" if tick else r"2\d{5}\.\d\d?", best)

    page.get_by_role("link", name="Play again").click()
    expect(page.get_by_label("Who plays buyer")).to_have_value("reference")
    expect(page.get_by_label("Who plays seller")).to_have_value("human")
    expect(page.get_by_label("Buyer discount")).to_have_value("0.93")
    start(page)
    answer(page, best, "Offer")
    expect(page.locator(".review .chip")).to_have_text("optimal")
    expect(page.locator(".score")).to_have_text("Your score1.00")
    expect(page.locator("#payoff")).to_have_text(f"{float(best) - 200_000:.2f}")


def test_a_package_is_chosen_by_its_options(app, visit):
    page = visit(app, "/play/negotiation-multi", viewport=PHONE)
    seat(page, seller="adaptive")
    start(page)
    press(page, "Offer")
    expect(page.get_by_role("alert")).to_contain_text("Fill in every part")
    for issue in page.locator("[name=part]").all():
        issue.select_option(index=1)
    page.get_by_label("delivery").select_option("2 weeks")
    press(page, "Offer")
    expect(page.locator(".packages li").first).to_contain_text("900 · 2 weeks · 3 years")
    promised = page.get_by_text("Accepting pays you").locator("b").first.inner_text()
    expect(page.locator(".worths .chosen")).to_have_count(4)
    press(page, "Accept")
    expect(page.locator("#payoff")).to_have_text(promised)


def test_issues_are_named_and_accepting_pays_what_was_promised(app, visit):
    page = visit(app, "/play/bargaining-multi", viewport=PHONE)
    page.get_by_text("More parameters").click()
    fill(page, issue_names="[price, delivery]", buyer_weights="[0.7, 0.3]")
    fill(page, seller_weights="[0.2, 0.8]", buyer_discounts="97%", seller_discounts="[90%, 80%]")
    seat(page, seller="reference")
    start(page)
    for issue in ("price", "delivery"):
        page.get_by_label(issue).fill("0")
    press(page, "Offer")
    promised = page.get_by_text("Accepting pays you").locator("b").inner_text()
    assert [row.split()[:2] for row in rows_of(page.locator(".issues"))] == [
        ["price", "0.679"],
        ["delivery", "0.291"],
    ]
    assert fits_the_screen(page)
    press(page, "Accept")
    expect(page.locator("#payoff")).to_have_text(promised)


def test_a_lottery_calls_an_expectation_one(app, visit):
    page = visit(app, "/play/lottery-gamble")
    for choice, told in [("Trust", "Your expected payoff4.60"), ("Decline", "Your payoff5")]:
        start(page)
        press(page, choice)
        expect(page.locator("#move .figures")).to_have_text(told)
        page.get_by_role("link", name="Play again").click()


def test_a_failing_server_and_then_a_failing_persona_are_explained(app, model, visit):
    model.reply = "I would rather not say."
    model.faults = itertools.repeat(error(503, "Overloaded", {"retry-after": "1"}))
    page = visit(app, "/play/trust")
    start(page)
    answer(page, 4, "Send")
    told = re.compile(r"server has failed\. Trying again in .* s, with \d+ retries left")
    expect(page.locator("#move")).to_contain_text(told)
    expect(page.locator("#move")).to_contain_text("Overloaded")
    guest = app.guest.get(page.url).text
    assert told.search(guest)
    assert "Overloaded" not in guest
    assert told.search(app.host.get(app.latest_run()).text)

    model.faults = iter(())
    expect(page.locator("#failures")).to_contain_text("Trustee gave no usable answer")
    expect(page.locator("#failures")).to_contain_text("The fault: ")
    expect(page.locator("#move")).to_contain_text("There is no payoff")


def test_the_ledger_keeps_every_round(app, visit):
    seats = {"sender": "human", "trustee": "random"}
    (sender,) = app.open_session("repeated-trust", seats, rounds=14)
    for _ in range(14):
        sender.move("1")
    page = visit(app, sender.link, as_host=False)
    expect(page.locator(".ledger tbody td:first-child")).to_have_text([*map(str, range(1, 15))])


def test_typing_replaces_a_number_that_is_filled_in(app, visit):
    (bidder,) = app.open_session("auction", {"challenger": "human"}, item_count=1)
    page = visit(app, bidder.link, as_host=False)
    field = page.get_by_label("Your answer")
    expect(field).to_be_focused()
    page.keyboard.type("7001")
    expect(field).to_have_value("7001")
    page.get_by_role("heading", level=1).click()
    field.click()
    page.keyboard.type("8")
    expect(field).to_have_value("8")


@pytest.mark.parametrize(
    ("game", "fields", "rival", "move"),
    [
        ("negotiation", {"rounds": "none", "cost_belief": "[0.1, 0.4]"}, "seller", "0.95"),
        (
            "auction-first-price",
            {"bidders": 2, "reserve": 20, "distribution": "{name: normal, mean: 50, sd: 10}"},
            "bidder-2",
            "99.99",
        ),
    ],
)
def test_new_games_and_agents_need_no_page_of_their_own(app, visit, game, fields, rival, move):
    page = visit(app, f"/play/{game}")
    page.get_by_text("More parameters").click()
    fill(page, **fields)
    seat(page, **{rival: "adaptive"})
    page.get_by_text("For a class").click()
    page.get_by_label("Seed").fill("1")
    if "bidders" in fields:
        expect(page.locator(".place")).to_have_count(2)
    start(page)
    page.get_by_label("Your answer").click()
    page.get_by_label("Your answer").fill(move)
    page.keyboard.press("Enter")
    expect(page.locator("#scene")).to_contain_text(re.compile("accepted|rejected|went to bidder-1"))
    told = app.host.get(app.latest_run()).text
    assert "adaptive" in told
    assert re.search(r"Tick</dt><dd>0\.01<", told)


# Going back


def test_after_back_the_picker_names_the_game_whose_form_is_shown(app, visit):
    page = visit(app, "/solve?game=bargaining")
    fill(page, rounds=4)
    page.get_by_label("Game").select_option("mdp")
    page.wait_for_url("**game=mdp")
    page.go_back()
    expect(page.get_by_label("Rounds")).to_have_value("4")
    expect(page.get_by_label("Game")).to_have_value("bargaining")


def test_after_back_the_seats_are_those_that_were_chosen(app, visit):
    page = visit(app, "/play/auction-second-price")
    fill(page, bidders=4)
    page.keyboard.press("Tab")
    chosen = {"bidder-1": "random", "bidder-2": "human", "bidder-3": "random", "bidder-4": "human"}
    seat(page, **chosen)
    start(page)
    expect(page.locator("[data-seat]")).to_have_count(2)
    page.go_back()
    for role, agent in chosen.items():
        expect(page.get_by_label(f"Who plays {role}")).to_have_value(agent)
    start(page)
    expect(page.locator("[data-seat]")).to_have_count(2)


# Solving


def test_an_answer_goes_when_its_input_changes_and_an_error_comes_into_view(app, visit):
    page = visit(app, "/solve?game=bargaining", viewport=PHONE)
    expect(page.locator("form.card")).to_contain_text("95% means that 95% is kept")
    fill(page, rounds=2, buyer_discount="90%", seller_discount="95%")
    press(page, "Solve")
    expect(page.locator("#answer tbody tr").first.locator("td")).to_have_text(
        ["1", "buyer", "0.95"]
    )
    fill(page, rounds="many")
    expect(page.locator("#answer")).to_be_empty()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("'many' is not a number")
    expect(page.get_by_role("alert")).to_be_in_viewport()


def test_all_the_states_of_an_answer_can_be_paged_through_and_downloaded(app, visit):
    page = visit(app, "/solve?game=mdp")
    fill(page, states=60, horizon=3)
    press(page, "Draw what is missing")
    solution = sl.solve(sl.game("mdp", states=60, horizon=3), seed=0)
    paged, seen = page.locator(".paged"), []
    for rows in ("1 to 25", "26 to 50", "51 to 60"):
        if seen:
            press(page, "Next")
        expect(paged).to_contain_text(f"Rows {rows} of 60")
        seen += [int(row.split()[0]) for row in rows_of(paged)]
    assert sorted(seen) == list(range(60))

    def fetched(link):
        return app.host.get(page.get_by_role("link", name=link).get_attribute("href")).text

    table = csv.DictReader(fetched("All as CSV").splitlines())
    values = {int(row["state"]): float(row["value"]) for row in table}
    assert values == pytest.approx(dict(enumerate(solution.values[0])))
    assert json.loads(fetched("Download as JSON"))["value"] == solution.value


def test_the_notes_on_an_opened_file_stay_until_its_text_changes(app, visit):
    page = visit(app, "/solve?game=rules-file")
    table = b",Boom,Bust\nStocks,100,-50\nBonds,20,10\nProbability,0.7,0.3\n"
    upload = {"name": "invest.csv", "mimeType": "text/csv", "buffer": table}
    page.get_by_label("Rules, from a file").set_input_files(upload)
    expect(page.locator("form .notice")).to_contain_text("invest.csv: read as one player's")
    press(page, "Solve")
    expect(page.locator("#answer")).to_contain_text("Note: invest.csv: read as one player's")
    page.get_by_label("Rules", exact=True).fill("\tl\th\nl\t1, 1\t5, 0\nh\t0, 5\t3, 3")
    press(page, "Solve")
    expect(page.locator("#answer")).to_contain_text("Payoff matrix")
    expect(page.locator(".notice")).to_have_count(0)


def test_a_game_of_ones_own_is_typed_or_uploaded_solved_and_played(app, visit):
    page = visit(app, "/solve")
    page.get_by_role("link", name="Write or upload your own game").click()
    rules, shown = page.get_by_label("Rules", exact=True), page.locator("#answer")
    page.get_by_label("Rules, from a file").set_input_files(RULES / "kuhn.rules.py")
    expect(rules).to_have_value((RULES / "kuhn.rules.py").read_text())
    press(page, "Solve")
    expect(shown).to_contain_text("-0.0555555")

    rules.fill("def play():\n    return {'me': nothing}")
    press(page, "Solve")
    expect(page.get_by_role("alert")).to_contain_text("line 2")

    rules.fill("kicker/keeper\tleft\tright\nleft\t0\t3\nright\t1\t0")
    press(page, "Solve")
    expect(shown).to_contain_text("left (25%), right (75%)")
    page.get_by_text("A known opponent").click()
    page.get_by_label("Against").fill("keeper: right")
    press(page, "Solve")
    expect(shown).to_contain_text("right loses 3")

    page.get_by_role("link", name="Play this game").click()
    seat(page, keeper="random")
    start(page)
    expect(page.locator("#scene")).to_contain_text("Payoff matrix")
    expect(page.locator("#scene")).not_to_contain_text("*")
    press(page, "Left")
    expect(page.locator("#scene")).to_contain_text("keeper chose")


# Teaching


def test_a_teacher_follows_the_groups_and_sees_their_choices_beside_the_equilibrium(app, visit):
    table = "kicker/keeper,left,right\nleft,0,3\nright,1,0"
    seats = {"kicker": "human", "keeper": "human"}
    players = app.open_session("rules-file", seats, {"groups": "3"}, rules=table)
    page = visit(app, app.latest_run(), viewport=PHONE)
    awaited = page.locator("#groups td:nth-child(2)")
    players[0].move("left")
    players[2].turn()
    unopened = "link not opened"
    expect(awaited).to_have_text(
        [
            f"keeper, {unopened}",
            f"kicker keeper, {unopened}",
            f"kicker, {unopened} keeper, {unopened}",
        ]
    )

    for player, side in zip(players[1:], ["right", "left", "left", "right", "left"], strict=True):
        player.move(side)
    expect(awaited).to_have_text(["finished"] * 3)
    expect(page.locator("#groups td b")).to_have_text(["3", "-3", "0", "0", "1", "-1"])
    assert rows_of(page.locator("#choices")) == [
        *("left 2 of 3 25%", "right 1 of 3 75%"),
        *("left 2 of 3 75%", "right 1 of 3 25%"),
    ]
    assert fits_the_screen(page)


# Runs


def launch(page, name, *agents, default="stride"):
    page.get_by_label(default, exact=True).uncheck()
    for agent in agents:
        page.get_by_role("checkbox", name=agent, exact=True).check()
    page.get_by_label("Name of the run").first.fill(name)
    press(page, "Estimate")
    page.locator("#estimate button").click()


def test_runs_have_names_and_parameters_and_compare_says_what_differs(app, visit):
    page = visit(app, "/runs")
    for name, seed in [("Pilot <1>", "1"), ("Second try", "2")]:
        page.goto("/runs/new?game=bargaining")
        fill(page, **TERMS)
        page.get_by_label("Seed").fill(seed)
        launch(page, name, "greedy")
        expect(page.locator("#status")).to_have_text("Finished")
    expect(page.locator("#settings")).to_contain_text("Seller discount0.8")
    page.get_by_label("Name").fill("Main study")
    press(page, "Rename")
    expect(page.get_by_role("heading", level=1)).to_have_text("Main study")
    page.get_by_role("link", name="Compare").click()
    page.get_by_label("Add a run").select_option(label="Pilot <1>")
    press(page, "Compare")
    expect(page.locator("#differences th")).to_have_text(["Main study", "Pilot <1>"])
    assert rows_of(page.locator("#differences")) == ["Seed 2 1"]
    expect(page.locator("main")).not_to_contain_text("#1")
    page.goto("/runs")
    expect(page.get_by_role("link", name="Main study")).to_contain_text("buyer discount: 0.9")


def test_a_run_stopped_by_a_cap_on_requests_goes_on_under_a_higher_one(app, model, visit):
    model.reply = "Answer: 0"
    page = visit(app, "/runs/new?game=mdp")
    fill(page, horizon=1)
    page.get_by_label("Cap on requests").fill("2")
    launch(page, "Capped", "direct")
    expect(page.locator("#progress")).to_contain_text("the cap on requests (2) is reached")
    page.get_by_label("Cap on requests").fill("20")
    press(page, "Resume")
    expect(page.locator("#status")).to_have_text("Finished")


def test_the_suite_is_launched_and_its_ranking_read(app, visit, monkeypatch):
    # Two of its parts stand for the rest, which take minutes.
    monkeypatch.setitem(SUITES, QUICK.name, QUICK.part(["planning", "search"], 2))
    page = visit(app, "/runs", viewport=PHONE)
    page.get_by_role("link", name="Rank on the suite").click()
    launch(page, "", "random", "reference", default="cot")
    ranking = page.locator("#summary table").first
    expect(ranking.locator("tbody tr").first).to_contain_text(re.compile(r"reference\s*1\.00"))
    expect(ranking.locator("tbody tr").last).to_contain_text("random")
    address = page.get_by_label("ranking as csv").get_attribute("href")
    rows = csv.DictReader(app.host.get(address).text.splitlines())
    assert {row["agent"] for row in rows} == {"random", "reference"}
    assert fits_the_screen(page)
