"""Notices a table that changes between two passes."""

from dataclasses import dataclass, field

import numpy as np

from fewer._input import Data
from fewer._input.table import Array

#: Of a wider table, up to this many evenly spread columns are checked.
_CHECKED = 256


@dataclass
class Checksums:
    """Sums over the rows of each column's square, and of its product with the target.

    They do not depend on the order of the rows, which a query may be free to choose.
    """

    sums: dict[int, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Data, columns: list[int]) -> "Checksums":
        y = np.asarray(data.numbers if data.codes is None else data.codes + 1, np.float64)
        step, found = -(-data.table.n_columns // _CHECKED), {}
        with np.errstate(over="ignore", invalid="ignore"):
            squares = np.einsum("i,i", y, y)
            for j in columns:
                if j % step == 0:
                    x = np.asarray(data.table.column(j), np.float64)
                    if np.isnan(own := np.einsum("i,i", x, x)):
                        x = np.where(np.isnan(x), 0, x)
                        own = np.einsum("i,i", x, x)
                    found[j] = np.array([own, np.einsum("i,i", x, y), squares])
        return cls(found)

    def add(self, other: "Checksums") -> "Checksums":
        with np.errstate(over="ignore", invalid="ignore"):
            self.sums |= {j: self.sums.get(j, 0) + sums for j, sums in other.sums.items()}
        return self

    def changed(self, later: "Checksums") -> int | None:
        """A column in which a later pass differs by more than rounding. New ones are noted."""
        with np.errstate(over="ignore", invalid="ignore"):
            for j, sums in later.sums.items():
                scales = np.array([sums[0], np.sqrt(sums[0] * sums[2]), sums[2]])
                if (abs(sums - self.sums.setdefault(j, sums)) > 1e-9 * scales).any():
                    return j
        return None
