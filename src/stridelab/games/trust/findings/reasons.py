"""What the senders of the highest and the lowest amounts said."""

from collections.abc import Iterator, Sequence

from stridelab.figures.data import Figure, Quote, Quotes
from stridelab.games.trust.findings.amounts import plainest
from stridelab.games.trust.findings.conditions import Condition, of_games
from stridelab.games.trust.wordings import dollars


def exhibits(conditions: Sequence[Condition]) -> Iterator[Figure]:
    plain = plainest(of_games(conditions, "trust", "dictator"))
    for condition in plain:
        yield Quotes(
            title=f"Reasons for the highest and lowest amounts: {condition.label(plain)}",
            caption="As written, and not scored. A stated reason need not be the cause.",
            quotes=tuple(
                Quote(text=reason.text, source=f"Sent {dollars(reason.amount)}. {reason.speaker}")
                for reason in reversed(condition.reasons)
            ),
        )
