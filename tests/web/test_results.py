"""What the pages of runs and of Solve tell a newcomer, in a real browser."""

import re
import threading
from types import SimpleNamespace

import huggingface_hub
import pytest
from playwright.sync_api import expect
from support.browsing import PHONE, fits_the_screen, press
from support.serving import Served

import stridelab as sl
from stridelab.status import doing
from stridelab.web.pages import results, runs, solve

pytestmark = pytest.mark.browser

FLAG = re.compile(r"(?<!\w)--\w")


def run_of(served, name, game="mdp", **keys):
    return sl.run(game, trials=8, out=served.folder / name, progress=False, **keys)


def score_of(run):
    return f"is {run.summary().score[0]:.3f}"


def test_the_list_and_a_comparison_give_each_runs_score(served, visit, monkeypatch):
    made = [run_of(served, agent, agent=agent) for agent in ("greedy", "noisy")]
    scores = list(map(score_of, made))
    monkeypatch.setattr(runs, "LISTING_SECONDS", 0.001)  # So that some follow the page.
    page = visit(served, "/runs", viewport=PHONE)
    for run, score in zip(made, scores, strict=True):
        row = page.locator(".runs li", has_text=f"seat: {run.folder.name}")
        expect(row.locator(".result")).to_contain_text(score)
    assert fits_the_screen(page)
    row.click()
    page.get_by_role("link", name="Compare").click()
    page.get_by_label("Add a run").select_option(label="greedy")
    press(page, "Compare")
    expect(page.locator("#results dd")).to_contain_text(scores[::-1])
    assert fits_the_screen(page)


@pytest.mark.parametrize("game", ["mdp", "bargaining"])
def test_a_summary_opens_with_the_entrants_best_first(served, visit, game):
    keys = {"players": ["random", "noisy", "reference"], "opponent": "reference"}
    if game == "mdp":
        keys = {"grid": {"agent": keys["players"]}}
    sl.run(game, trials=20, **keys, out=served.folder / "run", progress=False)
    page = visit(served, served.latest_run())
    expect(page.locator("#finding")).to_contain_text("noisy has the highest score")
    names = page.locator("#lead tbody tr > :first-child").all_inner_texts()
    assert [name.strip() for name in names[:3]] == ["reference", "noisy", "random"]
    expect(page.locator("#tables")).to_be_hidden()


def test_runs_of_one_name_are_numbered_and_opponents_moves_are_left_out(served, visit):
    experiment = "game: bargaining\ntrials: 3\nplayers: [greedy, random]\nopponent: "
    addresses = [served.launch(experiment + opponent) for opponent in ("noisy", "reference")]
    for address in addresses:
        page = visit(served, address)
        expect(page.locator("#status")).to_have_text("Finished")
    expect(page.locator("h1")).to_have_text("Bargaining (2)")
    page.get_by_role("link", name="Decisions", exact=True).click()
    expect(page.locator("#decisions")).to_contain_text("of random as")
    expect(page.locator("#decisions")).not_to_contain_text("of reference as")
    page.goto(f"{addresses[1]}/compare?with={addresses[0].removeprefix('/runs/')}")
    expect(page.locator(".notice").first).to_contain_text("each test is within one run")


def test_a_suite_beside_an_ordinary_run_is_explained(served, visit):
    suite = served.folder / "suite"
    sl.bench("random", quick=True, level=1, family="bluffing", out=suite, progress=False)
    run = run_of(served, "plain", agent="greedy")
    page = visit(served, f"{served.latest_run()}/compare")
    page.get_by_label("Add a run").select_option(label="suite")
    press(page, "Compare")
    expect(page.locator(".notice")).to_contain_text("played different games")
    expect(page.locator("#results dd")).to_contain_text([score_of(run), "random scores"])


def test_messages_on_a_page_name_no_flags(with_model, chat, visit):
    chat.reply = lambda body: "Answer: 0"
    address = with_model.launch("game: mdp\nagent: direct\nmodel: compatible:test\nmax_requests: 1")
    page = visit(with_model, address)
    expect(page.locator("#totals .notice")).to_contain_text("Raise the cap")
    assert not FLAG.search(page.locator("#totals").inner_text())
    page.goto("/solve?game=rules-file")
    for table in ("A/B | x | y\nu | 1/2 | 3/4\nv | 1/4 | 1/2", "a | b\nc | d"):
        page.get_by_label("Rules", exact=True).fill(table)
        press(page, "Solve")
        expect(page.get_by_role("alert")).to_contain_text("table")
        assert not FLAG.search(page.get_by_role("alert").inner_text())


def test_an_example_can_be_undone_and_all_saddle_points_are_listed(served, visit):
    table = "A/B | x | y | z\nu | 2, -2 | 2, -2 | 5, -5\nv | 2, -2 | 2, -2 | 4, -4"
    page = visit(served, "/solve?game=rules-file", viewport=PHONE)
    page.get_by_label("Rules", exact=True).fill(table)
    for example in ("A payoff table", "Rules in Python"):
        press(page, example)
    assert fits_the_screen(page)
    page.get_by_role("button", name="Bring back my text").click()
    expect(page.get_by_label("Rules", exact=True)).to_have_value(table)
    expect(page.locator(".back")).to_have_count(0)
    press(page, "Solve")
    others = page.locator("#answer .sl-exhibit", has_text="Other equilibria")
    expect(others.locator("tbody tr")).to_have_count(3)


@pytest.mark.parametrize("work", ["solve", "download"])
def test_long_work_says_what_it_is_doing(served, visit, monkeypatch, work):
    seen = threading.Event()
    module, name = (solve, "solve_instance") if work == "solve" else (results, "report_html")
    quick = getattr(module, name)

    def slow(*arguments):
        doing("step 3 of 7")
        seen.wait(30)
        return quick(*arguments)

    monkeypatch.setattr(module, name, slow)
    if work == "solve":
        page = visit(served, "/solve?game=chicken")
        press(page, "Solve")
    else:
        run_of(served, "run", agent="random")
        page = visit(served, served.latest_run())
        page.get_by_role("link", name="html").click(no_wait_after=True)
    expect(page.locator("#work")).to_have_text(re.compile(r"\d+ s: step 3 of 7"))
    seen.set()
    expect(page.locator("#work")).to_be_empty()


def test_a_player_sees_how_far_the_models_download_has_come(tmp_path, visit, monkeypatch):
    seen = threading.Event()

    def download(repository, name, revision, local_dir):
        local_dir.mkdir(parents=True)
        (local_dir / "a.incomplete").write_bytes(bytes(2_000_000))
        seen.wait(30)
        raise OSError("the connection was lost")

    files = [huggingface_hub.RepoFile(path="a.gguf", size=5e6, oid="")]
    monkeypatch.setenv("STRIDELAB_HOME", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "model_info", lambda _: SimpleNamespace(sha="abc"))
    monkeypatch.setattr(huggingface_hub, "list_repo_tree", lambda *_, **__: files)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with Served(tmp_path / "runs", ["local:owner/name"]) as served:
        (player,) = served.open_session("bargaining", {"buyer": "direct", "seller": "human"})
        page = visit(served, player.link)
        try:
            expect(page.locator("#move")).to_contain_text("Downloading owner/name: 2 of 5 MB")
        finally:
            seen.set()
        expect(page.locator("#move")).to_contain_text("broken off")
