"""Symmetric equilibria of many like players who move at once, without a table of every profile.

A player's payoff depends on their own action and on how many of the others take each action. So
checking every pure equilibrium takes one payoff for each pair of actions. If there is none, a mixed
one is found among a few actions, and any better reply is added to them until none is left.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations_with_replacement, product
from math import comb
from typing import TypeAlias

import numpy as np

from stridelab.errors import InputError
from stridelab.solvers.amounts import NEGLIGIBLE, SOLVED, Amounts, scale_of
from stridelab.solvers.building import simultaneous
from stridelab.solvers.evaluation import Equilibrium, Profile, precision_of
from stridelab.solvers.tree import Floats, Indices, Tree

MAX_PROFILES = 500_000
MAX_CHOICES = 5_000_000
"""Profiles times players, which is what playing them takes time for."""
QUICK_CHOICES = 200_000
"""As many choices as can be played in a few seconds."""
MAX_EXACT_CHOICES = 1_500_000
"""Past this, the payoffs against players who each have a mix of their own are sampled."""
SAMPLED_CHOICES = 200_000
FEWEST_SAMPLES = 32
ATTEMPTS = 5
_WRITE_ALIKE = (
    "Use fewer players, or compute the payoffs in loops over all players, from sums, counts, "
    "maxima and sorted lists of their choices"
)
_NOT_FOUND = "no symmetric equilibrium was found within the limit on steps"

Mixes: TypeAlias = tuple[tuple[float, ...], ...]
GroupChances: TypeAlias = dict[tuple[int, ...], float]
"""The probability of each way in which the others can share out the actions."""


@dataclass(frozen=True, eq=False)
class SymmetricGame:
    players: tuple[str, ...]
    actions: tuple[str, ...]
    payoffs: Callable[[Indices], Floats]
    """From actions [profile, player] to payoffs [profile, player]."""
    is_proven: bool = True
    """Whether the players are known to be alike. If not, each answer checks what it rests on."""
    _confirmed: set[tuple[int, ...]] = field(default_factory=set, init=False, repr=False)
    _known: dict[tuple[int, ...], Floats] = field(default_factory=dict, init=False, repr=False)

    def action_values(self, mix: Floats) -> Floats:
        """[action]: its expected payoff when every other player draws from `mix`."""
        used = np.flatnonzero(mix)
        counts, table = self.against_groups(used)
        chances = _multinomial(counts, mix[used])[:, None]
        values: Floats = Amounts.exact(table).mean(chances, np.array([0]), SOLVED).high[0]
        return values

    def losses(self, mix: Floats) -> tuple[Floats, Floats]:
        """[action]: what it loses against the best reply to `mix`, with and without rounding."""
        used = np.flatnonzero(mix)
        counts, table = self.against_groups(used)
        return _losses(_multinomial(counts, mix[used]), table)

    def one_choice(self, mix: Floats, player: str) -> Tree:
        """The game as one player meets it, when every other draws from `mix`."""
        return simultaneous((player,), [self.actions], self.action_values(mix)[:, None])

    def against_groups(self, used: Indices, *, confirmed: bool = True) -> tuple[Indices, Floats]:
        """Each way for the others to share out the `used` actions, and the payoffs against it.

        The ways are counts [way, used action], and the payoffs are [way, action]. Unless
        `confirmed`, they may hold for the first player alone, which is enough to guide a search.
        """
        others = len(self.players) - 1
        limit = min(MAX_PROFILES, MAX_CHOICES // len(self.players))
        if self._profiles_against(len(used)) > limit:
            raise InputError(
                f"{len(self.players)} players who mix {len(used)} actions pass the limit of "
                f"{limit:,} profiles. Use fewer players or fewer options"
            )
        if confirmed and not self.is_proven and tuple(used) not in self._confirmed:
            self._confirm(used)
        groups = list(combinations_with_replacement(used.tolist(), others))
        members = np.array(groups)
        counts = np.column_stack([(members == action).sum(axis=1) for action in used])
        return counts, self.against(groups)

    def are_quick_to_value(self, mixes: Iterable[Floats]) -> bool:
        """Whether the `action_values` of all these take a few seconds at most."""
        supports = {tuple(np.flatnonzero(mix)) for mix in mixes}
        count = self._profiles_against if self.is_proven else self._profiles_to_confirm
        return sum(count(len(used)) for used in supports) * len(self.players) <= QUICK_CHOICES

    def _profiles_against(self, mixed: int) -> int:
        return comb(len(self.players) + mixed - 2, mixed - 1) * len(self.actions)

    def _profiles_to_confirm(self, mixed: int) -> int:
        return len(self.players) * len(self.actions) * int(mixed ** (len(self.players) - 1))

    def _confirm(self, used: Indices) -> None:
        """Check each player's payoff from each action, however the others take the `used` ones."""
        players, count = len(self.players), len(self.actions)
        if players * self._profiles_to_confirm(len(used)) > MAX_CHOICES:
            raise InputError(
                f"the rules do not show that the {players} players are alike, and a mix of "
                f"{len(used)} options has too many profiles to check. {_WRITE_ALIKE}"
            )
        ways = np.array(list(product(used, repeat=players - 1)))
        expected = self.against([tuple(way) for way in np.sort(ways).tolist()]).ravel()
        others, own = ways.repeat(count, axis=0), np.tile(np.arange(count), len(ways))
        profiles = np.array([np.insert(others, seat, own, axis=1) for seat in range(players)])
        paid = self.payoffs(profiles.reshape(-1, players)).reshape(profiles.shape)
        paid = paid.diagonal(axis1=0, axis2=2).T
        allowed = 4 * np.spacing(np.abs(expected)) + NEGLIGIBLE * scale_of(expected)
        for seat, case in np.argwhere(np.abs(paid - expected) > allowed)[:1].tolist():
            raise InputError(
                f"the players are not alike: for {self.actions[own[case]]} against the same "
                f"choices, {self.players[seat]} gets {paid[seat, case]:.15g} in one profile and "
                f"{self.players[0]} gets {expected[case]:.15g} in another. A tree of every profile "
                "would pass the limit, so use fewer players or options"
            )
        self._confirmed.add(tuple(used))

    def against_unanimous(self) -> Floats:
        """[the action of all the others, action]: its payoff."""
        others = len(self.players) - 1
        return self.against([(action,) * others for action in range(len(self.actions))])

    def against(self, groups: list[tuple[int, ...]]) -> Floats:
        """[group, action]: its payoff when the other players take the group's actions."""
        if new := [group for group in groups if group not in self._known]:
            own = np.tile(np.arange(len(self.actions)), len(new))
            profiles = np.column_stack([own, np.repeat(new, len(self.actions), axis=0)])
            paid = self.payoffs(profiles)[:, 0].reshape(len(new), -1)
            self._known.update(zip(new, paid, strict=True))
        return np.array([self._known[group] for group in groups])


