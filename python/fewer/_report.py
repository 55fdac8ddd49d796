"""Why each column stayed or went."""

import html
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from fewer._input.table import Array

#: How many of the kept and of the dropped columns a printed report lists.
_MAX_KEPT, _MAX_DROPPED = 50, 20
_HEADER = ("rank", "feature", "score", "reason", "related_to", "read_as")


class Report:
    """A selector's verdict on every input column. It prints as a table.

    ``reason`` is one of ``selected``, ``included``, ``excluded``, ``constant``, ``identifier``,
    ``duplicate``, ``redundant``, ``not_needed``, ``below_chance``, ``beyond_limit`` and
    ``over_budget``. ``related_to`` names the kept column that carries a duplicate or redundant one.
    ``read_as`` says what the column was taken for: "numbers", "times", "booleans" or "labels".
    Below the table it says what was assumed of the rows, and any limit that cut the method short.
    """

    # A report that 0.1.0 pickled has none of these.
    _read_as: Mapping[int, str] | None = None
    _notes: Sequence[str] = ()
    _header: Sequence[str] = _HEADER[:-1]

    def __init__(
        self,
        method: str,
        names: Sequence[Any],
        picks: Array,
        scores: Array | None,
        reasons: Sequence[str],
        related: Array,
        notes: Sequence[str] = (),
        read_as: Mapping[int, str] | None = None,
    ) -> None:
        self._read_as = read_as
        self._header = _HEADER if read_as else _HEADER[:-1]
        self._notes = [note for note in notes if note]
        self._method = method
        self._names = names
        self._picks = picks
        self._scores = np.full(len(names), np.nan) if scores is None else scores
        self._reasons = reasons
        self._related = related
        self._ranks = np.zeros(len(names), int)
        self._ranks[picks] = np.arange(1, len(picks) + 1)

    def to_dict(self) -> dict[str, list[Any]]:
        """The columns of :meth:`to_frame` as lists, with None where there is no value."""
        return {
            "feature": list(self._names),
            "selected": (self._ranks > 0).tolist(),
            "rank": [rank or None for rank in self._ranks.tolist()],
            "score": [None if math.isnan(score) else score for score in self._scores.tolist()],
            "reason": list(self._reasons),
            "related_to": [None if j < 0 else self._names[j] for j in self._related.tolist()],
            "read_as": list(map(self._kind, range(len(self._names)))),
        }

    def to_frame(self, backend: Any = "pandas") -> Any:
        """A data frame with a row for each input column, in input order.

        Its columns are ``feature``, ``selected``, ``rank`` (1 for the first pick, missing for a
        dropped column), ``score``, ``reason``, ``related_to`` and ``read_as``.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default="pandas"
            The library that makes the frame.
        """
        return nw.from_dict(self.to_dict() | {"score": self._scores}, backend=backend).to_native()

    def _title(self) -> str:
        return f"{self._method} kept {len(self._picks):,} of {len(self._names):,} columns"

    def _rows(self) -> tuple[list[tuple[str, ...]], str]:
        """The picks in order, then the best of the rest, and a line on those not shown."""
        dropped = np.flatnonzero(self._ranks == 0)
        dropped = dropped[np.argsort(-self._scores[dropped], kind="stable")]
        shown = [*self._picks[:_MAX_KEPT], *dropped[:_MAX_DROPPED]]
        hidden = Counter(
            self._reasons[j] for j in [*self._picks[_MAX_KEPT:], *dropped[_MAX_DROPPED:]]
        )
        counts = ", ".join(f"{count:,} {reason}" for reason, count in hidden.most_common())
        rest = f"... and {hidden.total():,} more: {counts}" if hidden else ""
        return [self._row(j) for j in shown], rest

    def _row(self, j: int) -> tuple[str, ...]:
        score, related = self._scores[j], self._related[j]
        return (
            str(self._ranks[j] or ""),
            printable(self._names[j]),
            "" if np.isnan(score) else f"{score:.4g}",
            self._reasons[j],
            "" if related < 0 else printable(self._names[related]),
            self._kind(j) or "",
        )[: len(self._header)]

    def _kind(self, j: int) -> str | None:
        return None if self._read_as is None else self._read_as.get(j, "numbers")

    def __repr__(self) -> str:
        rows, rest = self._rows()
        table = text_table([self._header, *rows], "><><<<"[: len(self._header)])
        return "\n".join(filter(None, [self._title(), table, rest, *self._notes]))

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(c)}</{tag}>" for c in cells) + "</tr>"

        rows, rest = self._rows()
        # The classes keep a notebook from typesetting a name such as $x$ as a formula.
        return (
            '<div class="tex2jax_ignore mathjax_ignore"><table>'
            f"<caption>{html.escape(self._title())}</caption>"
            f"<thead>{line('th', self._header)}</thead>"
            f"<tbody>{''.join(line('td', row) for row in rows)}</tbody>"
            f"</table>{'<br>'.join(map(html.escape, filter(None, [rest, *self._notes])))}</div>"
        )


def text_table(rows: Sequence[Sequence[str]], sides: str) -> str:
    """Align each column of ``rows`` to its side, "<" or ">"."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(sides, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in rows)


def printable(name: Any) -> str:
    """A name as typed, unless it holds characters that would steer a terminal."""
    text = str(name)
    return text if text.isprintable() else repr(text)
