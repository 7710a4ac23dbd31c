"""A real Dask scheduler with two worker processes, all on the loopback address."""

import asyncio
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack

import pytest
from support.runs import bargainer, name_of, python, replies, results, served, wait_until
from support.servers import ChatServer

import stridelab as sl
from stridelab.models.scripted import ScriptedModel

distributed = pytest.importorskip("distributed")

THREADS = 2


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("dask")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=0, processes=True, **local) as hub,
        ExitStack() as stack,
    ):
        address = hub.scheduler_address
        command = ["-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        command += ["--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command += ["--nthreads", THREADS, "--local-directory", scratch]
        workers = [stack.enter_context(python(*command, stderr=subprocess.DEVNULL)) for _ in "ab"]
        wait_until(lambda: len(hub.scheduler.workers) == 2, *workers)
        yield address, workers, hub.scheduler


def test_limits_and_caps_hold_for_the_run_as_a_whole(cluster, tmp_path):
    address, _, scheduler = cluster
    with ChatServer(bargainer, delay=0.03) as server:
        keys = served(server, trials=12, limits={"compatible:test": {"concurrency": 1}})
        with pytest.raises(sl.ProviderError, match="the cap on requests"):
            sl.run("bargaining", **keys, max_requests=15, scheduler=address, out=tmp_path / "many")
        assert (server.count, len(replies(tmp_path / "many")), server.most_in_flight) == (15, 15, 1)

        sl.resume(tmp_path / "many", max_requests=1000, scheduler=address)
        assert (server.count, server.most_in_flight) == (len(replies(tmp_path / "many")), 1)
        sl.run("bargaining", **keys, out=tmp_path / "one")

    assert results(tmp_path / "many") == results(tmp_path / "one")
    assert len(scheduler.extensions["queues"].queues) < 12, "each trial left its queue behind"


def test_a_worker_that_plays_runs_no_profiler_that_could_deadlock_it(cluster, tmp_path):
    sl.run("bargaining", agent="random", trials=8, scheduler=cluster[0], out=tmp_path / "run")
    with distributed.Client(cluster[0], set_as_default=False) as client:
        found = client.run(
            lambda dask_worker: (
                dask_worker.state.executed_count > 0,
                dask_worker.periodic_callbacks["profile"].is_running(),
            )
        )
    profilers = {is_running for has_played, is_running in found.values() if has_played}
    assert profilers == {sys.version_info >= (3, 12)}


def test_a_killed_worker_changes_no_result_and_repeats_only_its_requests_in_flight(
    cluster, tmp_path
):
    address, workers, _ = cluster
    all_busy = asyncio.Event()

    async def kill_a_worker_with_requests_in_flight(body):
        if server.count > 10 and not all_busy.is_set():
            waiting.append(body)
            if len(waiting) == 2 * THREADS:
                workers[0].kill()
                all_busy.set()
            await all_busy.wait()
        return bargainer(body)

    waiting = []
    with ChatServer(kill_a_worker_with_requests_in_flight) as server:
        keys = served(server, trials=24, limits={"compatible:test": {"concurrency": 2 * THREADS}})
        sl.run("bargaining", **keys, scheduler=address, out=tmp_path / "many")
        sent = Counter(name_of(request.body) for request in server.requests)
        sl.run("bargaining", **keys, out=tmp_path / "one")

    assert workers[0].wait() == -9
    assert results(tmp_path / "many") == results(tmp_path / "one")
    assert sent.total() - len(sent) == THREADS


def test_an_address_that_is_none_is_bad_input(cli):
    refused = cli("run", "bargaining", "--agent=random", "--scheduler=tcp://127.0.0.1:port")
    assert refused.status == 2
    assert "no Dask scheduler answers" in refused.err


def test_what_cannot_travel_is_refused_before_a_folder_is_made(cluster, tmp_path):
    with pytest.raises(sl.InputError, match="cannot play on a cluster"):
        sl.run("bargaining", model=ScriptedModel([]), scheduler=cluster[0], out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
