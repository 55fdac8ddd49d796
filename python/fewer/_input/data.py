"""Reads the target, and joins it and the rows' metadata to the table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewer import _checks
from fewer._input import columns
from fewer._input.metadata import (
    Metadata,
    group_codes,
    group_column,
    read_frequencies,
    read_weights,
)
from fewer._input.read import read_table, read_vector
from fewer._input.table import Array, Table

#: Up to this many distinct whole numbers are classes without a doubt.
_SURELY_CLASSES = 20


@dataclass
class Data:
    """A table with its target, either class ``codes`` or ``numbers``, and its metadata."""

    table: Table
    codes: Array | None = None
    n_classes: int = 0
    numbers: Array | None = None
    weights: Array | None = None
    frequencies: Array | None = None
    #: Each row's group as a code, or else the column that holds it.
    groups: Array | None = None
    group_column: int | None = None
    #: For a table that is not in memory, what reads its rows. ``table`` then has no blocks.
    parts: Any = None

    @property
    def task(self) -> str | None:
        if self.n_classes:
            return "classification"
        return None if self.numbers is None and self.parts is None else "regression"

    @property
    def row_weights(self) -> Array | None:
        """Weight times frequency, for what has one kind of weight only."""
        if self.weights is None or self.frequencies is None:
            return self.frequencies if self.weights is None else self.weights
        return self.weights * self.frequencies

    def metadata_only(self) -> "Data":
        """A light copy, without the table's values and the target."""
        table = Table(self.table.n_rows, self.table.n_columns, self.table.names)
        return replace(self, table=table, codes=None, numbers=None)

    def add_metadata(self, metadata: Metadata) -> None:
        n_rows = self.table.n_rows
        self.weights = read_weights("sample_weight", metadata.sample_weight, n_rows)
        self.frequencies = read_frequencies(metadata.frequency, n_rows)
        if (weights := self.row_weights) is not None and not weights.any():
            raise ValueError("Every row has a sample_weight or a frequency of zero.")
        self.group_column = group_column(metadata.groups, self.table)
        if metadata.groups is not None and self.group_column is None:
            self.groups = group_codes(metadata.groups, n_rows)


def read_data(
    X: Any,
    y: Any = None,
    metadata: Metadata = Metadata(),  # noqa: B008
    *,
    task: Any = "auto",
    categorical_features: Any = "from_dtype",
    exclude: Any = None,
) -> Data:
    """Read everything that ``fit`` is given. Rows match by position, never by index."""
    _checks.choice("task", task, ("auto", "classification", "regression"))
    data = Data(read_table(X, categorical_features, exclude=exclude))
    data.add_metadata(metadata)
    if y is not None:
        _add_target(data, read_vector("y", y), task)
    return data


def _add_target(data: Data, target: columns.Column, task: str) -> None:
    values = target.values
    check_length(values, data.table.n_rows)
    if (weights := data.row_weights) is not None:
        # Rows of weight 0 have vanished: whatever they hold, they add no class and no error.
        values = np.where(weights > 0, values, values[np.argmax(weights)])
    task = evident_task(target._replace(values=values), task)
    if task != "regression":
        distinct, codes = factorize(values)
        rows = data.frequencies
        if weights is not None:
            rows = (weights > 0) * (1 if rows is None else rows)
        counts = np.bincount(codes, rows)
        if task == "classification" or are_classes(distinct, counts):
            data.codes, data.n_classes = codes.astype(np.uint32), len(distinct)
            return
    data.numbers = np.ascontiguousarray(values, np.float64)


def check_length(y: Array, n_rows: int) -> None:
    if len(y) != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows but y has {len(y)}."
        )


def evident_task(target: columns.Column, task: str, first_row: int | None = 0) -> str:
    """Check the target's values. The task stays "auto" only if they are whole numbers."""
    values = target.values
    if not np.isfinite(values).all():
        row = np.argmin(np.isfinite(values))
        where = f"row {row} of a part" if first_row is None else f"row {first_row + row}"
        problem = "a missing label (NaN)" if np.isnan(values[row]) else "infinity (inf)"
        raise ValueError(f"y contains {problem} in {where}; drop such rows or fill them in.")
    if target.levels is not None:
        if task == "regression":
            raise ValueError("y holds text or categories, so task cannot be 'regression'.")
        return "classification"
    has_fractions = (
        task == "auto" and values.dtype.kind == "f" and (values != np.floor(values)).any()
    )
    return "regression" if has_fractions else task


def factorize(values: Array) -> tuple[Array, Array]:
    """``np.unique`` with the inverse, without sorting where the values are small codes."""
    if values.dtype.kind == "f" or values.min() < 0 or values.max() > len(values):
        return np.unique(values, return_inverse=True)
    present = np.bincount(values.astype(np.intp, copy=False)) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[values]


def are_classes(distinct: Array, counts: Array) -> bool:
    """Whether whole numbers are classes. Where that is a guess, it comes with a warning."""
    count = len(distinct)
    if count <= _SURELY_CLASSES:
        return True
    consecutive = distinct[0] in (0, 1) and distinct[-1] == distinct[0] + count - 1
    classes = bool(consecutive and counts.min() > 1)
    guess, other = ("classes", "regression") if classes else ("numbers", "classification")
    _checks.warn(
        f"y has {count} distinct whole values, which were taken as {guess}. Pass task={other!r} "
        "if that is wrong, or the other task to silence this warning."
    )
    return classes
