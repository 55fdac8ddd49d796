"""Selection by agreement between subsamples."""

from collections import Counter
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import MetaEstimatorMixin
from sklearn.utils import check_random_state, get_tags

from fewer import _checks
from fewer._base import Selection, Selector
from fewer._docs import documented
from fewer._folds import as_rows, group_codes
from fewer._input import Data
from fewer._input.table import Array
from fewer._resampling import fit_on, prepared, stability_index


@documented
class StabilitySelector(MetaEstimatorMixin, Selector):
    """Keep the columns that a selector chooses in most subsamples of the rows.

    Near-copies share their votes, so a selector that avoids redundancy may leave all of them short
    of the threshold; a fixed size then keeps the most frequent.

    Parameters
    ----------
    selector : estimator
        Any selector with ``get_support``. Give ``include`` and ``exclude`` to it.
    n_features_to_select : int, float or "auto", default="auto"
        A count or a fraction of the most frequent columns, or "auto" for all that reach
        ``threshold``.
    threshold : float, default=0.6
        The share of the subsamples in which "auto" needs a column to be chosen.
    {min_features_to_select}
    n_subsamples : int, default=50
    subsample : float, default=0.5
        The share of the rows of each class, or of the groups, in a subsample.
    {n_jobs_progress}
    {random_state}

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        The share of the subsamples in which each column was chosen.
    stability_ : float
        Nogueira's index of those choices: 1 if all agree, and about 0 for random ones.
    {attributes}

    References
    ----------
    Meinshausen and Buehlmann (2010), Stability selection.

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_wine
    >>> stable = fewer.StabilitySelector(fewer.CMIM(3), random_state=0)
    >>> sorted(stable.fit(*load_wine(return_X_y=True)).selected_.tolist())
    [6, 9, 12]
    """

    _score_label = "Share of subsamples that kept it"

    def __init__(
        self,
        selector: Any,
        *,
        n_features_to_select: int | float | str = "auto",
        threshold: float = 0.6,
        min_features_to_select: int = 0,
        n_subsamples: int = 50,
        subsample: float = 0.5,
        n_jobs: int | None = None,
        progress: bool | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.selector = selector
        self.n_features_to_select = n_features_to_select
        self.threshold = threshold
        self.min_features_to_select = min_features_to_select
        self.n_subsamples = n_subsamples
        self.subsample = subsample
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, groups: Any = None, **params: Any) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups : array-like of shape (n_samples,), default=None
            Rows of a group enter a subsample together.
        **params
            ``sample_weight`` is passed on to the selector.

        Returns
        -------
        self
        """
        weights = params.pop("sample_weight", None)
        if params:
            raise TypeError(f"fit got an unexpected parameter {next(iter(params))!r}.")
        data = self._read(X, y, weights, task=self._task())
        wanted = _checks.size(self.n_features_to_select, data.table.n_columns)
        threshold = _checks.number("threshold", self.threshold, 0, 1)
        floor = _checks.whole("min_features_to_select", self.min_features_to_select, 0)
        selector, X, y = prepared(self.selector, data.task), as_rows(X), as_rows(y)
        subsamples = self._subsamples(data, groups)
        tasks = (delayed(_vote)(selector, rows, X, y, groups, data.weights) for rows in subsamples)
        votes: list[_Vote] = []
        with self._job() as job:
            for vote in Parallel(self.n_jobs, return_as="generator")(tasks):
                votes.append(vote)
                job.update("subsampling", len(votes), len(subsamples))
        self.stability_ = stability_index(np.array([support for support, _, _ in votes]))
        self._store(_tally(votes, wanted, threshold, floor), data)
        self._warn_if_short(len(self.selected_), wanted)
        return self

    def _task(self) -> str:
        """What the selector itself takes ``y`` to be, where it says."""
        estimator = getattr(self.selector, "estimator", None)
        kind = None if estimator is None else get_tags(estimator).estimator_type
        tasks = {"classifier": "classification", "regressor": "regression"}
        return tasks.get(kind or "", getattr(self.selector, "task", "auto"))

    def _subsamples(self, data: Data, groups: Any) -> list[Array]:
        count = _checks.whole("n_subsamples", self.n_subsamples, 2)
        share = _checks.number("subsample", self.subsample, 0.01, 1)
        rng, n_rows = check_random_state(self.random_state), data.table.n_rows
        counted = np.ones(n_rows, bool) if data.weights is None else data.weights > 0
        units = np.arange(n_rows) if groups is None else group_codes(groups, n_rows)
        strata = [np.unique(units[counted])]
        if groups is None and data.codes is not None:
            strata = [np.flatnonzero(counted & (data.codes == k)) for k in range(data.n_classes)]

        def draw() -> Array:
            drawn = [rng.permutation(s)[: int(np.ceil(share * len(s)))] for s in strata]
            return np.flatnonzero(np.isin(units, np.concatenate(drawn)))

        return [draw() for _ in range(count)]

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.selector)
        tags.input_tags, tags.target_tags = inner.input_tags, inner.target_tags
        return tags


#: One fit's mask, and its reasons and related columns if it gives any.
_Vote = tuple[Array, Any, Any]


def _vote(selector: Any, *arguments: Any) -> _Vote:
    fitted = fit_on(selector, *arguments)
    return (
        fitted.get_support(),
        getattr(fitted, "_reasons", None),
        getattr(fitted, "_related", None),
    )


def _tally(votes: list[_Vote], wanted: int | None, threshold: float, floor: int) -> Selection:
    """Order by frequency. A dropped column gets the reason that it was most often dropped for."""
    shares = np.mean([support for support, _, _ in votes], axis=0)
    reasons, related = ["beyond_limit"] * len(shares), np.full(len(shares), -1)
    if votes[0][1] is not None:
        for j, given in enumerate(zip(*(own for _, own, _ in votes), strict=True)):
            counts = Counter(given)
            del counts["selected"]
            reasons[j] = counts.most_common(1)[0][0] if counts else "beyond_limit"
            related[j] = votes[given.index(reasons[j])][2][j] if counts else -1
    included = np.array(reasons) == "included"
    order = np.lexsort((-shares, ~included))[: np.count_nonzero(shares)]
    count = wanted or max(np.count_nonzero(shares >= threshold), floor)
    picks = order[: max(count, included.sum())].tolist()
    for j in picks:
        reasons[j], related[j] = "included" if included[j] else "selected", -1
    related[~np.isin(related, picks)] = -1
    return {
        "picks": picks,
        "path": [([j], [], float(shares[j]), [], None) for j in picks],
        "scores": shares,
        "pvalues": None,
        "reasons": reasons,
        "related": related,
        "stop": "size" if len(picks) == wanted else "finished",
    }
