"""Whatever is typed is read or refused: no parser raises anything but its own error."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.built_in import BUILT_IN

import stridelab as sl
from stridelab.agents.base.replies import read_action
from stridelab.api.catalog import describe_game
from stridelab.games import GAMES


def jumbles(*pieces, size):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=size).map("".join)


REPLIES = jumbles(
    *["Answer:", "Answer: ", "\n", " ", "accept", "reject", "withdraw", " or ", "\\boxed{", "}"],
    *["0", "1", "0.5", "1e999", "nan", "9" * 350, "²", "٣", "½", "/", "/0", "%", "k", "-", "$"],
    *["[", "]", ",", ".", "**", "```", "<think>", "</think>", "one", " hundred", " over "],
    size=8,
)
SPACES = [
    sl.OneOf(options=("accept", "reject")),
    sl.OneOf(options=(0, 1, 2)),
    sl.Amount(low=0, high=1),
    sl.Amount(low=0, high=5000, whole=True, alternatives=("withdraw",)),
    sl.Vector(size=2, low=0, high=1),
]
BOARDS = jumbles(*"XOxo0._- /|\n,+1", "---", "\r\n", size=20)
ODD_VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, 2, -1, 0.5, 1e-320, 1e308, 10**30, float("nan"), "", "a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("a0"), inner),
    max_leaves=5,
)


@given(st.sampled_from(["", "Answer: "]), REPLIES)
def test_a_reply_gives_a_legal_action_or_is_sent_back(label, reply):
    for space in SPACES:
        with suppress(sl.DecisionError):
            action = read_action(label + reply, space)
            assert space.check(action) == action


@given(BOARDS | st.lists(BOARDS, max_size=3), st.booleans())
def test_a_board_is_refused_or_reads_back_as_itself(board, gravity):
    with suppress(sl.InputError):
        game = sl.game("connect", board=board, in_a_row=2, gravity=gravity)
        assert sl.Game(game.rules, game.parameters).sample == game.sample


@pytest.mark.parametrize("name", BUILT_IN)
@given(data=st.data())
def test_odd_parameters_are_refused_or_can_be_stored(name, data):
    names = [parameter["name"] for parameter in describe_game(GAMES.find(name))["parameters"]]
    parameters = data.draw(st.dictionaries(st.sampled_from(names), ODD_VALUES, max_size=2))
    with suppress(sl.InputError):
        assert json.dumps(sl.game(name, **parameters).parameters, allow_nan=False)
