"""`stridelab run` and `stridelab resume`."""

from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from stridelab.cli import run_flags as flags
from stridelab.cli.common import InstanceFlag, JsonFlag, SetFlag

OriginalFlag: TypeAlias = str | None


def run(
    context: typer.Context,
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="GAME|EXPERIMENT.yaml",
            help="A name from `stridelab games`, your own game's file, or an experiment file.",
        ),
    ] = None,
    instance: InstanceFlag = None,
    parameters: SetFlag = None,
    trials: Annotated[
        int | None,
        typer.Option("-n", "--trials", metavar="N", help="How many times each line-up plays."),
    ] = None,
    seed: Annotated[
        list[int] | None,
        typer.Option(metavar="S", help="Fixes the instances and all chance. Repeat for several."),
    ] = None,
    out: flags.Out = None,
    dry_run: flags.DryRun = False,
    as_json: JsonFlag = False,
    agent: flags.Agents = None,
    model: flags.Models = None,
    seats: Annotated[
        list[str] | None,
        flags.option(
            "--seat", "ROLE=AGENT[@MODEL]", flags.WHO, "Fill one seat; `human` is you. Repeatable."
        ),
    ] = None,
    base_url: flags.BaseUrl = None,
    options: flags.Options = None,
    demonstration: Annotated[
        str | None,
        flags.option("--demonstration", "FILE", flags.WHO, "From `stridelab demonstrate`, edited."),
    ] = None,
    prompts: Annotated[
        str | None, flags.option("--prompts", "DIR", flags.WHO, "From `stridelab prompts`, edited.")
    ] = None,
    temperature: flags.Temperature = None,
    top_p: flags.TopP = None,
    extra_body: flags.ExtraBody = None,
    max_tokens: flags.MaxTokens = None,
    reasoning_effort: flags.ReasoningEffort = None,
    retries: Annotated[
        int | None,
        flags.option("--retries", "R", flags.WHO, "Times a bad reply is sent back; 2 by default."),
    ] = None,
    concurrency: flags.Concurrency = None,
    no_cache: flags.NoCache = False,
    batch: flags.Batch = None,
    max_cost: flags.MaxCost = None,
    max_requests: flags.MaxRequests = None,
    max_total_tokens: flags.MaxTotalTokens = None,
    requests_per_minute: flags.RequestRate = None,
    tokens_per_minute: flags.TokenRate = None,
    timeout: flags.Timeout = None,
    scheduler: flags.Scheduler = None,
    env: Annotated[OriginalFlag, typer.Option("--env", hidden=True)] = None,
    mdp_known: Annotated[OriginalFlag, typer.Option("--mdp_known", hidden=True)] = None,
    agent_type: Annotated[OriginalFlag, typer.Option("--agent_type", hidden=True)] = None,
    agent_engine: Annotated[OriginalFlag, typer.Option("--agent_engine", hidden=True)] = None,
    random_param: Annotated[OriginalFlag, typer.Option("--random_param", hidden=True)] = None,
    n_exps: Annotated[int | None, typer.Option("--n_exps", min=1, hidden=True)] = None,
    n_episodes: Annotated[int | None, typer.Option("--n_episodes", min=1, hidden=True)] = None,
    output_path: Annotated[OriginalFlag, typer.Option("--output_path", hidden=True)] = None,
    verbose: Annotated[OriginalFlag, typer.Option("--verbose", hidden=True)] = None,
) -> None:
    """Play a game or a whole experiment, and score every decision."""
    from stridelab.cli import original_flags, playing
    from stridelab.runs.opening import open_new
    from stridelab.runs.planning import plan_source

    original = original_flags.translate(source, context.params)
    plan = plan_source(original.game, original.under(flags.keys_given(context)))
    if dry_run:
        playing.show_estimate(plan, as_json=as_json)
        return
    with open_new(plan, command=flags.command_line(context), parent=original.parent) as store:
        playing.play(store, plan.scheduler, as_json=as_json, story=original.verbose)


def resume(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The run's folder.")],
    as_json: JsonFlag = False,
    concurrency: flags.Concurrency = None,
    no_cache: flags.NoCache = False,
    batch: flags.Batch = None,
    max_cost: flags.MaxCost = None,
    max_requests: flags.MaxRequests = None,
    max_total_tokens: flags.MaxTotalTokens = None,
    requests_per_minute: flags.RequestRate = None,
    tokens_per_minute: flags.TokenRate = None,
    timeout: flags.Timeout = None,
    scheduler: flags.Scheduler = None,
) -> None:
    """Finish a run that stopped, without asking again for any stored reply."""
    from stridelab.cli import playing
    from stridelab.runs.opening import open_to_resume

    changes = flags.keys_given(context)
    changes.pop("scheduler", None)
    with open_to_resume(
        folder, changes, scheduler=scheduler, command=flags.command_line(context)
    ) as store:
        playing.play(store, scheduler, as_json=as_json)
