"""Rates and costs, from the stored runs of cells. Both seats of a game are pooled."""

from collections import Counter, defaultdict
from statistics import fmean

from cells import SETTINGS

from stridelab import stats
from stridelab.core.events import Asked, Thought
from stridelab.runs.store import Store
from stridelab.values import digest

GAMES = list(dict.fromkeys(game for game, _ in SETTINGS.values()))


class Figures:
    """Of one agent and model, in one setting or several."""

    def __init__(self, cells, folder):
        self.cell = cells[0]
        self.rates = defaultdict(stats.Tally)
        self.right, self.counted = Counter(), Counter()
        self.trials = self.requests = self.tokens = self.regret = 0
        self.prompts, self.seconds = set(), []
        for path in (folder / cell.path for cell in cells if (folder / cell.path).exists()):
            with Store(path) as store:
                for record in store.records():
                    # The sizes of one game share their draws, and so are one sample.
                    unit = record.trial.series * len(GAMES) + GAMES.index(record.cell.game)
                    self._add_trial(record.trial, unit)
                    self._add_requests(store.entries(record.cell.id, record.trial.number))

    def _add_trial(self, trial, unit):
        def count(name, value):
            self.rates[name].add(value, unit)
            self.right[name] += bool(value)
            self.counted[name] += value is not None

        # Where a model plays, the moves of random or reference play are not its decisions.
        decisions = [d for d in trial.decisions if not self.cell.model or d.source != "program"]
        if not decisions:
            return
        self.trials += 1
        for decided in decisions:
            for name in (decided.kind, "all", *(["but prices"] * (decided.kind != "price"))):
                count(name, decided.score.optimal)
            count("failed", decided.outcome != "ok")
            self.regret += decided.score.regret or 0
        count("wholly", all(decided.score.optimal for decided in decisions))
        for event in trial.events:
            if isinstance(event, Asked):
                self.requests += 1
                self.tokens += event.prompt_tokens or 0
            elif isinstance(event, Thought) and event.copied is not None:
                count("copied", event.copied)

    def _add_requests(self, entries):
        for entry in entries:
            self.prompts.add(digest(entry.query.content["messages"]))
            if not entry.answer.get("cached"):
                self.seconds.append(entry.seconds)

    def rate(self, name, interval=True):
        if not self.counted[name]:
            return ""
        rate = stats.rate(self.rates[name])
        bounds = f" [{rate.low:.2f}, {rate.high:.2f}]" if interval else ""
        return f"{rate.value:.2f}{bounds}"

    def fraction(self, name):
        return f"{self.right[name]}/{self.counted[name]}" if self.counted[name] else ""

    def optimal(self, interval=True):
        prices = f"; prices {self.rate('price', interval)}" if self.counted["price"] else ""
        return f"{self.rate('but prices', interval)}{prices}"

    def cost(self):
        return self.requests / self.trials, self.tokens / self.trials

    def cost_columns(self):
        requests, tokens = self.cost()
        return {
            "Failed": self.rate("failed", False),
            "Copied": self.rate("copied", False),
            "Requests": f"{requests:,.1f}",
            "Prompt tokens": f"{tokens:,.0f}",
            "Seconds": f"{requests * fmean(self.seconds):,.0f}" if self.seconds else "",
        }
