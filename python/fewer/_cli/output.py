"""Writes the command's files."""

import contextlib
import csv
import os
import re
import tempfile
from argparse import Namespace
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from pyarrow import compute, parquet

from fewer import _core
from fewer._cli.files import Files, is_parquet, without_empty_rows
from fewer._cli.table import respelled
from fewer._input.text import Reading

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
#: A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
_FORMULA = r"^\s*[=+\-@]"
_NEGATIVE = r"^\s*-[.,]?\d[\d.,]*([eE][+\-]?\d+)?\s*$"
#: As values these would lose a leading zero or plus, their last digits or their offset from UTC,
#: or be given a century.
_CODE = r"^\s*(-?0\d+|\+\d{7,}|-?\d{19,}|-?[\d,]{21,}|.*:\d\d.*[+-]\d\d:?\d\d|(\d\d?\D){2}\d\d)\s*$"


def check_destination(path: Path, inputs: list[str]) -> None:
    if path.exists() and any(map(path.samefile, inputs)):
        raise ValueError(f"{path} is an input file; write to another.")
    if not path.parent.is_dir() or path.is_dir():
        raise ValueError(f"{path} is not a place for a file: check its folder.")


def check_format(path: Path) -> None:
    if not is_parquet(path) and path.suffix.lower() not in _SEPARATORS:
        raise ValueError(f"--output must end in .csv, .tsv or .parquet; got {path}.")


@contextlib.contextmanager
def replacing(destination: Path) -> Iterator[Path]:
    """A path to write to, which becomes ``destination`` only once it is complete."""
    real = destination.resolve()
    with tempfile.TemporaryDirectory(dir=real.parent, prefix=".fewer-") as folder:
        yield Path(folder, destination.name)
        # Matplotlib adds an ending to a name that has none.
        os.replace(next(Path(folder).iterdir()), real)


def write(
    files: Files, kept: list[str], numbers: Collection[str], as_typed: list[str], options: Namespace
) -> None:
    """Save some columns, in the input's order. ``numbers`` were read as numbers."""
    names = [name for name in files.names if name in kept]
    parts = files.read(names)
    if files.is_text:
        parts = (without_empty_rows(part).select(names) for part in files.read(files.names))
    with replacing(options.output) as path:
        if not is_parquet(path):
            _write_text(path, names, parts, numbers)
        elif files.is_text:
            table = pyarrow.concat_tables(parts)
            typed = [table[j] if j in as_typed else _typed(table[j], options) for j in names]
            parquet.write_table(pyarrow.table(typed, names), path)
        else:
            with parquet.ParquetWriter(
                path, pyarrow.schema(map(files.schema.field, names))
            ) as file:
                for part in parts:
                    file.write_table(part)


def _write_text(path: Path, names: list[str], parts: Any, numbers: Collection[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=_SEPARATORS[path.suffix.lower()], lineterminator="\n")
        writer.writerow("'" * bool(re.match(_FORMULA, name)) + name for name in names)
        for part in parts:
            columns = (part[name] if name in numbers else _inert(part[name]) for name in names)
            writer.writerows(zip(*(column.to_pylist() for column in columns), strict=True))


def _inert(column: Any) -> Any:
    """A column in which a spreadsheet finds no formula."""
    kind, types = column.type, pyarrow.types
    if types.is_floating(kind) or types.is_duration(kind) or types.is_nested(kind):
        return column
    text = column.cast(pyarrow.string())
    is_formula, is_number = (
        compute.match_substring_regex(text, own) for own in (_FORMULA, _NEGATIVE)
    )
    marked = compute.binary_join_element_wise("'", text, "")
    return compute.if_else(compute.and_not(is_formula, is_number), marked, text)


def _typed(column: Any, options: Namespace) -> Any:
    """Text as the numbers, dates or booleans that it spells, where nothing is lost by that."""
    plain = respelled(column, options)
    distinct = plain.unique().drop_null()
    texts, places = distinct.to_pylist(), compute.index_in(plain, distinct)
    reading = Reading.of(texts)
    if reading.labels == ["false", "true"]:
        flags = [{"false": False, "true": True}.get(own or "") for own in _core.read_labels(texts)]
        return pyarrow.array(flags).take(places)
    is_code = compute.any(compute.match_substring_regex(distinct, _CODE)).as_py()
    if not reading.has_values or reading.format == "clock" or is_code:
        return column
    values, _ = _core.read_texts(texts, reading.format)
    is_missing = np.isnan(values)
    if not reading.is_number:
        times = pyarrow.array((values * 1e6).round(), mask=is_missing).cast("int64", safe=False)
        is_daily = not (values[~is_missing] % 86_400).any()
        return (
            times.cast("timestamp[us]").cast("date32" if is_daily else "timestamp[us]").take(places)
        )
    for kind in ("int64", "float64"):
        with contextlib.suppress(pyarrow.ArrowInvalid):
            return compute.if_else(is_missing, None, distinct).cast(kind).take(places)
    other, unread = _core.read_texts(texts, "decimal comma")
    if not unread and not np.array_equal(other, values, equal_nan=True):
        # Whether 6,096 is six or six thousand changes no selection, but it would change the data.
        return column
    return pyarrow.array(values, mask=is_missing).take(places)
