"""The steps that subcommands share: read the two tables, fit, and answer block by block."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from surefoot.cli.summary import Tally, describe_training
from surefoot.cli.terminal import first_rows, print_table, say, working
from surefoot.engine import on_first_compile
from surefoot.errors import InputError
from surefoot.files.new_rows import Block, read_new
from surefoot.files.opening import STANDARD_INPUT, open_table
from surefoot.files.output import (
    check_destination,
    with_results,
    write_file,
    write_standard_output,
)
from surefoot.files.source import Source
from surefoot.files.training import Roles, Training, read_training
from surefoot.files.values import Spelling
from surefoot.files.writers import Rows


@dataclass(frozen=True)
class Paths:
    """Without `train`, the training rows are in the same file as the new ones."""

    new: Path | None
    train: Path | None
    output: Path | None
    sheet: str | None
    train_sheet: str | None


@dataclass
class Job:
    training: Training
    training_source: Source
    new_source: Source
    blocks: Callable[[], Iterator[Block]]  # from the first new row, each time
    output: Path | None
    one_sheet: bool

    def answer(self, results_for: Callable[[pd.DataFrame], pd.DataFrame]) -> Tally:
        """Write every new row with its results."""
        tally = Tally()

        def rows() -> Iterator[Rows]:
            with working("Working through the new rows") as progress:
                for block in self.blocks():
                    results = results_for(block.X)
                    tally.add(results, block.y)
                    done = f"{tally.rows.sum():,} new rows done"
                    progress.update(progress.task_ids[0], description=done)
                    yield with_results(self.new_source.header, block, results)

        self.write(rows())
        return tally

    def write(self, blocks: Iterable[Rows]) -> None:
        if self.output is not None:
            write_file(self.output, blocks)
        elif sys.stdout.isatty():
            print_table(*first_rows(blocks))
        else:
            write_standard_output(blocks)

    def summarise(self, findings: list[str]) -> None:
        notes = dict.fromkeys([*self.training_source.notes, *self.new_source.notes])
        for line in [*describe_training(self.training, self.one_sheet), *notes, *findings]:
            say(line)
        if self.output is not None:
            say(f"Wrote {self.output}.")


@contextmanager
def open_job(paths: Paths, roles: Roles, spelling: Spelling) -> Iterator[Job]:
    if paths.new == paths.train == STANDARD_INPUT:
        raise InputError("Standard input can be NEW or TRAIN, but not both.")
    output = None if paths.output == Path("-") else paths.output
    inputs = [path for path in (paths.train, paths.new) if path is not None]
    if output is not None:
        check_destination(output, inputs)
    one_sheet = paths.train is None and paths.train_sheet is None
    named = [name for name in (roles.target, roles.group, roles.time) if name is not None]
    with ExitStack() as stack:
        with working("Reading"):
            sheet = paths.sheet if one_sheet else paths.train_sheet
            source = stack.enter_context(open_table(inputs[0], sheet, named))
            training = read_training(source, roles, spelling)
            new = source
            if paths.new is not None and not one_sheet:
                new = stack.enter_context(
                    open_table(paths.new, paths.sheet, training.schema.predictors)
                )
            blocks = partial(read_new, new, training.schema, spelling, only_blank_target=one_sheet)
            if paths.new is not None:
                next(blocks())  # Most mistakes show in the first block. Find them before the fit.
        stack.enter_context(
            on_first_compile(lambda: say("Compiling for this machine. Only the first run waits."))
        )
        yield Job(training, source, new, blocks, output, one_sheet)
