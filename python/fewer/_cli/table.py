"""The files as a selector gets them: in the spellings that the options name, and with a label."""

import re
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import pyarrow
from pyarrow import compute

from fewer import _core
from fewer._cli.files import Files, without_empty_rows
from fewer._lazy.stream import HEAD_ROWS, Stream


def respelled(column: Any, options: Namespace) -> Any:
    """A column with what the options describe rewritten, so that it can be read in one way only."""
    if options.na and (
        pyarrow.types.is_integer(column.type) or pyarrow.types.is_floating(column.type)
    ):
        codes = pyarrow.array(_core.read_texts(options.na, "decimal point")[0])
        return compute.if_else(
            compute.is_in(column.cast("float64", safe=False), codes), None, column
        )
    if column.type not in (pyarrow.string(), pyarrow.large_string()):
        return column
    if options.na:
        is_missing = compute.is_in(column, pyarrow.array(options.na, column.type))
        column = compute.if_else(is_missing, None, column)
    if options.date_format:
        text = compute.utf8_trim_whitespace(column)
        dates = compute.strptime(text, options.date_format, "s", error_is_null=True)
        column = compute.coalesce(dates.cast(column.type), column)
    if options.decimal or options.thousands:
        decimal = options.decimal or ("," if options.thousands == "." else ".")
        mark = options.thousands or ("," if decimal == "." else ".")
        number = rf"^[^\d.,]*(\d+|\d{{1,3}}({re.escape(mark)}\d{{3}})+)(\{decimal}\d+)?[^\d.,]*$"
        plain = compute.replace_substring(compute.replace_substring(column, mark, ""), decimal, ".")
        # With a fourth digit after it, a point cannot group thousands.
        plain = compute.replace_substring_regex(plain, r"(\.\d{3})(\D*)$", r"\10\2")
        column = compute.if_else(compute.match_substring_regex(column, number), plain, column)
    return column


class LabelledRows(Stream):
    def __init__(self, files: Files, target: str, as_typed: list[str], options: Namespace) -> None:
        super().__init__(files, files.names)
        self._name, self._as_typed, self._options = target, set(as_typed), options
        #: The rows without a label, and how that was spelled.
        self.left_out, self.marks = 0, set[str]()

    def select(self, positions: list[int]) -> Any:
        raise NotImplementedError("The command saves columns from the files themselves.")

    def head(self) -> Any:
        return next(filter(len, self._batches(self.features)), pyarrow.table({}))[:HEAD_ROWS]

    def load(self) -> Any:
        return pyarrow.concat_tables(self._batches(list(range(self.n_columns)), at_once=True))

    def _batches(self, positions: list[int], at_once: bool = False) -> Iterator[Any]:
        names, left_out = [self.names[j] for j in positions], 0
        for part in self.native.read(list(dict.fromkeys([*names, self._name])), at_once):
            part = without_empty_rows(part) if self.native.is_text else part
            columns = {
                name: column if name in self._as_typed else respelled(column, self._options)
                for name, column in zip(part.column_names, part.columns, strict=True)
            }
            is_missing = self._is_missing(columns[self._name])
            if self._name in self._as_typed and self.native.is_text:
                columns[self._name] = columns[self._name].dictionary_encode()
            part = pyarrow.table([columns[name] for name in names], names)
            if count := compute.sum(is_missing).as_py():
                part, left_out = part.filter(compute.invert(is_missing)), left_out + count
            self.left_out = max(self.left_out, left_out)
            yield part

    def _is_missing(self, y: Any) -> Any:
        if pyarrow.types.is_dictionary(y.type):
            y = y.cast(y.type.value_type)
        is_missing = compute.is_null(y, nan_is_null=True)
        is_text = y.type in (pyarrow.string(), pyarrow.large_string())
        if not is_text or self._name in self._as_typed:
            return is_missing
        texts = y.unique().drop_null().to_pylist()
        labels = zip(texts, _core.read_labels(texts), strict=True)
        marks = [text for text, label in labels if label is None]
        self.marks.update(mark for mark in marks if mark.strip())
        return compute.or_(is_missing, compute.is_in(y, pyarrow.array(marks, y.type)))
