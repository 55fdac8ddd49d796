"""The selectors that search subsets: ``SFS``, ``SBE`` and ``SubsetSearch``."""

from typing import Any

from fewer._docs import documented
from fewer._wrappers.searcher import Searcher
from fewer.search import Backward, Forward


class _Sequential(Searcher):
    def __init__(
        self,
        estimator: Any = None,
        *,
        measure: str | None = None,
        floating: bool = False,
        n_features_to_select: int | float | str = "auto",
        min_features_to_select: int = 0,
        tol: float | None = None,
        scoring: Any = None,
        cv: Any = 5,
        include: Any = None,
        exclude: Any = None,
        feature_groups: Any = None,
        costs: Any = None,
        budget: float | None = None,
        max_evaluations: int | None = None,
        max_time: float | None = None,
        race: bool = False,
        checkpoint: Any = None,
        engine: str = "auto",
        task: str = "auto",
        categorical_features: Any = "from_dtype",
        binning: str = "auto",
        n_bins: int | str = "auto",
        n_jobs: int | None = None,
        progress: bool | str = "auto",
    ) -> None:
        self.estimator = estimator
        self.measure = measure
        self.floating = floating
        self.n_features_to_select = n_features_to_select
        self.min_features_to_select = min_features_to_select
        self.tol = tol
        self.scoring = scoring
        self.cv = cv
        self.include = include
        self.exclude = exclude
        self.feature_groups = feature_groups
        self.costs = costs
        self.budget = budget
        self.max_evaluations = max_evaluations
        self.max_time = max_time
        self.race = race
        self.checkpoint = checkpoint
        self.engine = engine
        self.task = task
        self.categorical_features = categorical_features
        self.binning = binning
        self.n_bins = n_bins
        self.n_jobs = n_jobs
        self.progress = progress


@documented
class SFS(_Sequential):
    """Sequential forward selection: add the column that gives the best score, and repeat.

    Parameters
    ----------
    {estimator_measure}
    floating : bool, default=False
        After each step, drop columns while that beats the best subset of the smaller size.
    {search_size}
    {scoring_cv}
    {include_exclude}
    {feature_groups}
    {search_limits}
    {engine}
    {task}
    {categorical_features}
    {measure_bins}
    {n_bins}
    {n_jobs_progress}

    Attributes
    ----------
    {search_attributes}
    {engine_}
    {assumed}
    {attributes}

    Notes
    -----
    Each record of ``path_`` also has the ``subset`` after the step, its ``fold_scores`` and its
    ``cost``. After Ctrl-C the selector is fitted with the best subset so far, and ``stop_reason_``
    is "interrupted".

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = load_diabetes(return_X_y=True)
    >>> selector = fewer.SFS(LinearRegression(), n_features_to_select=3).fit(X, y)
    >>> selector.selected_.tolist(), selector.engine_
    ([2, 8, 3], 'native')
    """

    def _search(self) -> Any:
        return Forward(self.floating)


@documented
class SBE(_Sequential):
    """Sequential backward elimination: drop the column that leaves the best score, and repeat.

    Parameters
    ----------
    {estimator_measure}
    floating : bool, default=False
        After each step, add columns while that beats the best subset of the larger size.
    {search_size}
    {scoring_cv}
    {include_exclude}
    {feature_groups}
    {search_limits}
    {engine}
    {task}
    {categorical_features}
    {measure_bins}
    {n_bins}
    {n_jobs_progress}

    Attributes
    ----------
    {search_attributes}
    {engine_}
    {assumed}
    {attributes}

    Notes
    -----
    Each record of ``path_`` also has the ``subset`` after the step, its ``fold_scores`` and its
    ``cost``. After Ctrl-C the selector is fitted with the best subset so far, and ``stop_reason_``
    is "interrupted".

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = load_diabetes(return_X_y=True)
    >>> fewer.SBE(LinearRegression(), n_features_to_select=3).fit(X, y).selected_.tolist()
    [2, 3, 8]
    """

    def _search(self) -> Any:
        return Backward(self.floating)


@documented
class SubsetSearch(Searcher):
    """Any search of :mod:`fewer.search` over any estimator or measure.

    Parameters
    ----------
    {estimator_measure}
    search : object from :mod:`fewer.search`, default=None
        How subsets are explored; by default ``Forward(floating=True)``.
    {search_size}
    {scoring_cv}
    {include_exclude}
    {feature_groups}
    {search_limits}
    {engine}
    {task}
    {categorical_features}
    {measure_bins}
    {n_bins}
    {n_jobs_progress}
    {random_state}

    Attributes
    ----------
    {search_attributes}
    {engine_}
    {assumed}
    {attributes}

    Notes
    -----
    Each record of ``path_`` also has the ``subset`` after the step, its ``fold_scores`` and its
    ``cost``. After Ctrl-C the selector is fitted with the best subset so far, and ``stop_reason_``
    is "interrupted".

    Examples
    --------
    >>> import fewer
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(2, size=(200, 12))
    >>> focus = fewer.SubsetSearch(measure="consistency", search=fewer.search.Exhaustive())
    >>> focus.fit(X, X[:, 3] ^ X[:, 7]).selected_.tolist()
    [3, 7]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        measure: str | None = None,
        search: Any = None,
        n_features_to_select: int | float | str = "auto",
        min_features_to_select: int = 0,
        tol: float | None = None,
        scoring: Any = None,
        cv: Any = 5,
        include: Any = None,
        exclude: Any = None,
        feature_groups: Any = None,
        costs: Any = None,
        budget: float | None = None,
        max_evaluations: int | None = None,
        max_time: float | None = None,
        race: bool = False,
        checkpoint: Any = None,
        engine: str = "auto",
        task: str = "auto",
        categorical_features: Any = "from_dtype",
        binning: str = "auto",
        n_bins: int | str = "auto",
        n_jobs: int | None = None,
        progress: bool | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.measure = measure
        self.search = search
        self.n_features_to_select = n_features_to_select
        self.min_features_to_select = min_features_to_select
        self.tol = tol
        self.scoring = scoring
        self.cv = cv
        self.include = include
        self.exclude = exclude
        self.feature_groups = feature_groups
        self.costs = costs
        self.budget = budget
        self.max_evaluations = max_evaluations
        self.max_time = max_time
        self.race = race
        self.checkpoint = checkpoint
        self.engine = engine
        self.task = task
        self.categorical_features = categorical_features
        self.binning = binning
        self.n_bins = n_bins
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def _search(self) -> Any:
        return Forward(floating=True) if self.search is None else self.search
