"""Runs against a loopback server, in this process or another, and what their stores hold."""

import hashlib
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import stridelab
from stridelab.analysis.exporting.rows import decision_rows, request_rows
from stridelab.runs.store import Store

ENVIRONMENT = {"PYTHONPATH": str(Path(stridelab.__file__).parents[1])}


def name_of(body):
    """Tells requests apart. The seed in a body differs between trials and repeats."""
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def bargainer(body):
    """A reply that depends on the request alone: mostly rejections, and now and then nonsense."""
    number = int(name_of(body), 16)
    if number % 7 == 0:
        return "Hmm."
    if "accept" in body["messages"][-1]["content"].rpartition("VALUE is")[2]:
        return "Answer: accept" if number % 5 == 0 else "Answer: reject"
    return f"Answer: 0.{number % 100:02}"


def served(server, **more):
    """Keywords for `sl.run` that put `direct` on the server."""
    model = {"model": "compatible:test", "base_url": server.url}
    return {"agent": "direct", **model, "cache": False, **more}


def served_flags(server, agent="direct"):
    return [f"--agent={agent}", "--model=compatible:test", f"--base-url={server.url}", "--no-cache"]


def results(folder):
    """The exported decisions, the whole trials, and the exported requests less their timings."""
    with Store(Path(folder)) as store:
        trials = [record.trial for record in store.records()]
        how_it_came = dict.fromkeys(["time", "seconds", "cached"])
        requests = [row | how_it_came for row in request_rows(store)]
        return list(decision_rows(store)), trials, requests


def replies(folder):
    with Store(Path(folder)) as store:
        cells = store.experiment.cells
        return {(e.cell, e.trial, e.query.key): e for c in cells for e in store.entries(c.id)}


@contextmanager
def python(*arguments, **options):
    """Another Python process, which does not outlive the block."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=os.environ | ENVIRONMENT, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, *processes, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        for process in processes:
            assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.005)
