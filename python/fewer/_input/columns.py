"""Turns one column of any kind into numbers."""

import datetime
import decimal
import numbers
from collections.abc import Iterable
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from fewer._input.table import Array

#: Up to here every whole number is exact as a float64.
EXACT = 2**53

_NUMBERS = (numbers.Real, decimal.Decimal, np.bool_)


class Column(NamedTuple):
    """Numbers with NaN for gaps. With ``levels`` they are codes of those labels."""

    values: Array
    levels: Any = None
    origin: Any = None
    #: Whether the levels are text, which may spell something, and not those of a category.
    is_text: bool = False
    #: "booleans" or "times", where the numbers stand for those.
    kind: str | None = None


def by_level(column: Column, values: Array, missing: Any) -> Array:
    """For each row, the one of ``values`` that belongs to its level."""
    codes = column.values
    if codes.dtype.kind == "f":
        codes = np.where(np.isnan(codes), -1, codes).astype(np.intp)
    return np.append(values, missing)[codes]


def as_list(levels: Any) -> list[Any]:
    """The ``levels`` of a column as Python objects."""
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(levels, method):
            return getattr(levels, method)()
    return levels


def native(values: Array) -> Array:
    """Numbers in a type that the crate reads; a copy only for exotic types and alignments."""
    if values.dtype.kind == "b":
        return values.view(np.uint8)
    dtype = values.dtype.newbyteorder("=")
    if dtype.kind == "f" and dtype.itemsize not in (4, 8):
        dtype = np.dtype(np.float32 if dtype.itemsize < 4 else np.float64)
    if dtype != values.dtype or not values.flags.aligned:
        return values.astype(dtype)
    return values


def is_huge(values: Array) -> Array:
    """Which integers would lose digits as a float64, or have neighbours that would."""
    if values.dtype.kind not in "iu" or values.dtype.itemsize < 8:
        return np.zeros(values.shape, bool)
    return np.abs(values.astype(np.float64)) >= EXACT // 2


