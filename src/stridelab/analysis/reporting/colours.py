"""The colours of figures and tables. An entrant has one throughout a report."""

from collections.abc import Sequence

INK, QUIET = "#1f2430", "#6b7280"
COLOURS = (
    # Okabe and Ito's, which stay apart for colour-blind readers, and then some of Paul Tol's.
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#3B3B3B"),
    *("#882255", "#999933", "#332288", "#44AA99", "#EE6677"),
)
OTHER_COLOURS = ("#7A5C99", "#B08D57", "#8C3B3B", "#5F7F7F", "#B9A6D1", "#D9C9A3", "#4A4A6A")
"""For what is no entrant, such as a cause of regret, in a report that has entrants."""


def entrant_colour(entrant: object, entrants: Sequence[str]) -> str | None:
    return COLOURS[entrants.index(entrant) % len(COLOURS)] if entrant in entrants else None
