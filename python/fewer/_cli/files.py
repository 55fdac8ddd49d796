"""The command's files as one table."""

import functools
import glob
import os
import re
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow
from pyarrow import compute, parquet

from fewer import _checks
from fewer._cli.csv import CsvFile


def is_parquet(path: str | Path) -> bool:
    return Path(path).suffix.lower() in (".parquet", ".parq", ".pq")


def expand(patterns: list[str]) -> list[str]:
    """The files that these names, folders and globs stand for, each once."""
    found: dict[str, str] = {}
    for pattern in patterns:
        paths = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
        if os.path.isdir(pattern):
            inside = filter(is_parquet, glob.glob("**", root_dir=pattern, recursive=True))
            # Writers keep their logs and unfinished parts under names that start like this.
            data = (own for own in inside if not any(p.startswith("_") for p in Path(own).parts))
            paths = sorted(filter(os.path.isfile, (os.path.join(pattern, own) for own in data)))
        if not paths:
            raise ValueError(f"{pattern} names no file, nor a folder of Parquet files.")
        for path in paths:
            if not os.path.isfile(path):
                raise ValueError(f"{path} is not a file.")
            if path.lower().endswith((".xls", ".xlsx", ".ods")):
                raise ValueError(f"{path} is a workbook; save its sheet as CSV.")
            found.setdefault(os.path.realpath(path), os.path.abspath(path))
    if len(set(map(is_parquet, found.values()))) > 1:
        raise ValueError("The files must be all Parquet or all text.")
    return list(found.values())


class ParquetFile:
    def __init__(self, path: str) -> None:
        self.path, schema = path, parquet.read_schema(path)
        # pandas stores an index without a name under one like this.
        self.schema = pyarrow.schema(
            field for field in schema if not re.fullmatch(r"__index_level_\d+__", field.name)
        )

    def read(self, names: list[str], at_once: bool) -> Iterator[Any]:
        rows = min(max((1 << 23) // len(names), 2048), 1 << 16)
        with parquet.ParquetFile(self.path) as file:
            yield from map(pyarrow.table, file.iter_batches(rows, columns=names))


class Files:
    """Files are joined by column name. Folders such as ``site=north`` between them are columns."""

    def __init__(self, options: Namespace) -> None:
        self.paths = expand(options.files)
        self.is_text = not is_parquet(self.paths[0])
        self._files = [CsvFile(p, options) if self.is_text else ParquetFile(p) for p in self.paths]
        given = [os.path.abspath(path) for path in options.files if os.path.isdir(path)]
        top = os.path.commonpath([*given, *map(os.path.dirname, self.paths)])
        self._folders = [_partition(Path(path).relative_to(top)) for path in self.paths]
        # For each file, its own spelling of each name, which may differ in letter case.
        first = {name.casefold(): name for name in self._files[0].schema.names}
        self._spellings = [_spellings(file.schema.names, first) for file in self._files]
        schemas = [
            pyarrow.schema(file.schema.field(own).with_name(name) for name, own in names.items())
            for file, names in zip(self._files, self._spellings, strict=True)
        ]
        self.schema = pyarrow.unify_schemas(schemas, promote_options="permissive")
        for name in dict.fromkeys(name for own in self._folders for name in own):
            if name not in self.schema.names:
                self.schema = self.schema.append(pyarrow.field(name, pyarrow.string()))
        self.names: list[str] = self.schema.names

    def find(self, option: str, name: str) -> str:
        """The column of this name, or else of this name in any letter case, or at this place."""
        names = self.names
        alike = [other for other in names if other.strip().casefold() == name.strip().casefold()]
        if name in names or len(alike) == 1:
            return name if name in names else alike[0]
        if re.fullmatch(r"-?\d+", name) and -len(names) <= int(name) < len(names):
            return names[int(name)]
        shown = ", ".join(repr(name[:40]) for name in names[:8]) + " and more" * (len(names) > 8)
        mend = " If that is not the header, pass --skip, --delimiter or --no-header." * self.is_text
        hint = _checks.did_you_mean(name, names) or f" The columns are {shown}.{mend}"
        raise ValueError(f"{option} names {name!r}, which is not a column.{hint}")

    def read(self, names: list[str], at_once: bool = False) -> Iterator[Any]:
        """Tables of these columns, as the files hold them."""
        schema = pyarrow.schema(map(self.schema.field, names))
        for file, spelled, folders in zip(self._files, self._spellings, self._folders, strict=True):
            own = [spelled[name] for name in names if name in spelled] or file.schema.names[:1]
            for part in file.read(own, at_once):
                columns = [
                    part[spelled[name]]
                    if name in spelled
                    else pyarrow.repeat(folders.get(name), len(part))
                    for name in names
                ]
                yield pyarrow.table(columns, names).cast(schema)


def without_empty_rows(table: Any) -> Any:
    if any(not column.null_count for column in table.columns):
        return table
    return table.filter(functools.reduce(compute.or_, map(compute.is_valid, table.columns)))


def _spellings(names: list[str], first: dict[str, str]) -> dict[str, str]:
    if len({name.casefold() for name in names}) < len(names):
        return dict(zip(names, names, strict=True))
    return {first.get(name.casefold(), name): name for name in names}


def _partition(path: Path) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in path.parts[:-1] if "=" in folder)
    return {name: None if v == "__HIVE_DEFAULT_PARTITION__" else unquote(v) for name, v in pairs}
