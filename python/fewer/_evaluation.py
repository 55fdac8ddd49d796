"""Held-out scores of selectors, with the selection made inside each fold."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring
from sklearn.utils.parallel import Parallel, delayed

from fewer import _checks, _lazy, _plot
from fewer._base import Selector
from fewer._docs import documented
from fewer._folds import Fold, as_rows, make_folds
from fewer._input import Data, Metadata, Table, as_container
from fewer._input.containers import column_names, feature_names, take_columns
from fewer._input.table import Array
from fewer._report import text_table
from fewer._resampling import Sampled, prepared, stability_index
from fewer._scoring import default_scoring, own_scoring
from fewer._wrappers.trial import Trial, weight_params

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(repr=False, eq=False)
class Evaluation:
    """How a selector did on rows that it never saw. It prints as a table.

    Attributes
    ----------
    name : str
    scores : ndarray of shape (n_folds,)
        The held-out scores with the selected columns.
    all_columns_scores, dummy_scores : ndarray of shape (n_folds,)
        Those with every column, and of a model that ignores them.
    supports : ndarray of shape (n_folds, n_features)
        What was kept in each fold.
    seconds : ndarray of shape (n_folds,)
        The time that each selection took.
    feature_names : list
    scoring : str or callable
        What gave the scores.
    """

    name: str
    scores: Array
    all_columns_scores: Array
    dummy_scores: Array
    supports: Array
    seconds: Array
    feature_names: list[Any]
    scoring: Any = "score"

    @property
    def score(self) -> float:
        """The mean held-out score."""
        return float(self.scores.mean())

    @property
    def std(self) -> float:
        """The standard deviation of the score over the folds."""
        return float(self.scores.std())

    @property
    def frequencies(self) -> Array:
        """The share of the folds in which each column was kept."""
        return self.supports.mean(axis=0)

    @property
    def stability(self) -> float:
        """Nogueira's index: 1 if every fold keeps the same columns, and about 0 for random ones."""
        return stability_index(self.supports)

    def to_frame(self, backend: Any = "pandas") -> Any:
        """A data frame with each column's ``feature`` and ``frequency``."""
        columns = {"feature": self.feature_names, "frequency": self.frequencies}
        return nw.from_dict(columns, backend=backend).to_native()

    def plot(self, ax: "Axes | None" = None, *, kind: str = "frequencies") -> "Axes":
        """Draw the "frequencies" of the columns kept most, or the "scores", on ``ax`` or anew."""
        if _checks.choice("kind", kind, ("frequencies", "scores")) == "scores":
            return Comparison({self.name: self}).plot(ax)
        order = np.argsort(-self.frequencies, kind="stable")[: np.count_nonzero(self.frequencies)]
        title = f"{self.name}: stability {self.stability:.2f}"
        label = "Share of folds that kept it"
        return _plot.bars(ax, self.feature_names, self.frequencies, order, None, title, label)

    def __repr__(self) -> str:
        often = np.argsort(-self.frequencies, kind="stable")[:10]
        kept = [
            f"{self.feature_names[j]!r} {self.frequencies[j]:.0%}"
            for j in often
            if self.frequencies[j]
        ]
        return f"{Comparison({self.name: self})}\nKept most often: {', '.join(kept) or 'none'}"


class Comparison(dict[str, Evaluation]):
    """An :class:`Evaluation` for the name of each selector. It prints as a table."""

    def _fold_scores(self) -> list[tuple[str, Array]]:
        """The selectors, best first, then the two baselines."""
        ranked = sorted(self.items(), key=lambda item: -item[1].score)
        first = ranked[0][1]
        baselines = [("all columns", first.all_columns_scores), ("dummy", first.dummy_scores)]
        return [(name, result.scores) for name, result in ranked] + baselines

    def _columns(self) -> dict[str, list[Any]]:
        names, scores = zip(*self._fold_scores(), strict=True)
        results = [self[name] for name in names[:-2]]
        sizes = [result.supports.sum(axis=1).mean() for result in results]
        return {
            "selector": list(names),
            "score": [fold_scores.mean() for fold_scores in scores],
            "std": [fold_scores.std() for fold_scores in scores],
            "columns": [*sizes, float(len(results[0].feature_names)), 0.0],
            "stability": [result.stability for result in results] + [np.nan] * 2,
            "seconds": [result.seconds.mean() for result in results] + [np.nan] * 2,
        }

    def to_frame(self, backend: Any = "pandas") -> Any:
        """A data frame with a row for each selector, best first, and for the two baselines.

        ``columns`` and ``seconds`` are the mean number kept and the mean time of one selection.
        """
        return nw.from_dict(self._columns(), backend=backend).to_native()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each fold's score, and their mean and spread, on ``ax`` or anew."""
        return _plot.spreads(ax, self._fold_scores(), len(self))

    def __repr__(self) -> str:
        columns = self._columns()
        formats = (".4f", ".4f", ".1f", ".2f", ".3g")
        rows = [
            [
                name,
                *(
                    "" if np.isnan(v) else format(v, f)
                    for v, f in zip(values, formats, strict=True)
                ),
            ]
            for name, *values in zip(*columns.values(), strict=True)
        ]
        scoring = next(iter(self.values())).scoring
        header = [
            scoring if name == "score" and isinstance(scoring, str) else name for name in columns
        ]
        return text_table([header, *rows], "<>>>>>")


