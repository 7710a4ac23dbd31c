import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.servers import ChatServer
from support.serving import TOKEN, Served


@pytest.fixture
def served(tmp_path):
    with Served(tmp_path / "runs") as served:
        yield served


@pytest.fixture
def chat():
    with ChatServer() as server:
        yield server


@pytest.fixture
def with_model(tmp_path, chat):
    """A server whose one model is `chat`."""
    with Served(tmp_path / "runs", ["compatible:test"], chat.url) as served:
        yield served


# Not for the session, as Playwright's event loop would be in the way of other tests' own.
@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None and not os.environ.get("CI"):
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(chromium):
    """Opens an address in a browser of its own."""
    faults, contexts = [], []

    def visit(served, path, *, as_host=True, **settings):
        contexts.append(chromium.new_context(base_url=served.url, **settings))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(served.url) or faults.append(sent.url))
        page.goto(f"{path}{'&' if '?' in path else '?'}token={TOKEN}" if as_host else path)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults
