"""Joins a search to its objective: a measure, a native model or the estimator itself."""

import os
from abc import abstractmethod
from dataclasses import replace
from typing import Any, Self

from sklearn.base import is_classifier

from fewer import _checks, _core
from fewer._docs import documented
from fewer._filter import Options, read_binning
from fewer._input import Data, Metadata, Table, as_container
from fewer._job import Job
from fewer._plan import Limits, Plan, read_budget, read_costs, read_groups, read_plan
from fewer._wrappers import native
from fewer._wrappers.base import Wrapper, naming_text, refuse_infinities, refuse_params
from fewer._wrappers.fingerprint import fingerprint
from fewer._wrappers.fits import Fits
from fewer._wrappers.rows import Rows
from fewer._wrappers.shortcuts import with_shortcuts

MEASURES = ("cfs", "consistency", "information", "mahalanobis", "bhattacharyya")


class Searcher(Wrapper):
    """A subclass stores its parameters and implements ``_search``."""

    @abstractmethod
    def _search(self) -> Any: ...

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
        """Search for the columns.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
            An estimator gets its columns in the same container, with names and dtypes intact.
        y : array-like of shape (n_samples,), default=None
            The target, unless the estimator needs none.
        {model_weights}
        {groups}
        {params}

        Returns
        -------
        self
        """
        if self.estimator is not None and self.measure is not None:
            raise ValueError("Give either an estimator or a measure, not both.")
        plan = read_plan(self._search(), vars(self), repeatable=self.checkpoint is not None)
        metadata = Metadata(sample_weight, frequency, groups)
        if self.estimator is None:
            refuse_params(params)
            data = self._read(X, y, metadata)
        else:
            data, y = self._read_for_estimator(X, y, metadata)
        limits = self._limits(data.table)
        rows = self._rows(data, groups, limits.groups)
        limits.exclude += rows.identifiers
        if self.estimator is None:
            found, error = self._by_measure(data, plan, limits)
        else:
            given = (as_container(X), y, rows, params)
            found, error = self._by_estimator(data, given, plan, limits)
        if found is not None and (error is None or isinstance(error, KeyboardInterrupt)):
            selection, self.search_score_, self.n_evaluations_ = found
            self._store_steps(rows.explain(selection), data)
            subset: set[int] = set()
            for step in self.path_:
                subset = subset.union(step["added"]).difference(step["removed"])
                step["subset"] = sorted(subset)
            if error is not None:
                self.stop_reason_ = "interrupted"
        if error is not None:
            with naming_text(data.table, limits.exclude):
                raise error
        self._warn_if_fewer(limits.size, limits.groups)
        return self

    def _limits(self, table: Table) -> Limits:
        groups = read_groups(self.feature_groups, table)
        return Limits(
            *self._size(table, groups),
            *self._forced(table),
            groups,
            read_costs(self.costs, table),
            read_budget(self.budget),
            None if self.tol is None else _checks.number("tol", self.tol),
            _checks.flag("race", self.race),
        )

    def _resumable(self, limits: Limits, *job: Any) -> Limits:
        """The limits with the checkpoint, if any, for the job that these things define."""
        if self.checkpoint is None:
            return limits
        if not isinstance(self.checkpoint, str | os.PathLike):
            raise TypeError(f"checkpoint must be the path of a file; got {self.checkpoint!r}.")
        return replace(limits, checkpoint=(os.fspath(self.checkpoint), fingerprint(*job)))

    def _by_measure(self, data: Data, plan: Plan, limits: Limits) -> "_core._Salvage":
        measure = _checks.choice(
            "measure", "cfs" if self.measure is None else self.measure, MEASURES
        )
        _checks.choice("engine (with a measure)", self.engine, ("auto", "native"))
        if self.scoring is not None:
            raise ValueError("scoring needs an estimator; a measure is a score of its own.")
        bins = (read_binning(self.binning), _checks.n_bins(self.n_bins))
        options, table = Options(None, 0, 1.0, [], limits.exclude, *bins, True, None), data.table
        columns = (table.blocks, table.sparse, table.categorical, bins)
        _, exclude = self._forced(table)
        job = (measure, columns, exclude, data.codes, data.numbers, *_weights_of_job(data))
        self.engine_ = "native"
        with self._job() as threads:
            return _core.search_measure(
                data, measure, options, plan, self._resumable(limits, *job), threads
            )

    def _by_estimator(
        self, data: Data, given: tuple[Any, Any, Rows, dict[str, Any]], plan: Plan, limits: Limits
    ) -> "_core._Salvage":
        X, y, rows, params = given
        folds = rows.folds(self.cv, X, y, classifier=is_classifier(self.estimator))
        model = None
        is_plain = rows.weights is None and all(value is None for value in params.values())
        if is_plain and native.is_plain_numbers(data.table, limits.exclude):
            model = native.recognize(self.estimator, self.scoring, data, y, native.MODELS)
        if (
            model
            and self.engine == "auto"
            and native.outdoes_solver(model, data.table, limits.exclude)
        ):
            model = None
        model = native.choose_engine(self.engine, model)
        self.engine_ = "native" if model else "sklearn"
        if model:
            limits = self._resumable(limits, X, y, folds, model)
            with self._job() as job:
                return _core.search_model(data, model, folds, plan, limits, job)
        refuse_infinities(data.table, limits.exclude)
        trial = self._trial(self.estimator, X, y, rows, params)
        metadata = (dict(trial.fit_params), dict(trial.score_params))
        limits = self._resumable(limits, X, y, folds, self.estimator, self.scoring, metadata)
        trial = with_shortcuts(trial, self.scoring, data.table)
        with self._job() as job, Fits(trial, folds, self.n_jobs, job) as fits:
            return _core.search_fits(data, fits, plan, limits, Job())


def _weights_of_job(data: Data) -> tuple[Any, ...]:
    """In a fingerprint of format 1, one whole array of weights stands for frequencies."""
    if data.weights is None or (data.frequencies is None and (data.weights % 1).any()):
        return (data.row_weights,)
    return data.weights, data.frequencies
