"""The command's start-up time and memory: `python benchmarks/command.py [PART ...]`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from timing import run_parts, show, timed

COMMAND = [sys.executable, "-m", "surefoot"]
DEMO = [sys.executable, str(Path(__file__).parents[1] / "examples" / "demo" / "demo.py")]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def start_up():
    with tempfile.TemporaryDirectory() as cache:

        def run(words):
            subprocess.run(words, env={**os.environ, "NUMBA_CACHE_DIR": cache}, check=True, **QUIET)

        seconds = {
            "first demo": timed(lambda: run(DEMO), repeats=1, warm_up=False)[0],
            "demo": timed(lambda: run(DEMO))[0],
            "--help": timed(lambda: run([*COMMAND, "--help"]))[0],
        }
    show("Seconds", [seconds], 2)


def write_rows(path, n):
    """In pieces: a child process starts with the peak memory of this one."""
    rng, schema = np.random.default_rng(n), None
    opener = pyarrow.csv.CSVWriter if path.suffix == ".csv" else pyarrow.parquet.ParquetWriter
    for _ in range(0, n, 100_000):
        size = min(n, 100_000)
        a, b, noise = rng.normal(size=(3, size)).round(3)
        table = pa.table({"a": a, "b": b, "c": rng.choice(["u", "v", "w"], size), "y": a + noise})
        if schema is None:
            schema, writer = table.schema, opener(path, table.schema)
        writer.write_table(table)
    writer.close()


def streaming():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        train = Path(folder, "train.csv")
        write_rows(train, 300)
        for ending, n in [(e, n) for e in (".csv", ".parquet") for n in (1000, 500_000, 5_000_000)]:
            new, out = Path(folder, "new" + ending), Path(folder, "out" + ending)
            write_rows(new, n)
            words, start = ["predict", new, "--train", train, "--target", "y"], time.perf_counter()
            child = subprocess.Popen([*COMMAND, *words, "-o", out], **QUIET)
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                sys.exit(f"surefoot predict failed on {n:,} rows of {ending}.")
            seconds, peak = time.perf_counter() - start, usage.ru_maxrss / 1e3
            rows.append({"format": ending, "rows": n, "seconds": seconds, "peak MB": peak})
    show("surefoot predict, trained on 300 rows of 3 predictors", rows, 1)


if __name__ == "__main__":
    run_parts(start_up, streaming)
