"""Correlation-based feature selection."""

from typing import Any

from fewer import _checks, _core
from fewer._base import Selection
from fewer._docs import documented
from fewer._filter import Options, SupervisedFilter
from fewer._input import Data
from fewer._job import Job
from fewer._plan import read_plan
from fewer.search import BestFirst


@documented
class CFS(SupervisedFilter):
    """Correlation-based feature selection.

    Among the columns that beat chance, searches for the subset with the highest merit,
    ``sum r(i, y) / sqrt(k + 2 sum r(i, j))``: related to the target, but not to each other.
    ``r`` is symmetric uncertainty on MDL bins, or the absolute correlation where the target and
    all columns are numbers. It finds its own size; a count only cuts it short.

    Parameters
    ----------
    {n_features_to_select}
    search : object from :mod:`fewer.search`, default=None
        How subsets are explored; by default ``BestFirst()``.
    locally_predictive : bool, default=True
        Afterwards, add each column that is at least as related to the target as to any kept one.
    max_evaluations : int, default=None
        The most subsets to score.
    max_time : float, default=None
        Seconds after which the search takes its best subset so far.
    {min_features_to_select}
    {alpha}
    {include_exclude}
    {task}
    {categorical_features}
    {binning_mdl}
    {n_bins}
    {textbook}
    {n_jobs_progress}

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        Each column's ``r`` with the target. With MDL bins it is 0 for a column that fails the test
        against chance.
    search_score_ : float
        The merit that the search found, before the locally predictive step. It is optimistic,
        because the subset was chosen for it.
    n_evaluations_ : int
        The number of distinct subsets that were scored.
    {pvalues}
    {assumed}
    {attributes}

    References
    ----------
    Hall (1999), Correlation-based feature selection for machine learning.

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> fewer.CFS().fit(X, y).selected_.tolist()
    [3, 2]
    """

    _streams = True

    def __init__(
        self,
        n_features_to_select: int | float | str = "auto",
        *,
        search: Any = None,
        locally_predictive: bool = True,
        max_evaluations: int | None = None,
        max_time: float | None = None,
        min_features_to_select: int = 0,
        alpha: float = 0.05,
        include: Any = None,
        exclude: Any = None,
        task: str = "auto",
        categorical_features: Any = "from_dtype",
        binning: str = "auto",
        n_bins: int | str = "auto",
        textbook: bool = False,
        n_jobs: int | None = None,
        progress: bool | str = "auto",
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.search = search
        self.locally_predictive = locally_predictive
        self.max_evaluations = max_evaluations
        self.max_time = max_time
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

    def _select(self, data: Data, options: Options, job: Job) -> Selection:
        search = BestFirst() if self.search is None else self.search
        plan = read_plan(search, vars(self), repeatable=True)
        local = _checks.flag("locally_predictive", self.locally_predictive)
        selection, self.search_score_, self.n_evaluations_ = _core.cfs(
            data, plan, local, options, job
        )
        return selection
