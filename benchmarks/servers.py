"""How long people wait for the MCP server and the web app, at a usual size and ten times that.

    python benchmarks/servers.py [tools] [pages] [class] [--game auction] [--groups 30]

Each part starts a real server in another process. `tools` and `pages` first go through the smallest
size unprinted, so that no figure holds an import. In `class`, all groups move at the same instant
while the teacher follows the run's page; a move is timed until the next decision's page, or the
result, has arrived. The exit status is 1 if fewer than 95% of those moves take under 200 ms.
"""

import argparse
import asyncio
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode, urlsplit

import mcp
import psutil

TARGET_SECONDS = 0.2
STRIDELAB = [sys.executable, "-m", "stridelab"]
MODEL = "local:HuggingFaceTB/SmolLM2-360M-Instruct"  # The form needs one. No agent here asks it.
CLASSES = {
    "auction": {"seat.challenger.agent": "human", "seat.rival.agent": "rule"},
    "bargaining": {"seat.buyer.agent": "human", "seat.seller.agent": "reference", "set.rounds": 12},
    "repeated-trust": {"seat.sender.agent": "human", "seat.trustee.agent": "random"},
}
STOCK = """
def play(state=0, cost=2):
    held = min(state + choose("shop", [0, 1, 2, 3]), %d)
    sold = min(held, chance({0: 0.2, 1: 0.5, 2: 0.3}))
    return again(held - sold, {"shop": 5 * sold - cost * (held - state) - 0.1 * held}, 0.9)
"""
figures = defaultdict(dict)


@contextmanager
def timed(name, scale):
    (server,) = psutil.Process().children()
    started, used = time.perf_counter(), sum(server.cpu_times()[:2])
    yield
    seconds, used = time.perf_counter() - started, sum(server.cpu_times()[:2]) - used
    memory = server.memory_info().rss / 1e6
    figures[name][scale] = f"{1000 * seconds:7.0f} ms {1000 * used:6.0f} ms CPU {memory:5.0f} MB"


def chain(states):
    """A sparse process, by name."""
    names = [f"s{number}" for number in range(states)]
    after = dict(zip(names, [*names[1:], "s0"], strict=True))
    moves = {s: {"go": {s: 0.25, after[s]: 0.75}, "reset": "s0"} for s in names}
    rewards = {s: {"go": n % 7, "reset": 2} for n, s in enumerate(names)}
    return {"transitions": moves, "rewards": rewards, "horizon": 50}


async def tools(client, scale):
    async def call(tool, size="", **arguments):
        with timed(f"{tool} {size}", scale):
            result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    drawn = {"states": int(100 * scale), "actions": 10, "horizon": 10}
    given, rounds = chain(int(1000 * scale)), int(10 * scale) + 2
    await call("list_games")
    await call("describe_game", game="mdp")
    solved = await call("solve", "100 drawn states", game="mdp", parameters=drawn, seed=1)
    note = next(note for note in solved["left_out"] if note.startswith("transitions"))
    await call("read_more", reference=note.split('"')[1], path=["transitions", "3", "1"])
    await call("solve", "1,000 given states", game="mdp", parameters=given)
    await call("solve_rules", "30 states", rules=STOCK % (30 * scale))
    offers = [("seller", 12_000 - n) if n % 2 else ("buyer", 5000 + n) for n in range(rounds)]
    moves = [{"seat": seat, "action": price} for seat, price in offers]
    terms = {"side": "buyer", "limit": 11_000, "their_limit": [7000, 10_000], "rounds": rounds + 4}
    await call("negotiate", "12 offers", moves=moves, **terms)
    desk = await call("open_workspace", "1,000 states", game="mdp", parameters=given)
    session = desk["session"]
    await call("show_workspace", session=session)
    await call("call_operation", session=session, operation="add_reward", arguments={"step": 49})
    await call("run_thought", session=session, program=desk["algorithm"])
    await call("close_session", session=session)
    turn = await call("start_game", "100 states", game="mdp", parameters=drawn, seed=2)
    await call("show_turn", session=turn["session"])
    for step in range(drawn["horizon"]):
        await call("make_move", "last" * (step == 9), session=turn["session"], action=0)


async def time_tools():
    server = mcp.StdioServerParameters(
        command=STRIDELAB[0], args=[*STRIDELAB[1:], "mcp"], env=dict(os.environ)
    )
    async with mcp.Client(server) as client:
        for scale in (0.2, 1, 10):
            await tools(client, scale)


class Browser:
    def __init__(self, link):
        self.link, self._connection = link, HTTPConnection(urlsplit(link).netloc)

    def ask(self, path, fields=None):
        headers = {"content-type": "application/x-www-form-urlencoded"}
        if not path.startswith("/seat/"):
            headers["authorization"] = f"Bearer {self.link.partition('=')[2]}"
        body = fields and urlencode(fields, doseq=True).encode()
        self._connection.request("GET" if fields is None else "POST", path, body or None, headers)

    def answer(self):
        response = self._connection.getresponse()
        text = response.read().decode(errors="replace")
        assert response.status == 200, text
        is_reply = text.startswith("{") and "content-disposition" not in response.headers
        return json.loads(text) if is_reply else text

    def send(self, path, fields=None):
        self.ask(path, fields)
        return self.answer()

    def follow(self, path, page=None):
        """The live part, once it holds a decision or is final."""
        page = page or {}
        while not (page.get("end") or 'name="turn"' in page.get("html", "")):
            page = {"version": page.get("version", "")}
            page |= self.send(f"{path}/live?seen={page['version']}")
        return page


