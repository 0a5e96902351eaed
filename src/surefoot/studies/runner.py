"""Running studies in pieces, and the table of results."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from surefoot.errors import InputError
from surefoot.estimator import whole_number
from surefoot.studies.parts import predictor_names
from surefoot.studies.replicates import Moments, run_replicates
from surefoot.studies.store import Store, settings_of
from surefoot.studies.study import Study
from surefoot.studies.workers import on_cluster, on_local_cores

LONGEST_PIECE = 100
HEADS = (
    "study", "method", "measure", "point", "depth", "value", "standard_error", "replicates",
    "failed",
)  # fmt: skip


class Piece(NamedTuple):
    key: str
    study: Study
    method: str
    replicates: range


@dataclass
class Results:
    """`table` has a row for each study, method, measure and test point.

    Its `value` is the mean over `replicates`, with its Monte Carlo `standard_error`; `failed`
    more replicates raised an error, and `failures` lists the messages.
    """

    studies: list[Study]
    table: pd.DataFrame
    failures: pd.DataFrame


def _pieces(study: Study, number: int, method: str, replicates: int) -> Iterator[Piece]:
    """The division depends only on the settings, so any workers add the same numbers alike."""
    count = min(replicates, study.most_replicates.get(method, replicates))
    size, place = min(max(count // 20, 1), LONGEST_PIECE), list(study.methods).index(method)
    for start in range(0, count, size):
        yield Piece(
            f"{number}-{place}-{start}", study, method, range(start, min(start + size, count))
        )


def _work(key: str, study: Study, method: str, seed: int, replicates: range) -> tuple[str, Moments]:
    return key, run_replicates(study, method, seed, replicates)


def _rows(study: Study, method: str, moments: Moments) -> Iterator[dict[str, Any]]:
    n, points = moments.count, np.array(study.points, np.float64)
    depths, names = study.depth(points).round(12), predictor_names(points.shape[1])
    for measure, means in moments.means.items():
        errors = np.sqrt(moments.squares[measure] / (n * (n - 1) if n > 1 else np.nan))
        for i, (value, error) in enumerate(zip(np.ravel(means), np.ravel(errors), strict=True)):
            row: dict[str, Any] = {"study": study.name, "method": method, "measure": measure}
            row |= {"value": value, "standard_error": error, "replicates": n}
            row["failed"] = sum(moments.failures.values())
            if np.ndim(means):
                row |= {"point": i + 1, "depth": depths[i]}
                row |= zip(names, points[i], strict=True)
            yield row


def _results(studies: list[Study], replicates: int, store: Store) -> Results:
    rows, failures = list[dict[str, Any]](), list[tuple[Any, ...]]()
    for number, study in enumerate(studies):
        for method in study.methods:
            moments = Moments()
            for piece in _pieces(study, number, method, replicates):
                if (finished := store.load(piece.key)) is None:
                    raise InputError(f"The piece {piece.key} has vanished. Run again to redo it.")
                moments.merge(finished)
            rows += _rows(study, method, moments)
            failures += [(study.name, method, *failure) for failure in moments.failures.items()]
    heads = [*HEADS, *predictor_names(max(len(study.points[0]) for study in studies))]
    return Results(
        studies,
        pd.DataFrame(rows, columns=heads).astype({"point": "Int64"}),
        pd.DataFrame(failures, columns=["study", "method", "error", "replicates"]),
    )


def simulate(
    studies: Study | Iterable[Study],
    replicates: int = 100,
    *,
    seed: int = 0,
    folder: str | Path | None = None,
    n_jobs: int | None = -1,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Results:
    """Run studies on local processes, or on the Dask cluster at `scheduler`.

    Finished work is kept in `folder`, and a second call resumes from it. The results are the same
    for any workers, resumed or not. `progress` is told how many fits are done, and of how many.

    >>> from surefoot import LinearRegressor
    >>> study = Study("line", "2 * x1", [[0.5, 0.5]], {"least squares": LinearRegressor()})
    >>> table = simulate(study, 20, n_jobs=1).table.set_index("measure")
    >>> float(table.loc["exact_coverage", "value"].round(1))
    0.8
    """
    studies = [studies] if isinstance(studies, Study) else list(studies)
    replicates, seed = whole_number(replicates, "replicates"), whole_number(seed, "seed", least=0)
    if not 0 < len({study.name for study in studies}) == len(studies):
        raise InputError("Give at least one study, and each its own name.")

    def pieces() -> Iterator[Piece]:
        """Methods with a cap are the slow ones, and come last."""
        for capped in (False, True):
            for number, study in enumerate(studies):
                for method in study.methods:
                    if (method in study.most_replicates) == capped:
                        yield from _pieces(study, number, method, replicates)

    with ExitStack() as stack:
        place = stack.enter_context(TemporaryDirectory()) if folder is None else folder
        store = Store(Path(place), settings_of(studies, replicates, seed))
        total = sum(len(piece.replicates) for piece in pieces())
        done = sum(len(piece.replicates) for piece in pieces() if store.load(piece.key))
        report = progress or (lambda done, total: None)
        report(done, total)
        tasks = (
            (*piece[:3], seed, piece.replicates) for piece in pieces() if not store.load(piece.key)
        )
        if scheduler is None:
            finishing = on_local_cores(_work, tasks, n_jobs)
        else:
            finishing = on_cluster(_work, tasks, scheduler)
        for key, moments in finishing:
            store.save(key, moments)
            done += moments.count + sum(moments.failures.values())
            report(done, total)
        return _results(studies, replicates, store)
