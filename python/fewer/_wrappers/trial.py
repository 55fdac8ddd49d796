"""One estimator on one table: fits it on some rows and columns, and scores it on others."""

import inspect
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import clone, config_context, get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from fewer._folds import Fold, take_rows
from fewer._input import take_columns
from fewer._input.table import Array

Params = dict[str, Any]


@dataclass
class Trial:
    """Everything that a worker needs for a fit."""

    estimator: Any
    scorer: Any
    X: Any
    y: Any
    fit_params: Params
    score_params: Params
    #: False where the parameters are named as they are without metadata routing.
    routing: bool | None = None
    #: Whether a fit has shown the estimator's parameters to be valid.
    _valid: bool = field(default=False, init=False)

    def columns(self, columns: Any) -> Any:
        return take_columns(self.X, np.asarray(columns, np.intp))

    def fit(self, X: Any, rows: Array | None = None) -> Any:
        """A fresh estimator, fitted on some rows of ``X``, which has the rows of the table."""
        X, y, params = self.rows(X, rows, self.fit_params)
        fitted = clone(self.estimator)
        skip = self._valid or None
        with config_context(enable_metadata_routing=self.routing, skip_parameter_validation=skip):
            fitted.fit(X, **params) if y is None else fitted.fit(X, y, **params)
        self._valid = True
        return fitted

    def score(self, fitted: Any, X: Any, rows: Array) -> float:
        if self.scorer is None:
            raise TypeError(f"{self.estimator!r} has no score method, so scoring must be given.")
        X, y, params = self.rows(X, rows, self.score_params)
        data = (X,) if y is None else (X, y)
        with config_context(enable_metadata_routing=self.routing):
            try:
                score = self.scorer(fitted, *data, **params)
            except TypeError as error:
                # A scorer object hides whether its metric takes weights.
                if "unexpected keyword argument 'sample_weight'" not in str(error):
                    raise
                params = {name: value for name, value in params.items() if name != "sample_weight"}
                score = self.scorer(fitted, *data, **params)
        if not hasattr(score, "__float__") or getattr(score, "shape", ()) != ():
            raise TypeError(f"scoring must return one number; got {score!r}.")
        return float(score)

    def cross_score(self, X: Any, fold: Fold) -> float:
        return self.score(self.fit(X, fold.train), X, fold.test)

    def rows(self, X: Any, rows: Array | None, params: Params) -> tuple[Any, Any, Any]:
        """Some rows of ``X``, of ``y``, and of each parameter that has a value for every row."""
        if rows is None:
            return X, self.y, params

        def part(value: Any) -> Any:
            value = (
                np.asarray(value)
                if isinstance(value, list | tuple) and len(value) == X.shape[0]
                else value
            )
            if getattr(value, "shape", ())[:1] != X.shape[:1]:
                return value
            return take_rows(np.asarray(value) if len(value.shape) == 1 else value, rows)

        parts = {name: part(value) for name, value in params.items()}
        return take_rows(X, rows), take_rows(self.y, rows), parts


def weight_params(estimator: Any, scorer: Any, weights: Array | None) -> tuple[Params, Params]:
    """The parameters that give weights to an estimator's ``fit`` and to a scorer."""
    if weights is None:
        return {}, {}
    takers = _weight_takers(estimator)
    if not takers:
        raise TypeError(f"{estimator!r} takes no sample_weight; use an estimator that does.")
    to_fit = {name: weights for name, step in takers.items() if not _declines(step, "fit")}
    return to_fit, {} if _declines(scorer, "score") else {"sample_weight": weights}


def score_best(search: Any, *data: Any, **params: Any) -> float:
    """A parameter search's ``score``, which itself takes weights only by metadata routing."""
    scorer = search.scorer_[search.refit] if isinstance(search.scorer_, dict) else search.scorer_
    return scorer(search.best_estimator_, *data, **params)


def weight_requests(consumer: Any, method: str) -> list[Any]:
    """What an object, and each one inside it, asks of metadata routing; None where it is unset."""
    routing = get_routing_for_object(consumer)
    if isinstance(routing, MetadataRouter):
        return [one for _, inner in routing for one in weight_requests(inner.router, method)]
    requests = getattr(routing, method).requests
    return [requests["sample_weight"]] if "sample_weight" in requests else []


def _declines(consumer: Any, method: str) -> bool:
    if not get_config()["enable_metadata_routing"]:
        return False
    requests = weight_requests(consumer, method)
    return False in requests and True not in requests


def _weight_takers(estimator: Any) -> Params:
    """The steps that take weights, by the name of the parameter that reaches each."""
    if not isinstance(estimator, Pipeline):
        return {"sample_weight": estimator} if _accepts_weights(estimator.fit) else {}
    last_name, last = estimator.steps[-1]
    takers = {f"{last_name}__{name}": step for name, step in _weight_takers(last).items()}
    return takers and _weighted_steps(estimator.steps[:-1]) | takers


def _weighted_steps(steps: list[tuple[str, Any]]) -> Params:
    takers: Params = {}
    for name, step in steps:
        if isinstance(step, Pipeline):
            takers |= {f"{name}__{key}": one for key, one in _weighted_steps(step.steps).items()}
        elif has_fit_parameter(step, "sample_weight"):
            takers[f"{name}__sample_weight"] = step
    return takers


def _accepts_weights(function: Any) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters)
