"""Recursive feature elimination."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from fewer import _checks, _core
from fewer._base import Selection
from fewer._docs import documented
from fewer._folds import Fold
from fewer._input import Data, Table, as_container, read_table, take_columns
from fewer._input.table import Array
from fewer._job import Job
from fewer._plan import Elimination, read_groups
from fewer._scoring import own_scoring
from fewer._wrappers import native
from fewer._wrappers.base import Wrapper, naming_text, refuse_infinities
from fewer._wrappers.encode import Encoded, encode
from fewer._wrappers.importances import Getter, warn_of_zeros
from fewer._wrappers.rows import Rows
from fewer._wrappers.svm import balancing, default_svm, loss_weights
from fewer._wrappers.trial import Trial, weight_params


@documented
class RFE(Wrapper):
    """Recursive feature elimination: fit a model, drop the least important columns, and repeat.

    Parameters
    ----------
    estimator : estimator, default=None
        By default a linear SVM on standardized columns, which takes raw tables: categories become
        indicators that count as one column, and gaps are filled. That model and
        ``SVC(kernel="linear")`` run natively, each step starting from the last solution. Where one
        class is over three times another, the default model balances them and is scored by
        balanced accuracy.
    n_features_to_select : int, float or "auto", default="auto"
        A count or a fraction of the columns or groups. "auto" eliminates inside each fold, and
        takes the smallest size whose held-out score is within one standard error of the best.
    min_features_to_select : int, default=0
        The least that "auto" keeps. It never keeps fewer than one column.
    step : int or float, default=1
        How many columns go after each fit: a count, or a fraction of those that remain.
    {importance_getter}
    {scoring_cv}
    {include_exclude}
    {feature_groups}
    {engine}
    {task}
    {categorical_features}
    {n_jobs_progress}
    random_state : int, RandomState instance or None, default=0
        Fixes the shuffles of ``importance_getter="permutation"``.

    Attributes
    ----------
    ranking_ : ndarray of shape (n_features_in_,)
        1 for the kept columns, 2 for those that went in the last step, and so on.
    {engine_}
    {assumed}
    {attributes}

    Notes
    -----
    ``selected_`` lists the last to go first. A step's ``score`` in ``path_`` is the mean of its
    ``fold_scores`` with "auto", and else the highest importance among the columns that went.

    References
    ----------
    Guyon, Weston, Barnhill and Vapnik (2002), Gene selection for cancer classification using
    support vector machines.

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewer.RFE(n_features_to_select=3).fit(X, y).selected_.tolist()
    [6, 12, 10]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_features_to_select: int | float | str = "auto",
        min_features_to_select: int = 0,
        step: int | float = 1,
        importance_getter: Any = "auto",
        scoring: Any = None,
        cv: Any = 5,
        include: Any = None,
        exclude: Any = None,
        feature_groups: Any = None,
        engine: str = "auto",
        task: str = "auto",
        categorical_features: Any = "from_dtype",
        n_jobs: int | None = None,
        progress: bool | str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.min_features_to_select = min_features_to_select
        self.step = step
        self.importance_getter = importance_getter
        self.scoring = scoring
        self.cv = cv
        self.include = include
        self.exclude = exclude
        self.feature_groups = feature_groups
        self.engine = engine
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
        """Eliminate columns.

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
        data, target = self._read_for_model(
            X, y, self._metadata(sample_weight, frequency, groups), params
        )
        X, rfe = as_container(X), self._elimination(data.table)
        rows = self._rows(data, groups, rfe.groups)
        rfe.exclude += rows.identifiers
        refuse_infinities(data.table, rfe.exclude)
        folds, scoring = [], self.scoring
        if rfe.size is None:
            folds = rows.folds(self.cv, X, target, classifier=data.codes is not None)
        if self.estimator is not None:
            scoring = self._scoring(data, target, folds)
        elif data.n_classes:
            # The fold that holds out the only member of a class may leave nothing to tell apart.
            folds = [fold for fold in folds if np.ptp(target[fold.train])] or folds
            target = target if scoring is None else _labels(data)
            if (weights := balancing(data)) is not None:
                data = replace(data, weights=weights)
                scoring = "balanced_accuracy" if scoring is None else scoring
        is_weighted = any(value is not None for value in (rows.weights, *params.values()))
        svm = self._native(data, target, scoring, rfe, is_weighted)
        svm = native.choose_engine(self.engine, svm)
        self.engine_ = "native" if svm else "sklearn"
        usual = "accuracy" if data.n_classes else "r2"
        own = usual if self.estimator is None else own_scoring(self.estimator)
        self.scoring_ = own if scoring is None else scoring
        inputs = _Inputs(
            data.table, rfe.exclude, rows.weights, None if self.estimator is None else X
        )
        with self._job() as job, naming_text(data.table, rfe.exclude):
            if svm is None:
                trial = self._trial_of_model(data, inputs.whole.X, (target, rows, params), scoring)
                selection = self._by_estimator(trial, inputs, folds, rfe, job)
            else:
                selection = self._by_svm(data, svm, inputs, folds, rfe, job)
        self._store_steps(rows.explain(selection), data)
        self._rank()
        self._warn_if_fewer(rfe.size, rfe.groups)
        return self

    def _elimination(self, table: Table) -> Elimination:
        is_share = isinstance(self.step, float | np.floating) and 0 < self.step < 1
        step = self.step if is_share else _checks.whole("step (unless a fraction)", self.step, 1)
        groups = read_groups(self.feature_groups, table)
        return Elimination(*self._size(table, groups), *self._forced(table), groups, float(step))

    def _native(
        self, data: Data, y: Any, scoring: Any, rfe: Elimination, is_weighted: bool
    ) -> native.Native | None:
        if not _checks.is_auto(self.importance_getter) or (is_weighted and rfe.size is None):
            return None
        if self.estimator is None:
            scorer = native.native_scorer(scoring, data, y, "svm")
            return scorer and native.Native(("svm", {"c": 1.0}), True, *scorer)
        if is_weighted or not native.is_plain_numbers(data.table, rfe.exclude):
            return None
        return native.recognize(self.estimator, scoring, data, y, native.SVMS)

    def _trial_of_model(
        self, data: Data, X: Any, given: tuple[Any, Rows, dict[str, Any]], scoring: Any
    ) -> Trial:
        if self.estimator is not None:
            return self._trial(self.estimator, X, *given, scoring)
        model = default_svm(X, data.codes is not None)
        # The weights that balance the classes are for the fit alone.
        to_fit, _ = weight_params(model, None, loss_weights(data))
        trial = self._trial(model, X, *given, self.scoring)
        return replace(trial, scorer=check_scoring(model, scoring), fit_params=to_fit)

    def _by_svm(
        self,
        data: Data,
        svm: native.Native,
        inputs: "_Inputs",
        folds: list[Fold],
        rfe: Elimination,
        job: Job,
    ) -> Selection:
        def model(encoded: Encoded) -> tuple[Data, native.Native, list[int]]:
            if self.estimator is not None:
                return data, svm, []
            numbers = Data(read_table(encoded.X), data.codes, data.n_classes, data.numbers)
            numbers.frequencies = loss_weights(data)
            return numbers, svm, encoded.owners.tolist()

        curves = []
        for some in (
            [[fold] for fold in folds] if inputs.whole.is_learned else filter(None, [folds])
        ):
            curves += _core.svm_curves(*model(inputs.of(some[0])), some, rfe, job)
        return _core.eliminate_svm(*model(inputs.whole), curves, rfe, job)

    def _by_estimator(
        self, trial: Trial, inputs: "_Inputs", folds: list[Fold], rfe: Elimination, job: Job
    ) -> Selection:
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        weigh = partial(_weigh, trial, Getter(self.importance_getter, 2, seed))
        n_columns = self.n_features_in_
        curves = Parallel(self.n_jobs)(
            delayed(_curve)(n_columns, partial(weigh, inputs.of(fold), fold), rfe) for fold in folds
        )
        blind_sizes = []

        def on_all_rows(columns: list[int]) -> tuple[list[float], float | None]:
            importances, score = weigh(inputs.whole, None, columns)
            if not any(importances):
                blind_sizes.append(len(columns))
            return importances, score

        selection = _core.eliminate(n_columns, on_all_rows, curves, rfe, job)
        if max(blind_sizes, default=0) > len(selection["picks"]):
            warn_of_zeros()
        return selection

    def _rank(self) -> None:
        gone = [step["removed"] for step in self.path_[1:] if not self.support_[step["removed"][0]]]
        self.ranking_ = np.where(self.support_, 1, len(gone) + 2)
        for rank, columns in enumerate(reversed(gone), 2):
            self.ranking_[columns] = rank


class _Inputs:
    """What the model is fitted on: ``X`` as it is, or else an encoding that no test row shapes."""

    def __init__(self, table: Table, exclude: list[int], weights: Array | None, X: Any) -> None:
        self._encode = partial(encode, table, exclude)
        self._weights = np.ones(table.n_rows) if weights is None else weights
        self.whole = self._encode(weights) if X is None else Encoded.unchanged(X)

    def of(self, fold: Fold) -> Encoded:
        if not self.whole.is_learned:
            return self.whole
        return self._encode(self._weights * np.bincount(fold.train, minlength=len(self._weights)))


def _labels(data: Data) -> Any:
    """Each row's class under the user's label, which a scorer may name."""
    classes = np.array(data.classes)
    # scikit-learn does not take other labels for classes.
    is_plain = classes.dtype.kind in "biuU" or (
        classes.dtype.kind == "f" and not (classes % 1).any()
    )
    is_sorted = is_plain and classes.ndim == 1 and (classes[:-1] < classes[1:]).all()
    return classes[data.codes] if is_sorted else data.codes


def _weigh(
    trial: Trial, getter: Getter, encoded: Encoded, fold: Fold | None, columns: list[int]
) -> tuple[list[float], float | None]:
    """The importance of each column, and the held-out score where there is a fold."""
    inner = encoded.of(columns)
    X, rows = take_columns(encoded.X, inner), None if fold is None else fold.train
    fitted = trial.fit(X, rows)
    importances = np.bincount(encoded.owners[inner], getter(trial, fitted, X, rows))[columns]
    return importances.tolist(), None if fold is None else trial.score(fitted, X, fold.test)


def _curve(n_columns: int, weigh: Any, rfe: Elimination) -> list[float]:
    return _core.elimination_curve(n_columns, weigh, rfe, Job())
