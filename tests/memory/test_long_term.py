"""The archive, its search, and the embeddings."""

import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from stridelab.agents.learning.generative import GenerativeOptions, Record, Stream
from stridelab.errors import InputError
from stridelab.memory.archive import Archive, Memories
from stridelab.memory.embedding import DIMENSIONS, embedder, normalised
from stridelab.memory.search import Snapshot

WRITER = """
import itertools, pathlib, sys
import numpy as np
from stridelab.memory.archive import Archive, Memories
archive = Archive(pathlib.Path(sys.argv[1]))
for start in itertools.count(len(archive), 2000):
    numbers = np.arange(start, start + 2000)
    archive.add(Memories(list(map(str, numbers)), np.repeat(numbers, 384)))
    print(start + 2000, flush=True)
"""


def clustered(count, seed, start=0):
    rng = np.random.default_rng(seed)
    centres = np.random.default_rng(0).normal(size=(40, DIMENSIONS))
    vectors = centres[rng.integers(40, size=count)] + rng.normal(size=(count, DIMENSIONS))
    texts = [str(start + number) for number in range(count)]
    return Memories(texts, normalised(vectors.astype(np.float32)))


def best_by_sorting(memories, query):
    return [memories.texts[row] for row in np.argsort(-(memories.vectors @ query))[:10]]


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path / "memory [1].sqlite")


def test_embeddings_follow_meaning_and_ignore_their_batch():
    texts = ["The seller turned my bid down.", "My offer was rejected.", "It rained in Oslo."]
    query, alike, other = embedder().embed([*texts, "\ud800 " + "long " * 5000])[:3]
    assert query @ alike > query @ other + 0.3
    assert np.array_equal(query, embedder().embed(texts[:1])[0])


def test_small_search_is_exact(archive):
    archive.add(memories := clustered(300, 1))
    for query in clustered(5, 2).vectors:
        assert Snapshot(archive, 300).search(query, 10).texts == best_by_sorting(memories, query)


def test_index_agrees_with_exact_search_and_ignores_later_writes(archive):
    archive.add(memories := clustered(2100, 1))
    queries = clustered(20, 2).vectors

    def search(size):
        snapshot = Snapshot(archive, size, exact_limit=0)
        return [snapshot.search(query, 10).texts for query in queries]

    found = search(2100)
    hits = [
        len({*got} & {*best_by_sorting(memories, q)}) for got, q in zip(found, queries, strict=True)
    ]
    assert np.mean(hits) >= 9.5

    archive.add(Memories([f"new {n}" for n in range(20)], queries))
    assert [texts[0] for texts in search(2120)] == [f"new {n}" for n in range(20)]
    assert search(2100) == found

    (saved,) = archive.path.parent.glob("*.faiss")
    saved.write_bytes(saved.read_bytes()[:5000])
    assert search(2100) == found


def test_index_of_a_replaced_file_is_not_used(archive):
    archive.add(clustered(300, 1))
    Snapshot(archive, 300, exact_limit=0)
    archive.path.unlink()
    archive.add(others := clustered(300, 5, start=1000))
    assert Snapshot(archive, 300, exact_limit=0).search(others.vectors[7], 1).texts == ["1007"]


def test_writes_are_idempotent_and_keep_their_lineage(archive):
    first = archive.add(clustered(2, 1))
    archive.add(clustered(2, 2, start=10))
    second = archive.add(clustered(1, 3, start=20), earlier=first)
    assert archive.add(clustered(2, 1)) == first
    assert len(archive) == 5
    assert archive.lineage(second).texts == ["0", "1", "20"]


def test_writers_can_share_a_new_file(archive):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: archive.add(clustered(5, n, start=5 * n)), range(16)))
    assert sorted(map(int, archive.rows(range(100)).texts)) == list(range(80))


def test_a_kill_during_a_write_loses_nothing_stored(archive):
    journal = archive.path.with_name(f"{archive.path.name}-journal")
    caught_writing = 0
    for _ in range(10):
        command = [sys.executable, "-c", WRITER, archive.path]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
            confirmed = [writer.stdout.readline()]
            size = archive.path.stat().st_size
            while archive.path.stat().st_size == size and writer.poll() is None:
                time.sleep(0.0002)
            writer.kill()
            confirmed += writer.stdout.readlines()
        caught_writing += journal.exists()
        assert len(archive) >= int(confirmed[-1])
        assert len(archive) % 2000 == 0
        kept = archive.rows(range(len(archive)))
        assert kept.texts == [str(number) for number in range(len(archive))]
        assert np.array_equal(kept.vectors[:, -1], np.arange(len(archive)))
        if caught_writing == 2:
            break
    assert caught_writing


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("my notes " * 100)
    with sqlite3.connect(tmp_path / "other.sqlite") as db:
        db.execute("CREATE TABLE mine (x)")
    for name in ("notes.txt", "other.sqlite"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match="memory file"):
            Archive(tmp_path / name).add(clustered(1, 1))
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    ("weights", "expected"),
    [((1, 0, 0), "lunch"), ((0, 1, 0), "house"), ((0, 0, 1), "money"), ((1, 1, 1), "money")],
)
def test_stream_retrieves_by_each_of_its_three_scores(weights, expected):
    recency, importance, relevance = weights
    stream = Stream(GenerativeOptions(recency=recency, importance=importance, relevance=relevance))
    stream.records += [
        Record("My house burned down.", 10, last_used=0),
        Record("Ann kept the money that I lent her.", 6, last_used=5),
        Record("I had soup for lunch.", 1, last_used=9),
    ]
    (text,) = stream.use(stream.best_for("Can Ann be trusted with a loan?", 10, 1), now=10)
    assert expected in text
    assert [record.last_used for record in stream.records if record.text == text] == [10]
