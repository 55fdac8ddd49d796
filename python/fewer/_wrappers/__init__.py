"""The selectors that ask a model, or a measure in its place, about subsets of columns."""

from fewer._wrappers.embedded import Embedded
from fewer._wrappers.rfe import RFE
from fewer._wrappers.subset import SBE, SFS, SubsetSearch

__all__ = ["RFE", "SBE", "SFS", "Embedded", "SubsetSearch"]
