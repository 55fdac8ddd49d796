"""Reads the target and the weights, and joins them to the table."""

from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from fewer import _checks
from fewer._input import columns
from fewer._input.read import as_array, is_frame, read_table
from fewer._input.table import Array, Table

#: Up to this many distinct whole numbers are classes without a doubt.
_SURELY_CLASSES = 20


@dataclass
class Data:
    """A table with its target, either class ``codes`` or ``numbers``, and its weights."""

    table: Table
    codes: Array | None = None
    n_classes: int = 0
    numbers: Array | None = None
    weights: Array | None = None
    #: For a table that is not in memory, what reads its rows. ``table`` then has no blocks.
    parts: Any = None

    @property
    def task(self) -> str | None:
        if self.n_classes:
            return "classification"
        return None if self.numbers is None and self.parts is None else "regression"


def read_data(
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    task: Any = "auto",
    categorical_features: Any = "from_dtype",
    exclude: Any = None,
) -> Data:
    """Read everything that ``fit`` is given. Rows match by position, never by index."""
    _checks.choice("task", task, ("auto", "classification", "regression"))
    table = read_table(X, categorical_features, exclude=exclude)
    data = Data(table, weights=read_weights(sample_weight, table.n_rows))
    if y is not None:
        _add_target(data, read_vector("y", y), task)
    return data


def read_weights(sample_weight: Any, n_rows: int) -> Array | None:
    if sample_weight is None:
        return None
    try:
        weights = np.asarray(as_array(sample_weight), np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must be a number for each row: {error}.") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero; at least one weight must be positive.")
    return np.ascontiguousarray(weights)


def read_vector(
    name: str, values: Any, origin: Any = None, as_labels: bool = False
) -> columns.Column:
    """Read one column that came as a list, array, series or one-column table."""
    if sparse.issparse(values):
        raise TypeError(f"{name} must be a dense column; got a sparse matrix.")
    if is_frame(values) and values.shape[1] == 1:
        values = nw.from_native(values, eager_only=True)[:, 0]
    if isinstance(values, str):
        raise TypeError(f"{name} must be a column; only a lazy table takes a name ({values!r}).")
    series = nw.from_native(values, series_only=True, pass_through=True)
    try:
        if isinstance(series, nw.Series):
            return columns.from_series(series, as_labels, origin)
        array = as_array(values)
        if array.ndim == 2 and array.shape[1] == 1:
            array = array[:, 0]
        if array.ndim != 1:
            raise ValueError(f"should be a 1d array, got an array of shape {array.shape} instead")
        return columns.from_array(array, as_labels, origin)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} {error}.") from error


def _add_target(data: Data, target: columns.Column, task: str) -> None:
    values = target.values
    check_length(values, data.table.n_rows)
    if data.weights is not None:
        # Rows of weight 0 have vanished: whatever they hold, they add no class and no error.
        values = np.where(data.weights > 0, values, values[np.argmax(data.weights)])
    task = evident_task(target._replace(values=values), task)
    if task != "regression":
        distinct, codes = factorize(values)
        counts = np.bincount(codes if data.weights is None else codes[data.weights > 0])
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
