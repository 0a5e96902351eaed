"""Pictures, drawn with Matplotlib, in the style of scikit-learn's displays."""

from surefoot.plots.band import BandDisplay, VarianceDisplay
from surefoot.plots.maps import MapDisplay
from surefoot.plots.results import CoverageDisplay, IntervalsDisplay
from surefoot.plots.smoothing import KernelDisplay, TuningDisplay
from surefoot.plots.sparsity_map import SparsityMapDisplay
from surefoot.plots.surface import SurfaceDisplay
from surefoot.plots.tree import TreeDisplay
from surefoot.plots.weights import WeightsDisplay
from surefoot.plots.what_if import WhatIfDisplay

__all__ = [
    "BandDisplay",
    "CoverageDisplay",
    "IntervalsDisplay",
    "KernelDisplay",
    "MapDisplay",
    "SparsityMapDisplay",
    "SurfaceDisplay",
    "TreeDisplay",
    "TuningDisplay",
    "VarianceDisplay",
    "WeightsDisplay",
    "WhatIfDisplay",
]
