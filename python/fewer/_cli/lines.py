"""The lines of a text file: which are the table's, and which one breaks it."""

import csv
import io
import itertools
import re
from pathlib import Path

import pyarrow

#: A spreadsheet pads a title with separators, after which DuckDB takes it for the header.
_TITLE = re.compile(r'("[^"]*"|[^,;\t|]*)[,;\t|]?[\r\n]+|.*[,;\t|]{2}[\r\n]+')
_HEAD_LINES = 100


def _names(line: str, target: str) -> bool:
    name = re.escape(target.strip().replace('"', '""'))
    return bool(re.search(rf'(?i)(^|[,;\t|])[\ufeff "]*{name}[ "]*([,;\t|\r\n]|$)', line))


def copy_table(path: str, copy: Path, encoding: str, target: str | None) -> str:
    """Copy a file as UTF-8 with one kind of line end, and return its first lines.

    Lines of spaces become empty, as does a title above the line that names ``target``.
    """
    copy.parent.mkdir(parents=True, exist_ok=True)
    with (
        io.TextIOWrapper(pyarrow.input_stream(path), encoding, newline="") as text,
        copy.open("w", encoding="utf-8", newline="") as out,
    ):
        head = list(itertools.islice(text, _HEAD_LINES))
        if not "".join(head).strip():
            raise ValueError(f"{path} is empty.")
        end = head[0][len(head[0].rstrip("\r\n")) :]
        header = next((i for i, line in enumerate(head) if target and _names(line, target)), 0)
        if all(map(_TITLE.fullmatch, head[:header])):
            head[:header] = [end] * header
        in_quotes = False
        for line in itertools.chain(head, text):
            in_quotes ^= line.count('"') % 2 == 1
            out.write(line if in_quotes else end if line.isspace() else line.rstrip("\r\n") + end)
    return "".join(head)


def fault(copy: Path, target: str, delimiter: str | None) -> str | None:
    """What is wrong with the first line that does not fit the header. DuckDB does not say."""
    with copy.open(encoding="utf-8", newline="") as text:
        head = enumerate(itertools.islice(text, _HEAD_LINES), 1)
        above, header = next(((i, line) for i, line in head if _names(line, target)), (0, ""))
        if not header:
            return None
        separator = max(",;\t|" + (delimiter or "")[:1], key=header.count)
        csv.field_size_limit(2**31 - 1)
        rows = csv.reader(itertools.chain([header], text), delimiter=separator, strict=True)
        start = above
        try:
            width = len(next(rows))
            start += rows.line_num
            for row in rows:
                if row and len(row) != width:
                    return (
                        f"line {start} has {len(row)} field(s) where the header has {width}. "
                        f"Mend or remove it; a value that holds {separator!r} needs double quotes."
                    )
                start = above + rows.line_num
        except csv.Error:
            return f'line {start} has a stray quote. Close it, or write it as "" inside quotes.'
    return None
