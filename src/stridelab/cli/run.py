"""`stridelab run`, `resume`, `bench` and `reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

import typer

from stridelab.cli.common import (
    InstanceFlag,
    JsonFlag,
    SetFlag,
    console,
    option,
    print_json,
    switch,
)
from stridelab.cli.run_flags import (
    BenchFlags,
    ReproduceFlags,
    ResumeFlags,
    RunFlags,
    command_line,
    keys_given,
    with_flags,
)
from stridelab.errors import InputError

if TYPE_CHECKING:
    from stridelab.runs.estimate import Forecast


@with_flags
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
    trials: int | None = option("-n --trials N", "How many times each line-up plays."),
    seed: list[int] | None = option(
        "--seed S", "Fixes the instances and all chance. Repeat for several."
    ),
    as_json: JsonFlag = False,
    **flags: Unpack[RunFlags],
) -> None:
    """Play a game or a whole experiment, and score every decision."""
    from stridelab.cli import original_flags, playing
    from stridelab.runs.blocking import wait_for
    from stridelab.runs.opening import open_new
    from stridelab.runs.planning import plan_source

    original = original_flags.translate(source, flags, keys_given(context))
    plan = plan_source(original.game, original.keys)
    if flags["dry_run"]:
        from stridelab.runs.estimate import estimate

        _show_estimate(wait_for(estimate(plan.experiment, plan.settings)), as_json=as_json)
        return
    with open_new(plan, command=command_line(context), parent=original.parent) as store:
        playing.play(store, plan.scheduler, as_json=as_json, story=original.verbose)


@with_flags
def resume(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The run's folder.")],
    as_json: JsonFlag = False,
    **flags: Unpack[ResumeFlags],
) -> None:
    """Finish a run that stopped, without asking again for any stored reply."""
    from stridelab.cli import playing
    from stridelab.runs.opening import open_to_resume

    changes = keys_given(context)
    scheduler, command = changes.pop("scheduler", None), command_line(context)
    with open_to_resume(folder, changes, scheduler=scheduler, command=command) as store:
        playing.play(store, scheduler, as_json=as_json)


@with_flags
def bench(
    context: typer.Context,
    quick: bool = switch("--quick", "Fewer games: cheaper, and less precise."),
    levels: list[int] | None = option(
        "--level N", "Play only this level, from 1 to 5. Repeatable."
    ),
    families: list[str] | None = option("--family F", "Play only this family. Repeatable."),
    seed: int | None = option("--seed S", "Fixes the instances and all chance."),
    merge: list[Path] | None = option(
        "--merge DIR",
        "Rank this earlier run too; with no agent or model, play nothing. Repeatable.",
    ),
    as_json: JsonFlag = False,
    **flags: Unpack[BenchFlags],
) -> None:
    """Rank agents and models on the versioned benchmark suite."""
    from stridelab.api.status_line import showing_status
    from stridelab.cli import playing
    from stridelab.runs.estimate import TRIALS_REHEARSED
    from stridelab.runs.opening import open_new
    from stridelab.studies.leaderboard import Leaderboard
    from stridelab.studies.suite import FULL, QUICK, estimate_suite, plan_suite, solve_games

    if merge and not (flags["agent"] or flags["model"]):
        playing.show_ranking(merge, as_json=as_json, out=flags["out"])
        return
    suite = (QUICK if quick else FULL).part(families or (), levels or ())
    plan = plan_suite(suite, keys_given(context))
    if merge and (earlier := Leaderboard(merge).suite) != suite.name:
        raise InputError(f"{merge[0]} is a run of {earlier}, so it cannot join {suite.name}")
    if flags["dry_run"]:
        with showing_status():
            solve_games(plan.experiment, TRIALS_REHEARSED)
        _show_estimate(estimate_suite(plan), as_json=as_json)
        return
    with open_new(plan, command=command_line(context)) as store:
        with showing_status():
            solve_games(plan.experiment, TRIALS_REHEARSED if plan.scheduler else suite.games)
        if plan.experiment.models():
            _show_estimate(estimate_suite(plan), stderr=True)
        playing.play(store, plan.scheduler, as_json=as_json, ranked_with=merge or ())


@with_flags
def reproduce(
    context: typer.Context,
    study: Annotated[
        str,
        typer.Argument(help="stride, aucarena or agent-trust; or a study's own YAML file."),
    ],
    quick: bool = switch("--quick", "A small version of each part: cheap, and seldom sure."),
    parts: list[str] | None = option("--part NAME", "Play only this part. Repeatable."),
    trials: int | None = option("-n --trials N", "In place of the study's own numbers."),
    seed: int | None = option("--seed S", "Fixes the instances and all chance."),
    as_json: JsonFlag = False,
    **flags: Unpack[ReproduceFlags],
) -> None:
    """Repeat a paper's study on your models, and test each of its claims."""
    from stridelab.cli import playing
    from stridelab.runs.opening import open_new
    from stridelab.studies.reproduction import estimate_study, plan_study

    plan = plan_study(study, keys_given(context), quick=quick, parts=parts or ())
    if flags["dry_run"]:
        _show_estimate(estimate_study(plan), "part", as_json=as_json)
        return
    with open_new(plan, command=command_line(context)) as store:
        if plan.experiment.models():
            _show_estimate(estimate_study(plan), "part", stderr=True)
        playing.play(store, plan.scheduler, as_json=as_json, story=False)


def _show_estimate(
    forecast: "Forecast", heading: str = "cell", *, as_json: bool = False, stderr: bool = False
) -> None:
    from stridelab.cli.tables import print_table

    if as_json:
        print_json(forecast.model_dump(mode="json"))
    else:
        title = "Estimate" if stderr else "Dry run"
        print_table(console(stderr=stderr), forecast.table(heading, title))
