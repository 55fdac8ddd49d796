"""Recognizes the estimators and scorers that the crate reproduces."""

import functools
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fewer import _checks
from fewer._input import Data, Table
from fewer._wrappers.agreement import agrees
from fewer._wrappers.trial import Params

Test = Callable[[Any], bool]

_OF_LABELS = ("accuracy", "balanced_accuracy", "f1", "f1_micro", "f1_macro", "f1_weighted")
_OF_PROBABILITIES = ("roc_auc_ovr", "neg_log_loss")
_OF_NUMBERS = (
    "r2",
    "neg_mean_squared_error",
    "neg_root_mean_squared_error",
    "neg_mean_absolute_error",
)
#: On unscaled values beyond this, scikit-learn's logistic solvers stop far from the optimum.
_SOLVER_RANGE = np.float64(1e7)


@dataclass
class Native:
    """A model of the crate, and a scorer."""

    #: Its name and parameters.
    model: tuple[str, Params]
    standardized: bool
    scorer: str
    #: The code of the class that "f1" is about.
    positive: int


class Recipe(NamedTuple):
    """A native model. Each parameter must pass its test in ``tests``, or be at its default."""

    name: str
    tests: dict[str, Test]
    translate: Callable[[Params], Params]


def _anything(value: Any) -> bool:
    return True


def _flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def _one_of(*options: Any) -> Test:
    return lambda value: isinstance(value, str | Real | None) and value in options


def _positive(most: float = math.inf) -> Test:
    return lambda value: (
        isinstance(value, Real) and math.isfinite(value) and 0 < float(value) <= most
    )


def _at_least(least: int) -> Test:
    return lambda value: _checks.is_whole(value) and least <= value < 2**31


@functools.cache
def _lstsq_uses_tol() -> bool:
    """Whether ``LinearRegression`` cuts singular values at its ``tol``, as newer versions do."""
    return LinearRegression().fit([[0, 0], [1, 0], [0, 1e-9]], [0, 1, 2]).rank_ == 1


@functools.cache
def _pooled_variance_is_unbiased() -> bool:
    """Whether the scatter is divided by the rows less the classes, as in older versions."""
    return bool(
        LinearDiscriminantAnalysis().fit([[0], [1], [2], [3]], [0, 0, 1, 1]).coef_[0, 0] < 6
    )


_RIDGE = Recipe(
    "ridge",
    {
        "alpha": _positive(),
        "class_weight": _one_of(None),
        "copy_X": _flag,
        "fit_intercept": _flag,
        "max_iter": _one_of(None),
        "positive": _one_of(False),
        "random_state": _anything,
        "solver": _one_of("auto", "cholesky", "svd"),
        "tol": _positive(),
    },
    lambda p: {"alpha": p["alpha"], "intercept": p["fit_intercept"]},
)

_NEIGHBORS = Recipe(
    "neighbors",
    {
        "algorithm": _one_of("auto", "ball_tree", "kd_tree", "brute"),
        "leaf_size": _at_least(1),
        "metric": _one_of("minkowski", "euclidean", "manhattan"),
        "metric_params": _one_of(None),
        "n_jobs": _anything,
        "n_neighbors": _at_least(1),
        "p": _one_of(1, 2),
        "weights": _one_of("uniform", "distance"),
    },
    lambda p: {
        "count": p["n_neighbors"],
        "weighted": p["weights"] == "distance",
        "manhattan": p["p"] == 1 if p["metric"] == "minkowski" else p["metric"] == "manhattan",
    },
)

#: For searches.
MODELS = {
    LinearRegression: Recipe(
        "least_squares",
        {
            "copy_X": _flag,
            "fit_intercept": _flag,
            "n_jobs": _anything,
            "positive": _one_of(False),
            "tol": _positive(0.1),
        },
        lambda p: {
            "intercept": p["fit_intercept"],
            "cutoff": p["tol"] if _lstsq_uses_tol() else 1e-13,
        },
    ),
    Ridge: _RIDGE,
    RidgeClassifier: _RIDGE,
    LinearDiscriminantAnalysis: Recipe(
        "discriminant",
        {
            "covariance_estimator": _one_of(None),
            "n_components": _one_of(None),
            "priors": _one_of(None),
            "shrinkage": _one_of(None),
            "solver": _one_of("svd"),
            "store_covariance": _flag,
            "tol": _positive(1e-4),
        },
        lambda p: {"cutoff": p["tol"], "unbiased": _pooled_variance_is_unbiased()},
    ),
    GaussianNB: Recipe(
        "naive_bayes",
        {"priors": _one_of(None), "var_smoothing": _positive()},
        lambda p: {"smoothing": p["var_smoothing"]},
    ),
    KNeighborsClassifier: _NEIGHBORS,
    KNeighborsRegressor: _NEIGHBORS,
    # A loose tolerance or few iterations ask for something other than the optimum.
    LogisticRegression: Recipe(
        "logistic",
        {
            "C": _positive(1e8),
            "alpha": lambda value: _positive()(value) and value >= 1e-8,
            "class_weight": _one_of(None, "balanced"),
            "dual": _one_of(False),
            "fit_intercept": _flag,
            "intercept_scaling": _positive(),
            "l1_ratio": _one_of(None, 0),
            "max_iter": _at_least(100),
            "multi_class": _one_of("deprecated", "auto"),
            "n_jobs": _anything,
            "penalty": _one_of("deprecated", "l2"),
            "random_state": _anything,
            "solver": _one_of("lbfgs", "newton-cg", "newton-cholesky", "auto"),
            "tol": _positive(1e-4),
            "verbose": _one_of(0),
            "warm_start": _flag,
        },
        lambda p: {
            # From scikit-learn 1.10, alpha takes the place of C.
            "c": 1 / p["alpha"] if p["C"] == "deprecated" else p["C"],
            "intercept": p["fit_intercept"],
            "balanced": p["class_weight"] == "balanced",
        },
    ),
}

