"""Pick the columns of a table that are worth keeping."""

from fewer._core import __version__, simd_level
from fewer._report import Report

__all__ = [
    "Report",
    "__version__",
    "simd_level",
]