def looks_huge(values: Array) -> Any:
    """Whether each column has a huge integer in one of a few rows."""
    return is_huge(values[:: len(values) // 8 + 1]).any(axis=0)


def from_array(values: Array, as_labels: bool = False, origin: Any = None) -> Column:
    """Read a one-dimensional array. Text is always labels, and numbers are if ``as_labels``.

    Times and huge integers are measured from ``origin``, or else from the lowest of them.
    """
    kind = values.dtype.kind
    if kind == "c":
        raise ValueError("holds complex numbers. Complex data not supported")
    if kind == "V":
        raise ValueError(f"holds records ({values.dtype}); pass one field of them")
    if kind in "mM":
        return _from_times(values, as_labels, origin)._replace(kind="times")
    if kind not in "biuf":
        return _from_objects(values.tolist(), as_labels, origin)
    if as_labels and is_huge(values).any():
        levels, codes = np.unique(values, return_inverse=True)
        return Column(codes, levels)
    if origin is None and looks_huge(values):
        origin = int(values.min())
        if int(values.max()) - origin > EXACT:
            # Not all digits can stay, and a stray 0 must not cost the other rows theirs.
            origin = int(np.partition(values, len(values) // 2)[len(values) // 2])
    if not isinstance(origin, int) or origin == 0:
        return Column(native(values), kind="booleans" if kind == "b" else None)
    return Column(values - float(origin) if kind == "f" else _since(values, origin), origin=origin)


def _since(integers: Array, origin: int) -> Array:
    """``integers - origin`` as floats. Unsigned arithmetic wraps, and so gets distances right."""
    distance = integers.astype(np.uint64) - np.uint64(origin % 2**64)
    return np.where(integers >= origin, distance, -(-distance).astype(np.float64))


def from_series(series: nw.Series[Any], as_labels: bool = False, origin: Any = None) -> Column:
    """Read a pandas, polars or Arrow column."""
    dtype = series.dtype
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        return _from_text(series)
    if dtype.is_nested():
        raise TypeError(f"holds nested values ({dtype}); unpack or exclude it")
    if dtype in (nw.Int128, nw.UInt128):
        return _from_objects(series.to_list(), as_labels, origin)
    if dtype == nw.Unknown and str(getattr(series.to_native(), "dtype", "")).startswith("period"):
        return from_array(series.to_native().dt.to_timestamp().to_numpy(), as_labels, origin)
    if dtype == nw.Unknown and "month_day_nano" in str(getattr(series.to_native(), "type", "")):
        return _from_objects([_duration(each) for each in series.to_list()], as_labels, origin)
    if dtype.is_integer() and series.null_count():
        present = ~series.is_null().to_numpy()
        return _with_gaps(from_array(series.drop_nulls().to_numpy(), as_labels, origin), present)
    if dtype == nw.Boolean and series.null_count():
        return from_series(series.cast(nw.Int8), as_labels)._replace(kind="booleans")
    if dtype == nw.Decimal:
        numbers = series.cast(nw.Float64)
        if (numbers.abs() >= EXACT // 2).any():
            return _from_objects(series.to_list(), as_labels, origin)
        series = numbers
    elif isinstance(dtype, nw.Datetime) and dtype.time_zone is not None:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return from_array(series.to_numpy(), as_labels, origin)


def _duration(interval: Any) -> datetime.timedelta | None:
    """An SQL interval, in which a month has 30 days."""
    return interval and datetime.timedelta(30 * interval[0] + interval[1], interval[2] / 1e9)


def _from_text(series: nw.Series[Any]) -> Column:
    """Code labels in order of first appearance, by the frame library's own hashing."""
    column = series.to_native()
    if series.implementation.is_pandas_like():
        return from_pandas_text(column)
    if series.implementation.is_polars():
        return from_polars_text(nw.get_native_namespace(series), column.to_frame())[0]
    is_text = not hasattr(column.type, "value_type")
    pyarrow = nw.get_native_namespace(series)
    if not is_text:
        # Arrow can look up no string views, which is what polars hands it.
        kind = column.type.value_type
        kind = pyarrow.large_string() if pyarrow.types.is_string_view(kind) else kind
        chunks = [chunk.dictionary.cast(kind).take(chunk.indices) for chunk in column.chunks]
        column = pyarrow.chunked_array(chunks, kind)
    encoded = column.dictionary_encode().combine_chunks()
    return coded(encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary, is_text)


def from_pandas_text(series: Any) -> Column:
    codes, levels = series.array.factorize()
    return coded(codes, levels, series.dtype.name != "category")


def from_polars_text(polars: Any, frame: Any) -> list[Column]:
    """All columns in two queries, since a query costs more than a short column does."""
    text = [polars.nth(j).cast(polars.String) for j in range(frame.width)]
    distinct = frame.select(one.drop_nulls().unique(maintain_order=True).implode() for one in text)
    levels = [column[0] for column in distinct]
    codes = frame.select(
        one.cast(polars.Enum(labels)).to_physical().cast(polars.Int32).fill_null(-1)
        for one, labels in zip(text, levels, strict=True)
    )
    return [
        coded(one.to_numpy(), labels, dtype == polars.String)
        for one, labels, dtype in zip(codes, levels, frame.dtypes, strict=True)
    ]


def coded(codes: Array, levels: Any, is_text: bool = False) -> Column:
    """Codes in which -1 is a gap."""
    if codes.min(initial=0) >= 0:
        return Column(codes, levels, is_text=is_text)
    values = codes.astype(np.float32 if len(levels) <= 2**24 else np.float64)
    values[codes < 0] = np.nan
    return Column(values, levels, is_text=is_text)


def _from_times(values: Array, as_labels: bool, origin: Any) -> Column:
    """Dates and durations become seconds since the earliest, which keeps nanoseconds apart."""
    present = ~np.isnat(values)
    if as_labels:
        levels, codes = np.unique(values[present], return_inverse=True)
        return _with_gaps(Column(codes, levels), present)
    if not present.any():
        return Column(np.full(len(values), np.nan))
    if np.datetime_data(values.dtype)[0] in ("Y", "M"):
        values = values.astype(f"{values.dtype.kind}8[D]")
    if origin is None:
        origin = values[present].min()
    elif isinstance(origin, int):
        origin = np.zeros((), values.dtype)[()]
    common = np.promote_types(values.dtype, origin.dtype)
    ticks = _since(values.astype(common).view(np.int64), int(origin.astype(common).view(np.int64)))
    unit, count = np.datetime_data(common)
    per_second = np.timedelta64(1, "s") / np.array(count, f"m8[{unit}]")
    return Column(np.where(present, ticks / per_second, np.nan), origin=origin)


def _from_objects(values: list[Any], as_labels: bool, origin: Any) -> Column:
    """Python objects are numbers or times if all of them are, and labels otherwise."""
    kinds = set(map(type, values))
    if kinds <= {float, type(None)}:
        return from_array(np.array(values, np.float64), as_labels, origin)
    try:
        levels = [value for value in dict.fromkeys(values) if not _is_gap(value)]
    except TypeError as error:
        raise TypeError(
            f"holds values that are neither numbers, text nor dates ({error})"
        ) from None
    code = {level: position for position, level in enumerate(levels)}
    codes = np.fromiter(map(code.get, values, [-1] * len(values)), np.int64, len(values))
    typed = _typed(levels)
    if typed is None:
        is_text = all(issubclass(kind, (str, *_NUMBERS)) for kind in set(map(type, levels)))
        return coded(codes, levels, is_text)
    present = codes >= 0
    return _with_gaps(from_array(typed[codes[present]], as_labels, origin), present)


def _is_gap(value: Any) -> bool:
    """None, NaN, NaT and pandas' NA, which is the one whose comparisons are not booleans."""
    equal = value == value
    return value is None or not (equal is True or equal is np.True_)


def _typed(values: list[Any]) -> Array | None:
    """The values as an array of numbers or times, if all are of one such kind."""
    kinds = set(map(type, values))

    def all_are(*classes: type) -> bool:
        return all(issubclass(kind, classes) for kind in kinds)

    if kinds and all_are(bool, np.bool_):
        return np.array(values, bool)
    if all_are(numbers.Integral, decimal.Decimal) and all(
        -(2**63) <= value < 2**63 and value == int(value) for value in values
    ):
        return np.array(list(map(int, values)), np.int64)
    if all_are(*_NUMBERS):
        return np.array(values, np.float64)
    if all_are(datetime.date, np.datetime64):
        return np.array(list(_in_utc(values)), "M8[us]")
    if all_are(datetime.timedelta):
        return np.array(values, "m8[us]")
    if all_are(datetime.time):
        day = datetime.date(2000, 1, 1)
        return _typed([datetime.datetime.combine(day, time) for time in values])
    return None


def _in_utc(times: list[Any]) -> Iterable[Any]:
    for time in times:
        aware = getattr(time, "tzinfo", None) is not None
        yield time.astimezone(datetime.UTC).replace(tzinfo=None) if aware else time


def _with_gaps(column: Column, present: Array) -> Column:
    """Spread a column of the present values over all rows."""
    if present.all():
        return column
    values = np.full(len(present), np.nan)
    values[present] = column.values
    return column._replace(values=values)
