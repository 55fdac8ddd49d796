"""What chance is taken to be on a table, for reports and for selectors that resample its rows."""

from typing import NamedTuple

from fewer import _core
from fewer._input import Data, Table
from fewer._input.table import Array
from fewer._job import Job


class Assumption(NamedTuple):
    """The crate's ``Assumption``."""

    #: "independent", "groups", "runs" or "series".
    dependence: str
    #: The column that names the groups.
    column: int | None
    #: The mean number of rows in a row's group or run.
    size: float
    is_weighted: bool
    effective_rows: float

    def sentence(self, table: Table) -> str:
        by = "" if self.column is None else f" by column {table.name(self.column)!r}"
        size = f"{self.size:.2g}" if self.size < 10 else f"{self.size:,.0f}"
        rows = {
            "independent": "independent rows",
            "groups": f"groups of about {size} rows{by}",
            "runs": f"runs of about {size} similar rows",
            "series": "a series, in which neighbouring rows are alike",
        }[self.dependence]
        weights = ", with uneven weights" if self.is_weighted else ""
        return f"Assumed {rows}{weights}: {self.effective_rows:,.0f} effective rows."


class Null:
    """Which rows a shuffle, a subsample or a fold must keep together."""

    def __init__(self, data: Data, exclude: list[int], job: Job) -> None:
        self._native = _core.Resampling(data, data.group_column, exclude, job)
        self.assumption = Assumption(*self._native.assumption())
        #: The columns that name groups of rows.
        self.identifiers = self._native.identifiers()

    def blocks(self) -> Array | None:
        """Each row's group, run or stretch of a series; None if the rows are independent."""
        return self._native.blocks()

    def permutation(self, seed: int) -> Array:
        """For each row, the one that takes its place in a shuffle."""
        return self._native.permutation(seed)
