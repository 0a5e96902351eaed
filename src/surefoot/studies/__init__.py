"""The simulation lab: define a study, run it in resumable pieces, and read the results."""

from surefoot.studies.builtin import BUILT_IN
from surefoot.studies.from_toml import read_study
from surefoot.studies.parts import Ball, Beta, Box, Clusters, Noise, Normal, Uniform
from surefoot.studies.runner import Results, simulate
from surefoot.studies.study import Study

__all__ = [
    "BUILT_IN",
    "Ball",
    "Beta",
    "Box",
    "Clusters",
    "Noise",
    "Normal",
    "Results",
    "Study",
    "Uniform",
    "read_study",
    "simulate",
]
