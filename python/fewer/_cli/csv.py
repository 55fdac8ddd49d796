"""Reads a text file as columns of text. What they mean is for the input gate to say."""

import io
import itertools
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import charset_normalizer
import pyarrow
from pyarrow import compute, csv

from fewer import _checks

_CHUNK = 1 << 22
_HEAD_RECORDS = 200
_QUOTED = re.compile(r'"[^"]*"')
_RECORD = re.compile(r'(?:"[^"]*"|[^\r\n])*(?:\r\n?|\n|$)')
_TOTAL = re.compile(r"(?i)\s*((grand )?totals?|sum|average|mean)\s*(:|\(.*\))?\s*")
_STRAY = 'has a stray quote. Close it, or write it as "" inside quotes.'
_LINE_END = re.compile(r"\r\n?|\n")


class CsvFile:
    def __init__(self, path: str, options: Namespace) -> None:
        self.path, self._encoding = path, options.encoding or _encoding(path)
        with self._lines() as lines:
            head = "".join(lines.readlines(_CHUNK)).removeprefix("\ufeff")
        records = [
            found[0] for found, _ in zip(_RECORD.finditer(head), range(_HEAD_RECORDS), strict=False)
        ]
        if not head.strip():
            raise ValueError(f"{path} is empty.")
        self._delimiter = options.delimiter or max("\t;|,", key=lambda d: _regularity(records, d))
        rows = [self._fields(record) for record in records]
        self._skip = options.skip
        if self._skip is None:
            self._skip = len(_LINE_END.findall("".join(records[: _header(rows, options)])))
        first = _RECORD.match(_LINE_END.split(head, self._skip)[-1] if self._skip else head)
        header = self._fields(first[0] if first else "")
        self._has_header = not options.no_header
        self._names = _named(header if self._has_header else [""] * len(header), options.target)
        # A separator at the end of each line leaves a column without a name or values.
        used = max(
            len(row) - next((k for k, v in enumerate(row[::-1]) if v), len(row)) for row in rows
        )
        used = len(header) if options.no_header and len(rows) == _HEAD_RECORDS else used
        self.schema = pyarrow.schema((name, pyarrow.string()) for name in self._names[:used])

    def _lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(pyarrow.input_stream(self.path), self._encoding, newline="")

    def _parsing(self, **more: Any) -> Any:
        return csv.ParseOptions(delimiter=self._delimiter, newlines_in_values=True, **more)

    def _fields(self, record: str) -> list[str]:
        if not record.strip():
            return []
        text = io.BytesIO(record.rstrip("\r\n").encode() + b"\n")
        try:
            names = csv.read_csv(
                text, csv.ReadOptions(use_threads=False, block_size=_CHUNK), self._parsing()
            ).column_names
        except pyarrow.ArrowInvalid:
            names = [record]
        return [name.strip() for name in names]

    def read(self, names: list[str], at_once: bool) -> Iterator[Any]:
        """Tables of these columns. An empty field is null."""
        faults = []

        def judge(row: Any) -> str:
            if not row.text.replace(self._delimiter, "").strip():
                return "skip"
            faults.append(row)
            return "error"

        reading = csv.ReadOptions(
            block_size=_CHUNK,
            skip_rows=self._skip,
            skip_rows_after_names=self._has_header,
            column_names=self._names,
            encoding=self._encoding,
        )
        converting = csv.ConvertOptions(
            column_types=self.schema,
            include_columns=list(dict.fromkeys([self._names[0], *names])),
            null_values=[""],
            strings_can_be_null=True,
        )
        how = (self.path, reading, self._parsing(invalid_row_handler=judge), converting)
        try:
            parts = [csv.read_csv(*how)] if at_once else map(pyarrow.table, csv.open_csv(*how))
            for part, following in itertools.pairwise(itertools.chain(parts, [None])):
                self._check_quotes(part)
                yield self._ended(part) if following is None else part
        except pyarrow.ArrowInvalid as error:
            cause = self._fault(faults[0]) if faults else f"{error}; look for a stray quote."
            raise ValueError(f"In {self.path}, {cause}") from None

    def _fault(self, row: Any) -> str:
        start = _LINE_END.split(row.text)[0]
        line = self._line(lambda own: own.rstrip("\r\n") == start)
        if start.count('"') % 2:
            return f"line {line} {_STRAY}"
        return (
            f"line {line} has {row.actual_columns} field(s) where the header has "
            f"{row.expected_columns}. Fix or remove it; a value that holds {self._delimiter!r} "
            "needs double quotes."
        )

    def _check_quotes(self, part: Any) -> None:
        """A stray quote makes one value of all the rows up to the next quote."""
        for column in filter(None, part.columns):
            for value in column.filter(compute.match_substring(column, "\n")).to_pylist():
                first, *inner, _ = _LINE_END.split(value)
                counts = {line.count(self._delimiter) for line in inner if line}
                if counts == {len(self._names) - 1}:
                    line = self._line(lambda own, start=first: f'"{start}' in own)
                    raise ValueError(f"In {self.path}, line {line} {_STRAY}")

    def _line(self, is_it: Callable[..., bool]) -> int | str:
        with self._lines() as lines:
            return next((number for number, own in enumerate(lines, 1) if is_it(own)), "?")

    def _ended(self, part: Any) -> Any:
        """The last part, checked, and without a last row that sums up the others."""
        last = (
            part[self._names[-1]][-1:].to_pylist() if self._names[-1] in part.schema.names else []
        )
        if last and (last[0] or "").endswith(("\n", "\r")):
            raise ValueError(
                f"In {self.path}, a stray quote before {last[0][:30]!r} is not closed."
            )
        firsts = part[0].drop_null()
        if len(firsts) and _TOTAL.fullmatch(name := firsts[-1].as_py()):
            is_total = compute.equal(part[0], name).fill_null(False)
            if compute.sum(is_total).as_py() == 1:
                _checks.warn(f"The last row, {name!r}, looks like totals and was left out.")
                return part.filter(compute.invert(is_total))
        return part


