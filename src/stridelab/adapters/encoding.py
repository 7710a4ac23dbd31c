"""How a seat's views become observations and its actions become moves: as text, or as numbers.

An encoding goes by views alone, so nothing hidden can reach an observation.
"""

import string
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from stridelab.adapters.episode import Episode
from stridelab.agents.prompting.answer_line import read_decision
from stridelab.contract.walks import walk
from stridelab.core.chance import Chance
from stridelab.core.decision import Decision
from stridelab.core.game import Game
from stridelab.core.presentation import Features, Index, NumericActions
from stridelab.core.spaces import Amount, OneOf, Package, Text, Vector
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError, shorten

SAMPLE_LENGTH = 8
LARGEST = 1e300
"""The bound of a number that has none. The libraries warn of infinite ones."""
SAMPLED_TRIALS = 100
SAMPLED_VIEWS = 300
AMOUNT = "an amount"
"""The option that plays the amount, in a turn that also has alternatives such as `withdraw`."""


class AnyText(Space[str]):
    """The space of all strings. Gymnasium's own `Text` allows only a fixed alphabet."""

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return "".join(self.np_random.choice(list(string.ascii_lowercase), SAMPLE_LENGTH))

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AnyText)

    def __repr__(self) -> str:
        return "AnyText()"


class TextEncoding:
    def __init__(self) -> None:
        self.observation_space = AnyText()
        self.action_space = AnyText()

    def observe(self, episode: Episode, seat: str) -> str:
        return episode.text_for(seat)

    def read(self, action: Any, view: View) -> Decision:
        return read_decision(str(action), view)


def encoding_for(game: Game, seat: str, *, numeric: bool) -> "TextEncoding | NumericEncoding":
    if not numeric:
        return TextEncoding()
    views = [game.sample.view(game.sample.start(Chance(0)), seat)]
    actions = views[0].numeric_actions()
    if actions is None:
        if not isinstance(views[0].space, Text):
            views += islice(_views_in_random_play(game, seat), SAMPLED_VIEWS)
        actions = _actions_met(views)
    if not (actions.options or actions.amounts):
        raise InputError(f"{game.name} has no numeric form; leave out `numeric` to play it in text")
    return NumericEncoding(views, actions, game.open.keys())


class NumericEncoding:
    """An option is given by its index, and an amount as a share of its legal range in that turn.

    A seat that has both gives both, and the one that is due counts. A seat with amounts alone
    answers an offer by its first share: it accepts from one half up.
    """

    def __init__(self, views: Sequence[View], actions: NumericActions, drawn: Collection[str]):
        self._actions, self._drawn = actions, drawn
        self.is_discrete = not actions.amounts
        self._shares = spaces.Box(0, 1, (actions.amounts,), np.float64)
        self._indices: Space[Any] = spaces.Discrete(max(len(actions.options), 1))
        self.observation_space = _space_of([view.features(drawn) for view in views])
        self.action_space: Space[Any] = self._shares if actions.amounts else self._indices
        if actions.options and actions.amounts:
            parts = zip(actions.keys, (self._indices, self._shares), strict=True)
            self.action_space = spaces.Dict(dict(parts))

    def observe(self, episode: Episode, seat: str) -> Any:
        features = episode.view(seat).features(self._drawn)
        if not isinstance(features, Mapping):
            return features
        assert isinstance(self.observation_space, spaces.Dict)
        parts = self.observation_space.items()
        return {name: _fitted(features.get(name, ()), space) for name, space in parts}

    def read(self, action: Any, view: View) -> Decision:
        """A legal move, or a `DecisionError`."""
        if self.is_discrete:
            return Decision(action=view.space.check(self._option(action)))
        if not self._actions.options:
            return self._from_shares(action, view)
        if not isinstance(action, Mapping) or action.keys() != set(self._actions.keys):
            raise _outside(action, self.action_space)
        index, shares = (action[key] for key in self._actions.keys)
        if isinstance(view.space, OneOf) or self._option(index) in _options_of(view):
            return Decision(action=view.space.check(self._option(index)))
        return self._from_shares(shares, view)

    def mask(self, view: View) -> NDArray[np.int8]:
        """Which options are legal."""
        legal = set(_options_of(view))
        return np.array([option in legal for option in self._actions.options], dtype=np.int8)

    def _option(self, action: Any) -> str | int:
        index = np.asarray(action)
        if index.size != 1 or index.dtype.kind not in "iu" or index.item() not in self._indices:
            raise _outside(action, self._indices)
        return self._actions.options[int(index.item())]

    def _from_shares(self, action: Any, view: View) -> Decision:
        shares, space = np.ravel(action), view.space
        are_numbers = shares.size == self._actions.amounts and shares.dtype.kind in "iuf"
        if not are_numbers or not all(0 <= share <= 1 for share in shares):
            raise _outside(action, self._shares)
        if isinstance(space, Package):
            options = {
                issue.name: issue.options[round(share * (len(issue.options) - 1))]
                for issue, share in zip(space.issues, shares.tolist(), strict=True)
            }
            return Decision(action=space.check(options))
        if not isinstance(space, Amount | Vector):
            return Decision(action=space.check("accept" if shares[0] >= 0.5 else "reject"))
        amounts = (space.low + shares.astype(float) * (space.high - space.low)).tolist()
        if isinstance(space, Vector):
            parts = Amount(low=space.low, high=space.high, step=space.step)
            return Decision(action=space.check(list(map(parts.nearest, amounts[: space.size]))))
        return Decision(action=space.check(space.nearest(amounts[0])))