@contextmanager
def served():
    with tempfile.TemporaryDirectory() as folder:
        command = [*STRIDELAB, "serve", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield next(line.strip() for line in server.stdout if "token=" in line), Path(folder)
            finally:
                server.terminate()


def pages(link, folder, scale):
    def get(name, path, fields=None):
        with timed(name, scale):
            return Browser(link).send(path, fields)

    for path in ("/", "/play/auction", "/solve", "/runs/new", "/runs/suite"):
        get(f"form {path}", path)
    given = {f"set.{name}": json.dumps(value) for name, value in chain(int(1000 * scale)).items()}
    solved = get("solve 1,000 states", "/solve", {"game": "mdp", **given})
    answer = re.search(r'"(/solve/\w+)/answer.json', solved["html"])[1]
    get("  a page of its policy", f"{answer}/tables/1", {"page": 2})
    get("  its CSV", f"{answer}/tables/1.csv")
    get("  its JSON", f"{answer}/answer.json")
    seat = get("play 1,000 states", "/play/mdp", {"seat.player.agent": "human", **given})["go"]
    get("  its first page", seat)
    form = {"game": "mdp", "agent": ["random", "greedy"], "model": MODEL}
    estimate = get("estimate 200 trials", "/runs/new", form | {"trials": int(100 * scale)})
    run = get("launch them", re.search(r'action="(/runs/new/\w+)', estimate["html"])[1], {})["go"]
    get("  watch", f"{run}/watch")
    with timed("  follow to the end", scale):
        Browser(link).follow(run)
    latest = max(folder.glob("*greedy*"), key=os.path.getmtime)
    for number in range(int(10 * scale)):
        shutil.copytree(latest, folder / f"copy-{scale}-{number}")
    listed = get("list 10 such runs", "/runs")
    get("  again", "/runs")
    run, other = re.findall(r'<li><a href="(/runs/\w+)"', listed)[:2]
    get("a run", run)
    for tab in ("trials/0/3", "decisions", "decisions?page=2", "figures/live", "report"):
        get(f"  {tab}", f"{run}/{tab}")
    get("  compare", f"{run}/compare?with={other.rpartition('/')[2]}")
    get("  export", f"{run}/export/decisions.csv")


def choose(html, rng):
    """A legal move that tends to keep the game going."""
    choices = re.findall(r'name="choice" value="(.*?)"', html)
    bounds = re.search(r'type="range" min="(.*?)" max="(.*?)"', html)
    if bounds is None or (choices and rng.random() < 0.3):
        return choices[-1]
    return bounds[1] if choices else f"{rng.uniform(0.01, 0.1) * float(bounds[2]):.2f}"


def time_class(link, game, groups):
    """The seconds that each move took."""
    with timed(f"open a class of {groups}", 1):
        run = Browser(link).send(f"/play/{game}", CLASSES[game] | {"groups": groups, "seed": 1})
        seats = re.findall(r'href="(/seat/.*?)"', Browser(link).send(run["go"]))
    playing, everyone = set(seats), threading.Barrier(groups, lambda: time.sleep(0.2), timeout=60)

    def play(number, seat):
        rng, follower, taken = random.Random(number), Browser(link), []
        page = follower.follow(seat)
        while True:
            if page["end"]:
                playing.discard(seat)
            else:  # As a browser does, it is always asking for news.
                follower.ask(f"{seat}/live?seen={page['version']}")
            everyone.wait()
            if not playing:
                return taken
            everyone.wait()
            if not page["end"]:
                turn = re.search(r'name="turn" value="(.*?)"', page["html"])[1]
                move, started = {"turn": turn, "action": choose(page["html"], rng)}, time.time()
                Browser(link).send(f"{seat}/move", move)
                page = follower.follow(seat, follower.answer())
                taken.append(time.time() - started)

    with timed("  play it", 1), ThreadPoolExecutor(groups + 1) as pool:
        pool.submit(Browser(link).follow, run["go"])
        return [seconds for taken in pool.map(play, range(groups), seats) for seconds in taken]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["tools", "pages", "class"])
    parser.add_argument("--game", choices=CLASSES, default="auction")
    parser.add_argument("--groups", type=int, default=30)
    settings, slow = parser.parse_args(), 0.0
    if "tools" in settings.parts:
        asyncio.run(time_tools())
    if "pages" in settings.parts:
        with served() as (link, folder):
            for scale in (0.2, 1, 10):
                pages(link, folder, scale)
    if "class" in settings.parts:
        with served() as (link, _):
            taken = time_class(link, settings.game, settings.groups)
        slow = quantiles(taken, n=20)[-1]
        figures[f"  {len(taken)} moves"][1] = (
            f"median {1000 * median(taken):.0f} ms, 95% under {1000 * slow:.0f} ms, "
            f"slowest {1000 * max(taken):.0f} ms"
        )
    print(f"{'':30}{'usual size':>33} | ten times that; load {os.getloadavg()[0]:.1f}")
    for name, by_scale in figures.items():
        print(f"{name:30}{by_scale[1]} | {by_scale.get(10, '')}")
    return int(slow >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
