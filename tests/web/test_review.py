"""What players and teachers are told, in a real browser."""

import pytest
from playwright.sync_api import expect
from support.browsing import PHONE, answer, fill, fits_the_screen, press, seat

pytestmark = pytest.mark.browser


def start(visit, served, game, seats, seed=None, **parameters):
    page = visit(served, f"/play/{game}", viewport=PHONE)
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    fill(page, **parameters)
    seat(page, **seats)
    if seed is not None:
        page.get_by_label("Seed").fill(str(seed))
    press(page, "Start the game")
    return page


def seated(visit, served, game, seats, more=None, **parameters):
    players = served.open_session(game, seats, more, **parameters)
    return [visit(served, each.link, as_host=False, viewport=PHONE) for each in players]


def test_the_review_names_the_opponent_and_values_each_option(served, visit):
    page = start(visit, served, "prisoners-dilemma", {"first": "human", "second": "random"})
    press(page, "Cooperate")
    expect(page.locator("#score-note")).to_contain_text("on average against the agent random")
    # Half the time the other cooperates: (5 + 1) / 2 for defecting, and (3 + 0) / 2 otherwise.
    expect(page.locator(".options li")).to_have_text(
        ["defect pays 3, the best", "cooperate pays 1.50"]
    )
    expect(page.locator("#benchmark")).to_have_text("1")
    assert fits_the_screen(page)

    page.get_by_role("link", name="Step through every move").click()
    expect(page.locator(".options .chosen")).to_have_text("cooperate pays 1.50")
    expect(page.locator("#moment")).not_to_contain_text("operation")


def test_the_review_says_when_moves_only_tie(served, visit):
    page = start(visit, served, "rock-paper-scissors", {"first": "human", "second": "reference"})
    press(page, "Rock")
    expect(page.locator(".review .chip")).to_have_text("all options tie")
    expect(page.locator("#score-note")).to_contain_text("choosing at random does just as well")
    expect(page.locator("#move")).not_to_contain_text("Best moves made")


def test_the_review_has_each_situation_and_the_same_deal_is_one_link_away(served, visit):
    page = start(visit, served, "kuhn-poker", {"first": "human", "second": "greedy"})
    cards, seeds = [], []
    for _ in range(2):
        cards.append(page.locator("#scene .events li").first.inner_text())
        press(page, "Bet")
        expect(page.locator(".review .situation")).to_contain_text(cards[-1])
        expect(page.locator("#benchmark")).to_have_text(f"{-1 / 18:.4g}")
        page.get_by_role("link", name="Replay the same deal").click()
        seeds.append(page.get_by_label("Seed").input_value())
        press(page, "Start the game")
    assert cards[0] == cards[1]
    assert seeds[0] == seeds[1] != ""


def test_two_students_choose_at_once_and_one_who_waits_sees_their_move(served, visit):
    people = {"first": "human", "second": "human"}
    first, second = seated(visit, served, "prisoners-dilemma", people)
    press(second, "Defect")
    expect(second.locator("#own-move")).to_have_text("You chose defect.")
    expect(first.locator("main")).not_to_contain_text("chose")
    press(first, "Cooperate")
    expect(first.locator("#payoff")).to_have_text("0")
    expect(first.locator("#benchmark")).to_have_text("1")
    expect(first.locator("#score-note")).to_contain_text("against equilibrium play")
    expect(visit(served, served.latest_run()).locator(".tallies h3")).to_have_text(["All players"])


