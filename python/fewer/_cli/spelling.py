"""Notices columns that were read as something they are not, and names the option that mends it."""

import re
import unicodedata
from collections.abc import Collection
from typing import Any, TypeAlias

import duckdb
import pyarrow
from pyarrow.compute import match_substring_regex

from fewer import _checks
from fewer._lazy.stream import quoted

Relation: TypeAlias = duckdb.DuckDBPyRelation

DATES = ["date", "timestamp", "timestamp with time zone"]
#: The column that tells which file a row of text came from.
FILE = "fewer: file"

#: Digits as people write them: grouped, signed, in brackets, or with a currency or percent sign.
_NUMBER = r"[\s\pZ(+\-−'\p{Sc}]*[.,]?\d[\d.,'’_\s\pZ]*([eE][+\-]?\d+)?[\s\pZ)%\p{Sc}\-]*"  # noqa: RUF001
#: Such as 1.5kg or 12 km, but not 1st or 4G.
_MEASURE = r"\s*-?\d+([.,]\d+ ?| )[\pL°/]{1,4}\s*"
_NUMBER += f"|{_MEASURE}"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = rf"\d{{1,4}}[-/. ]+(\d\d?|{_MONTH})[-/., ]+\d{{1,4}}|{_MONTH}\.? \d\d?,? \d{{2,4}}"
_DATE = rf"\s*({_DAY})([T, ]+\d\d?:\d\d.*)?\s*"
#: Leading zeros mark a code, such as a postal one.
_CODE = r"0\d+"
_PLAIN_NUMBER = r"\s*-?(\d+\.?\d*|\.\d+)([eE][+\-]?\d+)?\s*"
#: A date that only one order of day, month and year fits. 31/12/21 may start with its year.
_PAST_12 = r"(1[3-9]|[23]\d)"
_CLEAR_DATE = rf"\s*(\d{{4}}|\d\d?[-/. ]{_PAST_12}[-/. ]|{_PAST_12}[-/. ]\d\d?[-/. ]\d{{4}}).*"
#: The no-break space and the full-width forms, and the ASCII that they stand for.
_WIDE = "\xa0\u3000" + "".join(map(chr, range(0xFF01, 0xFF5F)))
_NARROW = unicodedata.normalize("NFKC", _WIDE)


def literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    return str(duckdb.ConstantExpression(value))


def matches(name: str, pattern: str) -> str:
    return f"regexp_full_match({quoted(name)}::VARCHAR, {literal(pattern)})"


def columns_of(table: Relation, kinds: list[str], but: Collection[str] = ()) -> list[str]:
    columns = zip(table.columns, table.types, strict=True)
    return [name for name, kind in columns if kind.id in kinds and name not in but]


def example(table: Relation, name: str, condition: str = "true") -> Any:
    """The first value of a column that meets a condition, or None."""
    column = quoted(name)
    rows = table.filter(f"{column} IS NOT NULL AND {condition}").project(column).limit(1).fetchall()
    return rows[0][0] if rows else None


def check_names(names: list[str], heads: str, target: str) -> None:
    """Notice the names that DuckDB numbered because the header repeats them."""
    known = {name.casefold() for name in names}
    for name in names:
        first, _, number = name.rpartition("_")
        if number.isdigit() and first.casefold() in known and name not in heads:
            if first.casefold() == target.strip().casefold():
                raise ValueError(f"The header names the target {first!r} twice; rename one.")
            _checks.warn(f"The header repeats {first!r}; the later column is called {name!r}.")


def check_total(table: Relation, as_labels: list[str]) -> None:
    """Refuse a last row that sums up the others."""
    for name in {table.columns[0]} & set(columns_of(table, ["varchar"], as_labels)):
        is_total = matches(name, r"(?i)\s*((grand )?totals?|sum):?\s*")
        if table.aggregate(f"count_if({is_total}) = 1 AND last({is_total})").fetchall()[0][0]:
            raise ValueError(
                f"The last row, {example(table, name, is_total)!r}, looks like a row of totals. "
                f"Remove it; if it is data, pass --categorical {name!r}."
            )


