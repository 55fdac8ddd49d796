"""The three pictures: bars for columns, a path with its band, and spreads of fold scores."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fewer._input.table import Array
from fewer._report import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_BARS, _MAX_NAME = 30, 36
_KEPT, _DROPPED = "#1f6fb2", "#b4b8bd"


def _axes(ax: "Axes | None", height: float) -> "Axes":
    if ax is None:
        try:
            from matplotlib import pyplot
        except ImportError as error:
            raise ImportError("plot() needs matplotlib: install the 'plot' extra.") from error
        ax = pyplot.subplots(figsize=(8, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _name_rows(ax: "Axes", names: Sequence[Any]) -> None:
    """List names downwards as typed. Long ones lose their middle, as both ends tend to matter."""
    half = _MAX_NAME // 2
    texts = [printable(name) for name in names]
    texts = [t if len(t) <= _MAX_NAME else f"{t[:half]}…{t[1 - half :]}" for t in texts]
    ax.set_yticks(range(len(texts)), texts, parse_math=False)
    ax.set_ylim(max(len(texts), 1) - 0.4, -0.6)


def bars(
    ax: "Axes | None",
    names: Sequence[Any],
    values: Array,
    order: Array,
    kept: Array | None,
    title: str,
    label: str,
) -> "Axes":
    """The first columns of ``order``, coloured by the mask ``kept``."""
    shown = order[:_MAX_BARS]
    ax = _axes(ax, 1.6 + 0.22 * len(shown))
    # An infinite score runs a little past the longest finite bar.
    finite = np.abs(values[shown][np.isfinite(values[shown])])
    lengths = np.nan_to_num(values[shown], posinf=1.1 * finite.max(initial=0) or 1)
    is_kept = np.ones(len(shown), bool) if kept is None else kept[shown]
    for rows, color, legend in ((is_kept, _KEPT, "kept"), (~is_kept, _DROPPED, "dropped")):
        if rows.any():
            ax.barh(np.flatnonzero(rows), lengths[rows], color=color, label=legend)
    if is_kept.any() and not is_kept.all():
        ax.legend(frameon=False, loc="lower right")
    _name_rows(ax, [names[j] for j in shown])
    ax.set_title(
        title + (f" (first {len(shown)} shown)" if len(shown) < len(order) else ""),
        parse_math=False,
    )
    ax.set_xlabel(label)
    return ax


def path(ax: "Axes | None", steps: list[dict[str, Any]], size: int, title: str) -> "Axes":
    """The best score at each size, with one standard error where there are folds."""
    from matplotlib.ticker import MaxNLocator

    ax = _axes(ax, 4)
    scored = [step for step in steps if np.isfinite(step["score"])]
    best = {step["size"]: step for step in sorted(scored, key=lambda step: step["score"])}
    sizes = sorted(best)
    scores = np.array([best[k]["score"] for k in sizes])
    folds = [np.asarray(best[k].get("fold_scores", ())) for k in sizes]
    ax.plot(sizes, scores, color=_KEPT, marker="o" if len(sizes) <= 60 else "", markersize=4)
    has_folds = any(len(own) > 1 for own in folds)
    if has_folds:
        errors = np.array([f.std(ddof=1) / np.sqrt(len(f)) if len(f) > 1 else 0 for f in folds])
        ax.fill_between(
            sizes, scores - errors, scores + errors, color=_KEPT, alpha=0.2, linewidth=0
        )
    ax.axvline(size, color=_DROPPED, linestyle="--", zorder=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_title(title)
    ax.set_xlabel("Columns")
    ax.set_ylabel("Inner score ± standard error (optimistic)" if has_folds else "Score of the step")
    return ax


def spreads(ax: "Axes | None", rows: list[tuple[str, Array]], n_selectors: int) -> "Axes":
    """A row of fold scores for each name. Rows after the selectors are baselines."""
    ax = _axes(ax, 1.2 + 0.4 * len(rows))
    for row, (_, scores) in enumerate(rows):
        color = _KEPT if row < n_selectors else "gray"
        ax.plot(scores, np.full(len(scores), row), "|", color=color, alpha=0.5, markersize=12)
        ax.errorbar(scores.mean(), row, xerr=scores.std(), fmt="o", color=color)
    _name_rows(ax, [name for name, _ in rows])
    ax.set_xlabel("Held-out score: each fold, mean ± standard deviation")
    return ax