def solve_symmetric(game: SymmetricGame) -> Equilibrium:
    """A pure symmetric equilibrium with the highest payoff, or else a mixed one.

    The policy and the regrets are over the actions, and hold for every player.
    """
    count = len(game.actions)
    if count**2 > MAX_PROFILES:
        raise InputError(f"{count} options pass the limit of {int(MAX_PROFILES**0.5)}. Use fewer")
    unanimous = game.against_unanimous()
    gains = np.array([_losses(np.ones(1), row[None])[1] for row in unanimous]).diagonal()
    stable = np.flatnonzero(gains == 0)
    stable = stable[np.argsort(-unanimous.diagonal()[stable], kind="stable")]
    listed = stable if game.is_proven else stable[:1]
    mixes = list(np.eye(count)[listed]) or [mixed_equilibrium(game, int(gains.argmin()))]
    chosen, *others = (
        Profile(mix, np.full(len(game.players), mix @ game.action_values(mix))) for mix in mixes
    )
    losses, regrets = game.losses(chosen.policy)
    return Equilibrium(
        policy=chosen.policy,
        values=chosen.values,
        regrets=np.where(chosen.policy > 0, 0, regrets),
        exploitability=float(chosen.policy @ losses),
        concept="Nash",
        method="best responses among symmetric strategies",
        choice="All players use one strategy: the pure one that pays most, or else a mixed one.",
        others=tuple(others),
    )


