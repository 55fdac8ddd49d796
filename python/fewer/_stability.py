"""Selection by agreement between subsamples."""

from collections import Counter
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import MetaEstimatorMixin
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, process_routing
from sklearn.utils.parallel import delayed

from fewer import _checks, _core
from fewer._base import Selection, Selector
from fewer._docs import documented
from fewer._folds import as_rows
from fewer._input import Data, Metadata
from fewer._input.table import Array
from fewer._job import Job, streaming
from fewer._null import Null
from fewer._resampling import Sampled, Vote, prepared, stability_index
from fewer._wrappers.base import from_fit_to


@documented
class StabilitySelector(MetaEstimatorMixin, Selector):
    """Keep the columns that a selector chooses in most subsamples of the rows.

    The votes for a set of near-copies are counted together, and the one with the most is kept.
    Groups, runs and stretches of a series enter a subsample whole.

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
        The share of the subsamples in which each column was chosen. For the first of a set of
        near-copies, it is the share in which any of them was.
    stability_ : float
        Nogueira's index of those choices: 1 if all agree, and about 0 for random ones.
    {assumed}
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

    __metadata_request__fit: ClassVar = {"groups": True, "sample_weight": False, "frequency": False}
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

    @documented
    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        frequency: Any = None,
        groups: Any = None,
        **params: Any,
    ) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        {weights}
        {groups}
        **params : dict
            With metadata routing, what the selector requests under another name.

        Returns
        -------
        self
        """
        given = {"sample_weight": sample_weight, "frequency": frequency, **params}
        given = {name: value for name, value in given.items() if value is not None}
        if get_config()["enable_metadata_routing"]:
            try:
                given = process_routing(self, "fit", **given).selector.fit
            except UnsetMetadataPassedError:
                # As around an estimator, weights need no request.
                if params:
                    raise
        if unknown := sorted(given.keys() - set(Metadata._fields)):
            raise TypeError(f"fit got an unexpected parameter {unknown[0]!r}.")
        data = self._read(X, y, Metadata(**{"groups": groups, **given}), task=self._task())
        wanted = _checks.size(self.n_features_to_select, data.table.n_columns)
        threshold = _checks.number("threshold", self.threshold, 0, 1)
        floor = _checks.whole("min_features_to_select", self.min_features_to_select, 0)
        selector = prepared(self.selector, data.task)
        votes: list[Vote] = []
        with self._job() as job:
            null = Null(data, [], Job(n_jobs=self.n_jobs))
            subsamples = self._subsamples(data, null.blocks())
            fit = delayed(Sampled(as_rows(X), as_rows(y), data.metadata_only()).fit)
            tasks = (fit(selector, *subsample) for subsample in subsamples)
            for vote in streaming(self.n_jobs, "generator")(tasks):
                votes.append(vote)
                job.update("subsampling", len(votes), len(subsamples))
            selection = _tally(votes, data, (wanted, threshold, floor), job)
        selection["assumption"] = null.assumption
        self.stability_ = stability_index(np.array([vote.support for vote in votes]))
        self._store(selection, data)
        self._warn_if_short(len(self.selected_), wanted)
        return self

    def _task(self) -> str:
        """What the selector itself takes ``y`` to be, where it says."""
        estimator = getattr(self.selector, "estimator", None)
        kind = None if estimator is None else get_tags(estimator).estimator_type
        tasks = {"classifier": "classification", "regressor": "regression"}
        return tasks.get(kind or "", getattr(self.selector, "task", "auto"))

    def _subsamples(self, data: Data, blocks: Array | None) -> list[tuple[Array, Array | None]]:
        """The rows of each, and their frequencies where those differ from the table's."""
        count = _checks.whole("n_subsamples", self.n_subsamples, 2)
        share = _checks.number("subsample", self.subsample, 0.01, 1)
        rng, n_rows = check_random_state(self.random_state), data.table.n_rows
        weights = data.row_weights
        counted = np.ones(n_rows, bool) if weights is None else weights > 0
        if blocks is None and data.frequencies is not None:
            counts = (data.frequencies * counted).astype(np.int64)
            thinned = [rng.binomial(counts, share).astype(float) for _ in range(count)]
            return [(np.flatnonzero(left), left) for left in thinned]
        units = np.arange(n_rows) if blocks is None else blocks
        strata = [np.unique(units[counted])]
        if data.codes is not None:
            classes = [np.unique(units[counted & (data.codes == k)]) for k in range(data.n_classes)]
            strata = classes if sum(map(len, classes)) == len(strata[0]) else strata

        def draw() -> Array:
            drawn = [rng.permutation(s)[: int(np.ceil(share * len(s)))] for s in strata]
            return np.flatnonzero(np.isin(units, np.concatenate(drawn)) & counted)

        return [(draw(), None) for _ in range(count)]

    def get_metadata_routing(self) -> MetadataRouter:
        """Groups are for the subsamples. Weights go to the selector, unless it declines them."""
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(selector=self.selector, method_mapping=from_fit_to("fit"))

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.selector)
        tags.input_tags, tags.target_tags = inner.input_tags, inner.target_tags
        return tags


def _tally(
    votes: list[Vote], data: Data, size: tuple[int | None, float, int], job: Job
) -> Selection:
    """Order by frequency. A dropped column gets the reason that it was most often dropped for."""
    wanted, threshold, floor = size
    supports = np.array([vote.support for vote in votes])
    shares = supports.mean(axis=0)
    reasons, related = ["beyond_limit"] * len(shares), np.full(len(shares), -1)
    if votes[0].reasons is not None:
        for j, given in enumerate(zip(*(vote.reasons for vote in votes), strict=True)):
            counts = Counter(given)
            del counts["selected"]
            reasons[j] = counts.most_common(1)[0][0] if counts else "beyond_limit"
            related[j] = votes[given.index(reasons[j])].related[j] if counts else -1
    included = np.array(reasons) == "included"
    voted = np.lexsort((-shares, ~included))[: np.count_nonzero(shares)]
    leaders = np.arange(len(shares))
    leaders[voted] = _core.near_copies(data, voted.tolist(), job)
    leaders[included] = np.flatnonzero(included)
    is_copy = leaders != np.arange(len(shares))
    for j in set(leaders[is_copy].tolist()):
        shares[j] = supports[:, leaders == j].any(axis=1).mean()
    order = np.lexsort((-shares, ~included, is_copy))
    order = order[shares[order] > 0]
    count = wanted or max(np.count_nonzero(shares[~is_copy] >= threshold), floor)
    picks = order[: max(count, included.sum())].tolist()
    for j in np.flatnonzero(is_copy).tolist():
        reasons[j], related[j] = "duplicate" if reasons[j] == "duplicate" else "redundant", j
    related[related >= 0] = leaders[related[related >= 0]]
    for j in picks:
        reasons[j], related[j] = "included" if included[j] else "selected", -1
    # What was redundant to a column that is not kept is, like that column, not chosen often enough.
    for j in np.flatnonzero((related >= 0) & ~np.isin(related, picks)).tolist():
        reasons[j], related[j] = "beyond_limit", -1
    return {
        "picks": picks,
        "path": [([j], [], float(shares[j]), [], None) for j in picks],
        "scores": shares,
        "pvalues": None,
        "reasons": reasons,
        "related": related,
        "stop": "size" if len(picks) == wanted else "finished",
        "assumption": None,
    }
