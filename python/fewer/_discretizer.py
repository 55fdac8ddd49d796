"""The selectors' binning as a transformer."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from fewer import _checks, _core
from fewer._base import TableEstimator
from fewer._docs import documented
from fewer._filter import BINNINGS
from fewer._input import Data, Metadata, Table, read_data, read_table
from fewer._input.columns import as_list
from fewer._input.table import Array
from fewer._input.text import Reading
from fewer._job import Job


@documented
class Discretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """Replace each value by the number of its bin, from 0.

    Text that spells numbers or dates is binned as those. Other text and categories get a code
    for each label. A gap, or a label that ``fit`` did not see, gets the code after the column's
    last bin.

    Parameters
    ----------
    strategy : {"quantile", "uniform", "mdl"}, default="quantile"
        "quantile" makes bins of equal weight, never splits equal values, and gives a heavy value
        a bin to itself. "uniform" makes bins of equal width. "mdl" cuts where the classes of ``y``
        change, as often as that pays, and ignores ``n_bins``.
    {n_bins}
    {categorical_features}
    n_jobs : int, default=None
        Threads, where None is all cores or ``OMP_NUM_THREADS``.

    Attributes
    ----------
    cuts_ : list of ndarray
        Each column's rising cut points; none for a category. A value equal to a cut goes below
        it. For dates, durations and integers beyond 2**52 they count from ``origins_``.
    n_bins_ : ndarray of shape (n_features_in_,)
        Each column's number of bins or labels, which is also its code for a gap.
    categories_ : dict of int to list
        For the position of each category, the label of each code.
    origins_ : dict
        For the position of each such column, the value that its cuts count from, in seconds for
        times.

    Examples
    --------
    >>> import fewer
    >>> X = [[1.0], [2.0], [float("nan")], [3.0], [4.0]]
    >>> fewer.Discretizer(n_bins=2).fit_transform(X).ravel().tolist()
    [0, 0, 2, 1, 1]
    """

    def __init__(
        self,
        strategy: str = "quantile",
        *,
        n_bins: int | str = "auto",
        categorical_features: Any = "from_dtype",
        n_jobs: int | None = None,
    ) -> None:
        self.strategy = strategy
        self.n_bins = n_bins
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, frequency: Any = None
    ) -> Self:
        """Find the cuts. Only "mdl" reads ``y``, which must hold classes.

        ``sample_weight`` says how much a row matters, and ``frequency`` how many it stands for.
        """
        strategy = _checks.choice("strategy", self.strategy, BINNINGS)
        if strategy == "mdl" and y is None:
            raise ValueError("strategy='mdl' requires y to be passed, but the target y is None.")
        y = y if strategy == "mdl" else None
        data = read_data(
            X,
            y,
            Metadata(sample_weight, frequency),
            categorical_features=self.categorical_features,
            formats="values",
        )
        table = data.table
        table.refuse_ambiguous([])
        cuts = _core.discretize(
            data, strategy, _checks.n_bins(self.n_bins), Job(n_jobs=self.n_jobs)
        )
        self._remember_columns(table)
        self.n_bins_ = np.array([len(column) + 1 for column in cuts])
        self.categories_: dict[int, list[Any]] = {}
        for j in table.categorical:
            labels, codes = _labels(table, j)
            counted = np.flatnonzero(np.bincount(codes, data.row_weights))
            self.categories_[j] = _ordered([labels[k] for k in counted if labels[k] is not None])
            self.n_bins_[j], cuts[j] = len(self.categories_[j]), np.empty(0)
        self.cuts_ = cuts
        self.origins_ = table.origins
        self._readings = {j: tuple(reading) for j, reading in table.readings.items()}
        return self

    def transform(self, X: Any) -> Any:
        """The codes, as 32-bit integers.

        Sparse input gives sparse output. A column whose zeros are not in its first bin, as beside
        negative values, has to store every row.
        """
        X = self._same_columns(X)
        # One that was fitted by 0.1.0 took all text for labels.
        readings = {j: Reading(*own) for j, own in getattr(self, "_readings", {}).items()}
        seen = Table(0, self.n_features_in_, origins=self.origins_, readings=readings)
        table = read_table(X, list(self.categories_), like=seen)
        for j in range(table.n_columns) if table.kinds or self.origins_ else ():
            held_times = not isinstance(self.origins_.get(j, 0), int)
            differs = held_times != (table.kinds.get(j) == "times") and j not in self.categories_
            if differs and j not in table.levels and not np.isnan(table.column(j)).all():
                now, then = ("numbers", "times") if held_times else ("times", "numbers")
                raise ValueError(f"{table.describe(j)} holds {now}, but held {then} in fit.")
        if text := set(table.categorical) - set(self.categories_):
            raise ValueError(f"{table.describe(min(text))} holds text, but held numbers in fit.")
        codes = _core.encode(Data(table), self.cuts_, Job(n_jobs=self.n_jobs)).view(np.int32)
        if table.sparse is not None:
            return self._as_sparse(X, table, codes)
        matrix = codes.reshape(table.n_columns, table.n_rows).T
        for j in self.categories_:
            matrix[:, j] = self._category_codes(table, j)
        return matrix

    def _category_codes(self, table: Table, position: int) -> Array:
        known = {label: code for code, label in enumerate(self.categories_[position])}
        labels, codes = _labels(table, position)
        return np.array([known.get(label, len(known)) for label in labels], np.int32)[codes]

    def _as_sparse(self, X: Any, table: Table, codes: Array) -> Any:
        assert table.sparse is not None
        starts, rows, _ = table.sparse
        kind = sparse.csc_matrix if isinstance(X, sparse.spmatrix) else sparse.csc_array
        matrix = kind((codes, rows[: len(codes)].astype(np.int32), starts), shape=X.shape)
        full = {j: self._category_codes(table, j) for j in self.categories_}
        for j, cuts in enumerate(self.cuts_):
            if len(cuts) and cuts[0] < 0:
                full[j] = np.searchsorted(cuts, table.column(j)).astype(np.int32)
                full[j][np.isnan(table.column(j))] = len(cuts) + 1
        if full:
            order = np.arange(table.n_columns)
            order[list(full)] = table.n_columns + np.arange(len(full))
            columns = [kind(column[:, np.newaxis]) for column in full.values()]
            matrix = sparse.hstack([matrix, *columns], format="csc")[:, order]
        matrix.eliminate_zeros()
        return matrix.tocsr() if getattr(X, "format", None) == "csr" else matrix

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.strategy == "mdl"
        tags.transformer_tags.preserves_dtype = []
        return tags


def _labels(table: Table, position: int) -> tuple[list[Any], Array]:
    """A category's labels, with None for a gap, and each row's place among them."""
    column = table.column(position)
    if position in table.levels:
        labels = as_list(table.levels[position])
        return [*labels, None], np.nan_to_num(column, nan=len(labels)).astype(np.intp)
    values, codes = np.unique(column, return_inverse=True)
    labels = values[~np.isnan(values)].tolist()
    return [*labels, None], codes


def _ordered(labels: list[Any]) -> list[Any]:
    """Numbers by value, then everything else by its text."""
    return sorted(
        labels, key=lambda v: (0, v, "") if isinstance(v, int | float) else (1, 0, str(v))
    )
