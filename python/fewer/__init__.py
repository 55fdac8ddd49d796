"""Pick the columns of a table that are worth keeping."""

from fewer import info, scores, search
from fewer._cfs import CFS
from fewer._core import __version__, simd_level
from fewer._discretizer import Discretizer
from fewer._information import CMIM, FCBF, JMI, MRMR
from fewer._ranker import Ranker
from fewer._relief import MultiSURF, ReliefF
from fewer._report import Report
from fewer._unlabelled import EntropyRank, LaplacianScore, PrincipalFeatures
from fewer._wrappers import RFE, SBE, SFS, Embedded, SubsetSearch

__all__ = [
    "CFS",
    "CMIM",
    "FCBF",
    "JMI",
    "MRMR",
    "RFE",
    "SBE",
    "SFS",
    "Discretizer",
    "Embedded",
    "EntropyRank",
    "LaplacianScore",
    "MultiSURF",
    "PrincipalFeatures",
    "Ranker",
    "ReliefF",
    "Report",
    "SubsetSearch",
    "__version__",
    "info",
    "scores",
    "search",
    "simd_level",
]
