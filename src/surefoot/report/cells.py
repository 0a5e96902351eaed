"""Values as the cells of a listing."""

import numpy as np

from surefoot.report.page import Cell
from surefoot.report.points import percent
from surefoot.wording import short


def number(value: float) -> Cell:
    return Cell("-" if np.isnan(value) else short(value), float(value))


def share(value: float) -> Cell:
    return Cell("-" if np.isnan(value) else percent(value), float(value))


def p_value(value: float) -> Cell:
    return Cell(f"{value:.3f}" if value >= 0.001 else "< 0.001", float(value))
