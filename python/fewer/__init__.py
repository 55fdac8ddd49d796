"""Pick the columns of a table that are worth keeping."""

from fewer import info, scores
from fewer._core import __version__, simd_level
from fewer._discretizer import Discretizer
from fewer._information import CMIM, FCBF, JMI, MRMR
from fewer._ranker import Ranker
from fewer._report import Report

__all__ = [
    "CMIM",
    "FCBF",
    "JMI",
    "MRMR",
    "Discretizer",
    "Ranker",
    "Report",
    "__version__",
    "info",
    "scores",
    "simd_level",
]
