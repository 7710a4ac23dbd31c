"""`stridelab bench`."""

from pathlib import Path
from typing import Annotated

import typer

from stridelab.cli import run_flags as flags
from stridelab.cli.common import JsonFlag


def bench(
    context: typer.Context,
    quick: Annotated[
        bool, typer.Option("--quick", help="Fewer, smaller tasks: cheaper, and less precise.")
    ] = False,
    agent: flags.Agents = None,
    model: flags.Models = None,
    options: flags.Options = None,
    base_url: flags.BaseUrl = None,
    temperature: flags.Temperature = None,
    top_p: flags.TopP = None,
    extra_body: flags.ExtraBody = None,
    max_tokens: flags.MaxTokens = None,
    reasoning_effort: flags.ReasoningEffort = None,
    seed: flags.Seed = None,
    out: flags.Out = None,
    merge: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR",
            help="Rank this earlier run too; with no agent or model, play nothing. Repeatable.",
        ),
    ] = None,
    dry_run: flags.DryRun = False,
    as_json: JsonFlag = False,
    concurrency: flags.Concurrency = None,
    no_cache: flags.NoCache = False,
    max_cost: flags.MaxCost = None,
    max_requests: flags.MaxRequests = None,
    max_total_tokens: flags.MaxTotalTokens = None,
    requests_per_minute: flags.RequestRate = None,
    tokens_per_minute: flags.TokenRate = None,
    timeout: flags.Timeout = None,
    scheduler: flags.Scheduler = None,
) -> None:
    """Rank agents and models on the versioned benchmark suite."""
    from stridelab.cli import playing, ranking
    from stridelab.runs.opening import open_new
    from stridelab.suite.definition import FULL, QUICK
    from stridelab.suite.planning import plan_suite

    if merge and not (agent or model):
        ranking.show(merge, as_json=as_json, out=out)
        return
    suite = QUICK if quick else FULL
    plan = plan_suite(suite, flags.keys_given(context))
    ranking.check_mergeable(suite, merge or [])
    if dry_run or plan.experiment.models():
        ranking.show_estimate(plan, only=dry_run, as_json=as_json)
    if not dry_run:
        with open_new(plan, command=flags.command_line(context)) as store:
            playing.play(store, plan.scheduler, as_json=as_json, ranked_with=merge or ())
