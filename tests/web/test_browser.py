"""The app in a real Chromium. Any script error or breach of the security policy fails a test."""

import json

import pytest
from playwright.sync_api import expect
from support.advising import inputs, reply, solve_lot, task
from support.browsing import PHONE, fits_the_screen, press

import stridelab as sl

pytestmark = pytest.mark.browser

SCRIPT = "</textarea>\"'><img src=x onerror=alert(1)><script>alert(2)</script>"


def the_run(served):
    (folder,) = served.folder.iterdir()
    return sl.open_run(folder)


@pytest.mark.model
def test_bargaining_against_the_built_in_model(served, visit):
    page = visit(served, "/")
    page.locator("a[href='/play/bargaining']").click()
    for name, value in {"Rounds": "3", "Buyer discount": "0.9", "Seller discount": "0.8"}.items():
        page.get_by_label(name).fill(value)
    press(page, "Start the game")
    page.get_by_role("link", name="Show the thinking").click()
    page.get_by_label("Your answer").fill("0.5")
    press(page, "Offer")
    expect(page.locator("#move")).to_contain_text("The game is over", timeout=600_000)
    expect(page.locator("#feed")).to_contain_text("Thought")
    expect(page.locator("#feed")).to_contain_text("tokens")
    expect(page.locator(".review")).to_contain_text("0.08")
    seller = the_run(served).decisions().iloc[1]
    assert seller.model.startswith("local:")
    assert (seller.source, seller.action) in [("model", "accept"), ("plan", "accept")]


def test_an_auction_by_keyboard_alone(served, visit):
    page = visit(served, "/play/auction")
    page.get_by_text("For a class or a study").press("Enter")
    page.get_by_label("Seed").fill("3")
    page.get_by_label("Item count").fill("2")
    page.keyboard.press("Enter")
    expect(page.locator("#move")).to_contain_text("Item 1 of 2")
    expect(page.get_by_label("Your answer")).to_be_focused()
    page.keyboard.press("Control+a")
    page.keyboard.type("999999\n")
    expect(page.get_by_role("alert")).to_contain_text("999999 is not legal")
    page.keyboard.press("Control+a")
    page.keyboard.type("$9,000\n")
    expect(page.locator("#scene")).to_contain_text("$9,000")
    while "The game is over" not in page.locator("#move").text_content():
        expect(page.locator("#move-form :focus")).to_have_count(1)
        turn = page.locator("[name=turn]").input_value()
        while page.evaluate("document.activeElement.value") != "withdraw":
            page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator(f"[name=turn][value='{turn}'], .waiting")).to_have_count(0)
    payoff = the_run(served).trials().iloc[0].payoff
    expect(page.locator("#payoff")).to_have_text(f"{payoff:.0f}")


def test_repeated_trust_in_two_browsers_through_a_reload_and_a_restart(served, visit):
    host = visit(served, "/play/repeated-trust")
    host.get_by_label("Rounds", exact=True).fill("2")
    host.get_by_label("Who plays trustee").select_option("human")
    press(host, "Start the game")
    links = [host.locator(f"[data-seat={r}]").get_attribute("href") for r in ("sender", "trustee")]
    sender = visit(served, links[0], as_host=False)
    trustee = visit(served, links[1], as_host=False, viewport=PHONE)

    for sent, returned in [(4, 5), (10, 12)]:
        sender.get_by_label("Your answer").fill(str(sent))
        if sent == 10:
            served.restart()
            trustee.reload()
            expect(sender.locator("#connection")).to_be_empty()
        expect(trustee.locator("#move")).to_contain_text("Waiting")
        press(sender, "Send")
        expect(trustee.locator(".flow")).to_contain_text(f"${3 * sent}")
        trustee.get_by_label("Your answer").fill(str(returned))
        press(trustee, "Return")
    expect(sender.locator("#payoff")).to_have_text("23")
    expect(trustee.locator("#payoff")).to_have_text("25")
    expect(host.locator("#status")).to_have_text("Finished")
    assert fits_the_screen(trustee)


def test_a_board_is_played_by_clicking_it(served, visit):
    page = visit(served, "/play/tic-tac-toe", viewport=PHONE)
    page.get_by_label("Who plays O").select_option("greedy")
    press(page, "Start the game")
    for cell in (4, 2, 6):
        press(page, f"Mark cell {cell}")
    expect(page.locator("#scene")).to_contain_text("X wins")


