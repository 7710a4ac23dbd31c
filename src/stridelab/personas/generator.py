"""Any number of distinct people, from a seed and the shares of their attributes.

People come in blocks of 20. Within a block each attribute is dealt out by systematic sampling,
so a value's count is within one of its share, and shuffled on its own, so attributes are
independent. Person `n` depends on the seed, the shares and `n` alone.
"""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from string import ascii_uppercase
from typing import Annotated, Any

from pydantic import ConfigDict, Field, StringConstraints, field_validator

from stridelab.core.chance import Chance
from stridelab.errors import unknown_name
from stridelab.personas.persona import Persona
from stridelab.values import Described, validated

BLOCK = 20
MAX_ATTRIBUTES = 40

_AGES = re.compile(r"([0-9]{1,3})(?: *[-\u2013] *([0-9]{1,3}))?")

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Shares = dict[Words, dict[Words, Annotated[float, Field(ge=0, le=1e12)]]]


def _each(text: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in text.split(","))


# The names and default attributes are model-written, and mirror no census.
_WOMEN = _each(
    """Ada, Amara, Anna, Beth, Camila, Clara, Daria, Elena, Emma, Farah, Grace, Hana, Helen, Ines,
    Irene, Julia, Keiko, Laila, Laura, Lucy, Maya, Mei, Nadia, Nina, Olga, Paula, Priya, Rosa,
    Ruth, Sofia, Tara, Zoe"""
)
_MEN = _each(
    """Adam, Ahmed, Andre, Arjun, Ben, Carlos, Daniel, Diego, Eric, Felix, Frank, Hassan, Henry,
    Hugo, Ivan, Jamal, Jonas, Kenji, Kofi, Leo, Luis, Marco, Martin, Noah, Omar, Oscar, Peter,
    Ravi, Simon, Tom, Victor, Wei"""
)
OTHER_GIVEN_NAMES = _each(
    """Alex, Ari, Ash, Avery, Blair, Cameron, Casey, Charlie, Dakota, Drew, Eden, Ellis, Emery,
    Finley, Harper, Jamie, Jesse, Jordan, Jules, Kai, Lane, Morgan, Noor, Quinn, Reese, Remy,
    Riley, Robin, Rowan, Sam, Sasha, Taylor"""
)
GIVEN_NAMES = {"woman": _WOMEN, "female": _WOMEN, "man": _MEN, "male": _MEN}
"""The lists are equally long and share no name, and their length is coprime to the next one's."""

FAMILY_NAMES = _each(
    """Abbott, Ali, Baker, Banda, Berg, Brooks, Castro, Chen, Clarke, Cohen, Costa, Cruz, Das, Diaz,
    Doyle, Evans, Fischer, Ford, Garcia, Gill, Grant, Haddad, Hansen, Hayes, Ito, Jensen, Khan,
    Kim, Kowalski, Lam, Larsen, Lopez, Marsh, Mensah, Meyer, Moreau, Murphy, Nair, Nguyen, Novak,
    Okafor, Ortiz, Owens, Park, Patel, Petrov, Reed, Rossi, Santos, Sato, Shah, Silva, Singh,
    Stone, Torres, Tran, Walsh, Weber, Wong, Yilmaz, Young"""
)

DEFAULT_VALUES = {
    "gender": _each("woman, man"),
    "age": _each("22-29, 30-39, 40-49, 50-59, 60-69"),
    "occupation": _each(
        """nurse, teacher, electrician, shop assistant, accountant, bus driver, farmer, programmer,
        cook, lawyer, cleaner, musician, police officer, social worker, builder, pharmacist,
        warehouse worker, journalist, hairdresser, sales manager"""
    ),
    "home": _each("a big city, a suburb, a small town, a village"),
    "background": _each("poor, working-class, middle-class, wealthy"),
    "temperament": _each(
        """cautious, generous, competitive, easygoing, suspicious, optimistic, practical,
        impulsive, fair-minded, reserved"""
    ),
}
"""Each attribute's values, which have equal shares unless the user sets others."""


