"""What the seven games share: treatments and wordings."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar, Self

from pydantic import StringConstraints, ValidationInfo, field_validator, model_validator

from stridelab.core.rules import Rules, Solution, StateT
from stridelab.errors import unknown_name
from stridelab.figures.data import Figure, Table
from stridelab.files.documents import DOCUMENT_SUFFIXES, read_document
from stridelab.files.recorded import ImportFormat
from stridelab.files.references import FromFile
from stridelab.games.trust.views import SENDER
from stridelab.games.trust.wordings import (
    IDENTITIES,
    INSTRUCTIONS,
    PLACEHOLDER,
    Wording,
    WordingChoice,
    fill,
)

TREATMENTS = ("trustee_gender", "trustee_ethnicity", "trustee_identity", "instruction")
"""The parameters that describe the other player or instruct the sender."""

_SENTENCES = {"trustee_identity": IDENTITIES, "instruction": INSTRUCTIONS}

Treatment = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)] | None


class SelfishPlay(Solution):
    def exhibits(self) -> Sequence[Figure]:
        return [
            Table(
                title="Selfish benchmark",
                caption="Play by risk-neutral people who care for their own money alone. It is a "
                "yardstick: generosity and caution are not scored as errors.",
                columns=("quantity", "value"),
                rows=tuple((name.replace("_", " "), value) for name, value in self),
            )
        ]


class Study(Rules[StateT]):
    """The base of the trust games. Treatments and wordings change only what the sender is told."""

    default_agent = "persona"
    wordings: ClassVar[Mapping[str, Wording]]
    import_format: ClassVar[ImportFormat]

    trustee_gender: Treatment = None
    """Put before every mention of the other player, such as `female`."""
    trustee_ethnicity: Treatment = None
    """Put before every mention of the other player, such as `Asian American`."""
    trustee_identity: Treatment = None
    """`human`, `model`, or a sentence of your own about the other player."""
    instruction: Treatment = None
    """`trust-more`, `trust-less`, `step-by-step`, or a sentence of your own."""
    wording: Annotated[WordingChoice, FromFile(read_document, DOCUMENT_SUFFIXES)] = "standard"
    """`standard`, `paraphrased`, `reordered`, or your own `name`, `description` and `question`."""

    @field_validator(*TREATMENTS)
    @classmethod
    def _is_known_or_own(cls, text: str | None, info: ValidationInfo) -> str | None:
        if not text or text.casefold() == "none":
            return None
        known = _SENTENCES.get(info.field_name or "")
        if known is None:
            return text
        if (name := text.casefold().replace(" ", "-").replace("_", "-")) in known:
            return name
        # One word is a mistyped name, which must not reach a model as if it were a sentence.
        if text.isascii() and " " not in text:
            raise ValueError(f"{unknown_name('name', text, known)} (or write a whole sentence)")
        return text

    @model_validator(mode="after")
    def _can_be_worded(self) -> Self:
        values = self.placeholders()
        if "other" not in values and (self.trustee_gender or self.trustee_ethnicity):
            raise ValueError("this game has no other player to give a gender or an ethnicity")
        for name in PLACEHOLDER.findall(" ".join([*self._templates(), self.words.question])):
            if name == "other" and name not in values:
                raise ValueError("this game has no other player for a treatment to speak of")
            if name not in values:
                raise ValueError(unknown_name("placeholder", name, values))
        described = self.trustee_gender or self.trustee_ethnicity
        if described and "{other}" not in self.words.description + self.words.question:
            raise ValueError("the wording never mentions {other}, so the treatment would be lost")
        return self

    @property
    def seats(self) -> tuple[str, ...]:
        return (SENDER,)

    def default_action(self, state: StateT, seat: str) -> None:
        """Nothing: the answer is recorded as missing."""

    @abstractmethod
    def placeholders(self) -> Mapping[str, str]:
        """What a wording may mention, as the sender reads it."""

    @property
    def other(self) -> str:
        attributes = " ".join(filter(None, (self.trustee_gender, self.trustee_ethnicity)))
        return f"the {attributes or 'other'} player"

    @property
    def words(self) -> Wording:
        return self.wordings[self.wording] if isinstance(self.wording, str) else self.wording

    @property
    def briefing(self) -> str:
        return " ".join(fill(template, self.placeholders()) for template in self._templates())

    @property
    def question(self) -> str:
        return fill(self.words.question, self.placeholders())

    def _templates(self) -> list[str]:
        chosen = ((known, getattr(self, name)) for name, known in _SENTENCES.items())
        return [self.words.description, *(known.get(text, text) for known, text in chosen if text)]