def test_launching_a_run_and_opening_its_worst_decision(served, visit):
    page = visit(served, "/runs/new", viewport=PHONE)
    page.get_by_label("stride", exact=True).uncheck()
    page.get_by_role("checkbox", name="random", exact=True).check()
    press(page, "Estimate")
    expect(page.locator("#estimate")).to_contain_text("Start 10 trials")
    page.get_by_label("Trials in each cell").fill("12")
    expect(page.locator("#estimate")).to_be_empty()
    press(page, "Estimate")
    assert fits_the_screen(page)
    press(page, "Start 12 trials")
    expect(page.locator("#status")).to_have_text("Finished")
    assert fits_the_screen(page)
    page.get_by_role("link", name="Decisions", exact=True).click()
    page.locator("#decisions a").first.click()
    worst = the_run(served).decisions().sort_values("regret").iloc[-1]
    expect(page.locator("#regret")).to_have_text(f"{worst.regret:.3g}")
    expect(page.locator("[name=number]")).to_have_value(str(worst.trial))
    assert fits_the_screen(page)
    page.wait_for_load_state()
    page.keyboard.press("ArrowRight")
    page.wait_for_url(f"**?at={worst.decision + 1}")
    page.get_by_role("link", name="Figures").click()
    expect(page.locator(".sl-drawing svg").first).to_be_visible()


def test_asking_in_words_and_correcting_the_reading(with_model, chat, visit):
    def formulation(bidders, words, *aside):
        read = inputs(bidders=(bidders, words), value=(800, "$800"), value_high=(1000, "$1,000"))
        unused = [{"words": each, "reason": "no part"} for each in ("$0", *aside)]
        # In a first-price auction with n bidders, the bid is (n - 1) / n of the value.
        bid = 800 * (bidders - 1) // bidders
        drafted = task(inputs=read, unused=unused, value=bid, advice=f"Bid ${bid}.")
        return [solve_lot(bidders=bidders), reply(drafted)] * 2

    replies = iter(formulation(4, "4 bidders") + formulation(2, "bidders = 2", "4 bidders"))
    chat.reply = lambda body: next(replies)
    page = visit(with_model, "/ask", viewport=PHONE)
    press(page, "An auction")
    press(page, "Ask")
    expect(page.locator("#advice .question")).to_contain_text("600")
    page.locator("[name='given.bidders']").fill("2")
    press(page, "Ask again with my corrections")
    expect(page.locator("#advice .question")).to_contain_text("400")
    assert fits_the_screen(page)
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save the instance").click()
    assert "bidders: 2" in saved.value.path().read_text()
    assert "Bid $600." in chat.requests[4].body["messages"][2]["content"]


def test_script_in_a_reply_a_persona_or_a_name_stays_text(with_model, chat, visit):
    chat.reply = f"Belief: {SCRIPT}\nDesire: more\nIntention: none\nAnswer: withdraw"
    items = [{"name": f"item {SCRIPT}", "price": 10, "true_value": 20, "desc": f"desc {SCRIPT}"}]
    rival = f"bidder {SCRIPT}"
    page = visit(with_model, "/play/auction")
    page.get_by_text("More parameters").click()
    upload = {"name": "items.json", "mimeType": "text/plain", "buffer": json.dumps(items).encode()}
    page.get_by_label("Items, from a file").set_input_files(upload)
    page.get_by_label("Bidders", exact=True).fill(json.dumps([{"name": "me"}, {"name": rival}]))
    page.keyboard.press("Tab")
    page.get_by_label(f"Who plays {rival}").select_option("persona")
    page.get_by_text("Persona and options").last.click()
    page.get_by_label("Persona", exact=True).last.fill(f"persona {SCRIPT}")
    press(page, "Start the game")
    page.get_by_role("link", name="Show the thinking").click()
    expect(page.locator("#scene")).to_contain_text(f"desc {SCRIPT}")
    press(page, "Bid the minimum")
    expect(page.locator("#move")).to_contain_text("The game is over")
    run = with_model.latest_run()
    for path, texts in {
        None: ["item", "bidder", "persona", "Belief:"],
        f"{run}/trials/0/0": ["item", "bidder", "persona", "Belief:"],
        f"{run}/trials/0/0?at=1": ["item", "bidder"],
        f"{run}/decisions": ["bidder"],
        f"{run}/figures": ["bidder"],
        run: ["bidder"],
    }.items():
        if path:
            page.goto(path)
        for text in texts:
            expect(page.locator("main")).to_contain_text(f"{text} {SCRIPT}")
        expect(page.locator("main img, main script")).to_have_count(0)
