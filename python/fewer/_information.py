"""The filters that weigh a column's information against what the picks already hold."""

from typing import Any

from fewer import _checks, _core
from fewer._base import Selection
from fewer._docs import documented
from fewer._filter import Options, SupervisedFilter
from fewer._input import Data
from fewer._job import Job


@documented
class MRMR(SupervisedFilter):
    """Minimum redundancy, maximum relevance.

    Starts with the most relevant column, then adds the one whose relevance most outweighs its mean
    redundancy with the picks.

    Parameters
    ----------
    {n_features_to_select}
    method : {"MID", "MIQ", "FCD", "FCQ"}, default="MID"
        The difference (D) or quotient (Q) of relevance and redundancy. "MI" measures both by
        mutual information. "FC" uses the F statistic and correlation, and needs numbers.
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
        Each column's mutual information with the target beyond chance, in bits.
        For FCD and FCQ, its F statistic.
    {pvalues}
    {assumed}
    {attributes}

    References
    ----------
    Peng, Long and Ding (2005), Feature selection based on mutual information.

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewer.MRMR(3).fit(X, y).selected_.tolist()
    [6, 0, 10]
    """

    _streams = True

    def __init__(
        self,
        n_features_to_select: int | float | str = "auto",
        *,
        method: str = "MID",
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
        self.method = method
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
        method = _checks.choice("method", self.method, ("MID", "MIQ", "FCD", "FCQ"))
        return _core.greedy(data, method, options, job)


@documented
class CMIM(SupervisedFilter):
    """Conditional mutual information maximization.

    Adds the column that tells most about the target given the pick that covers it best.

    Parameters
    ----------
    {n_features_to_select}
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
        Each column's mutual information with the target beyond chance, in bits.
    {pvalues}
    {assumed}
    {attributes}

    References
    ----------
    Fleuret (2004), Fast binary feature selection with conditional mutual information.

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewer.CMIM(3).fit(X, y).selected_.tolist()
    [6, 9, 12]
    """

    _streams = True

    def __init__(
        self,
        n_features_to_select: int | float | str = "auto",
        *,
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
        return _core.greedy(data, "CMIM", options, job)


@documented
class JMI(SupervisedFilter):
    """Joint mutual information.

    Adds the column that tells most about the target when paired with each pick.

    Parameters
    ----------
    {n_features_to_select}
    method : {"JMI", "JMIM", "DISR"}, default="JMI"
        How the pairs' information is combined: their sum, their minimum, or their sum with each
        divided by the joint entropy of the pair and the target.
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
        Each column's mutual information with the target beyond chance, in bits.
    {pvalues}
    {assumed}
    {attributes}

    References
    ----------
    Yang and Moody (1999), Data visualization and feature selection.

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewer.JMI(3).fit(X, y).selected_.tolist()
    [6, 9, 12]
    """

    _streams = True

    def __init__(
        self,
        n_features_to_select: int | float | str = "auto",
        *,
        method: str = "JMI",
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
        self.method = method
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
        method = _checks.choice("method", self.method, ("JMI", "JMIM", "DISR"))
        return _core.greedy(data, method, options, job)


@documented
class FCBF(SupervisedFilter):
    """The fast correlation-based filter.

    Visits the columns that beat chance from the highest symmetric uncertainty with the target
    down, and keeps each unless a kept column shares at least as much with it as the target does.
    It finds its own size; a count only cuts it short.

    Parameters
    ----------
    {n_features_to_select}
    delta : float, default=0.0
        A column's symmetric uncertainty with the target must exceed this.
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
        Each column's symmetric uncertainty with the target, from 0 to 1. With MDL bins it is 0
        for a column that fails the test against chance.
    {pvalues}
    {assumed}
    {attributes}

    References
    ----------
    Yu and Liu (2003), Feature selection for high-dimensional data.

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewer.FCBF(3).fit(X, y).selected_.tolist()
    [6, 11, 12]
    """

    _streams = True

    def __init__(
        self,
        n_features_to_select: int | float | str = "auto",
        *,
        delta: float = 0.0,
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
        self.delta = delta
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
        return _core.fcbf(data, _checks.number("delta", self.delta, 0, 1), options, job)
