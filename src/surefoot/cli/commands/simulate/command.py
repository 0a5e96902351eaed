"""surefoot simulate"""

from pathlib import Path
from typing import Annotated

import typer

from surefoot.cli import options
from surefoot.errors import InputError


def simulate(
    study: Annotated[
        str,
        typer.Argument(
            metavar="STUDY", help="A built-in study or a TOML file.", show_default=False
        ),
    ],
    replicates: Annotated[int, typer.Option(min=1, help="How many tables to draw.")] = 100,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            help="Where the results, the figures and the finished work go. The same command "
            "resumes a run that was stopped.  [default: STUDY-results]",
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Local processes.  [default: one for each core]")
    ] = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Run a simulation study.

    \b
    The studies of Faires (2021):
      coverage      intervals in and near a hole, in six scenarios
      power         the sparsity test, in three designs
    Its open questions:
      error, rectangles, dimensions, sample-size, irrelevant, neighbours

    \b
    Example:
      surefoot simulate power --replicates 1000 -o power
    """
    from surefoot import studies
    from surefoot.cli.commands.simulate.output import write_results
    from surefoot.cli.terminal import counting, say

    if study in studies.BUILT_IN:
        chosen = studies.BUILT_IN[study]()
    elif study.lower().endswith(".toml") or Path(study).is_file():
        chosen = [studies.read_study(study)]
    else:
        raise InputError(f"{study!r} is not a TOML file, nor one of {', '.join(studies.BUILT_IN)}.")
    folder = output or Path(f"{Path(study).stem}-results")
    with counting("Fits") as progress:
        results = studies.simulate(
            chosen, replicates, seed=seed, folder=folder, n_jobs=workers or -1,
            scheduler=scheduler, progress=progress,
        )  # fmt: skip
    names = write_results(results, folder)
    for name, method, error, count in results.failures.itertuples(index=False):
        say(f"In {name}, {method} failed in {count:,} of the replicates: {error}")
    say(f"Wrote {', '.join(names)} in {folder}.")
