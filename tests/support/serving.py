"""The web app on a real socket, and people who use it over HTTP."""

import html
import re
import threading
import time
from urllib.parse import quote

import httpx

from stridelab.web.allowed_models import AllowedModels
from stridelab.web.guard import Access
from stridelab.web.server import Server, listen
from stridelab.web.site import Site

TOKEN = "the-hosts-token"


class Served:
    """`host` holds the token, and `guest` nothing."""

    def __init__(self, folder, models=(), base_url=None):
        self.folder = folder
        self._allowed = AllowedModels.of(models, base_url)
        self._port = 0
        self._start()
        self.url = f"http://127.0.0.1:{self._port}"
        self.host = self._client({"authorization": f"Bearer {TOKEN}"})
        self.guest = self._client({})

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.host.close()
        self.guest.close()
        self._stop()

    def restart(self):
        self._stop()
        self._start()

    def submit(self, path, fields=None, **more):
        """The answer to a form that must succeed."""
        response = self.host.post(path, data=fields, **more)
        assert response.status_code == 200, response.text
        return response.json()

    def refused(self, path, fields=None, **more):
        """The message for a form that must be refused as bad input."""
        response = self.host.post(path, data=fields, **more)
        assert response.status_code == 400, response.text
        return response.json()["error"]

    def open_session(self, game, seats, more=None, **parameters):
        """A `Player` for each link."""
        address = self.submit(f"/play/{game}", play_form(seats, more, **parameters))["go"]
        links = [address]
        if address.startswith("/runs/"):
            links = re.findall(r'href="(/seat/[^"]+)"', self.host.get(address).text)
        return [Player(self.guest, link) for link in links]

    def latest_run(self):
        return re.search(r'href="(/runs/\w{12})"', self.host.get("/runs").text)[1]

    def launch(self, experiment):
        estimate = self.submit("/runs/new", {"experiment": experiment})["html"]
        return self.submit(re.search(r'action="(.*?)"', estimate)[1])["go"]

    def _client(self, headers):
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=60, verify=False, trust_env=False
        )

    def _start(self):
        listener = listen("127.0.0.1", self._port)
        self._port = listener.getsockname()[1]
        self._server = Server(Site(self.folder, Access(TOKEN), self._allowed))
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()

    def _stop(self):
        while not self._server.started and self._thread.is_alive():
            time.sleep(0.01)
        self._server.should_exit = True
        self._thread.join()


def play_form(seats, more=None, **parameters):
    return {
        **{f"seat.{quote(role, safe='')}.agent": agent for role, agent in seats.items()},
        **{f"set.{name}": str(value) for name, value in parameters.items()},
        **(more or {}),
    }


def follow(client, address, *wanted):
    """The live part at `address`, once it holds one of the `wanted` texts."""
    seen, part, deadline = "", "", time.monotonic() + 60
    while not any(text in part for text in wanted):
        assert time.monotonic() < deadline, part
        response = client.get(address, params={**httpx.URL(address).params, "seen": seen})
        answer = response.raise_for_status().json()
        seen, part = answer.get("version", seen), answer.get("html", part)
        assert not answer.get("end") or any(text in part for text in wanted), part
    return part


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


class Player:
    def __init__(self, client, link):
        self.client = client
        self.link = link

    def sees(self, *wanted):
        return follow(self.client, f"{self.link}/live", *wanted)

    def turn(self):
        return re.search(r'name="turn" value="(.*?)"', self.sees("Your move"))[1]

    def send(self, action, **fields):
        fields = {"action": action, **fields}
        fields["turn"] = fields.get("turn") or self.turn()
        return self.client.post(f"{self.link}/move", data=fields)

    def move(self, action, **fields):
        response = self.send(action, **fields)
        assert response.status_code == 200, response.text
