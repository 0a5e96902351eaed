"""What a report knows of the training rows, which may be only what a saved model holds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats
from surefoot.model import SurefootRegressor
from surefoot.report import answer
from surefoot.report.page import Point
from surefoot.sparsity.estimator import SparsityTest


@dataclass
class Trained:
    model: SurefootRegressor | SparsityTest
    target: str
    y: Floats | None

    @property
    def test(self) -> SparsityTest:
        return self.model if isinstance(self.model, SparsityTest) else self.model.sparsity_test_

    def points(self) -> Iterator[Point]:
        """How well the model predicts, if there is one, and from which columns."""
        model, test, relevance = self.model, self.test, self.test.relevance_
        if isinstance(model, SurefootRegressor):
            actual, relevance = model.left_out_response_, model.feature_importances_
            error = np.sqrt(np.mean((actual - model.left_out_predictions_) ** 2))
            guessing = np.sqrt(np.mean((actual - model.y_.mean()) ** 2))
            yield answer.accuracy(float(error), float(guessing), self.target)
        yield from answer.predictors(test.columns_, test.rows_, relevance, self.y, self.target)
