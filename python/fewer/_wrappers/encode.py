"""Turns a raw table into the finite numbers that the default models need."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, maxabs_scale

from fewer._input import Table
from fewer._input.table import Array

#: A category has at most this many indicators; its rarest levels share the last.
_MOST_INDICATORS = 32


class Encoded(NamedTuple):
    """A matrix, and for each of its columns the user's column that it stands for, ascending."""

    X: Any
    owners: Array

    @classmethod
    def unchanged(cls, X: Any) -> "Encoded":
        return cls(X, np.arange(X.shape[1]))

    def of(self, columns: Any) -> Array:
        """The matrix's columns for some of the user's."""
        return np.flatnonzero(np.isin(self.owners, columns))


def encode(table: Table, exclude: list[int]) -> Encoded:
    """Categories become indicators. Gaps become the median, with an indicator beside it."""
    if table.sparse is not None:
        starts, rows, values = table.sparse
        shape = (table.n_rows, table.n_columns)
        X = sparse.csc_matrix((values, rows.view(np.int32), starts.astype(np.int64)), shape)
        if not table.categorical and not np.isnan(values).any():
            return Encoded.unchanged(X)
        X = X.toarray()
    else:
        X = table.blocks[0] if len(table.blocks) == 1 else np.hstack(table.blocks, dtype=np.float64)
    is_category = np.isin(np.arange(table.n_columns), table.categorical)
    has_gaps = np.isnan(X.min(axis=0)) & ~is_category
    is_category[exclude] = has_gaps[exclude] = False
    if not (is_category.any() or has_gaps.any()):
        return Encoded.unchanged(X)
    plain, gapped, categories = map(
        np.flatnonzero, (~is_category & ~has_gaps, has_gaps, is_category)
    )
    parts, owners = [X[:, plain]], [plain]
    if len(gapped):
        imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        parts.append(imputer.set_output(transform="default").fit_transform(X[:, gapped]))
        owners += [gapped, gapped]
    encoder = OneHotEncoder(
        drop="if_binary", sparse_output=False, min_frequency=2, max_categories=_MOST_INDICATORS
    ).set_output(transform="default")
    for column in categories:
        parts.append(encoder.fit_transform(X[:, [column]]))
        owners.append(np.full(parts[-1].shape[1], column))
    order = np.argsort(np.concatenate(owners), kind="stable")
    return Encoded(np.hstack(parts, dtype=np.float64)[:, order], np.concatenate(owners)[order])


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
