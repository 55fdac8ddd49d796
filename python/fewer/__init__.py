"""Pick the columns of a table that are worth keeping."""

from fewer import info
from fewer._core import __version__, simd_level
from fewer._discretizer import Discretizer
from fewer._information import CMIM, FCBF, JMI, MRMR
from fewer._report import Report

__all__ = [
    "CMIM",
    "FCBF",
    "JMI",
    "MRMR",
    "Discretizer",
    "Report",
    "__version__",
    "info",
    "simd_level",
]
