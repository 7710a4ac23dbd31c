"""Items and bidders: drawn, or read from tables whose columns are those of AucArena's files."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, ValidationError

from stridelab.core.chance import Chance
from stridelab.errors import InputError, shorten
from stridelab.files.documents import parse_json, read_text
from stridelab.files.grids import column_name
from stridelab.files.tables import Row, read_table, warn_of_ignored
from stridelab.text.display import printable
from stridelab.text.numerals import in_unit_of
from stridelab.values import Described, Frozen, explain

MAX_ITEMS = 500
MAX_BIDDERS = 50
MAX_NAME_LENGTH = 200
MAX_MONEY = 10**9
MAX_RULE_BIDS = 1000
DEFAULT_RULE_BIDS = 4
PRICES = (1000, 2000, 3000, 4000, 5000)
VALUE_RATIOS = (1.5, 2.5)

_NAMES = (
    "Clock", "Globe", "Violin", "Camera", "Rug", "Vase", "Desk", "Mirror", "Telescope", "Atlas",
    "Lamp", "Bicycle", "Compass", "Radio", "Tapestry", "Chessboard", "Easel", "Piano", "Trunk",
    "Kayak",
)  # fmt: skip
_AGENTS_AMONG_MODELS = ("rule", "human")
_PROVIDERS = {"gpt-": "openai", "claude": "anthropic", "bison": "google", "gemini": "google"}

EntryT = TypeVar("EntryT", bound=Frozen)


def _on_one_line(name: str) -> str:
    name = printable(" ".join(name.split()))
    if not 1 <= len(name) <= MAX_NAME_LENGTH:
        raise ValueError(f"a name needs 1 to {MAX_NAME_LENGTH} characters")
    return name


def _as_keyword(word: object) -> object:
    return column_name(word) if isinstance(word, str) else word


def _with_provider(name: str) -> str:
    """The name as stridelab spells it. AucArena's files leave the provider out."""
    folded = name.strip().casefold()
    if folded in _AGENTS_AMONG_MODELS:
        return folded
    if ":" in name:
        return name.strip()
    for mark, provider in _PROVIDERS.items():
        if mark in folded:
            return f"{provider}:{folded}"
    raise ValueError(
        f"{shorten(repr(name))} is not rule, human or a model with its provider, as in "
        "openai:gpt-4o; other agents go under agent"
    )


Name: TypeAlias = Annotated[str, AfterValidator(_on_one_line)]
Money: TypeAlias = Annotated[int, Field(ge=0, le=MAX_MONEY)]
Bias: TypeAlias = Annotated[float, Field(ge=-100, le=1000)]
Noise: TypeAlias = Annotated[float, Field(ge=0, le=100)]
Desire: TypeAlias = Annotated[
    Literal["maximize_profit", "maximize_items"], BeforeValidator(_as_keyword)
]
PlanStrategy: TypeAlias = Annotated[
    Literal["none", "static", "adaptive"], BeforeValidator(_as_keyword)
]


class Item(Described):
    name: Name
    price: int = Field(ge=1, le=MAX_MONEY)
    """The starting price."""
    true_value: Money
    """The same for every bidder, and hidden until the item is sold."""
    desc: str = Field("", max_length=10_000)
    """For people. No prompt holds it."""
    id: int | str | None = None
    """The user's own reference, which plays no part."""


class Bidder(Described):
    name: Name
    budget: Money = 20_000
    desire: Desire = "maximize_profit"
    overestimate_percent: Bias = 10
    noise_percent: Noise = 0
    """Each estimate is also off by its own uniform draw, of up to this much either way."""
    disclosed: bool = False
    """Whether rivals are told its budget and, if it is a rule bidder, its rule."""

    agent: str | None = None
    model_name: Annotated[str, AfterValidator(_with_provider)] | None = None
    """`rule`, `human`, or a model, which `bdi` uses unless `agent` names another design."""
    temperature: float | None = Field(None, ge=0, le=2)
    plan_strategy: PlanStrategy | None = None
    correct_belief: bool | None = None
    enable_learning: bool | None = None
    max_bid_cnt: int | None = Field(None, ge=0, le=MAX_RULE_BIDS)

    @property
    def design(self) -> str | None:
        """The agent design that this entry asks for, if any."""
        if self.agent is not None:
            return self.agent.strip()
        return self.model_name if self.model_name in (None, *_AGENTS_AMONG_MODELS) else "bdi"

    @property
    def max_bids(self) -> int | None:
        """The most bids that it makes on one item, if it is a rule bidder."""
        if self.design != "rule":
            return None
        return DEFAULT_RULE_BIDS if self.max_bid_cnt is None else self.max_bid_cnt

    def seat(self) -> dict[str, JsonValue]:
        """What this entry says of its seat. The rest is left to the run."""
        options = {
            "plan_strategy": self.plan_strategy,
            "correct_belief": self.correct_belief,
            "enable_learning": self.enable_learning,
            "max_bids": self.max_bid_cnt,
        }
        model = None if self.model_name in _AGENTS_AMONG_MODELS else self.model_name
        fields = {"agent": self.design, "model": model, "temperature": self.temperature}
        return {**_given(fields), "options": _given(options)}


