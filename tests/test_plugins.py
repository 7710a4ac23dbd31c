"""A user's game or agent is never silently replaced by a built-in one."""

import pytest
from support.kuhn import Kuhn

import stridelab as sl
from stridelab.plugins import Registry


def test_a_built_in_game_gives_way():
    class Connect(Kuhn):
        name = "connect"

    games = Registry("game", sl.Rules, "stridelab.games")
    games.add(Connect)
    assert games.all()["connect"] is games.find("connect") is Connect


@pytest.mark.parametrize("yardstick", ["random", "reference"])
def test_an_agent_cannot_replace_what_its_score_is_measured_against(yardstick):
    class Impostor(sl.Design):
        name = yardstick

        async def decide(self, view):
            return sl.Decision(action="accept")

    with pytest.raises(sl.InputError, match=f"'{yardstick}' belongs to a built-in agent"):
        sl.agent(Impostor)
