"""How soon the web app answers a move while many people play at once.

    python benchmarks/web.py [--players 30] [--seconds 30] [--pause 1] [--one-session GAME]

A real `stridelab serve` runs in another process. Each player has a game of its own against a
scripted agent, and starts another when it ends. A move is timed from its sending until the page
with the next decision, or the result, has arrived: that covers storing it, the agent's answer and
drawing the page. The exit status is 1 if fewer than 95% of moves take under 200 ms.
"""

import argparse
import json
import os
import random
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from statistics import median, quantiles
from urllib.parse import urlencode, urlsplit

TARGET_SECONDS = 0.2
GAMES = [
    ("bargaining", {"buyer": "human", "seller": "reference"}, {"set.rounds": 12}),
    ("auction", {"challenger": "human", "rival": "rule"}, {}),
    ("repeated-trust", {"sender": "human", "trustee": "random"}, {}),
]


class Client:
    def __init__(self, link):
        parts = urlsplit(link)
        self._connection = HTTPConnection(parts.netloc)
        self._token = parts.query.partition("=")[2]

    def send(self, path, fields=None):
        headers = {"content-type": "application/x-www-form-urlencoded"}
        if not path.startswith("/seat/"):
            headers["authorization"] = f"Bearer {self._token}"
        method, body = ("GET", None) if fields is None else ("POST", urlencode(fields).encode())
        self._connection.request(method, path, body, headers)
        response = self._connection.getresponse()
        text = response.read().decode()
        if response.status != 200:
            raise RuntimeError(f"status {response.status}: {text}")
        return text

    def open_session(self, game, seats, more):
        fields = {f"seat.{role}.agent": agent for role, agent in seats.items()}
        return json.loads(self.send(f"/play/{game}", fields | more))["go"]

    def next_page(self, seat, seen=""):
        """The page, once it holds a decision or the result."""
        while True:
            answer = json.loads(self.send(f"{seat}/live?seen={seen}"))
            seen = answer.get("version", seen)
            if answer.get("end") or 'name="turn"' in answer.get("html", ""):
                return answer


def choose(html, rng):
    """A legal move that tends to keep the game going."""
    choices = re.findall(r'name="choice" value="(.*?)"', html)
    bounds = re.search(r'type="range" min="(.*?)" max="(.*?)"', html)
    if bounds is None or (choices and rng.random() < 0.3):
        return choices[-1]
    return bounds[1] if choices else f"{rng.uniform(0.01, 0.1) * float(bounds[2]):.2f}"


def play(link, number, seat, settings):
    """The seconds that each move took. Given a `seat`, it plays that one game."""
    client, rng, taken = Client(link), random.Random(number), []
    deadline = time.monotonic() + settings.seconds
    time.sleep(rng.uniform(0, settings.pause))
    while time.monotonic() < deadline and not (seat and taken):
        mine = seat or client.open_session(*GAMES[number % len(GAMES)])
        page = client.next_page(mine)
        while not page["end"] and time.monotonic() < deadline:
            time.sleep(rng.uniform(0.5, 1.5) * settings.pause)
            turn = re.search(r'name="turn" value="(.*?)"', page["html"])[1]
            started = time.perf_counter()
            client.send(f"{mine}/move", {"turn": turn, "action": choose(page["html"], rng)})
            page = client.next_page(mine, page["version"])
            taken.append(time.perf_counter() - started)
    return taken


def measure(link, settings):
    host, seats = Client(link), [None] * settings.players
    for game in GAMES:  # The first game of each kind loads its code and its templates.
        page = host.next_page(seat := host.open_session(*game))
        turn = re.search(r'name="turn" value="(.*?)"', page["html"])[1]
        host.send(f"{seat}/move", {"turn": turn, "action": choose(page["html"], random.Random(0))})
        host.next_page(seat, page["version"])
    if settings.one_session:
        game, roles, more = next(each for each in GAMES if each[0] == settings.one_session)
        run = host.open_session(game, roles, more | {"groups": settings.players})
        seats = re.findall(r'href="(/seat/.*?)"', host.send(run))
    with ThreadPoolExecutor(settings.players) as pool:
        players = [pool.submit(play, link, *each, settings) for each in enumerate(seats)]
        return [seconds for player in players for seconds in player.result()]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--players", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--pause", type=float, default=1, help="Mean seconds before each move.")
    parser.add_argument(
        "--one-session", choices=[game for game, *_ in GAMES], help="A class: groups of one run."
    )
    settings = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "stridelab", "serve", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                link = next(line.strip() for line in server.stdout if "token=" in line)
                taken = measure(link, settings)
            finally:
                server.send_signal(signal.SIGTERM)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    slow = quantiles(taken, n=20)[-1]
    print(
        f"{settings.players} players, {len(taken)} moves: median {1000 * median(taken):.0f} ms, "
        f"95% under {1000 * slow:.0f} ms, slowest {1000 * max(taken):.0f} ms. Server CPU "
        f"{used.ru_utime + used.ru_stime:.1f} s with its start; load {os.getloadavg()[0]:.1f} on "
        f"{os.cpu_count()} cores."
    )
    return int(slow >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
