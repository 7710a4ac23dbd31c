"""Ranks texts by how much of a request's vocabulary they share, as the cosine of TF-IDF vectors."""

import math
import re
from collections import Counter
from collections.abc import Mapping

_STEM = 5
"""Letters that two words must share to count as one."""


def resemblances(request: str, texts: Mapping[str, str]) -> dict[str, float]:
    """From 0 to 1 for each of `texts`, the closest first."""
    counts = {name: _stems(text) for name, text in texts.items()}
    spread = Counter(stem for stems in counts.values() for stem in stems)

    def vector(stems: Counter[str]) -> dict[str, float]:
        weights = {
            stem: (1 + math.log(count)) * math.log(len(texts) / spread[stem])
            for stem, count in stems.items()
            if stem in spread
        }
        length = math.hypot(*weights.values()) or 1
        return {stem: weight / length for stem, weight in weights.items()}

    asked = vector(_stems(request))
    found = {
        name: sum(weight * asked.get(stem, 0) for stem, weight in vector(stems).items())
        for name, stems in counts.items()
    }
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def _stems(text: str) -> Counter[str]:
    words = re.findall(r"[^\W\d_]{3,}", text.casefold())
    return Counter(re.sub(r"(?:ing|ed|s)$", "", word)[:_STEM] for word in words)