def test_a_class_sees_the_beauty_contest_as_one_distribution_with_its_target(served, visit):
    host = visit(served, "/play/beauty-contest", viewport=PHONE)
    expect(host.get_by_text("Without your changes")).to_be_hidden()
    fill(host, highest=100)
    expect(host.get_by_text("Without your changes")).to_be_visible()
    press(host, "Put a person in every seat")
    press(host, "Start the game")
    expect(host.locator("[data-seat]")).to_have_count(5)
    links = [each.get_attribute("href") for each in host.locator("[data-seat]").all()]
    student = visit(served, links[0], as_host=False, viewport=PHONE)
    press(student, "Submit")
    expect(student.get_by_role("alert")).to_contain_text("Give")
    for link, number in zip(links, (50, 33, 22, 10, 35), strict=True):
        student.goto(link)
        student.get_by_label("Your answer").select_option(str(number))
        press(student, "Submit")
        expect(student.locator("#move-form")).to_have_count(0)
    expect(student.locator("#scene")).to_contain_text("target: 20")
    expect(host.locator(".ending")).to_contain_text("Target: 20")
    expect(host.locator(".ending")).to_contain_text("to player3 (chose 22)")
    assert host.locator(".ending").bounding_box()["width"] > PHONE["width"] / 2
    expect(host.locator(".tallies table")).to_have_count(1)
    expect(host.locator(".tallies tr").last).to_have_text("Mean300")


@pytest.mark.parametrize(("game", "role"), [("trust", "sender"), ("auction-first-price", None)])
def test_no_form_suggests_an_answer(served, visit, game, role):
    page = start(visit, served, game, {role: "human"} if role else {})
    expect(page.get_by_label("Your answer")).to_have_value("")


@pytest.mark.parametrize("as_an_answer", [False, True])
def test_a_quit_is_shown_with_its_message_and_what_it_pays(served, visit, as_an_answer):
    terms = {"buyer_value": 100, "seller_outside_option": 20, "seller_discount": 0.9}
    terms |= {"seller_round_cost": 1, "messages": "true", "rounds": 4}
    people = {"buyer": "human", "seller": "human"}
    buyer, seller = seated(visit, served, "negotiation", people, **terms)
    answer(buyer, 10, "Offer")
    if not as_an_answer:
        press(seller, "Reject")
        expect(seller.get_by_label("Your answer")).to_be_visible()
    paid = "20: your outside option."
    if not as_an_answer:
        paid = "17: your outside option of 20, times 0.9 for 1 round of delay, less 1 for the cost"
    expect(seller.locator("#stakes")).to_contain_text(f"Quitting now pays you {paid}")
    seller.get_by_label("Say something").fill("I have a better offer.")
    press(seller, "Quit")
    expect(seller.locator("#stakes")).to_contain_text(f"With no deal, you get {paid}")
    expect(seller.locator("#payoff")).to_have_text(paid[:2])
    expect(buyer.locator(".offers .quit .by")).to_contain_text("Seller")
    expect(buyer.locator(".offers .quit .speech")).to_have_text("Seller I have a better offer.")
    expect(buyer.locator(".offers .mine .chip")).to_have_text("rejected")


def test_a_summary_has_no_note_about_a_seat_that_it_does_not_show(served, visit):
    (player,) = served.open_session("ultimatum", {"proposer": "human", "responder": "reference"})
    player.move(5)
    page = visit(served, served.latest_run())
    expect(page.locator("#finding")).to_contain_text("The score of human")
    expect(page.locator("#lead")).not_to_contain_text("There is no score")


def test_watching_a_game_that_people_play_warns_before_it_shows_the_cards(served, visit):
    page = start(visit, served, "kuhn-poker", {"first": "human", "second": "reference"})
    page.get_by_role("link", name="Links and results").click()
    page.get_by_role("link", name="Watch live").click()
    expect(page.locator("#secrets")).to_contain_text("gives away cards")
    expect(page.locator("#scene")).to_be_hidden()
    page.locator("#secrets input").check()
    expect(page.locator("#scene")).to_contain_text("What happened")


def test_an_auctions_prices_are_on_a_phones_screen(served, visit):
    page = start(visit, served, "auction", {}, seed=3, item_count=2)
    press(page, "Withdraw")
    price = page.locator(".lots [data-label=Price]").first
    expect(price).to_contain_text("$")
    assert page.locator(".lots").evaluate("(lots) => lots.scrollWidth <= lots.clientWidth")
    assert price.bounding_box()["x"] + price.bounding_box()["width"] <= PHONE["width"]