class Population(Described):
    """The generator's settings."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    shares: Shares = Field(default_factory=dict)
    """Weights by value for the built-in attributes. A list of values means equal weights."""
    extra: Shares = Field(default_factory=dict, max_length=MAX_ATTRIBUTES)
    """The same for attributes of the user's own, such as `religion`."""
    seed: int | None = Field(None, ge=0)
    """The run's seed, unless given."""

    @field_validator("shares", "extra", mode="before")
    @classmethod
    def _weigh_equally(cls, shares: object) -> object:
        if not isinstance(shares, Mapping):
            return shares
        return {attribute: _as_weights(values) for attribute, values in shares.items()}

    @field_validator("shares", "extra")
    @classmethod
    def _have_weight(cls, shares: Shares) -> Shares:
        for attribute, weights in shares.items():
            if not any(weights.values()):
                raise ValueError(f"{attribute} needs a value with a share above 0")
        return shares

    @field_validator("shares")
    @classmethod
    def _are_built_in(cls, shares: Shares) -> Shares:
        for attribute in shares:
            if attribute not in DEFAULT_VALUES:
                problem = unknown_name("attribute", attribute, DEFAULT_VALUES)
                raise ValueError(f"{problem} (attributes of your own go under `extra`)")
        for band in shares.get("age", ()):
            _ages(band)
        return shares

    @field_validator("extra")
    @classmethod
    def _are_new(cls, extra: Shares) -> Shares:
        for attribute in extra:
            if attribute in DEFAULT_VALUES:
                raise ValueError(f"{attribute} is built in, so it goes under `shares`")
        return extra

    def person(self, number: int, run_seed: int = 0) -> Persona:
        chance = Chance(run_seed if self.seed is None else self.seed)
        defaults = {name: dict.fromkeys(values, 1.0) for name, values in DEFAULT_VALUES.items()}
        facts = {
            attribute: _deal(attribute, weights, number, chance)
            for attribute, weights in {**defaults, **self.shares, **self.extra}.items()
        }
        ages = _ages(facts["age"])
        facts["age"] = str(ages[chance.number("persona-age", number) % len(ages)])
        name = _name(facts["gender"], number, chance)
        own = [f"Your {key.replace('_', ' ')} is {facts[key]}." for key in sorted(self.extra)]
        text = " ".join([_describe(name, facts), *own])
        return Persona(text=text, id=name, attributes=facts)


def generate_personas(count: int, *, seed: int = 0, **settings: Any) -> list[Persona]:
    """The first `count` people that a run with this seed meets.

    `settings` are `shares` and `extra`, as in the `persona` option. Each person has a `text`,
    an `id` and `attributes`.
    """
    population = validated(Population, {**settings, "seed": seed}, what="setting")
    return [population.person(number) for number in range(count)]


def _as_weights(values: object) -> object:
    if isinstance(values, str | int):
        values = [values]
    return dict.fromkeys(map(str, values), 1) if isinstance(values, list | tuple) else values


def _deal(attribute: str, weights: Mapping[str, float], number: int, chance: Chance) -> str:
    block, place = divmod(number, BLOCK)
    rng = chance.stream("persona", attribute, block)
    quantile = (rng.permutation(BLOCK)[place] + rng.random()) / BLOCK
    # Sorted, since a run's identity ignores the order of keys.
    values = sorted(value for value, weight in weights.items() if weight)
    bounds = list(accumulate(weights[value] for value in values))
    return values[bisect_right(bounds[:-1], quantile * bounds[-1])]


def _ages(band: str) -> range:
    found = _AGES.fullmatch(band)
    if not found or not (ages := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise ValueError(f"an age is a number or a range such as 30-39, not {band!r}")
    return ages


def _name(gender: str, number: int, chance: Chance) -> str:
    """A name that no other number gets.

    The two lists turn like gears with coprime sizes, so every pair comes up before one repeats.
    Middle initials then count the full turns.
    """
    given = GIVEN_NAMES.get(gender.casefold(), OTHER_GIVEN_NAMES)
    turns, initials = number // (len(given) * len(FAMILY_NAMES)), []
    while turns:
        turns, letter = divmod(turns - 1, len(ascii_uppercase))
        initials.append(f"{ascii_uppercase[letter]}.")

    def pick(names: Sequence[str], purpose: str) -> str:
        return names[int(chance.stream(purpose).permutation(len(names))[number % len(names)])]

    return " ".join([pick(given, "given-names"), *initials, pick(FAMILY_NAMES, "family-names")])


def _describe(name: str, facts: Mapping[str, str]) -> str:
    return (
        f"You are {name}, {_a(facts['gender'])} of {facts['age']} and {_a(facts['occupation'])} "
        f"in {facts['home']}. You come from {_a(facts['background'])} family and are "
        f"{facts['temperament']}."
    )


def _a(noun: str) -> str:
    return f"{'an' if re.match('(?i)(?!uni|us|eu)[aeiou]', noun) else 'a'} {noun}"
