"""Timing beside a peer, running R, and printing results."""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

THREADS = 2


def timed(work: Callable[[], Any], repeats: int = 3, warm_up: bool = True) -> tuple[float, Any]:
    """The median of the seconds that `work` takes, and its result."""
    if warm_up:
        work()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def gather(work, cases):
    """`work` gives a list of records for each case."""
    found = Parallel(THREADS)(delayed(work)(*case) for case in cases)
    return pd.DataFrame([record for records in found for record in records])


def run_r(script: str, *arguments: object) -> list[float] | None:
    """The numbers that an R script prints; None, with a message, if R is absent."""
    if shutil.which("Rscript") is None:
        print("Rscript is not on the PATH, so the R peer is skipped.")
        return None
    command = ["Rscript", "-e", script, *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return [float(word) for word in done.stdout.split()]


def memory_mb(field: str = "VmHWM") -> float:
    """This process's peak memory on Linux, or with "VmRSS" what it holds now."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1e3


def show(title: str, table: pd.DataFrame | list[dict], digits: int = 3) -> None:
    index = isinstance(table, pd.DataFrame)
    print(f"\n{title}\n{pd.DataFrame(table).round(digits).to_string(index=index)}", flush=True)


def run_parts(*parts: Callable[[], None]) -> None:
    """Run the parts named on the command line, or all of them."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        if name not in by_name:
            sys.exit(f"There is no part {name!r}. The parts are {', '.join(by_name)}.")
        by_name[name]()
