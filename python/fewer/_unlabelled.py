"""Selection without labels."""

from typing import Any, Self

import numpy as np

from fewer import _checks, _core
from fewer._base import Selection
from fewer._docs import documented
from fewer._filter import Filter, Options
from fewer._input import Data, Metadata
from fewer._input.read import read_vector
from fewer._input.table import Array
from fewer._job import Job


class _Unlabelled(Filter):
    _hint = ""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
            The table, with or without gaps.
        y : array-like of shape (n_samples,), default=None
            Ignored, except by ``LaplacianScore(semi_supervised=True)``.

        Returns
        -------
        self
        """
        return self._fit(self._read_unlabelled(X, y))

    def _read_unlabelled(self, X: Any, y: Any) -> Data:
        return self._read(X, None, Metadata())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = bool(getattr(self, "semi_supervised", False))
        return tags


@documented
class LaplacianScore(_Unlabelled):
    """Keep the columns that vary least between neighbouring rows, such as those with clusters.

    Two rows are joined if either is among the other's nearest, with the weight
    ``exp(-d**2 / mean(d**2))``. The distance ``d`` is that of :class:`ReliefF`: the sum of the
    columns' differences, each over its range.

    Parameters
    ----------
    {half}
    n_neighbors : int, default=5
        The nearest rows that each row is joined to.
    semi_supervised : bool, default=False
        Use the classes in ``y``, where -1 or a gap marks a row without one. Rows of different
        classes are then never joined, and those of one class always.
    {n_samples}
    {min_features_to_select}
    {include_exclude}
    {categorical_features}
    {textbook}
    {n_jobs_progress}

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        1 less the Laplacian score, so that higher is better; at most 1.
    {attributes}

    References
    ----------
    He, Cai and Niyogi (2005), Laplacian score for feature selection.

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_iris
    >>> fewer.LaplacianScore(2).fit(load_iris().data).get_support(indices=True).tolist()
    [2, 3]
    """

    def __init__(
        self,
        n_features_to_select: int | float | str = "auto",
        *,
        n_neighbors: int = 5,
        semi_supervised: bool = False,
        n_samples: int | None = None,
        random_state: Any = None,
        min_features_to_select: int = 0,
        include: Any = None,
        exclude: Any = None,
        categorical_features: Any = "from_dtype",
        textbook: bool = False,
        n_jobs: int | None = None,
        progress: bool | str = "auto",
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.n_neighbors = n_neighbors
        self.semi_supervised = semi_supervised
        self.n_samples = n_samples
        self.random_state = random_state
        self.min_features_to_select = min_features_to_select
        self.include = include
        self.exclude = exclude
        self.categorical_features = categorical_features
        self.textbook = textbook
        self.n_jobs = n_jobs
        self.progress = progress

    def _read_unlabelled(self, X: Any, y: Any) -> Data:
        if not _checks.flag("semi_supervised", self.semi_supervised):
            return self._read(X, None, Metadata())
        codes = None if y is None else _known_classes(y) + 1
        data = self._read(X, codes, Metadata(), task="classification")
        # The gate drops the code of unlabelled rows where there are none.
        if codes is not None:
            data.codes, data.n_classes = codes.astype(np.uint32), int(codes.max()) + 1
        return data

    def _select(self, data: Data, options: Options, job: Job) -> Selection:
        k = _checks.whole("n_neighbors", self.n_neighbors, 1)
        classes = None if data.codes is None else data.codes.astype(np.int64) - 1
        sample = _checks.sample(self.n_samples, self.random_state)
        return _core.laplacian_score(data, k, classes, sample, options, job)


def _known_classes(y: Any) -> Array:
    """Codes from 0 for the classes, and -1 for the rows without one."""
    column = read_vector("y", y)
    labels = column.values.astype(np.float64)
    unknown = [-1]
    if column.levels is not None:
        unknown = [k for k, level in enumerate(column.levels) if str(level) in ("-1", "-1.0")]
    known = ~(np.isnan(labels) | np.isin(labels, unknown))
    if not np.isfinite(labels[known]).all() or (labels[known] % 1).any():
        raise ValueError("With semi_supervised=True, y must hold classes, or -1 where unknown.")
    codes = np.full(len(labels), -1, np.int64)
    codes[known] = np.unique(labels[known], return_inverse=True)[1]
    return codes


@documented
class EntropyRank(_Unlabelled):
    """Keep the columns without which the rows fall least into clusters.

    Two rows at a Euclidean distance D, over columns scaled to their range, have the similarity
    ``S = 0.5 ** (D / mean(D))``. Clusters make every S near 0 or 1, and so their entropy low.

    Parameters
    ----------
    {half}
    {n_samples}
    {min_features_to_select}
    {include_exclude}
    {categorical_features}
    {textbook}
    {n_jobs_progress}

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        The entropy without each column, in nats, summed over all ordered pairs of rows.
    {attributes}

    References
    ----------
    Dash and Liu (2000), Feature selection for clustering.

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_iris
    >>> fewer.EntropyRank(2).fit(load_iris().data).get_support(indices=True).tolist()
    [2, 3]
    """

    def __init__(
        self,
        n_features_to_select: int | float | str = "auto",
        *,
        n_samples: int | None = None,
        random_state: Any = None,
        min_features_to_select: int = 0,
        include: Any = None,
        exclude: Any = None,
        categorical_features: Any = "from_dtype",
        textbook: bool = False,
        n_jobs: int | None = None,
        progress: bool | str = "auto",
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.n_samples = n_samples
        self.random_state = random_state
        self.min_features_to_select = min_features_to_select
        self.include = include
        self.exclude = exclude
        self.categorical_features = categorical_features
        self.textbook = textbook
        self.n_jobs = n_jobs
        self.progress = progress

    def _select(self, data: Data, options: Options, job: Job) -> Selection:
        sample = _checks.sample(self.n_samples, self.random_state)
        return _core.entropy_rank(data, sample, options, job)


@documented
class PrincipalFeatures(_Unlabelled):
    """Keep one original column for each leading principal component.

    The picks are the pivots of a QR decomposition of the loadings of the standardized columns, so
    a block of correlated columns gives one. It needs numbers; a gap counts as the mean.

    Parameters
    ----------
    n_features_to_select : int, float or "auto", default="auto"
        How many columns to keep: a count, a fraction of all columns, or "auto" for as many as
        there are components that cover 95% of the variance.
    {min_features_to_select}
    {include_exclude}
    {categorical_features}
    {textbook}
    {n_jobs_progress}

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        The squared length of each column's loadings on those components, from 0 to 1.
    {attributes}

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_iris
    >>> fewer.PrincipalFeatures(2).fit(load_iris().data).get_support(indices=True).tolist()
    [0, 1]
    """

    def __init__(
        self,
        n_features_to_select: int | float | str = "auto",
        *,
        min_features_to_select: int = 0,
        include: Any = None,
        exclude: Any = None,
        categorical_features: Any = "from_dtype",
        textbook: bool = False,
        n_jobs: int | None = None,
        progress: bool | str = "auto",
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.min_features_to_select = min_features_to_select
        self.include = include
        self.exclude = exclude
        self.categorical_features = categorical_features
        self.textbook = textbook
        self.n_jobs = n_jobs
        self.progress = progress

    @documented
    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, frequency: Any = None
    ) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
            Numbers, with or without gaps.
        y : None
            Ignored.
        {weights}

        Returns
        -------
        self
        """
        return self._fit(self._read(X, None, Metadata(sample_weight, frequency)))

    def _select(self, data: Data, options: Options, job: Job) -> Selection:
        return _core.principal_features(data, options, job)
