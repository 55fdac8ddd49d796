"""Writes the command's files."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from fewer._cli import spelling
from fewer._cli.files import Files, is_parquet
from fewer._lazy.stream import quoted

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
#: A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA = r"(?s)\s*[=+\-@].*"
_NEGATIVE = r"\s*-[.,]?\d[\d.,]*([eE][+\-]?\d+)?\s*"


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


def write(files: Files, kept: list[str], categorical: list[str], destination: Path) -> None:
    """Save some columns, in the input's order."""
    columns = [name for name in files.rows.columns if name in kept]
    table = files.saved(columns, categorical, as_text=not is_parquet(destination))
    with replacing(destination) as path:
        if is_parquet(path):
            table.write_parquet(str(path))
        else:
            text = spelling.columns_of(files.rows, ["varchar", "enum", "blob"])
            table = table.project(", ".join(_inert(name, name in text) for name in columns))
            table.write_csv(str(path), sep=_SEPARATORS[path.suffix.lower()])


def _inert(name: str, is_text: bool) -> str:
    """A column in which a spreadsheet finds no formula."""
    value = quoted(name)
    if is_text:
        runs = f"{spelling.matches(name, _FORMULA)} AND NOT {spelling.matches(name, _NEGATIVE)}"
        value = f"if({runs}, '''', '') || {value}::VARCHAR"
    mark = "'" if re.fullmatch(_FORMULA, name) else ""
    return f"{value} AS {quoted(mark + name)}"