def mixed_equilibrium(game: SymmetricGame, first_action: int = 0) -> Floats:
    used = np.array([first_action])
    while True:
        counts, table = game.against_groups(used, confirmed=False)
        mix = np.zeros(len(game.actions))
        mix[used] = _equilibrium_among(counts, table[:, used])
        chances = _multinomial(counts, mix[used])
        losses, regrets = _losses(chances, table)
        if not mix @ regrets:
            return mix
        better = np.flatnonzero(losses < losses[used].min())
        if not len(better):
            raise InputError(_NOT_FOUND)
        used = np.union1d(
            used, better[np.argsort(losses[better], kind="stable")[: 1 + len(used) // 2]]
        )


def _losses(chances: Floats, table: Floats) -> tuple[Floats, Floats]:
    """`SymmetricGame.losses`, from the payoffs [way, action] and the chance of each way."""
    paid = Amounts.given(table)
    rival = paid[:, [(chances @ (table - table.max(axis=1, keepdims=True))).argmax()]]
    ahead = paid.minus(rival)
    doubt = (paid.error + rival.error + precision_of(chances) * np.abs(ahead)) * (ahead != 0)
    lead, error = chances @ ahead, chances @ doubt
    losses, negligible = lead.max() - lead, NEGLIGIBLE * scale_of(table)
    losses[losses <= negligible] = 0
    return losses, np.where(lead + error + negligible >= (lead - error).max(), 0, losses)


def _equilibrium_among(counts: Indices, table: Floats) -> Floats:
    from scipy import sparse

    from stridelab.solvers.path_following import Problem, limits

    size = table.shape[1]
    behind = table - table.max(axis=1, keepdims=True)
    behind /= np.abs(behind).max() or 1

    def payoffs(mix: Floats) -> tuple[Floats, sparse.coo_array]:
        chances = _multinomial(counts, mix)
        slopes = behind.T @ (chances[:, None] * counts / np.where(mix != 0, mix, 1))
        return chances @ behind, sparse.coo_array(slopes)

    finest = np.abs(behind[behind != 0]).min(initial=1)
    problem = Problem(sparse.coo_array(np.ones((1, size))), np.ones(1), payoffs, finest)
    for attempt in range(ATTEMPTS):
        for plan in limits(problem, np.random.default_rng(attempt).dirichlet(np.full(size, 50))):
            if plan.any():
                mix: Floats = plan / plan.sum()
                if not mix @ _losses(_multinomial(counts, mix), table)[1]:
                    return mix
    raise InputError(_NOT_FOUND)


def _multinomial(counts: Indices, mix: Floats) -> Floats:
    """The probability of each row of `counts`, when that many players draw from `mix`."""
    from scipy.special import gammaln

    log_ways = gammaln(counts[0].sum() + 1) - gammaln(counts + 1).sum(axis=1)
    logs = np.log(np.maximum(mix, np.finfo(float).tiny))
    chances: Floats = np.exp(log_ways + counts @ logs)
    return np.where(counts[:, mix == 0].any(axis=1), 0, chances)


@lru_cache(maxsize=256)
def values_against(game: SymmetricGame, mixes: Mixes) -> tuple[Floats, bool]:
    """[action]: its expected payoff against others with a mix each, and whether that is exact.

    Past the limit, every action meets one fixed sample of the others' choices. That is still exact
    for the differences between actions, wherever they do not depend on what the others choose.
    """
    if not game.is_proven:
        if len(set(mixes)) > 1:
            raise InputError("the rules do not show that the players are alike")
        return game.action_values(np.array(mixes[0])), True
    work = len(game.actions) * len(game.players)
    is_random = [max(mix) < 1 for mix in mixes]
    used = int(np.count_nonzero(np.array(mixes)[is_random].sum(axis=0)))
    is_exact = comb(max(sum(is_random) + used - 1, 0), sum(is_random)) * work <= MAX_EXACT_CHOICES
    groups = _all_groups(mixes) if is_exact else _sampled_groups(mixes, SAMPLED_CHOICES // work)
    paid = game.against(list(groups))
    return paid[0] + np.array(list(groups.values())) @ (paid - paid[0]), is_exact


def _all_groups(mixes: Mixes) -> GroupChances:
    groups: GroupChances = {(): 1.0}
    for mix in mixes:
        larger: GroupChances = {}
        for action in np.flatnonzero(mix).tolist():
            for group, chance in groups.items():
                joined = tuple(sorted((*group, action)))
                larger[joined] = larger.get(joined, 0.0) + chance * mix[action]
        groups = larger
    return groups


def _sampled_groups(mixes: Mixes, count: int) -> GroupChances:
    """A Latin hypercube sample: each player takes each action about as often as it should."""
    count, rng = max(count, FEWEST_SAMPLES), np.random.default_rng(0)
    ranks = ((rng.permutation(count) + rng.random(count)) / count for _ in mixes)
    chosen = [
        np.cumsum(mix)[:-1].searchsorted(r, "right") for mix, r in zip(mixes, ranks, strict=True)
    ]
    drawn = Counter(map(tuple, np.sort(chosen, axis=0).T.tolist()))
    return {group: times / count for group, times in drawn.items()}