def _views_in_random_play(game: Game, seat: str) -> Iterator[View]:
    for trial in range(SAMPLED_TRIALS):
        instance = game.instance(0, trial)
        yield from (
            instance.view(moment.state, seat) for moment in walk(instance, Chance(0, trial))
        )


def _actions_met(views: Sequence[View]) -> NumericActions:
    met = [view.space for view in views]
    if any(isinstance(space, Text) for space in met):
        return NumericActions()
    options = list(dict.fromkeys(option for view in views for option in _options_of(view)))
    if all(isinstance(option, int) for option in options):
        options.sort()
    if any(isinstance(space, Amount) and space.alternatives for space in met):
        options.append(AMOUNT)
    sizes = (s.size if isinstance(s, Vector) else int(isinstance(s, Amount)) for s in met)
    return NumericActions(options, max(sizes))


def _options_of(view: View) -> Sequence[str | int]:
    if isinstance(view.space, OneOf):
        return view.space.options
    return view.space.alternatives if isinstance(view.space, Amount | Package) else ()


def _space_of(samples: Sequence[Features]) -> Space[Any]:
    """A space that has every feature met, each at the largest size that it had."""
    parts: dict[str, Space[Any]] = {}
    for features in samples:
        if not isinstance(features, Mapping):
            return spaces.Box(0, 1, features.shape, dtype=np.int8)
        for name, feature in features.items():
            if isinstance(feature, Index):
                parts[name] = spaces.Discrete(feature.count)
            elif np.size(feature) > (np.prod(parts[name].shape or 0) if name in parts else 0):
                parts[name] = spaces.Box(-LARGEST, LARGEST, np.shape(feature) or (1,), np.float64)
    return spaces.Dict(parts)


def _fitted(feature: Any, space: Space[Any]) -> Any:
    """The feature in the shape of `space`. One that is absent or short is filled up with zeros."""
    if isinstance(feature, Index):
        return np.int64(feature.value)
    fitted = np.zeros(space.shape or ())
    numbers = np.ravel(feature)[: fitted.size]
    fitted.flat[: numbers.size] = numbers
    return fitted


def _outside(action: object, space: Space[Any]) -> DecisionError:
    return DecisionError("illegal", f"{shorten(repr(action))} is not in {space}")
