"""Recall and speed of long-term memory's search, against an exact scan.

    python benchmarks/memory.py FOLDER [--vectors 1000000] [--cpu-seconds S]

The text is the prose in the docstrings of Python's standard library and of the installed NumPy,
SciPy, pandas and matplotlib: distinct sentences, shuffled. Embedding a million sentences would take
over an hour of CPU, so there are two sets, both from the product's own embedding model:

- `sentences`: a vector a sentence, exactly as the product makes them, as many as were encoded.
- `phrases`: a vector for each token of those sentences, the mean of the model's output over the
  4 to 12 tokens around it. Phrases of a sentence overlap, so they are less varied than memories.

Queries are whole sentences from source files that gave nothing to either set. FOLDER keeps the
work, so a run that `--cpu-seconds` stopped goes on where it was.
"""

import argparse
import importlib.util
import json
import re
import sys
import sysconfig
import time
import zlib
from pathlib import Path

import faiss
import numpy as np

from stridelab.memory.archive import Archive, Memories
from stridelab.memory.embedding import embedder, normalised
from stridelab.memory.search import Snapshot, nearest

PACKAGES = ("numpy", "scipy", "pandas", "matplotlib")
QUERIES = 500
TIMED_SCANS = 50
SENTENCES_A_BATCH = 1000
SENTENCE = re.compile(r"[A-Z][\w ,;:'`()*/-]{30,300}\.")


def sentences():
    """Those to store, and those held out: the sentences of one source file in twenty."""
    roots = [Path(importlib.util.find_spec(name).origin).parent for name in PACKAGES]
    stored, held_out = set(), set()
    for root in [Path(sysconfig.get_path("stdlib")), *roots]:
        for path in root.rglob("*.py"):
            name = path.relative_to(root).as_posix()
            if "site-packages" not in name:
                source = path.read_text(errors="replace")
                prose = [*source.split('"""')[1::2], " ".join(re.findall(r"# (.*)", source))]
                found = SENTENCE.findall(" ".join(" | ".join(prose).split()))
                (stored if zlib.crc32(name.encode()) % 20 else held_out).update(found)
    rng = np.random.default_rng(0)
    return [rng.permutation(sorted(part)).tolist() for part in (stored, held_out - stored)]


def phrases(tokens, rng):
    sums = np.vstack([np.zeros_like(tokens[:1]), tokens.cumsum(axis=0)])
    middles = np.arange(len(tokens))
    starts = np.maximum(middles - rng.integers(2, 7, len(tokens)), 0)
    stops = np.minimum(middles + rng.integers(2, 7, len(tokens)), len(tokens))
    spans = np.unique(np.column_stack([starts, stops]), axis=0)
    return normalised(sums[spans[:, 1]] - sums[spans[:, 0]])


def fill(archives, texts, size, cpu_seconds):
    """Encode sentences until there are `size` phrases. False if the time ran out first."""
    while (held := len(archives["phrases"])) < size:
        if time.process_time() > cpu_seconds:
            return False
        done = len(archives["sentences"])
        batch = texts[done : done + SENTENCES_A_BATCH]
        if not batch:
            sys.exit(f"The text gives only {held} phrases.")
        rng = np.random.default_rng(done)
        tokens = [embedder().token_vectors(text) for text in batch]
        parts = np.vstack([phrases(vectors, rng) for vectors in tokens])[: size - held]
        wholes = normalised(np.array([vectors.mean(axis=0) for vectors in tokens]))
        for name, vectors in (("phrases", parts), ("sentences", wholes)):
            start = len(archives[name])
            archives[name].add(Memories([str(start + i) for i in range(len(vectors))], vectors))
    return True


def cpu_time(work):
    started = time.process_time()
    return work(), time.process_time() - started


def measure(archive, queries):
    """Each search is one query, timed with the reading of its memories from the file."""
    size = len(archive)
    index, opening = cpu_time(lambda: Snapshot(archive, size, exact_limit=0))
    found, searching = cpu_time(lambda: [index.search(query, 10).texts for query in queries])
    vectors = np.concatenate(list(archive.vectors(range(size))))
    _, scanning = cpu_time(lambda: [nearest(vectors, query, 10) for query in queries[:TIMED_SCANS]])
    _, truth = faiss.knn(queries, vectors, 10, faiss.METRIC_INNER_PRODUCT)
    recalls = [len({*map(int, got)} & {*best}) / 10 for got, best in zip(found, truth, strict=True)]
    return {
        "vectors": size,
        "queries": len(queries),
        "recall_at_10": round(float(np.mean(recalls)), 4),
        "recall_standard_error": round(float(np.std(recalls) / len(recalls) ** 0.5), 4),
        "search_ms": round(1000 * searching / len(queries), 2),
        "exact_ms": round(1000 * scanning / TIMED_SCANS, 2),
        "speed_up": round(scanning / TIMED_SCANS / (searching / len(queries)), 1),
        "build_or_load_seconds": round(opening, 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--vectors", type=int, default=1_000_000)
    parser.add_argument("--cpu-seconds", type=float, default=float("inf"))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    faiss.omp_set_num_threads(1)
    stored, held_out = sentences()
    print(f"{len(stored)} sentences to store from, {len(held_out)} held out", file=sys.stderr)
    names = ("sentences", "phrases")
    archives = {name: Archive(arguments.folder / f"{name}.sqlite") for name in names}
    if not fill(archives, stored, arguments.vectors, arguments.cpu_seconds):
        sys.exit(f"Stopped at {len(archives['phrases'])} vectors; run it again to go on.")
    queries = embedder().embed(held_out[:QUERIES])
    for name, archive in archives.items():
        print(json.dumps({"set": name, **measure(archive, queries)}), flush=True)


if __name__ == "__main__":
    main()
