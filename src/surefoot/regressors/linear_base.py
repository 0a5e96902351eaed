"""What the regressors that are fitted by least squares share."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils.validation import check_is_fitted

from surefoot.arrays import Floats
from surefoot.columns.design import Design
from surefoot.engine.least_squares import LeastSquares
from surefoot.regressors.base import ClassicalRegressor


class LeastSquaresRegressor(ClassicalRegressor):
    """A subclass learns `design_` and hands its fit to `_keep`."""

    design_: Design
    solution_: LeastSquares
    intercept_: float
    coef_: Floats

    def _keep(self, solution: LeastSquares) -> None:
        self.solution_ = solution
        intercept, self.coef_ = self.design_.split(solution.coefficients)
        self.intercept_ = float(intercept)

    def _matrix(self, rows: Floats) -> Floats:
        return self.design_.matrix(self.columns_, rows)

    def _means(self, rows: Floats) -> Floats:
        return self._matrix(rows) @ self.solution_.coefficients

    def _freedom(self) -> int:
        if not self.solution_.degrees_of_freedom:
            raise self.design_.exact_fit_error()
        return self.solution_.degrees_of_freedom

    def coefficient_table(self) -> pd.DataFrame:
        """Each term's estimate, standard error, t value and p-value.

        A term that earlier ones explain is marked `collinear`, and has no estimate of its own.
        """
        check_is_fitted(self)
        fit, uncentre, freedom = self.solution_, self.design_.uncentre, self._freedom()
        errors = fit.residual_sd * np.linalg.norm(uncentre @ fit.basis, axis=1)
        table = pd.DataFrame(
            {"estimate": uncentre @ fit.coefficients, "std_error": errors},
            pd.Index(self.design_.names, name="term"),
        )
        table["t_value"] = table["estimate"] / table["std_error"]
        table["p_value"] = 2 * stats.t.sf(table["t_value"].abs(), freedom)
        collinear = ~fit.basis.any(axis=1)
        table.loc[collinear] = np.nan
        return table.assign(collinear=collinear)
