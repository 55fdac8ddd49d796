"""Tells arrays, frames and sparse matrices apart, and takes columns from them."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from fewer._input.table import Array


def is_frame(X: Any) -> bool:
    return not isinstance(X, np.ndarray) and nw.dependencies.is_into_dataframe(X)


def is_record_batch(X: Any) -> bool:
    return isinstance(X, getattr(nw.dependencies.get_pyarrow(), "RecordBatch", ()))


def as_array(values: Any) -> Array:
    """As ``np.asarray``, but masked values become gaps, and numbers beside text stay numbers."""
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float if values.dtype.kind in "biuf" else object), np.nan)
    array = np.asarray(values)
    is_mixed = array.dtype.kind in "US" and not isinstance(values, np.ndarray)
    return np.asarray(values, dtype=object) if is_mixed else array


def as_container(X: Any) -> Any:
    """``X`` itself if it is a frame, sparse matrix or array, or else as an array. Always 2-D."""
    given = type(X).__name__
    if is_record_batch(X):
        return nw.dependencies.get_pyarrow().Table.from_batches([X])
    if not (is_frame(X) or sparse.issparse(X)):
        X = as_array(X)
    if not X.shape:
        raise ValueError(
            f"Expected a 2D table (an array, a data frame or a sparse matrix), got {given} instead."
        )
    if len(X.shape) != 2:
        raise ValueError(
            f"Expected a 2D table, got {len(X.shape)} dimension(s) instead. Reshape your data with "
            "X.reshape(-1, 1) if it is one column, or pass a data frame."
        )
    return X


def take_columns(X: Any, positions: Array) -> Any:
    """Some columns of a container, in the same container and dtypes."""
    if nw.dependencies.is_pandas_like_dataframe(X):
        return X.iloc[:, positions]
    if nw.dependencies.is_pyarrow_table(X) or is_record_batch(X):
        return X.select(positions.tolist())
    if is_frame(X):
        return nw.from_native(X, eager_only=True)[:, positions.tolist()].to_native()
    if sparse.issparse(X) and X.format not in ("csr", "csc"):
        X = X.tocsr()
    return X[:, positions]


def column_names(X: Any) -> list[Any] | None:
    if is_record_batch(X):
        X = as_container(X)
    try:
        return list(nw.from_native(X).columns) if is_frame(X) else None
    except nw.exceptions.DuplicateError as error:
        raise ValueError(f"{error}\nGive each column of X a name of its own.") from None


def feature_names(X: Any) -> list[Any]:
    """A frame's column labels, or else scikit-learn's names for positions."""
    return column_names(X) or [f"x{j}" for j in range(X.shape[1])]


def as_frame_of(X: Any, library: str) -> Any:
    """A frame in "pandas" or "polars", with its dtypes; anything else as it is."""
    if library not in ("pandas", "polars") or not (is_frame(X) or is_record_batch(X)):
        return X
    X = as_container(X)
    if nw.dependencies.is_pandas_like_dataframe(X):
        return X
    frame = nw.from_native(X, eager_only=True)
    return frame.to_pandas() if library == "pandas" else frame.to_polars()
