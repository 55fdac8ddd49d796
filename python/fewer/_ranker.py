"""Selection by a score of each column on its own."""

from typing import Any

from fewer import _checks, _core
from fewer._base import Selection
from fewer._docs import documented
from fewer._filter import Options, SupervisedFilter
from fewer._input import Data, Metadata
from fewer._job import Job


@documented
class Ranker(SupervisedFilter):
    """Keep the columns that score highest on their own.

    It is the fastest kind of selector, but keeps near-copies side by side. "auto" keeps what beats
    chance at the false-discovery rate ``alpha``, or half the columns for "euclidean".

    Parameters
    ----------
    criterion : str, default="information_gain"
        The name of a function in :mod:`fewer.scores`. Any column will do for "information_gain",
        "gain_ratio", "symmetric_uncertainty", "entropic_relevance", "chi2" and "knn_mutual_info".
        Numbers are needed for "pearson" and "f_test"; numbers and classes for "fisher", "t_test",
        "bhattacharyya" and "kl_divergence"; numbers and no target for "euclidean".
    {n_features_to_select}
    threshold : float, default=None
        Keep only columns that score at least this. It replaces the rule of "auto".
    {min_features_to_select}
    {alpha}
    {include_exclude}
    {task}
    {categorical_features}
    {binning}
    {n_bins}
    {textbook}
    {n_jobs_progress}

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        Each column's score. "chi2" gives the statistic here, and ranks by its p-value.
    pvalues_ : ndarray of shape (n_features_in_,)
        From a test that sees what the criterion scores. With "auto", a column whose tails could
        mislead a test on moments must pass one on ranks too, and gets the higher p-value. Absent
        where there is no test, as for "knn_mutual_info" with a count.
    {assumed}
    {attributes}

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewer.Ranker("f_test", n_features_to_select=3).fit(X, y).selected_.tolist()
    [6, 12, 11]
    """

    @property
    def _streams(self) -> bool:  # type: ignore[override]
        return self.criterion not in ("euclidean", "knn_mutual_info")

    def __init__(
        self,
        criterion: str = "information_gain",
        *,
        n_features_to_select: int | float | str = "auto",
        threshold: float | None = None,
        min_features_to_select: int = 0,
        alpha: float = 0.05,
        include: Any = None,
        exclude: Any = None,
        task: str = "auto",
        categorical_features: Any = "from_dtype",
        binning: str = "quantile",
        n_bins: int | str = "auto",
        textbook: bool = False,
        n_jobs: int | None = None,
        progress: bool | str = "auto",
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.criterion = criterion
        self.threshold = threshold
        self.min_features_to_select = min_features_to_select
        self.alpha = alpha
        self.include = include
        self.exclude = exclude
        self.task = task
        self.categorical_features = categorical_features
        self.binning = binning
        self.n_bins = n_bins
        self.textbook = textbook
        self.n_jobs = n_jobs
        self.progress = progress

    def _read(self, X: Any, y: Any, metadata: Metadata, task: str | None = None) -> Data:
        return super()._read(X, None if self.criterion == "euclidean" else y, metadata, task)

    def _select(self, data: Data, options: Options, job: Job) -> Selection:
        criterion = _checks.choice("criterion", self.criterion, _core.CRITERIA)
        threshold = None if self.threshold is None else _checks.number("threshold", self.threshold)
        return _core.rank(data, criterion, threshold, options, job)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.criterion != "euclidean"
        return tags
