"""All the corrections together: from a prediction to each row's distribution."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from surefoot.arrays import Floats
from surefoot.calibration.locator import Located, Locator
from surefoot.calibration.means import MeanCorrection
from surefoot.calibration.quantiles import QuantileCorrection
from surefoot.calibration.similar import SimilarRows, Trust
from surefoot.columns.transform import Transform
from surefoot.forecasts.curves import Curves
from surefoot.forecasts.outcomes import Outcomes
from surefoot.learners.learner import Prediction
from surefoot.sparsity.estimator import Tested
from surefoot.stored import stored


@stored("calibration")
@dataclass
class Calibration:
    """`mean` is None if the predictor has means of its own.

    Both corrections have a weight for each of `similar`. `quantiles` has one more if the predictor
    has quantiles of its own.
    """

    transform: Transform
    locator: Locator
    similar: list[SimilarRows]
    trust: Trust
    mean: MeanCorrection | None
    quantiles: QuantileCorrection
    outcomes: Outcomes

    def _means(self, found: Located) -> Floats:
        assert self.mean is not None
        opinions = [similar(found.inputs).mean() for similar in self.similar]
        return self.mean(found, opinions, self.trust, self.transform)

    def _widened(self, found: Located, tested: Tested) -> Located:
        spreads = self.locator.widened(found, tested.p_values, tested.unknown_relevance)
        return found._replace(spreads=spreads)

    def _curves(self, found: Located) -> Floats:
        trust, levels = self.trust(found), self.quantiles.levels
        opinions = [(similar(found.inputs).quantiles(levels), trust) for similar in self.similar]
        if found.quantiles is not None:
            opinions.append((found.quantiles, np.ones(len(trust))))
        centres = self.trust.drawn_in(found, self.quantiles.weights[: len(self.similar)].sum())
        return self.quantiles(found._replace(centres=centres), opinions)

    def distribution(
        self,
        rows: Floats,
        exposures: Floats | None,
        predict: Callable[[], Prediction],
        test: Callable[[], Tested],
    ) -> Curves:
        """For a block of encoded rows. Each step is taken once, and only if an answer needs it."""
        predict, test = cache(predict), cache(test)

        @cache
        def locate() -> Located:
            return self.locator(rows, exposures, predict())

        @cache
        def means() -> Floats:
            own = predict().means
            return self.outcomes.clip(self._means(locate()) if own is None else own)

        def curves() -> Floats:
            found = self._curves(self._widened(locate(), test()))
            if exposures is not None:
                found[exposures == 0] = self.transform(np.zeros(1))
            return found

        def remote_shares() -> Floats:
            return self._widened(locate(), test()).remote_shares()

        levels = self.quantiles.levels
        return Curves(means, curves, remote_shares, levels, self.transform, self.outcomes)
