"""A user's game or agent is never silently replaced by a built-in one."""

from functools import partial
from types import SimpleNamespace

import pytest
from support.kuhn import Kuhn

import stridelab as sl
from stridelab import plugins
from stridelab.agents.base.design import DESIGNS
from stridelab.games import GAMES
from stridelab.plugins import Registry


def test_a_built_in_game_gives_way():
    class Connect(Kuhn):
        name = "connect"

    games = Registry("game", sl.Rules, "stridelab.games")
    games.add(Connect)
    assert games.all()["connect"] is games.find("connect") is Connect


@pytest.mark.parametrize(
    ("known", "base", "package"),
    [(GAMES, sl.Rules, "stridelab.games"), (DESIGNS, sl.Design, "stridelab.agents")],
)
def test_each_built_in_is_found_without_importing_the_others(known, base, package, monkeypatch):
    fresh = partial(Registry, known.what, base, package, grouped=known is DESIGNS)
    built_in = fresh().all()
    monkeypatch.delattr(Registry, "all")
    assert {name: fresh().get(name) for name in built_in} == built_in


@pytest.mark.parametrize("name", ["vcg", "mdp"])
def test_an_installed_game_is_found_before_a_built_in_one(name, monkeypatch):
    own = type("Own", (Kuhn,), {"name": name, "__module__": __name__})
    monkeypatch.setattr(plugins, "entry_points", lambda group: [SimpleNamespace(load=lambda: own)])
    games = Registry("game", sl.Rules, "stridelab.games")
    assert games.find(name) is games.all()[name] is own


@pytest.mark.parametrize("yardstick", ["random", "reference"])
def test_an_agent_cannot_replace_what_its_score_is_measured_against(yardstick):
    class Impostor(sl.Design):
        name = yardstick

        async def decide(self, view):
            return sl.Decision(action="accept")

    with pytest.raises(sl.InputError, match=f"'{yardstick}' belongs to a built-in agent"):
        sl.agent(Impostor)
