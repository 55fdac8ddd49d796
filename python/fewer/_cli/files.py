"""Reads the command's files, through DuckDB."""

import argparse
import glob
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import duckdb

from fewer import _checks
from fewer._cli import lines, spelling
from fewer._cli.spelling import Relation, literal
from fewer._lazy.stream import quoted

_GAPS = ["", " ", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "?"]


def is_parquet(path: str | Path) -> bool:
    return Path(path).suffix.lower() in (".parquet", ".pq")


def expand(patterns: list[str]) -> list[str]:
    """The files that these names and globs stand for, each once."""
    found: dict[str, str] = {}
    for pattern in patterns:
        paths = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
        if not paths:
            raise ValueError(f"{pattern} names no file.")
        for path in paths:
            if not os.path.isfile(path):
                raise ValueError(f"{path} is not a file.")
            if path.lower().endswith((".xls", ".xlsx", ".ods")):
                raise ValueError(f"{path} is a workbook; save its sheet as CSV.")
            found.setdefault(os.path.realpath(path), os.path.abspath(path))
    if len(set(map(is_parquet, found.values()))) > 1:
        raise ValueError("The files must be all Parquet or all text.")
    return list(found.values())


class Files:
    """Files as one table."""

    def __init__(self, rows: Relation) -> None:
        self.rows = rows

    def find(self, option: str, name: str) -> str:
        """The column of this name, in any letter case."""
        names = self.rows.columns
        loosely = {other.strip().casefold(): other for other in names}
        column = name if name in names else loosely.get(name.strip().casefold())
        if column is None:
            hint = _checks.did_you_mean(name, names) or self._hint()
            raise ValueError(f"{option} names {name!r}, which is not a column.{hint}")
        return column

    def _hint(self) -> str:
        names = self.rows.columns
        shown = ", ".join(repr(name[:40]) for name in names[:8]) + " and more" * (len(names) > 8)
        return f" The columns are {shown}."

    def table(self, target: str, categorical: list[str], exclude: list[str]) -> Relation:
        """The table to select from, once it is clear that no column in use was misread."""
        spelling.check_text(self.rows, [*categorical, *exclude], is_typed=True)
        return self.rows

    def saved(self, columns: list[str], categorical: list[str], as_text: bool) -> Relation:
        """Some columns, with the values that a copy of them should hold."""
        return self.rows.project(", ".join(map(quoted, columns)))


class ParquetFiles(Files):
    def __init__(self, database: duckdb.DuckDBPyConnection, paths: list[str]) -> None:
        super().__init__(database.read_parquet(list(map(glob.escape, paths)), union_by_name=True))


