"""Turns a raw table into the finite numbers that the default models need."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import maxabs_scale

from fewer._input import Table
from fewer._input.table import Array

#: A category has at most this many indicators; its rarest levels share the last.
_MOST_INDICATORS = 32
#: A value is wild if it lies this many spans beyond the span of all but two tails of this share.
_REACH, _TAIL = 3, 0.05


class Encoded(NamedTuple):
    """A matrix, and for each of its columns the user's column that it stands for, ascending."""

    X: Any
    owners: Array
    #: Whether other rows would have given another matrix.
    is_learned: bool = False

    @classmethod
    def unchanged(cls, X: Any) -> "Encoded":
        return cls(X, np.arange(X.shape[1]))

    def of(self, columns: Any) -> Array:
        """The matrix's columns for some of the user's."""
        return np.flatnonzero(np.isin(self.owners, columns))


def encode(table: Table, exclude: list[int], weights: Array | None = None) -> Encoded:
    """Categories become indicators. Gaps become the median, with an indicator beside it, and wild
    values are clipped. All that is learned from the rows of positive weight.
    """
    if table.sparse is not None:
        starts, rows, values = table.sparse
        shape = (table.n_rows, table.n_columns)
        X = sparse.csc_matrix((values, rows.view(np.int32), starts.astype(np.int64)), shape)
        if not table.categorical and not np.isnan(values).any():
            return Encoded.unchanged(X)
        X = X.toarray()
    else:
        X = table.blocks[0] if len(table.blocks) == 1 else np.hstack(table.blocks, dtype=np.float64)
    weights = np.ones(len(X)) if weights is None else weights
    is_category = np.isin(np.arange(table.n_columns), table.categorical)
    is_special = is_category | ~_is_tame(X)
    is_special[exclude] = False
    if not is_special.any():
        return Encoded.unchanged(X)
    parts, owners = [X[:, ~is_special]], [np.flatnonzero(~is_special)]
    for j in np.flatnonzero(is_special):
        parts.append(
            (_indicators if is_category[j] else _filled)(X[:, j].astype(np.float64), weights)
        )
        owners.append(np.full(parts[-1].shape[1], j))
    order = np.argsort(np.concatenate(owners), kind="stable")
    return Encoded(
        np.hstack(parts, dtype=np.float64)[:, order], np.concatenate(owners)[order], True
    )


def _is_tame(X: Array) -> Array:
    """Whether each column lacks gaps, and has no value that alone makes much of its variance."""
    with np.errstate(all="ignore"):
        mean = X.mean(axis=0, dtype=np.float64)
        farthest = np.maximum(X.max(axis=0) - mean, mean - X.min(axis=0))
        return farthest <= min(8, 0.8 * np.sqrt(len(X))) * X.std(axis=0, dtype=np.float64)


def _filled(values: Array, weights: Array) -> Array:
    is_missing = np.isnan(values)
    known = np.flatnonzero(~is_missing & (weights > 0))
    known = known[np.argsort(values[known])]
    if not len(known):
        return is_missing[:, np.newaxis]
    before = np.cumsum(weights[known])
    places = np.searchsorted(before, before[-1] * np.array([_TAIL, 0.5, 1 - _TAIL]))
    low, median, high = values[known[places]]
    if high > low:
        values = values.clip(low - _REACH * (high - low), high + _REACH * (high - low))
    values = np.where(is_missing, median, values)
    return np.column_stack([values, is_missing] if is_missing.any() else [values])


def _indicators(values: Array, weights: Array) -> Array:
    """One for each common level, and one for all others; of just two, only one."""
    codes = np.unique(values, return_inverse=True)[1]
    totals, counts = np.bincount(codes, weights), np.bincount(codes, weights > 0)
    common = np.argsort(-totals, kind="stable")
    common = common[counts[common] > 1]
    is_all = len(common) == np.count_nonzero(counts) and len(common) <= _MOST_INDICATORS
    found = codes[:, np.newaxis] == np.sort(common if is_all else common[: _MOST_INDICATORS - 1])
    found = found if is_all else np.column_stack([found, ~found.any(axis=1)])
    return found[:, 1:] if found.shape[1] == 2 else found


def in_own_units(X: Any) -> Any:
    """Columns around 0 with a spread near 1, whatever their outliers.

    Trees round values to float32, and take gaps below 1e-7 or a tiny variance of y for nothing.
    """
    if sparse.issparse(X):
        return maxabs_scale(X)
    sample = X[:: len(X) // 256 + 1].astype(np.float64)
    with np.errstate(over="ignore"):
        centre = np.quantile(sample, 0.5, axis=0, method="lower")
        spread = np.quantile(np.abs(sample - centre), 0.75, axis=0, method="lower")
        X = X - centre
        spread[spread == 0] = np.abs(X[:, spread == 0]).max(axis=0)
        X /= np.where(spread > 0, spread, 1)
    return X.clip(-1e30, 1e30, out=X)
