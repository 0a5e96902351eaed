"""The steps that subcommands share: read the two tables, fit, and answer block by block."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import pandas as pd

from surefoot.arrays import Floats
from surefoot.cli.summary import describe_training
from surefoot.cli.terminal import (
    always_readable,
    compile_notice,
    first_rows,
    print_table,
    say,
    working,
)
from surefoot.errors import InputError
from surefoot.files.cells.values import Spelling
from surefoot.files.formats.raster import (
    SIDECARS,
    Raster,
    is_raster,
    names_a_raster,
    open_raster,
)
from surefoot.files.new_rows import Block, Wanted, read_new
from surefoot.files.opening import STANDARD_INPUT, open_table
from surefoot.files.samples import read_samples
from surefoot.files.schema import Schema
from surefoot.files.source import Source
from surefoot.files.training import Roles, Training, read_training
from surefoot.files.writers.output import (
    check_destination,
    check_writable,
    with_results,
    write_file,
    write_standard_output,
    write_whole,
)
from surefoot.files.writers.rows import Rows
from surefoot.files.writers.workbook import MoreSheets
from surefoot.report.points import Point


@dataclass(frozen=True)
class Paths:
    """Without `train` or `model`, the training rows are in the same file as the new ones."""

    new: Path | None
    train: Path | None
    output: Path | None
    sheet: str | None
    train_sheet: str | None
    model: Path | None = None
    report: Path | None = None

    @property
    def inputs(self) -> list[Path]:
        return [path for path in (self.train, self.new, self.model) if path is not None]

    def checked_output(self) -> Path | None:
        """Refuse bad destinations before the long work. None is standard output."""
        if self.new == self.train == STANDARD_INPUT:
            raise InputError("Standard input can be NEW or TRAIN, but not both.")
        output = None if self.output == Path("-") else self.output
        if output is not None:
            check_destination(output, self.inputs, is_raster(self.new))
        if self.report is not None:
            check_report(self.report, self.inputs, output)
        return output


@dataclass
class Job:
    training: Training | None  # None with a saved model
    sources: list[Source]  # that of the new rows is last
    blocks: Callable[[], Iterator[Block]]  # from the first new row, each time
    output: Path | None
    one_sheet: bool
    schema: Schema
    report: Path | None
    raster: Raster | None  # if the new rows are its cells

    @property
    def targets(self) -> dict[str, Floats]:
        """Those of the training file, if there is one."""
        found = () if self.training is None else self.training.targets.items()
        return {name: values.to_numpy() for name, values in found}

    def groups_of(self, block: Block) -> pd.Series | None:
        return block.others.get(self.schema.column_of("group") or "")

    def answer(
        self,
        answered: Iterable[tuple[Block, pd.DataFrame]],
        finish: MoreSheets,
    ) -> None:
        """Write every new row with its results.

        `finish` is called after the last row, while a failure still leaves no output.
        """
        source, finish, name = self.sources[-1], cache(finish), self.schema.identifier
        identifier = (name and source.find(name)) or 0

        def rows() -> Iterator[Rows]:
            n_done = 0
            with working("Working through the new rows") as progress:
                for block, results in answered:
                    n_done += len(results)
                    progress.update(progress.task_ids[0], description=f"{n_done:,} new rows done")
                    yield with_results(source.header, block, results, identifier, source.is_csv)
                finish()

        self.write(rows(), finish)

    def write(self, blocks: Iterable[Rows], more: MoreSheets | None = None) -> None:
        if self.output is not None and self.raster and names_a_raster(self.output):
            write_whole(self.output, partial(self.raster.write, blocks=blocks), SIDECARS)
        elif self.output is not None:
            write_file(self.output, blocks, more)
        elif sys.stdout.isatty() or always_readable.get():
            print_table(*first_rows(blocks))
        else:
            write_standard_output(blocks)

    def account(self) -> list[str]:
        """How the files were read."""
        notes = dict.fromkeys(note for source in self.sources for note in source.notes)
        trained = () if self.training is None else describe_training(self.training, self.one_sheet)
        return [*trained, *notes]

    def summary(self, findings: list[str], warnings: Sequence[Point] = ()) -> list[str]:
        lines = [line for point in warnings for line in point.lines()]
        return [*lines, *self.account(), *findings]

    def summarise(self, findings: list[str], warnings: Sequence[Point] = ()) -> None:
        for line in self.summary(findings, warnings):
            say(line)
        for path in filter(None, (self.output, self.report)):
            say(f"Wrote {path}.")


def check_report(path: Path, inputs: list[Path], output: Path | None = None) -> None:
    """Refuse a bad destination before the long work."""
    check_writable(path, inputs)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so end its name in .html. It was {path}.")
    if output is not None and path.resolve() == output.resolve():
        raise InputError(f"{path} is also the output. Choose another name for the report.")


@contextmanager
def open_job(
    paths: Paths,
    roles: Roles,
    spelling: Spelling,
    schema: Schema | None = None,
    wanted: Wanted | None = None,
) -> Iterator[Job]:
    """With the `schema` of a saved model, there are no training rows to read."""
    output, inputs = paths.checked_output(), paths.inputs
    one_sheet = schema is None and paths.train is None and paths.train_sheet is None
    named = roles.single_columns
    training, sources = None, list[Source]()
    with ExitStack() as stack:
        stack.enter_context(compile_notice())
        raster = None
        if paths.new is not None and is_raster(paths.new) and not one_sheet:
            raster = stack.enter_context(open_raster(paths.new))
        with working("Reading"):
            if schema is None:
                sheet = paths.sheet if one_sheet else paths.train_sheet
                sources.append(
                    old := stack.enter_context(
                        open_table(inputs[0], sheet, named, spelling.train_encoding)
                    )
                )
                training = (
                    read_samples(old, raster, roles, spelling)
                    if raster
                    else read_training(old, roles, spelling)
                )
                schema = training.schema
            if raster:
                sources.append(raster.source(schema.predictors, schema.location, schema.lonlat))
            elif paths.new is not None and not one_sheet:
                new = open_table(
                    paths.new, paths.sheet, schema.predictors, spelling.encoding, schema.categories
                )
                sources.append(stack.enter_context(new))

            def blocks() -> Iterator[Block]:
                return read_new(sources[-1], schema, spelling, one_sheet, wanted)

            if paths.new is not None:
                next(blocks())  # Most mistakes show in the first block. Find them before the fit.
        yield Job(training, sources, blocks, output, one_sheet, schema, paths.report, raster)