def _encoding(path: str) -> str:
    """That of the first stretch of the file that is not plain ASCII."""
    with io.BufferedReader(pyarrow.input_stream(path)) as file:
        stretches = iter(lambda: file.read(_CHUNK) + file.readline(), b"")
        sample = next((own for own in stretches if not own.isascii()), b"")
    known = ["utf_8", "utf_16", "cp1252"] if sample else ["utf_8"]
    matches = charset_normalizer.from_bytes(sample, cp_isolation=known, threshold=100)
    for encoding in known:
        if any(encoding in match.could_be_from_charset for match in matches):
            return encoding
    raise UnicodeError(f"{path} is not text in a usual encoding")


def _regularity(records: list[str], delimiter: str) -> tuple[bool, int]:
    """Whether most records hold the delimiter, and how many hold it equally often."""
    counts = Counter(_QUOTED.sub("", record).count(delimiter) for record in records)
    del counts[0]
    return bool(counts), max(counts.values(), default=0)


def _header(rows: list[list[str]], options: Namespace) -> int:
    """The first row that names the target, or else that is as wide as most and is no title."""
    width = Counter(len(row) for row in rows if row).most_common(1)[0][0]
    for place, row in enumerate(rows):
        filled = [field.casefold() for field in row if field]
        is_full = len(row) == width and (
            options.no_header or row[-1] or 2 * len(filled) > width + 1
        )
        if is_full or (2 * len(filled) > width and options.target.strip().casefold() in filled):
            return place
    return 0


def _named(header: list[str], target: str) -> list[str]:
    """A name of its own for each column."""
    names: dict[str, None] = {}
    for position, given in enumerate(header):
        name, copy = given or f"column{position}", 0
        while name in names or (copy and name in header):
            copy += 1
            name = f"{given}_{copy}"
        if copy and given.casefold() == target.strip().casefold():
            raise ValueError(f"The header names the target {given!r} twice; rename one.")
        if copy:
            _checks.warn(f"The header repeats {given!r}; the later column is called {name!r}.")
        names[name] = None
    return list(names)