def _given(values: Mapping[str, Any]) -> dict[str, JsonValue]:
    return {key: value for key, value in values.items() if value is not None}


def first_repeat(names: Iterable[str]) -> int | None:
    """The index of the first name that differs from an earlier one in letter case at most."""
    seen = set()
    for index, name in enumerate(map(str.casefold, names)):
        if name in seen:
            return index
        seen.add(name)
    return None


def distinct_names(items: Iterable[Item]) -> list[str]:
    """The items' names, numbered where they repeat, so that plans and logs keep them apart."""
    names: dict[str, str] = {}
    for item in items:
        name, copy = item.name, 1
        while name.casefold() in names:
            copy += 1
            name = f"{item.name} ({copy})"
        names[name.casefold()] = name
    return list(names.values())


def draw_items(count: int, chance: Chance) -> tuple[Item, ...]:
    """Ten items have the starting prices of AucArena's, two of each, in a random order.

    Their values vary, where AucArena's are all twice the price, so that it matters which to buy.
    """
    rng = chance.stream("items")
    prices = rng.permutation([PRICES[index % len(PRICES)] for index in range(count)]).tolist()
    ratios = rng.uniform(*VALUE_RATIOS, size=count).tolist()
    return tuple(
        Item(
            name=_NAMES[index % len(_NAMES)], price=price, true_value=10 * round(price * ratio / 10)
        )
        for index, (price, ratio) in enumerate(zip(prices, ratios, strict=True))
    )


def _percent(row: Row, column: str) -> float:
    return in_unit_of(column, row.text(column), row.number(column))


_READERS: Mapping[str, Callable[[Row, str], object]] = {
    **dict.fromkeys(("price", "true_value", "budget", "max_bid_cnt"), Row.integer),
    **dict.fromkeys(("overestimate_percent", "noise_percent"), _percent),
    **dict.fromkeys(("disclosed", "correct_belief", "enable_learning"), Row.flag),
    "temperature": Row.number,
}
"""For the columns that are not text."""


def read_items(path: Path) -> object:
    if path.suffix.lower() == ".json":
        return read_json(path)
    required = ("name", "price", "true_value")
    aliases = {"starting_price": "price", "description": "desc"}
    rows = read_rows(path, Item.model_fields, required, aliases, MAX_ITEMS)
    return [_entry(Item, row, required) for row in rows]


def read_bidders(path: Path) -> object:
    if path.suffix.lower() == ".json":
        return read_json(path)
    required = ("name", "budget")
    aliases = {
        "model": "model_name",
        "objective": "desire",
        "max_bids": "max_bid_cnt",
        "noise": "noise_percent",
        "overestimate": "overestimate_percent",
    }
    rows = read_rows(path, Bidder.model_fields, required, aliases, MAX_BIDDERS)
    bidders = [_entry(Bidder, row, required) for row in rows]
    if (index := first_repeat(bidder.name for bidder in bidders)) is not None:
        raise rows[index].fault("name", f"an earlier bidder is also {bidders[index].name!r}")
    return bidders


def read_json(path: Path) -> object:
    text = read_text(path)
    try:
        return parse_json(text)
    except InputError as error:
        raise InputError(f"{path}: {error}; if it is JSON Lines, name it .jsonl") from None


def read_rows(
    path: Path,
    columns: Collection[str],
    required: tuple[str, ...],
    aliases: Mapping[str, str],
    limit: int,
) -> list[Row]:
    rows = read_table(path, required, [name for name in columns if name not in required], aliases)
    warn_of_ignored(rows, columns)
    if len(rows) > limit:
        raise InputError(f"{path}: {len(rows):,} rows are more than the limit of {limit:,}")
    return rows


def _entry(kind: type[EntryT], row: Row, required: tuple[str, ...]) -> EntryT:
    filled = (name for name in kind.model_fields if name in required or row.has(name))
    values = {name: _READERS.get(name, Row.text)(row, name) for name in filled}
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{row.place}, column {explain(error, kind)}") from None