#: For elimination.
SVMS = {
    SVC: Recipe(
        "svm",
        dict.fromkeys(("cache_size", "coef0", "degree", "gamma", "random_state"), _anything)
        | {
            "C": _positive(),
            "break_ties": _one_of(False),
            "class_weight": _one_of(None),
            "decision_function_shape": _one_of("ovr", "ovo"),
            "kernel": _one_of("linear"),
            "max_iter": lambda value: value == -1,
            "probability": _one_of("deprecated", False),
            "shrinking": _flag,
            "tol": _positive(1e-3),
            "verbose": _one_of(False),
        },
        lambda p: {"c": p["C"]},
    )
}

_SCALER: dict[str, Test] = {"copy": _flag, "with_mean": _flag, "with_std": _flag}
_PIPELINE = dict.fromkeys(("memory", "steps", "verbose"), _anything) | {
    "transform_input": _one_of(None)
}


def _untested(estimator: Any, tests: dict[str, Test]) -> set[str] | None:
    """The parameters that pass no test but are at their defaults; None if any other fails."""
    signature = inspect.signature(type(estimator)).parameters
    defaults = {name: repr(own.default) for name, own in signature.items()}
    params = estimator.get_params(deep=False)
    failing = {name for name, value in params.items() if not (name in tests and tests[name](value))}
    is_default = all(repr(params[name]) == defaults.get(name) for name in failing)
    return failing if is_default else None


def recognize(
    estimator: Any, scoring: Any, data: Data, y: Any, recipes: dict[Any, Recipe]
) -> Native | None:
    """The native form of an estimator, alone or behind a ``StandardScaler``, and a scorer."""
    model, scaler, parts = estimator, None, []
    if type(estimator) is Pipeline and estimator.steps:
        *earlier, model = (step for _, step in estimator.steps)
        if [type(step) for step in earlier] not in ([], [StandardScaler]):
            return None
        scaler = next(iter(earlier), None)
        parts = [(estimator, _PIPELINE), *((step, _SCALER) for step in earlier)]
    if (recipe := recipes.get(type(model))) is None or np.ndim(y) != 1:
        return None
    untested = [_untested(*part) for part in (*parts, (model, recipe.tests))]
    params = model.get_params(deep=False)
    if None in untested or (scaler and scaler.with_mean and not params.get("fit_intercept", True)):
        return None
    if recipe.name == "svm" and params["kernel"] != "linear":
        return None
    if (scorer := native_scorer(scoring, data, y, recipe.name)) is None:
        return None
    try:
        native = Native(
            (recipe.name, recipe.translate(params)), bool(scaler and scaler.with_std), *scorer
        )
    except (KeyError, TypeError):
        return None
    return native if not any(untested) or agrees(estimator, native) else None


def native_scorer(scoring: Any, data: Data, y: Any, model: str) -> tuple[str, int] | None:
    """The scorer's name and positive class, if the crate has it for this target and model."""
    known: tuple[str, ...] = _OF_NUMBERS
    if data.codes is not None:
        known = _OF_LABELS + ("roc_auc",) * (data.n_classes == 2)
        known += _OF_PROBABILITIES * (model not in ("ridge", "svm"))
    name = known[0] if scoring is None else scoring
    if not isinstance(name, str) or name not in known:
        return None
    if name != "f1":
        return name, 0
    labels = np.unique(y).tolist()
    return (name, labels.index(1)) if len(labels) == 2 and 1 in labels else None


def is_plain_numbers(table: Table, exclude: list[int]) -> bool:
    """Whether the crate sees what an estimator would. Sparse tables get other solvers there."""
    return table.sparse is None and {*table.categorical, *table.origins, *table.readings} <= set(
        exclude
    )


def outdoes_solver(native: Native, table: Table, exclude: list[int]) -> bool:
    """Whether the crate would report an optimum that the user's own estimator does not reach."""
    if native.model[0] != "logistic" or native.standardized:
        return False
    huge = [
        (b.max(axis=0) > _SOLVER_RANGE) | (b.min(axis=0) < -_SOLVER_RANGE) for b in table.blocks
    ]
    return bool(np.delete(np.concatenate(huge), exclude).any())


def choose_engine(engine: Any, native: Native | None) -> Native | None:
    """The native model if it is to run."""
    if _checks.choice("engine", engine, ("auto", "native", "sklearn")) == "native" and not native:
        raise ValueError(
            "engine='native' needs an estimator, parameters and a scorer that the native models "
            "reproduce, on a dense table of numbers without weights; use engine='auto'."
        )
    return None if engine == "sklearn" else native
