"""The first round of Kuhn poker as a `Rules` class, with the cards kept in the state."""

from typing import NamedTuple

import stridelab as sl

BETS = sl.OneOf(options=("check", "bet"))


class Hand(sl.View):
    general_rules = "Each player gets one of three cards. The higher card wins."
    cards: tuple[int, ...]

    def describe_instance(self):
        return f"You see {self.cards}."

    def question(self):
        return "Check or bet?"


class Deal(NamedTuple):
    cards: tuple[int, int]
    bets: tuple[str, ...] = ()


class Kuhn(sl.Rules):
    name = "state-kuhn"
    view_types = (Hand,)
    seats = property(lambda self: ("first", "second"))
    shows_both: bool = False

    def start(self, chance):
        return Deal(tuple(chance.stream("deal").permutation(3)[:2].tolist()))

    def movers(self, state):
        return self.seats[len(state.bets) :][:1]

    def view(self, state, seat):
        own = (state.cards[self.seats.index(seat)],)
        return Hand(
            game=self.name,
            seat=seat,
            kind="bet",
            step=len(state.bets),
            space=BETS if seat in self.movers(state) else sl.Nothing(),
            cards=state.cards if self.shows_both or not self.movers(state) else own,
        )

    def advance(self, state, moves, chance):
        return state._replace(bets=(*state.bets, *(move.action for move in moves.values())))

    def default_action(self, state, seat):
        return "check"

    def hidden_from(self, seat):
        return frozenset({"cards.1" if seat == "first" else "cards.0"})

    def result(self, state):
        won = 1 if state.cards[0] > state.cards[1] else -1
        return sl.Result(payoffs={"first": won, "second": -won})