@documented
def evaluate(
    selector: Any,
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    groups: Any = None,
    scoring: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
) -> Evaluation:
    """Cross-validate a selector and a model together, beside all columns and a dummy model.

    Selecting on all rows and cross-validating afterwards gives a score that is too high, even on
    noise. Here the selector sees only each fold's training rows. A fold in which it keeps nothing
    scores as the dummy.

    Parameters
    ----------
    selector : estimator
        Any selector with ``get_support``.
    {evaluation}

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import fewer
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> result = fewer.evaluate(fewer.CMIM(4), GaussianNB(), *load_wine(return_X_y=True))
    >>> result.score > 0.9
    True
    """
    rows = {"cv": cv, "groups": groups, "sample_weight": sample_weight}
    results = compare([selector], estimator, X, y, scoring=scoring, n_jobs=n_jobs, **rows)
    return next(iter(results.values()))


@documented
def compare(
    selectors: Mapping[str, Any] | Iterable[Any],
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    groups: Any = None,
    scoring: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
) -> Comparison:
    """:func:`evaluate` several selectors on the same folds, and time them.

    Parameters
    ----------
    selectors : dict of str to estimator, or list of estimators
    {evaluation}

    Returns
    -------
    Comparison
    """
    classifier = is_classifier(estimator)
    task = "classification" if classifier else "regression"
    named = {name: prepared(selector, task) for name, selector in _named(selectors).items()}
    if _lazy.open_table(X) is not None:
        raise TypeError("An evaluation needs all rows at once; load the table, or a sample of it.")
    X, y = as_rows(as_container(X)), as_rows(y)
    if np.shape(y)[:1] != X.shape[:1]:
        raise ValueError(f"y must have a value for each of the {X.shape[0]} rows of X.")
    if isinstance(scoring, list | tuple | set | dict):
        raise TypeError(f"scoring must be one name or one scorer; got {scoring!r}.")
    data = Data(Table(X.shape[0], X.shape[1], column_names(X)))
    data.add_metadata(Metadata(sample_weight, groups=groups))
    everything = np.ones(X.shape[1], bool)
    everything[list(set.intersection(*(_excluded(one, data.table) for one in named.values())))] = (
        False
    )
    if data.group_column is not None:
        everything[data.group_column] = False
        groups = take_columns(X, np.array([data.group_column]))
    folds = make_folds(cv, X, y, groups, classifier=classifier)
    scoring = default_scoring(estimator, y, folds, data.weights) if scoring is None else scoring
    trial = _Trial(estimator, check_scoring(estimator, scoring), X, y, data)
    scoring = (own_scoring(estimator) or "score") if scoring is None else scoring
    with Parallel(n_jobs) as parallel:
        runs = {
            name: parallel(delayed(trial.select)(s, f) for f in folds) for name, s in named.items()
        }
        nothing = np.zeros_like(everything)
        dummy = trial.baseline(folds, nothing, Parallel(1), "The scorer cannot take a dummy")
        full = trial.baseline(folds, everything, parallel, "The estimator cannot take all columns")
    results, names = Comparison(), feature_names(X)
    for name, outcomes in runs.items():
        scores, supports, seconds = map(np.array, zip(*outcomes, strict=True))
        results[name] = Evaluation(name, scores, full, dummy, supports, seconds, names, scoring)
    return results


def _excluded(selector: Any, table: Table) -> set[int]:
    inner = getattr(selector, "selector", selector)
    return set(table.positions("exclude", inner.exclude) if isinstance(inner, Selector) else ())


def _named(selectors: Mapping[str, Any] | Iterable[Any]) -> dict[str, Any]:
    if not isinstance(selectors, Iterable):
        raise TypeError(f"selectors must be a list or a dict; for {selectors!r} use evaluate.")
    named = {str(k): v for k, v in selectors.items()} if isinstance(selectors, Mapping) else {}
    for selector in () if isinstance(selectors, Mapping) else selectors:
        name = " ".join(repr(selector).split())
        named[f"{name} ({len(named) + 1})" if name in named else name] = selector
    if not named:
        raise ValueError("selectors is empty.")
    return named


@dataclass
class _Trial:
    estimator: Any
    scorer: Any
    X: Any
    y: Any
    data: Data

    def select(self, selector: Any, fold: Fold) -> tuple[float, Array, float]:
        start = time.perf_counter()
        support = Sampled(self.X, self.y, self.data).fit(selector, fold.train).support
        seconds = time.perf_counter() - start
        return self.score(fold, support), support, seconds

    def baseline(self, folds: list[Fold], support: Array, parallel: Any, excuse: str) -> Array:
        """Scores for comparison, whose failure should not cost the selectors theirs."""
        try:
            return np.array(parallel(delayed(self.score)(fold, support) for fold in folds))
        except (AttributeError, TypeError, ValueError) as error:
            _checks.warn(f"{excuse}, so that score is NaN: {error}")
            return np.full(len(folds), np.nan)

    def score(self, fold: Fold, support: Array) -> float:
        if support.any():
            model, X = self.estimator, take_columns(self.X, np.flatnonzero(support))
        else:
            model = DummyClassifier() if is_classifier(self.estimator) else DummyRegressor()
            X = np.zeros((len(self.y), 1))
        params = weight_params(model, self.scorer, self.data.weights)
        score = Trial(model, self.scorer, X, self.y, *params, routing=False).cross_score(X, fold)
        if np.isnan(score) and support.any():
            raise ValueError(
                "A fold's score is NaN; use a scorer and folds on which it is defined."
            )
        return score
