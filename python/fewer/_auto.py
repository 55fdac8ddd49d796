"""The recommended selector."""

from typing import Any

from fewer import _checks, _core
from fewer._base import Selection
from fewer._docs import documented
from fewer._filter import Options, SupervisedFilter
from fewer._input import Data
from fewer._job import Job


class LeakageWarning(UserWarning):
    """A column all but determines the target, as one that was recorded after it would."""


@documented
class AutoSelector(SupervisedFilter):
    """Pick good columns from any raw table, and decide how many.

    Each step adds the column with the highest sum of two scores: its information about the target
    given one pick at a time, which sees any shape of dependence, and what it adds to all picks at
    once in a linear model. A scan of pairs brings in columns that matter only together. "auto"
    keeps the columns that beat chance and whose information the picks do not carry. With a count,
    near-copies of picks come last. A column that all but determines the target raises
    :class:`LeakageWarning`.

    Parameters
    ----------
    {n_features_to_select}
    {min_features_to_select}
    {alpha}
    {include_exclude}
    {task}
    {categorical_features}
    {n_jobs_progress}

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        Each column's own mutual information with the target beyond chance, in bits.
    pvalues_ : ndarray of shape (n_features_in_,)
        Each column's own p-value against chance.
    pairs_ : list of tuple
        ``(column, partner)`` for each column that matters only beside a partner, as positions.
    leaks_ : list of int
        The positions of the columns that all but determine the target.
    {assumed}
    {attributes}

    Examples
    --------
    >>> import fewer, numpy as np
    >>> X = np.random.default_rng(0).integers(2, size=(400, 50))
    >>> sorted(fewer.AutoSelector().fit(X, X[:, 7] ^ X[:, 9]).selected_.tolist())
    [7, 9]
    """

    _hint = ""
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
        self.n_jobs = n_jobs
        self.progress = progress

    def _select(self, data: Data, options: Options, job: Job) -> Selection:
        selection, self.pairs_, self.leaks_ = _core.auto_select(data, options, job)
        for column in self.leaks_:
            _checks.warn(
                f"{data.table.describe(column)} all but determines the target. If it would not be "
                "known at the time of a prediction, pass it in exclude=; if it would, in include=.",
                LeakageWarning,
            )
        return selection
