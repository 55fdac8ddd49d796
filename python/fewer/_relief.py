"""The Relief family, which finds columns that matter only together."""

from typing import Any, ClassVar, Self

from fewer import _checks, _core
from fewer._base import Selection
from fewer._docs import documented
from fewer._filter import Filter, Options
from fewer._input import Data, Metadata
from fewer._job import Job


class _Relief(Filter):
    __metadata_request__fit: ClassVar[dict[str, Any]] = {"groups": True}

    _hint = "Among many columns of noise, MRMR and Ranker find weak single effects sooner. "

    @documented
    def fit(self, X: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
            Numbers, text, categories, booleans and dates, with or without gaps.
        y : array-like of shape (n_samples,)
            Classes or numbers.
        {groups}

        Returns
        -------
        self
        """
        return self._fit(self._read(X, y, Metadata(groups=groups)))


@documented
class ReliefF(_Relief):
    """ReliefF, or RReliefF for a numeric target.

    Compares each row with its nearest rows of every class. A column gains what it differs by from
    those of other classes, and loses what it differs by within the class. "auto" keeps the columns
    that beat chance alone, or beat what they score when shuffled beside those. That takes 5 to 20
    times as long as a count.

    Parameters
    ----------
    {n_features_to_select}
    n_neighbors : int, default=10
        Neighbours from each class, or in all for a numeric target. Rows that tie share a place.
    {n_samples}
    {min_features_to_select}
    {alpha}
    {include_exclude}
    {task}
    {categorical_features}
    {textbook}
    {n_jobs_progress}

    Attributes
    ----------
    {relief_attributes}
    {assumed}
    {attributes}

    References
    ----------
    Robnik-Sikonja and Kononenko (2003), Theoretical and empirical analysis of ReliefF and RReliefF.

    Examples
    --------
    >>> import fewer
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(2, size=(400, 20))
    >>> fewer.ReliefF().fit(X, X[:, 3] ^ X[:, 7]).get_support(indices=True).tolist()
    [3, 7]
    """

    def __init__(
        self,
        n_features_to_select: int | float | str = "auto",
        *,
        n_neighbors: int = 10,
        n_samples: int | None = None,
        random_state: Any = None,
        min_features_to_select: int = 0,
        alpha: float = 0.05,
        include: Any = None,
        exclude: Any = None,
        task: str = "auto",
        categorical_features: Any = "from_dtype",
        textbook: bool = False,
        n_jobs: int | None = None,
        progress: bool | str = "auto",
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.n_neighbors = n_neighbors
        self.n_samples = n_samples
        self.random_state = random_state
        self.min_features_to_select = min_features_to_select
        self.alpha = alpha
        self.include = include
        self.exclude = exclude
        self.task = task
        self.categorical_features = categorical_features
        self.textbook = textbook
        self.n_jobs = n_jobs
        self.progress = progress

    def _select(self, data: Data, options: Options, job: Job) -> Selection:
        k = _checks.whole("n_neighbors", self.n_neighbors, 1)
        sample = _checks.sample(self.n_samples, self.random_state)
        return _core.relieff(data, k, sample, options, job)


@documented
class MultiSURF(_Relief):
    """Relief without a number of neighbours to choose.

    A row's neighbours are all that are nearer than the mean of its distances less half their
    standard deviation. A numeric target is weighed as in RReliefF. "auto" is as in
    :class:`ReliefF`.

    Parameters
    ----------
    {n_features_to_select}
    {n_samples}
    {min_features_to_select}
    {alpha}
    {include_exclude}
    {task}
    {categorical_features}
    {textbook}
    {n_jobs_progress}

    Attributes
    ----------
    {relief_attributes}
    {assumed}
    {attributes}

    References
    ----------
    Urbanowicz and others (2018), Benchmarking Relief-based feature selection methods for
    bioinformatics data mining.

    Examples
    --------
    >>> import fewer
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(2, size=(400, 20))
    >>> fewer.MultiSURF().fit(X, X[:, 3] ^ X[:, 7]).get_support(indices=True).tolist()
    [3, 7]
    """

    def __init__(
        self,
        n_features_to_select: int | float | str = "auto",
        *,
        n_samples: int | None = None,
        random_state: Any = None,
        min_features_to_select: int = 0,
        alpha: float = 0.05,
        include: Any = None,
        exclude: Any = None,
        task: str = "auto",
        categorical_features: Any = "from_dtype",
        textbook: bool = False,
        n_jobs: int | None = None,
        progress: bool | str = "auto",
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.n_samples = n_samples
        self.random_state = random_state
        self.min_features_to_select = min_features_to_select
        self.alpha = alpha
        self.include = include
        self.exclude = exclude
        self.task = task
        self.categorical_features = categorical_features
        self.textbook = textbook
        self.n_jobs = n_jobs
        self.progress = progress

    def _select(self, data: Data, options: Options, job: Job) -> Selection:
        sample = _checks.sample(self.n_samples, self.random_state)
        return _core.multisurf(data, sample, options, job)