class TextFiles(Files):
    """The table ``typed`` holds the parsed values; the view ``raw`` reads their spelling."""

    def __init__(
        self,
        database: duckdb.DuckDBPyConnection,
        paths: list[str],
        options: argparse.Namespace,
        scratch: str,
    ) -> None:
        self._database, self._options = database, options
        # DuckDB reads folders such as year=2024 as columns, so the copies keep theirs.
        self._copies = {path: Path(scratch, "text", *Path(path).parts[1:]) for path in paths}
        heads = "".join(map(self._copy, paths))
        try:
            # Types must fit every row: DuckDB rounds a late 1.5 in a column sampled as integers.
            typed = self._reader(sample_size=-1, nullstr=_GAPS + options.na)
            database.execute(f"CREATE TABLE typed AS FROM {typed}")
        except (duckdb.InvalidInputException, duckdb.BinderException) as error:
            self._check_lines()
            cause = re.split("Possible|The search space|LINE 1:", str(error))[0]
            cause = cause.replace(os.path.join(scratch, "text"), "")
            raise ValueError(f"Cannot read the table; check the reading options. {cause}") from None
        typed_rows = database.table("typed")
        names = [name for name in typed_rows.columns if not _is_padding(typed_rows, name, heads)]
        if options.target.strip().casefold() not in map(str.casefold, names):
            self._check_lines()
        spelling.check_names(names, heads, options.target)
        has_values = ", ".join(f"typed.{quoted(name)} IS NOT NULL" for name in typed_rows.columns)
        self._has_values = f"list_bool_or([{has_values}])"
        super().__init__(self._select(names or typed_rows.columns))
        raw = self._reader(sample_size=2048, all_varchar=True, filename=spelling.FILE)
        database.execute(f"CREATE VIEW raw AS FROM {raw}")

    def _copy(self, path: str) -> str:
        options = self._options
        target = options.target if options.skip is None else None
        try:
            return lines.copy_table(path, self._copies[path], options.encoding, target)
        except UnicodeError:
            raise ValueError(
                f"{path} is not {options.encoding} text; pass its encoding, such as "
                "--encoding cp1252 or --encoding utf-16."
            ) from None
        except (OSError, LookupError) as error:
            raise ValueError(f"Cannot read {path}: {error}") from None

    def _reader(self, **settings: Any) -> str:
        options = self._options
        settings |= {
            "header": True,
            "compression": "uncompressed",
            "union_by_name": len(self._copies) > 1,
            # Left to guess, DuckDB drops rows that start with # and joins rows at apostrophes.
            "comment": "",
            "quote": '"',
            "escape": '"',
            "delim": options.delimiter,
            "decimal_separator": options.decimal or ("," if options.thousands == "." else "."),
            "thousands": options.thousands,
            "dateformat": options.date_format,
            "timestampformat": options.date_format,
            "skip": options.skip,
        }
        given = [
            f"{key} = {literal(value)}" for key, value in settings.items() if value is not None
        ]
        paths = [glob.escape(str(copy)) for copy in self._copies.values()]
        return f"read_csv({literal(paths)}, {', '.join(given)})"

    def _check_lines(self) -> None:
        for path, copy in self._copies.items():
            if fault := lines.fault(copy, self._options.target, self._options.delimiter):
                raise ValueError(f"In {path}, {fault}")

    def _hint(self) -> str:
        return super()._hint() + " If that is not the header, pass --skip or --delimiter."

    def _select(
        self, columns: list[str], spelled: Collection[str] = (), gaps: Collection[str] = ()
    ) -> Relation:
        """The rows that are not empty, with ``spelled`` as in the file, but for ``gaps``' gaps."""

        def value(name: str) -> str:
            typed, raw = f"typed.{quoted(name)}", f"raw.{quoted(name)}"
            if name not in spelled:
                return typed
            return f"if({typed} IS NULL, NULL, {raw})" if name in gaps else raw

        values = ", ".join(f"{value(name)} AS {quoted(name)}" for name in columns)
        source = "typed POSITIONAL JOIN raw" if spelled else "typed"
        return self._database.sql(f"SELECT {values} FROM {source} WHERE {self._has_values}")

    def table(self, target: str, categorical: list[str], exclude: list[str]) -> Relation:
        options, rows, as_is = self._options, self.rows, [*categorical, *exclude]
        spelling.check_total(rows, as_is)
        varied = spelling.check_text(rows, as_is, is_typed=False)
        raw = self._database.view("raw")
        head = raw.limit(2048).to_arrow_table()
        if options.date_format is None:
            dates = spelling.columns_of(rows, spelling.DATES, as_is)
            spelling.check_dates(dates, head, raw, is_one_file=len(self._copies) == 1)
        if options.decimal is None and options.thousands is None:
            spelling.check_points(spelling.columns_of(rows, ["double"], as_is), head)
        if categorical:
            # As labels, 1.1 and 1.10 differ, and a class may be called None.
            labelled = self._select(rows.columns, categorical, set(categorical) - {target})
            labelled.create("labelled")
            rows = self._database.table("labelled")
        return spelling.unify_labels(rows, varied)

    def saved(self, columns: list[str], categorical: list[str], as_text: bool) -> Relation:
        if as_text:
            return self._select(columns, columns)
        # Only among numbers and dates is a gap known by its spelling: "NA" may be a country.
        text = spelling.columns_of(self.rows, ["varchar"]) + categorical
        wide = spelling.columns_of(self.rows, ["hugeint", "uhugeint", "bignum", "double"])
        text += filter(self._is_too_long, {*columns} & {*wide})
        return self._select(columns, {*text} & {*columns})

    def _is_too_long(self, name: str) -> bool:
        """Whether a column has integers that Parquet would round."""
        is_large = spelling.example(self.rows, name, f"abs({quoted(name)}::DOUBLE) >= 2 ^ 53")
        digits = spelling.matches(name, r"\s*-?\d{16,}\s*")
        return bool(is_large and spelling.example(self._database.view("raw"), name, digits))


def _is_padding(rows: Relation, name: str, heads: str) -> bool:
    """Whether a column has neither name nor values, as after a separator that ends each line."""
    unnamed = re.fullmatch(r"column\d+", name) and name not in heads
    return bool(unnamed) and spelling.example(rows, name) is None
