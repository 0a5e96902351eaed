"""The steps that subcommands share: read the two tables, fit, and answer block by block."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from surefoot.cli.summary import Tally, describe_training
from surefoot.cli.terminal import compile_notice, first_rows, print_table, say, working
from surefoot.errors import InputError
from surefoot.files.new_rows import Block, read_new
from surefoot.files.opening import STANDARD_INPUT, open_table
from surefoot.files.output import (
    check_destination,
    check_writable,
    with_results,
    write_file,
    write_standard_output,
)
from surefoot.files.schema import Schema
from surefoot.files.source import Source
from surefoot.files.training import Roles, Training, read_training
from surefoot.files.values import Spelling
from surefoot.files.writers import Rows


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


@dataclass
class Job:
    training: Training | None  # None with a saved model
    sources: list[Source]  # that of the new rows is last
    blocks: Callable[[], Iterator[Block]]  # from the first new row, each time
    output: Path | None
    one_sheet: bool
    schema: Schema
    report: Path | None

    def answer(
        self,
        results_for: Callable[[pd.DataFrame], pd.DataFrame],
        watch: Callable[[Block, pd.DataFrame], None] | None = None,
    ) -> Tally:
        """Write every new row with its results, which `watch` also sees."""
        tally = Tally()

        def rows() -> Iterator[Rows]:
            with working("Working through the new rows") as progress:
                for block in self.blocks():
                    results = results_for(block.X)
                    tally.add(results, block.y)
                    if watch is not None:
                        watch(block, results)
                    done = f"{tally.rows.sum():,} new rows done"
                    progress.update(progress.task_ids[0], description=done)
                    yield with_results(self.sources[-1].header, block, results)

        self.write(rows())
        return tally

    def write(self, blocks: Iterable[Rows]) -> None:
        if self.output is not None:
            write_file(self.output, blocks)
        elif sys.stdout.isatty():
            print_table(*first_rows(blocks))
        else:
            write_standard_output(blocks)

    def account(self) -> list[str]:
        """How the files were read."""
        notes = dict.fromkeys(note for source in self.sources for note in source.notes)
        trained = () if self.training is None else describe_training(self.training, self.one_sheet)
        return [*trained, *notes]

    def summarise(self, findings: list[str]) -> None:
        for line in [*self.account(), *findings]:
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
    paths: Paths, roles: Roles, spelling: Spelling, schema: Schema | None = None
) -> Iterator[Job]:
    """With the `schema` of a saved model, there are no training rows to read."""
    if paths.new == paths.train == STANDARD_INPUT:
        raise InputError("Standard input can be NEW or TRAIN, but not both.")
    output = None if paths.output == Path("-") else paths.output
    inputs = [path for path in (paths.train, paths.new, paths.model) if path is not None]
    if output is not None:
        check_destination(output, inputs)
    if paths.report is not None:
        check_report(paths.report, inputs, output)
    one_sheet = schema is None and paths.train is None and paths.train_sheet is None
    named = roles.single_columns
    training, sources = None, list[Source]()
    with ExitStack() as stack:
        stack.enter_context(compile_notice())
        with working("Reading"):
            if schema is None:
                sheet = paths.sheet if one_sheet else paths.train_sheet
                sources.append(stack.enter_context(open_table(inputs[0], sheet, named)))
                training = read_training(sources[0], roles, spelling)
                schema = training.schema
            if paths.new is not None and not one_sheet:
                new = open_table(paths.new, paths.sheet, schema.predictors)
                sources.append(stack.enter_context(new))

            def blocks() -> Iterator[Block]:
                return read_new(sources[-1], schema, spelling, only_blank_target=one_sheet)

            if paths.new is not None:
                next(blocks())  # Most mistakes show in the first block. Find them before the fit.
        yield Job(training, sources, blocks, output, one_sheet, schema, paths.report)
