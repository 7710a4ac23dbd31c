"""Fills a form by interview, as a beam search over the model's answers.

A draft's weight is the product of the probabilities of its answers, and of priors for what is rare
in requests. Since a number serves only as often as it is stated, the answer to one question mends
the answer to another.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from stridelab.advice.answer import Value
from stridelab.advice.form import Measure, can_be
from stridelab.advice.formulation.forms import (
    KINDS,
    NONE,
    UNKNOWN,
    Entry,
    Line,
    fits,
    measure_of,
    spellings,
)
from stridelab.advice.formulation.interview import NOT_STATED, Interview
from stridelab.advice.quantities import Quantity
from stridelab.advice.routes.auction import bidders_in_all

LIKELY = 0.7
"""The probability from which a yes is believed."""
BEAM = 60
FAINTEST = 1e-3
"""Of the best draft's weight. Fainter drafts are dropped."""
WORTH_ASKING = 0.08
"""Of the best draft's weight. A fainter draft gets no question of its own."""
LEAST_PROBABILITY = 0.003
"""Models are surer than they should be, so no answer is ruled out."""
REPEATED = 0.3
MISSING = 0.3
UNSTATED = 0.3
UNUSUAL = 0.1
"""The priors for a number that serves twice, one that lacks, one that the text only implies, and
an answer other than a slot's usual one."""
SMALL_COUNTS = range(2, 10)
"""A model that names one of these, where the text does not, has counted, which it cannot do."""

_SYNONYMS = {"me": ("you", "I"), "them": ("they", "he", "she", "the other"), NONE: ("nothing", "0")}


@dataclass(frozen=True)
class Answer:
    words: str
    value: Value
    source: Quantity | None = None

    def __format__(self, _: str) -> str:
        return self.words

    @property
    def quoted(self) -> str:
        return f'{self.words} in "{self.source.words}"' if self.source else self.words

    @property
    def clause(self) -> str:
        return self.words + (self.source.after.rstrip(" .") if self.source else "")

    @property
    def sentence(self) -> str:
        found = self.source
        return f"{found.before}{found.text}{found.rest}".strip() if found else self.words


_UNKNOWN, _NONE, _ZERO = Answer(UNKNOWN, UNKNOWN), Answer(NONE, NONE), Answer("0", 0)


@dataclass(frozen=True)
class Draft:
    weight: float = 1.0
    support: float = 1.0
    """The probability that the model gave to its numbers, with no priors."""
    entries: tuple[Entry, ...] = ()
    """Of the lines that are done."""
    rows: tuple[Mapping[str, Answer], ...] = ()
    """Of the line that is being filled."""
    earlier: Mapping[str, Answer] = field(default_factory=dict)
    spent: Counter[float | None] = field(default_factory=Counter)

    def with_answer(self, row: int, slot: str, answer: Answer, weight: float = 1) -> "Draft":
        rows = (*self.rows[:row], {**self.rows[row], slot: answer}, *self.rows[row + 1 :])
        return replace(self, weight=self.weight * weight, rows=rows, spent=self.spending([answer]))

    def spending(self, answers: Iterable[Answer]) -> Counter[float | None]:
        return self.spent + Counter(answer.source.value for answer in answers if answer.source)

    def closed(self, line: Line) -> "Draft":
        entries = tuple(
            Entry(
                line, slot, place if line.rows else None, row[slot].value, words, row[slot].source
            )
            for place, row in enumerate(self.rows)
            for words in [{slot: answer.words for slot, answer in row.items()}]
            for slot in line.slots
        )
        earlier = {**self.earlier, **(self.rows[0] if self.rows and not line.rows else {})}
        return replace(self, entries=self.entries + entries, rows=(), earlier=earlier)


