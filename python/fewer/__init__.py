"""Pick the columns of a table that are worth keeping."""

from fewer import datasets, info, scores, search
from fewer._auto import AutoSelector, LeakageWarning
from fewer._cfs import CFS
from fewer._core import __version__, simd_level
from fewer._discretizer import Discretizer
from fewer._evaluation import Comparison, Evaluation, compare, evaluate
from fewer._information import CMIM, FCBF, JMI, MRMR
from fewer._ranker import Ranker
from fewer._relief import MultiSURF, ReliefF
from fewer._report import Report
from fewer._stability import StabilitySelector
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
    "AutoSelector",
    "Comparison",
    "Discretizer",
    "Embedded",
    "EntropyRank",
    "Evaluation",
    "LaplacianScore",
    "LeakageWarning",
    "MultiSURF",
    "PrincipalFeatures",
    "Ranker",
    "ReliefF",
    "Report",
    "StabilitySelector",
    "SubsetSearch",
    "__version__",
    "compare",
    "datasets",
    "evaluate",
    "info",
    "scores",
    "search",
    "simd_level",
]
