"""Notices columns that were read as something they are not, and names the option that mends it."""

import re
from collections.abc import Callable

import duckdb

from fewer import _checks
from fewer._lazy.stream import quoted

#: Digits as people write them: grouped, signed, in brackets, or with a currency or percent sign.
_NUMBER = r"[\s\pZ(+\-−'\p{Sc}]*[.,]?\d[\d.,'’_\s\pZ]*([eE][+\-]?\d+)?[\s\pZ)%\p{Sc}\-]*"  # noqa: RUF001
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = rf"\d{{1,4}}[-/. ]+(\d\d?|{_MONTH})[-/., ]+\d{{1,4}}|{_MONTH}\.? \d\d?,? \d{{2,4}}"
_DATE = rf"\s*({_DAY})([T, ]+\d\d?:\d\d.*)?\s*"
#: Leading zeros mark a code, such as a postal one.
_CODE = r"0\d+"


def text_columns(table: duckdb.DuckDBPyRelation) -> list[str]:
    return [
        name for name, kind in zip(table.columns, table.types, strict=True) if kind == "VARCHAR"
    ]


def _matches(name: str, pattern: str) -> str:
    return f"regexp_full_match({quoted(name)}, {duckdb.ConstantExpression(pattern)})"


def check_text(table: duckdb.DuckDBPyRelation, as_labels: list[str], is_typed: bool) -> None:
    """Refuse text that is mostly numbers or dates, by its rows or by its distinct values."""
    names = [name for name in text_columns(table) if name not in as_labels]
    if not names:
        return

    def is_mostly(name: str, pattern: str) -> str:
        column, matches = quoted(name), _matches(name, pattern)
        distinct = f"approx_count_distinct({column}) FILTER"
        most_values = f"{distinct} ({matches}) > 2 * {distinct} (NOT {matches})"
        return f"(avg(({matches})::INT) > 0.5 OR {most_values})"

    tests = ", ".join(f"[{is_mostly(name, _DATE)}, {is_mostly(name, _NUMBER)}]" for name in names)
    for name, (dates, numbers) in zip(names, table.aggregate(tests).fetchall()[0], strict=True):
        if dates or numbers:
            _explain(table, name, dates, is_typed)


def _explain(table: duckdb.DuckDBPyRelation, name: str, dates: bool, is_typed: bool) -> None:
    def example(condition: str) -> str | None:
        rows = table.filter(condition).project(quoted(name)).limit(1).fetchall()
        return rows[0][0] if rows else None

    odd = example(f"NOT {_matches(name, _DATE if dates else _NUMBER)}")
    value = odd or example(
        f"{quoted(name)} IS NOT NULL" if dates else f"NOT {_matches(name, r'-?[0-9]+')}"
    )
    if value is None and (code := example(_matches(name, _CODE))):
        _checks.warn(f"Column {name!r} has leading zeros, as in {code!r}, so it is read as labels.")
        return
    if is_typed:
        mend = "The file stores it as text: convert it"
    elif odd is not None:
        mend = f"If that is a gap, pass --na {odd!r}"
    elif dates:
        mend = "Pass --date-format, such as --date-format '%d.%m.%Y'"
    elif re.fullmatch(r"[-+\d.,'\s]+", value or ""):
        mend = "Name its marks with --decimal and --thousands, such as --decimal ,"
    else:
        mend = "Save it as plain numbers"
    raise ValueError(
        f"Column {name!r} looks like {'dates' if dates else 'numbers'}, but is text because of "
        f"values such as {value!r}. {mend}; if it holds labels, pass --categorical {name!r}."
    )


def check_dates(
    table: duckdb.DuckDBPyRelation,
    raw: Callable[[], duckdb.DuckDBPyRelation],
    as_labels: list[str],
) -> None:
    """Refuse dates in which day and month could trade places in every row."""
    for name, kind in zip(table.columns, table.types, strict=True):
        if str(kind).startswith(("DATE", "TIMESTAMP")) and name not in as_labels:
            column = quoted(name)
            if table.filter(f"day({column}) > 12").limit(1).fetchall():
                continue
            year_last = _matches(name, r"\s*\d\d?[-/.]\d\d?[-/.].*")
            if rows := raw().filter(year_last).project(column).limit(1).fetchall():
                raise ValueError(
                    f"Column {name!r} has dates such as {rows[0][0]!r}, which may start with the "
                    "day or the month. Pass --date-format, such as --date-format '%d/%m/%Y'."
                )


def unify_labels(table: duckdb.DuckDBPyRelation, as_typed: list[str]) -> duckdb.DuckDBPyRelation:
    """Give one label to spellings that differ in outer spaces, Unicode form or letter case.

    Case still counts in labels of one or two characters, such as the genotypes Aa and aa.
    """
    columns, labels = [], set(text_columns(table)) - set(as_typed)
    for name in table.columns:
        column = quoted(name)
        if name in labels:
            plain = f"trim(nfc_normalize({column}))"
            column = f"if(length({plain}) > 2, lower({plain}), {plain}) AS {column}"
        columns.append(column)
    return table.project(", ".join(columns))


def header_hint(names: list[str]) -> str:
    """What to try when a column is missing and no name is near."""
    shown = ", ".join(repr(name[:40]) for name in names[:8]) + ", ..." * (len(names) > 8)
    return (
        f" The columns are {shown}. If that is not the header, pass --skip or --delimiter, and "
        "check that every line has as many fields as the header."
    )


def unreadable(path: str, message: str) -> str:
    """DuckDB's complaint, without its advice on options that the command does not have."""
    cause = message.split("Possible")[0].split("The search space")[0]
    if "unicode" in cause or "utf-8" in cause.lower():
        return f"{path} is not in that encoding; pass --encoding latin-1 or --encoding utf-16."
    return (
        f"Cannot read {path}. Every line needs the same number of fields and the same line ending; "
        f"--delimiter or --skip may help. {cause}"
    )
