"""A table in the form that the crate borrows."""

import bisect
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fewer import _checks

if TYPE_CHECKING:
    from fewer._core import TextEvidence
    from fewer._input.text import Reading

Array = NDArray[Any]


@dataclass
class Table:
    """Columns of numbers with NaN for gaps, and what it took to make them numbers."""

    n_rows: int
    n_columns: int
    #: A frame's column labels.
    names: list[Any] | None = None
    #: Two-dimensional arrays that stand side by side; empty for a sparse table.
    blocks: list[Array] = field(default_factory=list)
    #: Compressed columns: starts, rows and values.
    sparse: tuple[Array, Array, Array] | None = None
    #: The columns whose values are labels.
    categorical: list[int] = field(default_factory=list)
    #: Those of them that the user named.
    labelled: list[int] = field(default_factory=list)
    #: For each column that was replaced by codes, the label of each code.
    levels: dict[int, Any] = field(default_factory=dict)
    #: For each column of times or huge integers, the value that now reads as 0.
    origins: dict[int, Any] = field(default_factory=dict)
    #: The columns whose numbers stand for "booleans" or "times".
    kinds: dict[int, str] = field(default_factory=dict)
    #: For each column of text or categories, how it was read and on what evidence.
    readings: "dict[int, Reading]" = field(default_factory=dict)
    evidence: "dict[int, TextEvidence]" = field(default_factory=dict)
    #: What a user should know of how a column was read.
    doubts: dict[int, str] = field(default_factory=dict)

    def read_as(self) -> dict[int, str]:
        """What each column was taken for, unless that is numbers as they were given."""
        kinds = self.kinds | dict.fromkeys(self.categorical, "labels")
        for position, reading in self.readings.items():
            if reading.has_values:
                kinds[position] = "numbers" if reading.is_number else "times"
            elif reading.format == "flag":
                kinds[position] = "booleans"
        return kinds

    def keep_flags_whole(self) -> None:
        """Make two labels a category again, since MDL would merge them where they say little."""
        flags = (j for j, reading in self.readings.items() if reading.format == "flag")
        self.categorical = sorted({*self.categorical, *flags})

    def refuse_ambiguous(self, ignored: Iterable[int]) -> None:
        unclear = {j for j, reading in self.readings.items() if reading.is_ambiguous}
        if unclear := unclear.difference(ignored):
            found = "; ".join(f"{self.name(j)!r} ({self.doubts[j]})" for j in sorted(unclear))
            raise ValueError(
                f"These columns can be read in two ways: {found}. Convert them first, or if they "
                "hold labels, name them in categorical_features=."
            )

    def warn_of_doubts(self, ignored: Iterable[int]) -> None:
        if doubted := sorted(self.doubts.keys() - set(ignored)):
            found = " ".join(f"{self.describe(j)} {self.doubts[j]}." for j in doubted[:5])
            more = f" So do {len(doubted) - 5:,} more columns." * (len(doubted) > 5)
            _checks.warn(f"{found}{more} Columns in categorical_features= are taken as typed.")

    def name(self, position: int) -> Any:
        """A column's label, or else its position."""
        return position if self.names is None else self.names[position]

    def describe(self, position: int) -> str:
        """How an error refers to a column."""
        return f"Column {self.name(position)!r}"

    def column(self, position: int) -> Array:
        """One column's numbers."""
        if self.sparse is None:
            block = bisect.bisect_right(self._starts, position) - 1
            return self.blocks[block][:, position - self._starts[block]]
        starts, rows, stored = self.sparse
        entries = slice(starts[position], starts[position + 1])
        values = np.zeros(self.n_rows)
        values[rows[entries]] = stored[entries]
        return values

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *itertools.accumulate(block.shape[1] for block in self.blocks)]

    def positions(self, parameter: str, columns: Any) -> list[int]:
        """Resolve names, positions or a mask, keeping their order. Integers are positions."""
        if columns is None:
            return []
        several = isinstance(columns, Iterable) and not isinstance(columns, str)
        columns = list(columns) if several else [columns]
        if isinstance(next(iter(columns), None), bool | np.bool_):
            if len(columns) != self.n_columns:
                raise ValueError(
                    f"{parameter} is a mask of {len(columns)} values, "
                    f"but X has {self.n_columns} columns."
                )
            return np.flatnonzero(columns).tolist()
        by_name = {name: position for position, name in enumerate(self.names or [])}
        return list(dict.fromkeys(self._position(parameter, one, by_name) for one in columns))

    def _position(self, parameter: str, column: Any, by_name: dict[Any, int]) -> int:
        if _checks.is_whole(column):
            if not -self.n_columns <= column < self.n_columns:
                raise ValueError(
                    f"{parameter} holds position {column}, but X has {self.n_columns} columns."
                )
            return int(column) % self.n_columns
        if not isinstance(column, str):
            raise TypeError(f"{parameter} takes column names or positions; got {column!r}.")
        if column not in by_name:
            hint = _checks.did_you_mean(column, by_name) if by_name else " X has no column names."
            raise ValueError(f"{parameter} names {column!r}, which is not a column of X.{hint}")
        return by_name[column]
