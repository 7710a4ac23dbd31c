"""The Ask page."""

from support.serving import words

import stridelab as sl

DESK = (
    "I'm buying a desk worth $100 to me, and the seller's cost is $0. We take turns for two "
    "rounds, and we both lose 20% a round. I go first."
)


def advice(served, **fields):
    return words(served.submit("/ask", {"text": DESK, "model": "none", **fields})["html"])


def test_a_percentage_is_the_share_kept_as_on_solve(served):
    for share in (95, 30):
        shown = advice(served, **{"given.seller_discount": f"{share}%"})
        assert f"Offer ${share}." in shown
        assert "The share that is kept, as 95% or 0.95." in shown


def test_a_correction_in_words_revises_the_reading(served):
    revised = sl.ask(DESK, model="none", given={"first_proposer": "seller"}).advice
    assert revised in advice(served, correction="No, the seller opens")
    assert revised not in advice(served)
    assert "If they do not play perfectly" in advice(served)


def test_the_cap_is_passed_on(with_model, chat):
    fields = {"text": "Is 3 or 4 better for me, given 5?", "max_cost": "1"}
    assert "price" in with_model.refused("/ask", fields)
    assert chat.count == 0
