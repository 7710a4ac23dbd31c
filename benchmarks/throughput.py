"""CPU time for a request, beside Inspect AI's `eval()`: 500 one-request trials, 64 at a time.

    python benchmarks/throughput.py [--inspect PYTHON] [--model PROVIDER:NAME]

PYTHON is an interpreter that has `inspect-ai` and `openai`. Each tool runs in a process of its own
against a loopback server in this one, and stores its results on disk. A first, short run loads
every module, so the figure is the CPU time of the whole second call divided by its requests.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TRIALS, CONCURRENCY, WARM_UP, REPEATS = 500, 64, 8, 3
LATENCY_SECONDS = 0.05


def stridelab_job(url, trials, folder):
    import stridelab as sl

    # The sender's one decision is the whole trial.
    run = sl.run(
        "dictator",
        agent="direct",
        model=os.environ.get("BENCHMARK_MODEL", "compatible:test"),
        base_url=url,
        trials=trials,
        concurrency=CONCURRENCY,
        out=folder,
    )
    return lambda: run.to_json()["cells"][0]["trials"]


def inspect_job(url, trials, folder):
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import get_model
    from inspect_ai.scorer import match
    from inspect_ai.solver import generate

    question = "You have 10 dollars to share. How many do you give away?"
    samples = [Sample(input=f"{number}. {question}", target="3") for number in range(trials)]
    (log,) = eval(
        Task(dataset=samples, solver=generate(), scorer=match()),
        model=get_model("openai-api/loopback/test", base_url=url, api_key="none", memoize=False),
        max_connections=CONCURRENCY,
        log_dir=str(folder),
        display="none",
    )
    return lambda: log.results.completed_samples


JOBS = {"stridelab": stridelab_job, "inspect": inspect_job}


def measure(tool, url):
    """In the tool's own process: print the milliseconds of CPU that a request takes."""
    with tempfile.TemporaryDirectory() as scratch:
        timings = []
        for index, trials in enumerate([WARM_UP, TRIALS]):
            # Caches and trace logs start empty, and stay out of the user's own.
            os.environ["STRIDELAB_HOME"] = os.environ["XDG_DATA_HOME"] = f"{scratch}/home{index}"
            started = time.process_time()
            count_finished = JOBS[tool](url, trials, Path(scratch, str(index)))
            timings.append(time.process_time() - started)
            assert count_finished() == trials
    print(json.dumps(1000 * timings[-1] / TRIALS))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--inspect", metavar="PYTHON")
    parser.add_argument("--model", default="compatible:test", help="such as openai:gpt-4o")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(*arguments.measure)
        return

    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from support.servers import ChatServer

    os.environ |= {"BENCHMARK_MODEL": arguments.model, "OPENAI_API_KEY": "none"}
    pythons = {"stridelab": sys.executable, "inspect": arguments.inspect}
    medians = {}
    for tool in filter(pythons.get, pythons):
        figures = []
        for _ in range(REPEATS):
            with ChatServer("Answer: 3", delay=LATENCY_SECONDS, log=False) as server:
                command = [pythons[tool], __file__, "--measure", tool, server.url]
                figures.append(json.loads(subprocess.check_output(command).splitlines()[-1]))
            assert server.count == WARM_UP + TRIALS
        medians[tool] = statistics.median(figures)
        spread = f"{min(figures):.1f} to {max(figures):.1f}"
        print(f"{tool}: {medians[tool]:.1f} ms of CPU a request ({spread})", flush=True)
    if arguments.inspect:
        print(f"ratio: {medians['stridelab'] / medians['inspect']:.2f}")


if __name__ == "__main__":
    main()
