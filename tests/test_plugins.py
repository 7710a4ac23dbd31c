"""A user's game or agent is never silently replaced by a built-in one."""

import pytest
from support.kuhn import Kuhn

import stridelab as sl
from stridelab.plugins import Registry


class Connect(Kuhn):
    name = "connect"


def unsearched(reserved):
    return Registry("game", sl.Rules, "stridelab.games", reserved=reserved)


def test_a_reserved_name_is_refused_before_the_built_in_one_is_loaded():
    with pytest.raises(sl.InputError, match="'connect' belongs to a built-in game"):
        unsearched("connect").add(Connect)
    with pytest.raises(sl.InputError, match="'connect' belongs to a built-in game"):
        sl.game(Connect)


def test_a_built_in_game_of_a_later_release_gives_way():
    games = unsearched("")
    games.add(Connect)
    assert games.all()["connect"] is games.find("connect") is Connect