def check_text(table: Relation, as_labels: list[str], is_typed: bool) -> set[str]:
    """Refuse text that is mostly numbers or dates, by its rows or by its distinct values.

    Returns the columns that spell some label in more than one way.
    """
    names = columns_of(table, ["varchar"], as_labels)
    if not names:
        return set()

    def is_mostly(pattern: str) -> str:
        fits = f"{matches('value', pattern)}::INT"
        return f"sum(n * {fits}) > sum(n) / 2 OR avg({fits}) > 2 / 3"

    # One long column, since DuckDB is slow to plan an aggregate for each of many.
    cells = table.project(
        f"unnest(range({len(names)})) AS j, unnest([{', '.join(map(quoted, names))}]) AS value"
    )
    counts = cells.filter("value IS NOT NULL").aggregate("j, value, count(*) AS n", "j, value")
    varies = f"count(DISTINCT {_label('value')}) < count(*)"
    tests = counts.aggregate(f"j, {is_mostly(_DATE)}, {is_mostly(_NUMBER)}, {varies}", "j")
    found = sorted(tests.fetchall())
    for j, dates, numbers, _ in found:
        if dates or numbers:
            _explain(table, names[j], dates, is_typed)
    return {names[j] for j, *_, is_varied in found if is_varied}


def _explain(table: Relation, name: str, dates: bool, is_typed: bool) -> None:
    def unlike(pattern: str) -> Any:
        return example(table, name, f"NOT {matches(name, pattern)}")

    if (
        not dates
        and unlike(r"-?\d+") is None
        and (code := example(table, name, matches(name, _CODE)))
    ):
        _checks.warn(f"Column {name!r} has leading zeros, as in {code!r}, so it is read as labels.")
        return
    odd = unlike(_DATE if dates else _NUMBER)
    marked = None if dates else unlike(r"\s*-?[\d.,'\s\pZ]*") or unlike(_PLAIN_NUMBER)
    value = odd or marked or unlike(r"-?\d+") or example(table, name)
    if is_typed:
        mend = "The file stores it as text: convert it"
    elif odd is not None:
        mend = f"Correct it, or if that is a gap, pass --na {odd!r}"
    elif dates:
        mend = "Pass its format, such as --date-format '%d.%m.%Y' or '%d %b %Y'"
    elif re.fullmatch(r"\s*-?\d*([.,' ]\d+)+\s*", value):
        mend = "Name its marks with --decimal and --thousands, such as --decimal ','"
    else:
        mend = "Save it as plain numbers, such as -1234.5"
    raise ValueError(
        f"Column {name!r} looks like {'dates' if dates else 'numbers'}, but is text because of "
        f"values such as {value!r}. {mend}; if it holds labels, pass --categorical {name!r}."
    )


def check_dates(names: list[str], head: pyarrow.Table, raw: Relation, is_one_file: bool) -> None:
    """Refuse dates whose parts could trade places in every row of a file."""
    for name in names:
        if is_one_file and _like(head[name], r"\d{4}.*"):
            continue
        dated = raw.filter(matches(name, r"\s*\d.*"))
        files = dated.aggregate(
            f"bool_or({matches(name, _CLEAR_DATE)}), first({quoted(name)})", quoted(FILE)
        )
        for is_clear, value in files.fetchall():
            if not is_clear:
                raise ValueError(
                    f"Column {name!r} has dates such as {value!r}, in which the order of day, "
                    "month and year is unclear. Pass --date-format, such as '%d/%m/%Y' or "
                    "'%m/%d/%y'."
                )


def check_points(names: list[str], head: pyarrow.Table) -> None:
    """Refuse numbers such as 950 and 1.050, in which the point may well group thousands."""
    for name in names:
        values = head[name]
        if not _like(values, r"-?\d{3}"):
            continue
        pointed = _like(values, r".*\..*")
        if pointed and len(pointed) == len(_like(values, r"-?[1-9]\d{0,2}\.\d{3}")):
            raise ValueError(
                f"Column {name!r} has numbers such as {pointed[0].as_py()!r}. If the point groups "
                "thousands, pass --thousands '.'; if not, pass --decimal '.'."
            )


def _like(values: pyarrow.ChunkedArray, pattern: str) -> pyarrow.ChunkedArray:
    return values.filter(match_substring_regex(values, rf"^\s*{pattern}\s*$"))


def _label(column: str) -> str:
    """What is left of a value without outer spaces, a final period, Unicode form and case.

    Case still counts in labels of one or two characters, such as the genotypes Aa and aa.
    """
    narrow = f"translate(nfc_normalize({column}), {literal(_WIDE)}, {literal(_NARROW)})"
    plain = f"rtrim(trim(if(strlen({column}) = length({column}), {column}, {narrow})), '.')"
    return f"if(length({plain}) > 2 OR lower({plain}) = 'no', lower({plain}), {plain})"


def unify_labels(table: Relation, names: set[str]) -> Relation:
    changes = ", ".join(f"{_label(quoted(name))} AS {quoted(name)}" for name in names)
    return table.project(f"* REPLACE ({changes})") if names else table