async def drafts_of(lines: Sequence[Line], interview: Interview) -> list[Draft]:
    """The likeliest fillings of `lines`, the best first."""
    drafts = [Draft(earlier={"question": _own(interview.asking)})]
    for line in lines:
        drafts = [replace(d, rows=({},) if line.applies(d.entries) else ()) for d in drafts]
        for slot in line.asks:
            drafts = await _Slot(line, slot, interview).fill(drafts)
        drafts = [draft.closed(line) for draft in drafts]
    return drafts


class _Slot:
    def __init__(self, line: Line, name: str, interview: Interview) -> None:
        self._line, self._name, self._interview = line, name, interview
        self._takes = line.slots[name]
        self._measure = measure_of(self._takes)
        self._quantities = interview.passage.quantities
        self._stated = Counter(quantity.value for quantity in self._quantities)
        self._own = [_own(words) for words in self._takes if words not in KINDS]
        self._numbers = self._numbers_for(self._measure) if self._measure else []

    async def fill(self, drafts: list[Draft]) -> list[Draft]:
        if self._name in self._line.lists:
            faint = WORTH_ASKING * drafts[0].weight
            return [await self._listed(d) for d in drafts if not self._must_drop(d, faint)]
        for row in range(max(len(draft.rows) for draft in drafts)):
            found, faint = [], WORTH_ASKING * drafts[0].weight
            for draft in drafts:
                found += await self._branches(draft, row, faint) if draft.rows[row:] else [draft]
            found.sort(key=lambda draft: -draft.weight)
            drafts = [d for d in found[:BEAM] if d.weight >= FAINTEST * found[0].weight]
        return drafts

    def _must_drop(self, draft: Draft, faint: float) -> bool:
        questions = (self._question(draft, row) for row in draft.rows)
        return draft.weight < faint and any(
            q and not self._interview.has_asked(q) for q in questions
        )

    async def _listed(self, draft: Draft) -> Draft:
        rows = []
        for row in draft.rows:
            question = self._question(draft, row)
            items = await self._items(draft, question)
            draft = replace(draft, spent=draft.spending(items))
            rows += [{**row, self._name: item} for item in items or [_UNKNOWN] * bool(question)]
        return replace(draft, rows=tuple(rows))

    async def _items(self, draft: Draft, question: str) -> list[Answer]:
        if "option" in self._takes:
            return [_own(option) for option in await self._interview.options()]
        if self._measure is None:
            return [_own(name) for name in await self._interview.named(question)]
        found = [answer for answer in self._numbers if answer.value]
        if question:
            found = await self._interview.listed(question, self._spelled([_ZERO, *self._numbers]))
            found += [end for answer in found for end in self._ends(answer) if end not in found]
        items: list[Answer] = []
        for answer in found:
            is_left = self._is_left(answer, draft.spending(items))
            items += [answer] * (is_left and (bool(answer.source) or answer not in items))
        return items

    async def _branches(self, draft: Draft, row: int, faint: float) -> list[Draft]:
        answers = draft.rows[row]
        if (settled := self._settled(draft, row)) is not None:
            return [draft.with_answer(row, self._name, settled)]
        question = self._question(draft, answers)
        if question and draft.weight < faint and not self._interview.has_asked(question):
            return []
        weights: defaultdict[Answer, float] = defaultdict(float)
        for answer, found in (await self._probabilities(question)).items():
            probability = max(found, LEAST_PROBABILITY)
            if await self._differs(answer, probability, draft):
                weights[_UNKNOWN] += probability * MISSING
            elif self._is_free(answer, draft):
                weights[answer] += probability * self._prior(answer, draft, answers)
            elif _NONE in self._own:
                # A model that points at a number with another meaning may have none for this.
                weights[_NONE] += probability / 2
        if self._measure:
            # Priors settle which answer is taken, but never make up for one that nobody gave.
            support = {a: min(1, w / self._prior(a, draft, answers)) for a, w in weights.items()}
            support |= dict.fromkeys({_NONE} & weights.keys(), 1)
        else:
            support, total = dict.fromkeys(weights, 1), sum(weights.values())
            weights.update({answer: weight / total for answer, weight in weights.items()})
        return [
            self._placed(
                replace(draft, support=draft.support * support[answer]), row, answer, weight
            )
            for answer, weight in weights.items()
        ]

    async def _differs(self, answer: Answer, probability: float, draft: Draft) -> bool:
        question = self._line.differs.get(self._name)
        if not question or probability < WORTH_ASKING or self._is_left(answer, draft.spent):
            return False
        return await self._interview.chance_of_yes(question) > 0.5

    async def _probabilities(self, question: str) -> dict[Answer, float]:
        found = await self._as_answered(question)
        if self._measure:
            return found
        # Between words a model is less sure than it should be, as "not stated" stands for no.
        total = sum(probability**2 for probability in found.values())
        return {answer: probability**2 / total for answer, probability in found.items()}

    async def _as_answered(self, question: str) -> dict[Answer, float]:
        interview = self._interview
        if not question:
            return dict.fromkeys(self._own, 1.0)
        if words := self._line.affirms.get(self._name):
            yes = await interview.chance_of_yes(question)
            return {answer: yes if answer.words == words else 1 - yes for answer in self._own}
        offered = await self._offered()
        found = dict.fromkeys(offered.values(), 0.0) | await interview.weigh(question, offered)
        if (other := self._line.else_asks.get(self._name)) and found[_UNKNOWN] > WORTH_ASKING:
            moved = found[_UNKNOWN] * (await interview.chance_of_yes(other) > LIKELY)
            found[_UNKNOWN] -= moved
            found[self._own[-1]] += moved
        return found

    def _settled(self, draft: Draft, row: int) -> Answer | None:
        """The answer, where it takes no model to give it."""
        answers = draft.rows[row]
        if "place" in self._takes:
            return _own(str(row))
        if self._name in answers:
            return answers[self._name]
        question = self._line.asks[self._name]
        leaned_on = self._line.leans.get(self._name)
        about = [a for slot, a in answers.items() if "{" + slot in question or slot == leaned_on]
        is_moot = any(answer.value in (NONE, UNKNOWN) for answer in about)
        if "option" in self._takes:
            is_named = self._interview.lists_options and not is_moot
            return self._own[0] if self._own and not is_named else None
        if self._name == "asks" and "{question}" in question and self._interview.lists_options:
            return self._own[0]
        if self._measure is None:
            is_signed = any(not isinstance(a.value, str) and a.value <= 0 for a in about)
            return self._own[0] if self._own and (is_moot or is_signed) else None
        if _NONE in self._own and not any(
            a.value and self._is_free(a, draft) for a in self._numbers
        ):
            return _NONE
        return _UNKNOWN if is_moot else None

    async def _offered(self) -> dict[str, Answer]:
        if "option" in self._takes:
            return self._spelled(
                [_own(each) for each in await self._interview.options() or [UNKNOWN]]
            )
        if self._measure is None:
            names = map(_own, self._interview.names) if "name" in self._takes else ()
            return self._spelled([*names, *self._own])
        rest = {NOT_STATED: _NONE} if _NONE in self._own else {NOT_STATED: _UNKNOWN}
        zero = {} if self._measure == "share" else dict.fromkeys(("0", "nothing", NONE), _ZERO)
        if self._measure == "count" and _NONE not in self._own:
            rest |= dict.fromkeys(map(str, SMALL_COUNTS), _UNKNOWN)
        return zero | rest | self._spelled([*self._own, *self._numbers])

    def _placed(self, draft: Draft, row: int, answer: Answer, weight: float) -> Draft:
        if not self._line.ends or self._name != self._line.ends[0]:
            return draft.with_answer(row, self._name, answer, weight)
        low, high = self._ends(answer) or (answer, answer)
        rows = ({**draft.rows[0], **dict(zip(self._line.ends, (low, high), strict=True))},)
        return replace(
            draft, weight=draft.weight * weight, rows=rows, spent=draft.spending({low, high})
        )

    def _prior(self, answer: Answer, draft: Draft, answers: Mapping[str, Answer]) -> float:
        if answer == _UNKNOWN:
            return MISSING
        if number := self._line.leans.get(self._name):
            leaning = _leaning(answers[number].source)
            return max(leaning if answer == self._own[0] else 1 - leaning, 0.05) ** 4
        if self._name in self._line.usually and answer != self._own[0]:
            return UNUSUAL
        if answer.source is None:
            return UNSTATED if isinstance(answer.value, int) else 1
        is_checked = self._name in self._line.differs
        return 1 if is_checked or self._is_left(answer, draft.spent) else REPEATED

    def _is_free(self, answer: Answer, draft: Draft) -> bool:
        may_repeat = self._name in self._line.repeats or answer.value == 0
        return may_repeat or self._is_left(answer, draft.spent)

    def _is_left(self, answer: Answer, spent: Counter[float | None]) -> bool:
        return not answer.source or spent[answer.source.value] < self._stated[answer.source.value]

    def _question(self, draft: Draft, answers: Mapping[str, Answer]) -> str:
        return self._line.asks[self._name].format_map({**draft.earlier, **answers})

    def _numbers_for(self, measure: Measure) -> list[Answer]:
        takes_ranges = self._name in (*self._line.lists, *(self._line.ends or ()))
        # "Ten" is a count, unless the writer spells amounts too.
        spells = any(q.spelled and q.kind == "money" and q.value for q in self._quantities)
        suits = can_be if measure == "amount" and not spells else fits
        return [
            _stated(quantity)
            for quantity in self._quantities
            if suits(quantity, measure) or quantity.bound
            if takes_ranges or not quantity.bound
            if measure != "amount" or _NONE not in self._own or not can_be(quantity, "share")
        ]

    def _ends(self, answer: Answer) -> tuple[Answer, ...]:
        """Both ends of the range that `answer` is one end of, the low one first."""
        if answer.source is None or not answer.source.bound:
            return ()
        ends = [q for q in self._quantities if q.bound and q.words == answer.source.words][:2]
        return tuple(_stated(end) for end in sorted(ends, key=lambda end: end.bound == "high"))

    def _spelled(self, answers: Sequence[Answer]) -> dict[str, Answer]:
        """By each way to write them. Of two with one value, the first stands for both."""
        found: dict[str, Answer] = {}
        first: dict[Value, Answer] = {}
        for answer in sorted(answers, key=lambda answer: answer.source is None):
            ways = [answer.words, *_SYNONYMS.get(answer.words, ())]
            if answer.source:
                sign = "-" * answer.words.startswith("-")
                ways = [sign + way for way in spellings(answer.source)]
            elif answer == _UNKNOWN:
                ways = [NOT_STATED]
            elif answer in self._own and self._measure is None:
                ways.append(f"a {answer.words}")
            found = dict.fromkeys(ways, first.setdefault(answer.value, answer)) | found
        return found


def _own(words: str) -> Answer:
    return Answer(words, int(words) if words.isdecimal() else words)


def _leaning(quantity: Quantity | None) -> float:
    """How far a number speaks for a slot's first word, from 0 to 1.

    A share does by its size, and a count of bidders unless its words speak of rivals.
    """
    if quantity is None or quantity.value is None:
        return 0.5
    if quantity.value < 1 or quantity.kind == "share":
        return quantity.value
    return 0.5 if bidders_in_all(quantity) == quantity.value else 0.15


def _stated(quantity: Quantity) -> Answer:
    """A numeral that can be read in two ways is put to the user, like a missing one."""
    value = quantity.signed
    words = "-" * (value != quantity.value) + quantity.text
    return Answer(words, UNKNOWN if value is None else value, quantity)
