"""Selection by a fitted model's own importances."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from scipy.stats import false_discovery_control
from sklearn import clone
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.utils import check_random_state
from sklearn.utils.parallel import delayed

from fewer import _checks
from fewer._base import Selection
from fewer._docs import documented
from fewer._folds import take_rows
from fewer._input import Data, as_container
from fewer._input.containers import is_frame
from fewer._input.table import Array
from fewer._job import streaming
from fewer._null import Null
from fewer._wrappers.base import Wrapper, naming_text, refuse_infinities
from fewer._wrappers.encode import Encoded, encode, in_own_units
from fewer._wrappers.importances import Getter, warn_of_zeros
from fewer._wrappers.trial import Trial

#: The trees of the default model, which "auto" shares out among its rounds.
_TREES, _TREES_IN_ROUNDS = 100, 300
#: A column that stands out alone needs ``1 / alpha`` rounds to show it, which this bounds.
_LEAST_ALPHA = 1e-4


@documented
class Embedded(Wrapper):
    """Keep the columns that a fitted model finds important.

    Parameters
    ----------
    estimator : estimator, default=None
        A model with importances, such as a forest or a lasso. By default extremely randomized
        trees, which take raw tables: categories become indicators that count as one column, and
        gaps are filled.
    n_features_to_select : int, float or "auto", default="auto"
        A count or a fraction of the columns. "auto" keeps those that beat shuffled copies of the
        columns, which may be none. It fits the model ``1 / alpha`` times, so an ``alpha`` below
        0.0001 is raised to that, with a warning.
    {importance_getter}
    {min_features_to_select}
    {alpha}
    {include_exclude}
    {task}
    {categorical_features}
    {n_jobs_progress}
    random_state : int, RandomState instance or None, default=0
        Fixes the shuffles and the default model.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        Each column's importance, or absolute coefficient; 0 for an excluded one.
    pvalues_ : ndarray of shape (n_features_in_,)
        With "auto", the share of shuffled copies that stand out as much as each column does.
    {assumed}
    {attributes}

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(500, 20, random_state=0)
    >>> sorted(fewer.Embedded().fit(X, y).selected_.tolist())
    [0, 1, 2, 3, 4]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_features_to_select: int | float | str = "auto",
        importance_getter: Any = "auto",
        min_features_to_select: int = 0,
        alpha: float = 0.05,
        include: Any = None,
        exclude: Any = None,
        task: str = "auto",
        categorical_features: Any = "from_dtype",
        n_jobs: int | None = None,
        progress: bool | str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.importance_getter = importance_getter
        self.min_features_to_select = min_features_to_select
        self.alpha = alpha
        self.include = include
        self.exclude = exclude
        self.task = task
        self.categorical_features = categorical_features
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
        """Fit the model and choose the columns.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
            Any raw table for the default model, or what the estimator takes.
        y : array-like of shape (n_samples,)
            Classes or numbers.
        {model_weights}
        {groups}
        {params}

        Returns
        -------
        self
        """
        data, y = self._read_for_model(
            X, y, self._metadata(sample_weight, frequency, groups), params
        )
        (include, exclude), (size, floor) = self._forced(data.table), self._size(data.table, [])
        alpha = _checks.number("alpha", self.alpha, 1e-12, 1)
        if size is not None and size < len(include):
            raise ValueError(
                f"include holds {len(include)} columns, more than the {size} to select."
            )
        rows = self._rows(data, groups, [])
        exclude += rows.identifiers
        if len(exclude) == data.table.n_columns:
            raise ValueError("Every column is excluded; nothing is left to select from.")
        refuse_infinities(data.table, exclude)
        is_default = self.estimator is None
        encoded = (
            encode(data.table, exclude, rows.weights)
            if is_default
            else Encoded.unchanged(as_container(X))
        )
        if size is None and alpha < _LEAST_ALPHA:
            _checks.warn(f"alpha={alpha} would take {1 / alpha:,.0f} fits; using {_LEAST_ALPHA}.")
            alpha = _LEAST_ALPHA
        rounds = 0 if size is not None else math.ceil(1 / alpha)
        trial = self._trial(self._model(data, rounds), encoded.X, y, rows, params)
        with naming_text(data.table, exclude):
            scores, chance = self._importances(trial, encoded, exclude, rounds, rows.null)

        candidates = np.setdiff1d(np.arange(len(scores)), include + exclude)
        candidates = candidates[np.argsort(-scores[candidates], kind="stable")]
        pvalues = None
        if size is None:
            pvalues = np.ones(len(scores))
            used = np.setdiff1d(np.arange(len(scores)), exclude)
            pvalues[used] = _pvalues(scores[used], chance)
            passed = np.count_nonzero(false_discovery_control(pvalues[candidates]) <= alpha)
        count = max(int(passed), floor - len(include)) if size is None else size - len(include)
        if 0 < count < len(candidates) and not scores[candidates].any():
            warn_of_zeros()
        selection = _selection(include, candidates[:count].tolist(), exclude, scores, pvalues)
        self._store(rows.explain(selection), data)
        self._warn_if_short(len(self.selected_), size)
        return self

    def _importances(
        self, trial: Trial, encoded: Encoded, exclude: list[int], rounds: int, null: Null
    ) -> tuple[Array, Array]:
        """Each column's importance, and its shuffled copy's in each of so many ``rounds``."""
        scores = np.zeros(self.n_features_in_)
        columns = np.setdiff1d(np.arange(len(scores)), exclude)
        inner = encoded.of(columns)
        trial = replace(trial, X=trial.columns(inner)) if exclude else trial
        if self.estimator is None:
            # Trees read a column at a time.
            order = {} if sparse.issparse(trial.X) else {"order": "F"}
            trial.X = in_own_units(trial.X).astype(np.float32, **order)
            if isinstance(trial.estimator, ExtraTreesRegressor):
                trial.y = in_own_units(trial.y[:, np.newaxis]).ravel()
        owners = np.searchsorted(columns, encoded.owners[inner])
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=rounds or 1)
        getters = [Getter(self.importance_getter, 1, seed) for seed in seeds.tolist()]
        weigh = delayed(partial(_weigh, trial, owners, seeded=self.estimator is None))
        tasks = (weigh(one, null.permutation(one.seed) if rounds else None) for one in getters)
        found = []
        with self._job() as job:
            workers = streaming(self.n_jobs if rounds else 1, "generator")
            for importances in workers(tasks):
                found.append(importances)
                job.update("fitting", len(found), len(getters))
        own, shuffled = np.hsplit(np.array(found), [len(columns)])
        scores[columns] = own.mean(axis=0)
        return scores, shuffled

    def _model(self, data: Data, rounds: int) -> Any:
        if self.estimator is not None:
            return self.estimator
        kind = ExtraTreesRegressor if data.codes is None else ExtraTreesClassifier
        return kind(
            max(10, _TREES_IN_ROUNDS // rounds) if rounds else _TREES,
            max_features=0.3,
            min_samples_leaf=min(5, max(1, data.table.n_rows // 20)),
            n_jobs=1 if rounds else self.n_jobs,
        )


def _weigh(
    trial: Trial, owners: Array, getter: Getter, shuffle: Array | None, seeded: bool
) -> Array:
    """Each column's importance in one fit, and then that of each shuffled copy, if any."""
    X = trial.X
    if seeded:
        trial = replace(
            trial, estimator=clone(trial.estimator).set_params(random_state=getter.seed)
        )
    if shuffle is not None:
        X = _side_by_side(X, take_rows(X, shuffle))
        owners = np.concatenate([owners, owners + owners[-1] + 1])
    return np.bincount(owners, getter(trial, trial.fit(X), X))


def _pvalues(scores: Array, copies: Array) -> Array:
    """Trees favour columns of many levels, so each is measured in units of its own copies."""
    usual = copies.mean() or 1.0
    others = (copies.sum(axis=0) - copies) / max(len(copies) - 1, 1)
    chance = np.sort(copies / (others + usual), axis=None)
    above = len(chance) - np.searchsorted(chance, scores / (copies.mean(axis=0) + usual))
    return (1 + above) / (1 + len(chance))


def _side_by_side(X: Any, copy: Any) -> Any:
    if not is_frame(X):
        return sparse.hstack([X, copy], "csc") if sparse.issparse(X) else np.hstack([X, copy])
    left, right = (nw.maybe_reset_index(nw.from_native(one, eager_only=True)) for one in (X, copy))
    left = left.rename({name: str(name) for name in left.columns})
    right = right.rename({name: f"shuffled {name}" for name in right.columns})
    return nw.concat([left, right], how="horizontal").to_native()


def _selection(
    include: list[int], picks: list[int], exclude: list[int], scores: Array, pvalues: Array | None
) -> Selection:
    reasons = np.full(len(scores), "beyond_limit" if pvalues is None else "below_chance", object)
    reasons[picks], reasons[include], reasons[exclude] = "selected", "included", "excluded"
    is_full = pvalues is None and "beyond_limit" in reasons
    return Selection(
        picks=include + picks,
        path=[([pick], [], float(scores[pick]), [], None) for pick in include + picks],
        scores=scores,
        pvalues=pvalues,
        reasons=reasons.tolist(),
        related=np.full(len(scores), -1),
        stop="size" if is_full else "finished",
        assumption=None,
    )
