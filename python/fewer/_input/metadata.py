"""Reads what is said of each row beside the target: its weight, its frequency and its group."""

from typing import Any, NamedTuple

import numpy as np

from fewer import _checks
from fewer._input.columns import as_list
from fewer._input.containers import as_array
from fewer._input.read import read_vector
from fewer._input.table import Array, Table


class Metadata(NamedTuple):
    """Those arguments of ``fit``, as the user gave them."""

    sample_weight: Any = None
    frequency: Any = None
    groups: Any = None


def read_weights(name: str, values: Any, n_rows: int) -> Array | None:
    if values is None:
        return None
    try:
        weights = np.asarray(as_array(values), np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a number for each row: {error}.") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} has shape {weights.shape}, but X has {n_rows} rows.")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError(f"{name} must be finite and not negative.")
    if not weights.any():
        raise ValueError(f"Every {name} is zero; at least one weight must be positive.")
    return np.ascontiguousarray(weights)


def read_frequencies(values: Any, n_rows: int) -> Array | None:
    frequencies = read_weights("frequency", values, n_rows)
    if frequencies is not None and (fractions := frequencies % 1).any():
        row = np.argmax(fractions > 0)
        raise ValueError(
            f"frequency counts rows, so it must be whole; row {row} has {frequencies[row]}. "
            "To say how much a row matters, use sample_weight."
        )
    return frequencies


def group_column(groups: Any, table: Table) -> int | None:
    """The position of the column that ``groups`` names, unless it is an array or None."""
    is_column = isinstance(groups, str) or _checks.is_whole(groups)
    return table.positions("groups", [groups])[0] if is_column else None


def group_codes(groups: Any, n_rows: int) -> Array:
    """Codes in the sorted order of the labels, so that splitters deal them as they would those."""
    column = read_vector("groups", groups, as_labels=True)
    values = column.values
    if len(values) != n_rows:
        raise ValueError(f"groups has {len(values)} values, but X has {n_rows} rows.")
    if np.isnan(values).any():
        raise ValueError(f"groups has a missing value in row {np.argmax(np.isnan(values))}.")
    if column.levels is None:
        return np.unique(values, return_inverse=True)[1].astype(np.uint32)
    # Labels of several types have no order, but their text has.
    ranks = np.argsort(np.argsort(as_array(as_list(column.levels)).astype(str), kind="stable"))
    return ranks.astype(np.uint32)[values]
