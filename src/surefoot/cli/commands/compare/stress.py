"""The stress test that `surefoot compare` gives its winner."""

from contextlib import suppress

import pandas as pd

from surefoot.cli.methods import SETTINGS, make_estimator
from surefoot.errors import InputError
from surefoot.evaluation.stress import StressTest, stress_test
from surefoot.files.training import Training
from surefoot.model import SurefootRegressor
from surefoot.wording import short


def stress_method(
    method: str, training: Training, coverage: float
) -> tuple[StressTest, dict[str, pd.DataFrame]]:
    """The test of a method as `predict` uses it, and tables that set its own intervals beside."""

    def test(model: object) -> StressTest:
        assert training.y is not None
        return stress_test(
            model, training.predictors, training.y, coverage=coverage, groups=training.groups
        )

    estimator, own = make_estimator(method), None
    calibrated = test(SurefootRegressor(estimator).set_params(**SETTINGS))
    if estimator is not None:
        with suppress(InputError):  # A method's own intervals may need more rows than ours.
            own = test(estimator)
    tables = {}
    for by, name in (("kind of hole", "by_kind"), ("p-value", "by_p_value")):
        tables[by] = getattr(calibrated, name)[["rows", "coverage", "width"]]
        if own is not None:
            tables[by] = tables[by].join(
                getattr(own, name)[["coverage", "width"]].add_prefix("own ")
            )
    return calibrated, tables


def print_stress(method: str, coverage: float, tables: dict[str, pd.DataFrame]) -> None:
    print(
        f"\nStress test of {method}: calibrated {100 * coverage:g}% intervals on regions removed "
        "from the table."
    )
    for by, table in tables.items():
        formats = {name: "{:.3f}".format if "coverage" in name else short for name in table}
        lines = table.rename_axis(index=None, columns=by).to_string(formatters=formats, col_space=9)
        print(lines, end="\n\n" if by != list(tables)[-1] else "\n")
