"""Draws the README's picture from the benchmark's table in docs/measurements.md.

python benchmarks/suite/picture.py
"""

from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[2] / "docs"
LEVELS = range(1, 6)
COLOURS = {
    "A strong model, unaided": "#0072b2",
    "SmolLM2-360M with STRIDE": "#009e73",
    "SmolLM2-360M, unaided": "#d55e00",
}


def scores_of(entrant):
    lines = (DOCS / "measurements.md").read_text().splitlines()
    cells = next(line for line in lines if line.startswith(f"| {entrant} |")).split("|")
    return [float(cell.replace("\N{MINUS SIGN}", "-")) for cell in cells[3:8]]


def main():
    plt.rcParams |= {"font.size": 11, "svg.hashsalt": "stridelab"}
    figure, axes = plt.subplots(figsize=(7.5, 2.5), layout="constrained")
    for entrant, colour in COLOURS.items():
        scores = scores_of(entrant)
        axes.plot(LEVELS, scores, "o-", color=colour)
        beside = {"xytext": (9, 0), "textcoords": "offset points", "va": "center"}
        axes.annotate(entrant, (LEVELS[-1], scores[-1]), color=colour, **beside)
    axes.set_xticks(LEVELS, [f"Level {level}" for level in LEVELS])
    axes.set_yticks([0, 0.5, 1], ["Random play, 0", "0.5", "Best play, 1"])
    axes.grid(axis="y", color="#e5e7eb")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    figure.savefig(DOCS / "images/levels.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
