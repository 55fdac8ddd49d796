"""Reads a column of text as what it spells: numbers, dates, a flag or labels."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from fewer import _core
from fewer._input import columns
from fewer._input.columns import Column
from fewer._input.table import Array

#: The usual spellings of a missing number. The crate knows more; these only save time.
_MISSING = ["", " ", "?", "NA", "N/A", "NULL", "null", "None"]
#: The rows that say whether a column is worth trying as plain numbers.
_FIRST_ROWS = 64
#: The ASCII that full-width characters and the no-break space stand for.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0xA0: 0x20}
#: Such as 1.5kg, 12 km or USD 5.50, but not 1st or 4G.
_MEASURE = re.compile(r"\s*-?\d[\d,]*([.,]\d+ ?| )[^\d\s]{1,5}\s*|\D{1,4}\d[\d,]*\.\d\d")


class Reading(NamedTuple):
    """How a column of text is read."""

    #: "labels", "flag", or the name of one of the crate's formats.
    format: str = "labels"
    #: A flag's labels, in order.
    labels: Sequence[str] = ()
    #: Whether another format fits every value too.
    is_ambiguous: bool = False

    @classmethod
    def of(cls, texts: list[str]) -> "Reading":
        return cls(*_core.TextEvidence(texts).meaning())

    @property
    def is_number(self) -> bool:
        return self.format.startswith("decimal")

    @property
    def has_values(self) -> bool:
        """Whether the text spells numbers, dates or times."""
        return self.format not in ("labels", "flag") and not self.is_ambiguous


def as_texts(labels: list[Any]) -> list[str]:
    """Labels as text in one Unicode form."""
    texts = list(map(str, labels))
    if "".join(texts).isascii():
        return texts
    encodable = (own.encode(errors="backslashreplace").decode() for own in texts)
    return [normalize("NFC", own).translate(_NARROW) for own in encodable]


def spellings(column: Column) -> list[str]:
    """The text of each level. A category is as its owner coded it, unless it is a flag."""
    if column.is_text:
        return as_texts(columns.as_list(column.levels))
    return [f"#{str(level).encode().hex()}" for level in columns.as_list(column.levels[:3])]


def interpret(column: Column, texts: list[str], reading: Reading, origin: Any = None) -> Column:
    """``column``, whose levels are spelled ``texts``, as ``reading`` says."""
    if reading.has_values:
        return _values(column, texts, reading, origin)
    if not column.is_text and reading.format != "flag":
        return column
    labels = _core.read_labels(texts)
    distinct = reading.labels or [label for label in dict.fromkeys(labels) if label is not None]
    if reading.format != "flag" and len(distinct) == len(labels):
        return column._replace(levels=distinct)
    code: dict[str | None, int] = {label: position for position, label in enumerate(distinct)}
    codes = columns.by_level(column, np.array([code.get(label, -1) for label in labels], int), -1)
    if reading.format != "flag":
        return columns.coded(codes, list(distinct))
    values = codes + 1 if len(distinct) == 1 else columns.coded(codes, distinct).values
    return Column(values, kind="booleans")


def _values(column: Column, texts: list[str], reading: Reading, origin: Any) -> Column:
    values, unread = _core.read_texts(texts, reading.format)
    if unread:
        raise ValueError(f"holds {texts[unread[0]]!r}, which is not written like its other values")
    if not reading.is_number:
        times = np.nan_to_num(values * 1e6).round().astype(np.int64).view("M8[us]")
        times[np.isnan(values)] = np.datetime64("NaT", "us")
        return columns.from_array(
            columns.by_level(column, times, np.datetime64("NaT", "us")), False, origin
        )
    if (np.abs(values) >= columns.EXACT // 2).any():
        with suppress(ValueError):
            whole = [None if np.isnan(v) else int(t) for t, v in zip(texts, values, strict=True)]
            return columns.from_array(
                columns.by_level(column, np.array(whole, object), None), False, origin
            )
    return columns.from_array(columns.by_level(column, values, np.nan), False, origin)


def plain_numbers(strings: Any) -> tuple[Any, list[str]] | None:
    """An Arrow column of text as numbers, with its first texts, if Arrow can read it alone.

    That is some ten times faster than reading each distinct text, and gives the same values.
    """
    import pyarrow
    from pyarrow import compute

    first = [text for text in strings[:_FIRST_ROWS].to_pylist() if text is not None]
    if Reading.of(first) != Reading("decimal point", []):
        return None
    # Only whole numbers, or a point that cannot group thousands, leave no doubt.
    kind = pyarrow.float64() if _core.read_texts(first, "decimal comma")[1] else pyarrow.int64()

    def numbers(texts: Any) -> Any:
        # As integers alone, Arrow would also take hexadecimal codes.
        floats = texts.cast(pyarrow.float64())
        return floats if kind == floats.type else texts.cast(kind)

    if not any(text in _MISSING for text in first):
        with suppress(pyarrow.ArrowInvalid):
            return numbers(strings), first
    is_missing = compute.is_in(strings, pyarrow.array(_MISSING, strings.type))
    with suppress(pyarrow.ArrowInvalid):
        return numbers(compute.if_else(is_missing, None, strings)), first
    return None


def stray_value(texts: list[str]) -> str | None:
    """Where nine in ten distinct texts spell values in one format, the first that does not."""
    for name in _core.TEXT_FORMATS:
        if len(_core.read_texts(texts[:20], name)[1]) <= 6:
            unread = _core.read_texts(texts, name)[1]
            if 0 < len(unread) <= len(texts) / 10:
                return texts[unread[0]]
    return None


def doubt(texts: list[str], reading: Reading) -> str | None:
    """What a user should know of how some distinct texts were read, if anything."""
    if reading.has_values:
        return None
    if reading.format == "labels" and len(texts) >= 20:
        if all(map(_MEASURE.fullmatch, texts[:20])):
            return f"has units, as in {texts[0]!r}, so it is read as labels"
        if (odd := stray_value(texts)) is not None:
            return f"is numbers or dates but for values such as {odd!r}, so it is read as labels"
    labels, seen = _core.read_labels(texts), dict[str, str]()
    for text, label in zip(texts, labels, strict=True) if len(set(labels)) < len(labels) else ():
        if label is not None and seen.setdefault(label, text) != text:
            return f"has labels such as {seen[label]!r} and {text!r}, which count as one"
    return None


def ambiguity(texts: list[str], reading: Reading) -> str:
    """An example of the values, and what is unclear about them."""
    values, _ = _core.read_texts(texts, reading.format)
    known: Array = np.flatnonzero(values % 1 > 0 if reading.is_number else ~np.isnan(values))
    problem = "the point may group thousands" if reading.is_number else "day and month may swap"
    return f"{texts[known[0]]!r}: {problem}" if len(known) else problem
