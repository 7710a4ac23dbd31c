"""What a caller knows as the talks begin, and the game that follows from it."""

import json
import math
import re
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import Field

from stridelab.core.game import Game
from stridelab.core.multiples import usual_tick
from stridelab.core.spaces import Action
from stridelab.distributions import Distribution, Money
from stridelab.errors import InputError, located, shorten
from stridelab.files.paths import typed_path
from stridelab.games.bargaining.issues.genius import Profile, read_profile
from stridelab.games.bargaining.issues.values import Stated, Steps
from stridelab.games.bargaining.negotiation.rules import PriceNegotiation
from stridelab.games.bargaining.packages.rules import PackageNegotiation
from stridelab.games.bargaining.rules import MAX_ROUNDS, Fraction
from stridelab.games.bargaining.terms import SIDES, VALUATION, Side, opposite
from stridelab.games.bargaining.turns import Deadline, Gain, Talks
from stridelab.text.numerals import is_ratio
from stridelab.values import Frozen, validated

Offer: TypeAlias = float | dict[str, str | int | float]
"""A price, or an option of each issue."""
MAX_PACKAGES = 5


class _Known(Frozen):
    price: Money


class _Setting(Frozen):
    side: Side
    limit: Money
    rounds: Deadline
    discount: Fraction
    their_discount: Fraction
    outside_option: Gain
    round_cost: Gain
    breakdown: Fraction
    about: str = Field("", max_length=2000)

    def _shared(self, opener: Side) -> dict[str, Any]:
        own = self.side
        return {
            f"{own}_discount": self.discount,
            f"{opposite(own)}_discount": self.their_discount,
            f"{own}_outside_option": self.outside_option,
            f"{own}_round_cost": self.round_cost,
            **self.model_dump(include={"rounds", "breakdown"}),
            "first_proposer": opener,
            "messages": True,
            "stop_after": MAX_ROUNDS,
        }


class PriceSetting(_Setting):
    their_limit: Money | Distribution
    tick: Gain | None

    @classmethod
    def of(cls, given: dict[str, Any]) -> "PriceSetting":
        if given["limit"] is None or (theirs := given["their_limit"]) is None:
            raise InputError("give `limit` and `their_limit` for a price, or `issues` for packages")
        with located("their_limit"):
            belief = (
                validated(Distribution, theirs)
                if isinstance(theirs, list | tuple | Mapping)
                else validated(_Known, {"price": theirs}).price
            )
        if given["tick"] != "auto":
            return validated(cls, given | {"their_limit": belief})
        setting = validated(cls, given | {"their_limit": belief, "tick": None})
        low, high = map(setting.game(setting.side).terms.ideal, SIDES)
        round_figure = 10.0 ** math.floor(math.log10((high - low) / 200))
        return setting.model_copy(update={"tick": max(usual_tick(low, high), round_figure)})

    def game(self, opener: Side) -> Talks:
        own, other = self.side, opposite(self.side)
        theirs = f"{other}_{VALUATION[other]}"
        if isinstance(belief := self.their_limit, Distribution):
            # Offers are planned across the range of prices, which a far end would stretch.
            theirs, belief = f"{VALUATION[other]}_belief", belief.without_far_ends()
        parameters = {f"{own}_{VALUATION[own]}": self.limit, theirs: belief, "tick": self.tick}
        names = {f"{own}_{VALUATION[own]}": "limit", theirs: "their_limit"}
        return _instance(PriceNegotiation, parameters | self._shared(opener), names)

    def read(self, told: object, game: Talks) -> Action:
        if is_ratio(str(told)):
            raise InputError(
                f"{shorten(repr(told))} is a share of something; give the price itself"
            )
        price: Any = game.read_offer(told)
        theirs: Any = self.their_limit
        usual = theirs.quantile(0.5) if isinstance(theirs, Distribution) else theirs
        if price < 0 <= min(self.limit, usual):
            raise InputError(f"a price cannot be negative here, as {price:.10g} is")
        return float(price)

    def shown(self, action: Any) -> Offer:
        return float(action)


class PackageSetting(_Setting):
    issues: Stated
    steps: Steps
    their_values: Stated | None
    packages: int = Field(ge=1, le=MAX_PACKAGES)
    numbered: tuple[str, ...]
    """The issues whose options the caller gave as numbers, and so gets back as numbers."""

    @classmethod
    def of(cls, given: dict[str, Any]) -> "PackageSetting":
        own, theirs = _profile(given["issues"]), _profile(given["their_values"])
        is_mapping = isinstance(own.values, Mapping)
        numbered = [
            str(name).strip()
            for name, options in (own.values.items() if is_mapping else ())
            if isinstance(options, Mapping)
            and all(isinstance(each, Real) and not isinstance(each, bool) for each in options)
        ]
        found: dict[str, Any] = {
            "issues": own.values,
            "their_values": theirs.values,
            "numbered": numbered,
        }
        if given["limit"] is None:
            found |= {"limit": 0, "outside_option": given["outside_option"] or own.reservation}
        for name, profile in (("discount", own), ("their_discount", theirs)):
            if given[name] == 1:
                found[name] = profile.discount_per_round(given["rounds"])
        setting = validated(cls, given | found | {"steps": given["steps"] or {}})
        terms = setting.game(setting.side).terms
        best = terms.utility(setting.side, terms.ideal(setting.side), 1) + setting.limit
        if best < (least := setting.limit + setting.outside_option):
            raise InputError(
                f"no deal is worth making: your best package is worth {best:.10g}, and `limit` "
                f"with `outside_option` asks for {least:.10g}"
            )
        return setting

    def game(self, opener: Side) -> Talks:
        own, other = self.side, opposite(self.side)
        parameters = {
            "domain": {name: list(options) for name, options in self.issues.items()},
            "steps": self.steps,
            f"{own}_values": self.issues,
            f"{own}_limit": self.limit,
            # The game wants values for the other side. If they are not known, no view has them.
            f"{other}_values": self.their_values or self.issues,
            "known_values": self.their_values is not None,
        }
        theirs = "their_values" if self.their_values else "issues"
        names = {f"{own}_values": "issues", f"{other}_values": theirs}
        return _instance(PackageNegotiation, parameters | self._shared(opener), names)

    def read(self, told: object, game: Talks) -> Action:
        return game.read_offer(told)

    def shown(self, action: Any) -> Offer:
        options = json.loads(action).items()
        return {n: json.loads(option) if n in self.numbered else option for n, option in options}


def _instance(rules: type[Talks], parameters: dict[str, Any], names: dict[str, str]) -> Talks:
    """The game, with each parameter in a fault renamed by `names` to the caller's word for it."""
    try:
        instance = Game(rules, parameters).sample
    except InputError as error:
        cause = str(error).removeprefix(f"{rules.name}: ")
        raise InputError(re.sub("|".join(names), lambda name: names[name[0]], cause)) from None
    assert isinstance(instance, Talks)
    return instance


def _profile(values: Any) -> Profile:
    return read_profile(typed_path(values)) if isinstance(values, str | Path) else Profile(values)
