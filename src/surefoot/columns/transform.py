"""The scale on which the response is modelled."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surefoot.arrays import Floats
from surefoot.columns.space import snap
from surefoot.stored import stored

# Each shape's function, inverse and slope.
_SHAPES: dict[str, tuple[Any, Any, Any]] = {
    "identity": (np.positive, np.positive, np.ones_like),
    "root": (np.sqrt, np.square, lambda v: 0.5 / np.sqrt(v)),
    "log": (np.log, np.exp, np.reciprocal),
    "asinh": (np.arcsinh, np.sinh, lambda v: 1 / np.hypot(1, v)),
}


@stored("transform")
@dataclass
class Transform:
    """A shape applied to `(y - origin) / unit`, and then standardised.

    Outside `low` to `high` it goes on as a straight line, so that it has an inverse everywhere
    and a row far from the data cannot be blown up by an exponential.
    """

    shape: str
    origin: float
    unit: float
    low: float
    high: float
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def learn(cls, shape: str, origin: float, unit: float, y: Floats) -> "Transform":
        v = (y - origin) / unit
        transform = cls(shape, origin, unit, float(min(v.min() / 2, v.min())), 2 * float(v.max()))
        z = transform(y)
        transform.centre, transform.spread = float(z.mean()), float(z.std()) or 1.0
        return transform

    @classmethod
    def identity(cls, y: Floats) -> "Transform":
        return cls.learn("identity", float(np.median(y)), float(np.ptp(y) or abs(y[0]) or 1), y)

    @classmethod
    def candidates(cls, y: Floats) -> list["Transform"]:
        """The identity; the root and logarithm if no value is negative; asinh for heavy tails."""
        found = [cls.identity(y)]
        low, median, high = np.quantile(y, [0.1, 0.5, 0.9]).tolist()
        if len(np.unique(y)) <= 2:
            return found
        if y.min() >= 0:
            # Zeros would draw the likelihood to an ever steeper logarithm, so they set a shift.
            shift = float(np.quantile(y[y > 0], min(2 * np.mean(y == 0), 0.5))) * (y.min() == 0)
            found += [cls.learn(shape, -shift, float(y.mean()), y) for shape in ("root", "log")]
        if low < median < high and np.ptp(y) > 10 * (high - low):
            found.append(cls.learn("asinh", median, high - low, y))
        return found

    def stretched(self, times: float) -> "Transform":
        """With its curve going on so many times farther, before it turns into a straight line."""
        low = self.low / times if self.low > 0 else self.low * times
        return replace(self, low=low, high=self.high * times)

    def log_slope(self, y: Floats) -> Floats:
        """The log Jacobian at training values, which makes likelihoods comparable."""
        slope = _SHAPES[self.shape][2]((y - self.origin) / self.unit)
        return np.asarray(np.log(slope / self.unit / self.spread))

    def stakes(self, z: Floats) -> Floats:
        """How much an error at each `z` counts. Their mean is 1.

        Half is the same for all, and half is in proportion to its size in the target's units.
        """
        slopes = self.undo(z + 0.01) - self.undo(z - 0.01)
        return np.asarray((1 + slopes / (slopes.mean() + 1e-300)).round(4) / 2)

    def __call__(self, y: Floats) -> Floats:
        bend, _, slope = _SHAPES[self.shape]
        v = (y - self.origin) / self.unit
        inside = np.clip(v, self.low, self.high)
        return np.asarray((bend(inside) + (v - inside) * slope(inside) - self.centre) / self.spread)

    def learnt(self, y: Floats) -> Floats:
        """Training values, rounded so that the response's unit cannot change a split."""
        return snap(self(y))

    def undo(self, z: Floats) -> Floats:
        bend, straighten, slope = _SHAPES[self.shape]
        bent = z * self.spread + self.centre
        inside = np.clip(bent, bend(self.low), bend(self.high))
        v = straighten(inside)
        return np.asarray((v + (bent - inside) / slope(v)) * self.unit + self.origin)
