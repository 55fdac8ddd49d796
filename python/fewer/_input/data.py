"""Reads the target, and joins it and the rows' metadata to the table."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import narwhals.stable.v2 as nw
import numpy as np

from fewer import _checks
from fewer._input import columns, target
from fewer._input.metadata import (
    Metadata,
    group_codes,
    group_column,
    read_frequencies,
    read_weights,
)
from fewer._input.read import read_table, read_vector
from fewer._input.table import Array, Table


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
    #: The label of each code.
    classes: list[Any] | None = None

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
    formats: Literal["all", "values", "none"] = "all",
    merge_labels: bool = True,
) -> Data:
    """Read everything that ``fit`` is given. Rows match by position, never by index."""
    _checks.choice("task", task, ("auto", "classification", "regression"))
    data = Data(read_table(X, categorical_features, exclude=exclude, formats=formats))
    data.add_metadata(metadata)
    if y is not None:
        _add_target(data, read_vector("y", y), task, merge_labels)
    for name, values in {"y": y, **metadata._asdict()}.items():
        _warn_if_reordered(X, name, values)
    return data


def _add_target(data: Data, y: columns.Column, task: str, merge: bool) -> None:
    target.check_length(y.values, data.table.n_rows)
    rows = data.frequencies
    if (weights := data.row_weights) is not None:
        # Rows of weight 0 have vanished: whatever they hold, they add no class and no error.
        y = y._replace(values=np.where(weights > 0, y.values, y.values[np.argmax(weights)]))
        rows = (weights > 0) * (1 if rows is None else rows)
    target.check_finite(y.values)
    values = y.values
    if y.levels is not None or not target.is_plainly_numbers(values, task):
        labels, places = target.distinct(y)
        counts = np.bincount(places, rows)
        values, data.classes = target.resolve(labels, counts, task, is_text=y.is_text, merge=merge)
        values = values[places]
    if data.classes is None:
        data.numbers = np.ascontiguousarray(values, np.float64)
    else:
        data.codes, data.n_classes = values.astype(np.uint32), len(data.classes)


def _warn_if_reordered(X: Any, name: str, values: Any) -> None:
    is_pandas = nw.dependencies.is_pandas_series(values) or nw.dependencies.is_pandas_dataframe(
        values
    )
    if not (is_pandas and nw.dependencies.is_pandas_dataframe(X)) or X.index.equals(values.index):
        return
    if (
        X.index.nlevels == values.index.nlevels
        and X.index.isin(values.index).all()
        and values.index.isin(X.index).all()
    ):
        _checks.warn(
            f"X and {name} have the same index labels in another order, and rows are matched by "
            f"position. To match them by label, pass {name}.loc[X.index]."
        )
