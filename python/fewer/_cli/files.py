"""Reads and writes the command's files, through DuckDB."""

import argparse
import contextlib
import glob
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from fewer import _checks
from fewer._cli import spelling
from fewer._lazy.stream import quoted

_GAPS = ["", " ", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "?"]
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def _is_parquet(path: str | Path) -> bool:
    return Path(path).suffix.lower() in (".parquet", ".pq")


class InputFiles:
    """The files that the command line names, as one table."""

    def __init__(self, options: argparse.Namespace, scratch: str) -> None:
        self._options = options
        self._paths = [path for pattern in options.files for path in _expand(pattern)]
        self._is_parquet = _is_parquet(self._paths[0])
        if any(_is_parquet(path) != self._is_parquet for path in self._paths):
            raise ValueError("The files must be all Parquet or all text.")
        settings = {"autoinstall_known_extensions": False}
        self._database = duckdb.connect(os.path.join(scratch, "rows.db"), config=settings)
        self._database.execute("SET enable_progress_bar = false")
        if self._is_parquet:
            self._typed = self._database.read_parquet(self._patterns(), union_by_name=True)
        else:
            rows = self._parse("typed", nullstr=_GAPS + options.na)
            self._typed = rows.filter(_has_values(rows.columns))

    def close(self) -> None:
        self._database.close()

    def _patterns(self) -> list[str]:
        return [glob.escape(path) for path in self._paths]

    def _parse(self, name: str, **settings: Any) -> duckdb.DuckDBPyRelation:
        """Parse the text once, with types that fit every row, into a table on disk."""
        options = self._options
        given = {
            "header": True,
            "sample_size": -1,
            "union_by_name": len(self._paths) > 1,
            "encoding": options.encoding,
            "delim": options.delimiter,
            "decimal_separator": options.decimal,
            "thousands": options.thousands,
            "dateformat": options.date_format,
            "timestampformat": options.date_format,
            "skip": options.skip,
        }
        settings |= {key: value for key, value in given.items() if value is not None}
        arguments = "".join(f", {key} = ${key}" for key in settings)
        query = f"CREATE TABLE IF NOT EXISTS {name} AS FROM read_csv($paths{arguments})"
        try:
            self._database.execute(query, {"paths": self._patterns(), **settings})
        except duckdb.InvalidInputException as error:
            raise ValueError(spelling.unreadable(self._paths[0], str(error))) from error
        return self._database.table(name)

    def _raw(self) -> duckdb.DuckDBPyRelation:
        return self._parse("raw", all_varchar=True)

    def find(self, option: str, given: list[str], target: str | None = None) -> list[str]:
        """The columns of these names, in any letter case. Commas separate names too."""
        names = self._typed.columns
        loosely = {name.strip().casefold(): name for name in names}
        found = []
        for text in given:
            for name in [text] if text in names or target is None else text.split(","):
                column = name if name in names else loosely.get(name.strip().casefold())
                if column is None:
                    hint = _checks.did_you_mean(name, names) or spelling.header_hint(names)
                    raise ValueError(f"{option} names {name!r}, which is not a column.{hint}")
                if column == target:
                    raise ValueError(f"{option} names the target, {name!r}.")
                found.append(column)
        return found

    def table(self, categorical: list[str], exclude: list[str]) -> duckdb.DuckDBPyRelation:
        """The table, once it is clear that no column in use was misread."""
        as_typed = [*categorical, *exclude]
        spelling.check_text(self._typed, as_typed, self._is_parquet)
        if self._is_parquet:
            return self._typed
        if self._options.date_format is None:
            spelling.check_dates(self._typed, self._raw, as_typed)
        return spelling.unify_labels(self._typed, as_typed)

    def check_destination(self, path: Path) -> None:
        if path.exists() and any(path.samefile(source) for source in self._paths):
            raise ValueError(f"{path} is an input file; write to another.")
        if not path.parent.is_dir() or path.is_dir():
            raise ValueError(f"{path} is not a place for a file: check its folder.")
        is_table = _is_parquet(path) or path.suffix.lower() in _SEPARATORS
        if path == self._options.output and not is_table:
            raise ValueError(f"--output must end in .csv, .tsv or .parquet; got {path}.")

    def write(self, columns: list[str], destination: Path) -> None:
        """Save some columns, in the input's order. Text is copied as it was typed."""
        table, to_parquet = self._typed, _is_parquet(destination)
        kept = [name for name in table.columns if name in columns]
        if not self._is_parquet:
            self._raw()
            # Only among numbers and dates is a gap known by its spelling: "NA" may be a country.
            text = spelling.text_columns(table) if to_parquet else kept
            chosen = ", ".join(
                f"{'raw' if name in text else 'typed'}.{quoted(name)}" for name in kept
            )
            condition = _has_values(table.columns, "typed.")
            table = self._database.sql(
                f"SELECT {chosen} FROM typed POSITIONAL JOIN raw WHERE {condition}"
            )
        table = table.project(", ".join(map(quoted, kept)))
        with replacing(destination) as path:
            if to_parquet:
                table.write_parquet(str(path))
            else:
                table.write_csv(str(path), sep=_SEPARATORS[path.suffix.lower()])


def _has_values(names: list[str], prefix: str = "") -> str:
    """The condition that a row is not empty."""
    return f"list_bool_or([{', '.join(f'{prefix}{quoted(name)} IS NOT NULL' for name in names)}])"


def _expand(pattern: str) -> list[str]:
    paths = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
    if not paths or not all(map(os.path.isfile, paths)):
        raise ValueError(f"{pattern} names no file." if not paths else f"{pattern} is not a file.")
    return [os.path.abspath(path) for path in paths]


@contextlib.contextmanager
def replacing(destination: Path) -> Iterator[Path]:
    """A path to write to, which becomes ``destination`` only once it is complete."""
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".fewer-") as folder:
        path = Path(folder) / destination.name
        yield path
        os.replace(next(Path(folder).iterdir()), destination)
