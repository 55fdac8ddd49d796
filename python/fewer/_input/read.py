"""Reads arrays, frames and sparse matrices as a :class:`Table`, and takes columns from them."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from fewer._input import columns
from fewer._input.table import Array, Table

#: Up to this many rows, copying a column costs less than the Python objects that would borrow it.
_SHORT = 500
#: Slicing a pandas frame costs as much as reading this many of its columns one by one.
_WIDE = 16


def is_frame(X: Any) -> bool:
    return not isinstance(X, np.ndarray) and nw.dependencies.is_into_dataframe(X)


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
    if is_frame(X):
        return nw.from_native(X, eager_only=True)[:, positions.tolist()].to_native()
    if sparse.issparse(X) and X.format not in ("csr", "csc"):
        X = X.tocsr()
    return X[:, positions]


def column_names(X: Any) -> list[Any] | None:
    try:
        return list(nw.from_native(X).columns) if is_frame(X) else None
    except nw.exceptions.DuplicateError as error:
        raise ValueError(f"{error}\nGive each column of X a name of its own.") from None


def feature_names(X: Any) -> list[Any]:
    """A frame's column labels, or else scikit-learn's names for positions."""
    return column_names(X) or [f"x{j}" for j in range(X.shape[1])]


def read_table(
    X: Any,
    categorical_features: Any = "from_dtype",
    origins: dict[int, Any] | None = None,
    exclude: Any = None,
) -> Table:
    """Borrow the numbers of ``X`` and encode the rest.

    With the ``origins`` of an earlier table, equal values read as equal numbers in both. A column
    in ``exclude`` that cannot be read is all gaps.
    """
    X = as_container(X)
    n_rows, n_columns = X.shape
    for count, unit in ((n_rows, "sample"), (n_columns, "feature")):
        if count == 0:
            raise ValueError(
                f"X has 0 {unit}(s) (shape={X.shape}) while a minimum of 1 is required."
            )
    table = Table(n_rows, n_columns, column_names(X))
    from_dtype = isinstance(categorical_features, str) and categorical_features == "from_dtype"
    if not from_dtype:
        table.categorical = table.positions("categorical_features", categorical_features)
    reader = _Reader(table, origins, exclude)
    if sparse.issparse(X):
        table.sparse = _compressed(X)
    elif isinstance(X, np.ndarray):
        reader.add_matrix(0, X)
    elif nw.dependencies.is_pandas_dataframe(X):
        reader.add_pandas(X)
    elif nw.dependencies.is_polars_dataframe(X):
        reader.add_polars(nw.dependencies.get_polars(), X)
    else:
        reader.add_arrow(nw.from_native(X, eager_only=True))
    table.categorical = sorted({*table.categorical, *table.levels})
    return table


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


def _compressed(X: Any) -> tuple[Array, Array, Array]:
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    matrix = X.tocsc()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return (
        np.ascontiguousarray(matrix.indptr, np.uintp),
        np.ascontiguousarray(matrix.indices, np.int32).view(np.uint32),
        np.ascontiguousarray(matrix.data, np.float64),
    )


def _runs(keys: Any) -> Iterator[tuple[Any, int, int]]:
    """Each run of equal keys, with its start and stop."""
    start = 0
    for key, run in itertools.groupby(keys):
        stop = start + len(list(run))
        yield key, start, stop
        start = stop


class _Reader:
    """Appends columns to a table from left to right, whole blocks at a time where it can."""

    def __init__(self, table: Table, origins: dict[int, Any] | None, exclude: Any) -> None:
        self.table = table
        self.origins = origins
        self.exclude = exclude
        self.labelled = set(table.categorical)

    def add_column(self, position: int, read: Callable[..., columns.Column], values: Any) -> None:
        origin = None if self.origins is None else self.origins.get(position, 0)
        try:
            column = read(values, position in self.labelled, origin)
        except (TypeError, ValueError, OverflowError) as error:
            if position not in self.table.positions("exclude", self.exclude):
                kind = TypeError if isinstance(error, TypeError) else ValueError
                problem = f"is out of range: {error}" if isinstance(error, OverflowError) else error
                raise kind(f"{self.table.describe(position)} {problem}.") from error
            column = columns.Column(np.full(self.table.n_rows, np.nan))
        self.add(position, column)

    def add(self, position: int, column: columns.Column) -> None:
        self.table.blocks.append(column.values[:, np.newaxis])
        if column.levels is not None:
            self.table.levels[position] = column.levels
        if column.origin is not None:
            self.table.origins[position] = column.origin

    def add_matrix(self, first: int, matrix: Array) -> None:
        width = matrix.shape[1]
        if matrix.dtype.kind in "biuf":
            special = columns.looks_huge(matrix)
            special[[j - first for j in self.origins or () if first <= j < first + width]] = True
            if self.labelled and matrix.dtype.kind != "f" and matrix.dtype.itemsize == 8:
                special |= columns.is_huge(matrix.min(axis=0)) | columns.is_huge(matrix.max(axis=0))
        else:
            special = np.ones(width, bool)
        runs = _runs(special.tolist()) if special.any() else [(False, 0, width)]
        for is_special, start, stop in runs:
            if not is_special:
                self.table.blocks.append(columns.native(matrix[:, start:stop]))
                continue
            for j in range(start, stop):
                self.add_column(first + j, columns.from_array, matrix[:, j])

    def add_pandas(self, frame: Any) -> None:
        dtypes = frame.dtypes.tolist()
        if all(type(dtype).__name__ == "SparseDtype" and dtype.fill_value == 0 for dtype in dtypes):
            self.table.sparse = _compressed(frame.sparse.to_coo())
            return
        plain = [dtype.str if isinstance(dtype, np.dtype) else None for dtype in dtypes]
        runs = list(_runs(plain))
        if len(runs) > 1 and len(dtypes) <= _WIDE * len(runs):
            runs = [(None, 0, len(dtypes))]
        for shared, start, stop in runs:
            part = frame if len(runs) == 1 else frame.iloc[:, start:stop]
            is_wide = len(runs) == 1 or stop - start > _WIDE
            if shared and is_wide and (len(part) <= _SHORT or _is_one_block(part)):
                self.add_matrix(start, part.to_numpy())
                continue
            for position, (_, series) in enumerate(part.items(), start):
                if plain[position] is not None:
                    self.add_column(position, columns.from_array, series.to_numpy())
                elif dtypes[position].name in ("str", "string", "category"):
                    self.add(position, columns.from_pandas_text(series))
                else:
                    self._add_series(position, series)

    def add_polars(self, polars: Any, frame: Any) -> None:
        dtypes = frame.dtypes
        if len(frame) <= _SHORT and len(set(dtypes)) == 1 and dtypes[0].is_float():
            return self.add_matrix(0, frame.to_numpy())
        whole = (polars.Int64, polars.Int32, polars.Int16, polars.Int8, polars.UInt8)
        labelled = (polars.String, polars.Categorical, polars.Enum)
        text = [j for j, dtype in enumerate(dtypes) if type(dtype) in labelled]
        coded = columns.from_polars_text(polars, frame[:, text]) if text else []
        by_position = dict(zip(text, coded, strict=True))
        parts = frame.get_columns()
        # This is several times faster than what to_numpy does about gaps.
        if gappy := [
            j for j, part in enumerate(parts) if part.has_nulls() and dtypes[j].is_float()
        ]:
            parts = frame.with_columns(polars.nth(gappy).fill_null(np.nan)).get_columns()
        for position, series in enumerate(parts):
            dtype = dtypes[position]
            if position in by_position:
                self.add(position, by_position[position])
            elif dtype.is_float() or (type(dtype) in whole and not series.has_nulls()):
                self.add_column(position, columns.from_array, series.to_numpy())
            else:
                self._add_series(position, series)

    def add_arrow(self, frame: nw.DataFrame[Any]) -> None:
        parts = zip(frame.schema.values(), frame.to_native().columns, strict=True)
        for position, (dtype, part) in enumerate(parts):
            if dtype.is_float() or (dtype.is_integer() and not part.null_count):
                self.add_column(position, columns.from_array, part.to_numpy())
            else:
                self._add_series(position, part)

    def _add_series(self, position: int, series: Any) -> None:
        self.add_column(position, columns.from_series, nw.from_native(series, series_only=True))


def _is_one_block(frame: Any) -> bool:
    """Whether ``to_numpy`` of a pandas frame gives a view and not a copy."""
    return np.may_share_memory(frame.iloc[:1].to_numpy(), frame.iloc[:1, 0].to_numpy())
