"""Reads arrays, frames and sparse matrices as a :class:`Table`."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, Literal

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from fewer import _core
from fewer._input import columns, text
from fewer._input.containers import as_array, as_container, column_names, is_frame
from fewer._input.table import Array, Table

#: Up to this many rows, copying a column costs less than the Python objects that would borrow it.
_SHORT = 500
#: Slicing a pandas frame costs as much as reading this many of its columns one by one.
_WIDE = 16
#: More distinct labels than this are dear to turn into Python strings.
_MANY = 2000


def read_table(
    X: Any,
    categorical_features: Any = "from_dtype",
    *,
    exclude: Any = None,
    like: Table | None = None,
    formats: Literal["all", "values", "none"] = "all",
) -> Table:
    """Borrow the numbers of ``X`` and encode the rest.

    Equal values read as equal numbers here and in a table that this one is ``like``. A column in
    ``exclude`` that cannot be read is all gaps. Text is read as what it spells, or only if that is
    "values" (numbers and dates), or never.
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
        table.labelled = table.positions("categorical_features", categorical_features)
    reader = _Reader(table, like, exclude, formats)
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
    table.categorical = sorted({*table.labelled, *table.levels})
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

    def __init__(self, table: Table, like: Table | None, exclude: Any, formats: str) -> None:
        self.table = table
        self.like = like
        self.origins = None if like is None else like.origins
        self.exclude = exclude
        self.formats = formats
        self.labelled = set(table.labelled)

    def add_column(self, position: int, read: Callable[..., columns.Column], values: Any) -> None:
        origin = None if self.origins is None else self.origins.get(position, 0)
        try:
            column = read(values, position in self.labelled, origin)
            if column.levels is not None and self._may_spell(position):
                column = self._spelled(position, column, origin)
        except (TypeError, ValueError, OverflowError) as error:
            if position not in self.table.positions("exclude", self.exclude):
                kind = TypeError if isinstance(error, TypeError) else ValueError
                problem = f"is out of range: {error}" if isinstance(error, OverflowError) else error
                raise kind(f"{self.table.describe(position)} {problem}.") from error
            column = columns.Column(np.full(self.table.n_rows, np.nan))
        self.table.blocks.append(column.values[:, np.newaxis])
        if column.levels is not None:
            self.table.levels[position] = column.levels
        if column.origin is not None:
            self.table.origins[position] = column.origin
        if column.kind is not None:
            self.table.kinds[position] = column.kind

    def _add_coded(self, position: int, column: columns.Column) -> None:
        self.add_column(position, lambda coded, *_: coded, column)

    def _may_spell(self, position: int) -> bool:
        if self.formats == "none" or position in self.labelled:
            return False
        return self.like is None or position in self.like.readings

    def _reading(self, position: int, texts: list[str]) -> text.Reading:
        if self.like is not None:
            return self.like.readings[position]
        self.table.evidence[position] = _core.TextEvidence(texts)
        return text.Reading(*self.table.evidence[position].meaning())

    def _spelled(self, position: int, column: columns.Column, origin: Any) -> columns.Column:
        if self.like is None and len(column.levels) > max(_MANY, 0.95 * len(column.values)):
            # Where nearly every row has a label of its own, the first ones settle it.
            first = text.spellings(column._replace(levels=column.levels[:_MANY]))
            if _core.TextEvidence(first).is_final():
                self.table.readings[position] = reading = self._reading(position, first)
                if doubt := text.doubt(first, reading):
                    self.table.doubts[position] = doubt
                return column
        texts = text.spellings(column)
        reading = self._reading(position, texts)
        if self.formats == "values" and not (reading.has_values or reading.is_ambiguous):
            return column
        self.table.readings[position] = reading
        if reading.is_ambiguous:
            self.table.doubts[position] = text.ambiguity(texts, reading)
        elif column.is_text and (doubt := text.doubt(texts, reading)):
            self.table.doubts[position] = doubt
        return text.interpret(column, texts, reading, origin)

    def add_matrix(self, first: int, matrix: Array) -> None:
        width = matrix.shape[1]
        if matrix.dtype.kind == "b":
            self.table.kinds |= dict.fromkeys(range(first, first + width), "booleans")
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
            numbers = nw.dependencies.get_pandas().SparseDtype(np.float64, 0)
            self.table.sparse = _compressed(frame.astype(numbers).sparse.to_coo())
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
                    self._add_coded(position, columns.from_pandas_text(series))
                else:
                    self._add_series(position, series)

    def add_polars(self, polars: Any, frame: Any) -> None:
        dtypes = frame.dtypes
        if len(frame) <= _SHORT and len(set(dtypes)) == 1 and dtypes[0].is_float():
            return self.add_matrix(0, frame.to_numpy())
        whole = (polars.Int64, polars.Int32, polars.Int16, polars.Int8, polars.UInt8)
        labelled = (polars.String, polars.Categorical, polars.Enum)
        texts = [j for j, dtype in enumerate(dtypes) if type(dtype) in labelled]
        coded = columns.from_polars_text(polars, frame[:, texts]) if texts else []
        by_position = dict(zip(texts, coded, strict=True))
        parts = frame.get_columns()
        # This is several times faster than what to_numpy does about gaps.
        if gappy := [
            j for j, part in enumerate(parts) if part.has_nulls() and dtypes[j].is_float()
        ]:
            parts = frame.with_columns(polars.nth(gappy).fill_null(np.nan)).get_columns()
        for position, series in enumerate(parts):
            dtype = dtypes[position]
            if position in by_position:
                self._add_coded(position, by_position[position])
            elif dtype.is_float() or (type(dtype) in whole and not series.has_nulls()):
                self.add_column(position, columns.from_array, series.to_numpy())
            else:
                self._add_series(position, series)

    def add_arrow(self, frame: nw.DataFrame[Any]) -> None:
        parts = zip(frame.schema.values(), frame.to_native().columns, strict=True)
        for position, (dtype, part) in enumerate(parts):
            if dtype == nw.String and (numbers := self._plain_numbers(position, part)) is not None:
                self._add_series(position, numbers)
            elif dtype.is_float() or (dtype.is_integer() and not part.null_count):
                self.add_column(position, columns.from_array, part.to_numpy())
            else:
                self._add_series(position, part)

    def _plain_numbers(self, position: int, strings: Any) -> Any:
        if not self._may_spell(position) or (found := text.plain_numbers(strings)) is None:
            return None
        if (reading := self._reading(position, found[1])).format != "decimal point":
            return None
        self.table.readings[position] = reading
        return found[0]

    def _add_series(self, position: int, series: Any) -> None:
        self.add_column(position, columns.from_series, nw.from_native(series, series_only=True))


def _is_one_block(frame: Any) -> bool:
    """Whether ``to_numpy`` of a pandas frame gives a view and not a copy."""
    return np.may_share_memory(frame.iloc[:1].to_numpy(), frame.iloc[:1, 0].to_numpy())
