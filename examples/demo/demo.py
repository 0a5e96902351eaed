"""Predict the strength of concrete mixes that the model has not seen.

Two regions are kept out of training: concrete older than 120 days, and mixes with 400 to 450 kg
of cement. The new rows are eight ordinary mixes, and two from each region.
"""

import csv
import random
import sys
import tempfile
from pathlib import Path

from surefoot.cli import main
from surefoot.cli.terminal import always_readable

with Path(__file__).with_name("concrete.csv").open(newline="") as file:
    mixes = list(csv.DictReader(file))
random.Random(0).shuffle(mixes)
old = [mix for mix in mixes if float(mix["age"]) > 120]
rich = [mix for mix in mixes if float(mix["age"]) <= 120 and 400 <= float(mix["cement"]) <= 450]
ordinary = [mix for mix in mixes if mix not in old + rich]
tables = {"train.csv": ordinary[8:], "new.csv": ordinary[:8] + rich[:2] + old[:2]}
first = ["compressive_strength", "cement", "age"]  # a narrow terminal shows only the first columns

with tempfile.TemporaryDirectory() as folder:
    for name, rows in tables.items():
        with Path(folder, name).open("w", newline="") as file:
            writer = csv.DictWriter(file, [*first, *(c for c in mixes[0] if c not in first)])
            writer.writeheader()
            writer.writerows(rows)
    command = ["predict", "new.csv", "--train", "train.csv", "--target", "compressive_strength"]
    print("$ surefoot", *command, *sys.argv[1:], file=sys.stderr)
    always_readable.set(True)
    main([*(str(Path(folder, w)) if w in tables else w for w in command), *sys.argv[1:]])
