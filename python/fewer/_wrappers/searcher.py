"""Joins a search to its objective: a measure, a native model or the estimator itself."""

import os
from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier

from fewer import _checks, _core
from fewer._docs import documented
from fewer._filter import Options, read_binning
from fewer._input import Data, Table, as_container, read_table, target
from fewer._input.read import read_vector
from fewer._job import Job
from fewer._plan import Limits, Plan, read_budget, read_costs, read_groups, read_plan
from fewer._scoring import own_scoring
from fewer._wrappers import native
from fewer._wrappers.base import Wrapper, naming_text, refuse_infinities, refuse_params
from fewer._wrappers.fingerprint import fingerprint, started_by_0_1
from fewer._wrappers.fits import Fits
from fewer._wrappers.rows import Rows
from fewer._wrappers.trial import Trial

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
        metadata = self._metadata(sample_weight, frequency, groups)
        if self.estimator is None:
            refuse_params(params)
            data = self._read(X, y, metadata)
            if self.measure in (None, "cfs") or read_binning(self.binning) == "mdl":
                data.table.keep_flags_whole()
        else:
            data, y = self._read_for_estimator(X, y, metadata)
        limits = self._limits(data.table)
        rows = self._rows(data, groups, limits.groups)
        limits.exclude += rows.identifiers
        if self.estimator is None:
            found, error = self._by_measure(data, (X, y), plan, limits)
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

    def _checkpoint(self) -> str | None:
        if not isinstance(self.checkpoint, str | os.PathLike | None):
            raise TypeError(f"checkpoint must be the path of a file; got {self.checkpoint!r}.")
        return None if self.checkpoint is None else os.fspath(self.checkpoint)

    def _by_measure(
        self, data: Data, given: tuple[Any, Any], plan: Plan, limits: Limits
    ) -> "_core._Salvage":
        measure = _checks.choice(
            "measure", "cfs" if self.measure is None else self.measure, MEASURES
        )
        _checks.choice("engine (with a measure)", self.engine, ("auto", "native"))
        if self.scoring is not None:
            raise ValueError("scoring needs an estimator; a measure is a score of its own.")
        bins = (read_binning(self.binning), _checks.n_bins(self.n_bins))
        options = Options(None, 0, 1.0, [], limits.exclude, *bins, True, None)

        def job(table: Table, codes: Any, *weights: Any) -> tuple[Any, ...]:
            columns = (table.blocks, table.sparse, table.categorical, bins)
            return measure, columns, self._forced(table)[1], codes, data.numbers, *weights

        if path := self._checkpoint():
            key = None
            if Path(path).exists():
                # 0.1.0 took all text for labels, and coded classes as they came.
                X, y = given
                table = read_table(
                    X, self.categorical_features, exclude=self.exclude, formats="none"
                )
                codes = target.distinct(read_vector("y", y))[1].astype(np.uint32)
                key = started_by_0_1(
                    path, job(table, codes if data.n_classes else None, data.row_weights)
                )
            key = key or fingerprint(job(data.table, data.codes, data.weights, data.frequencies))
            limits = replace(limits, checkpoint=(path, key))
        self.engine_ = "native"
        with self._job() as threads:
            return _core.search_measure(data, measure, options, plan, limits, threads)

    def _by_estimator(
        self, data: Data, given: tuple[Any, Any, Rows, dict[str, Any]], plan: Plan, limits: Limits
    ) -> "_core._Salvage":
        X, y, rows, params = given
        folds = rows.folds(self.cv, X, y, classifier=is_classifier(self.estimator))

        def objective(scoring: Any) -> tuple[native.Native | Trial, tuple[Any, ...]]:
            """What scores the subsets, and what a checkpoint must match."""
            if model := self._native(data, given, scoring, limits.exclude):
                return model, (X, y, folds, model)
            trial = self._trial(self.estimator, X, y, rows, params, scoring)
            metadata = (dict(trial.fit_params), dict(trial.score_params))
            return trial, (X, y, folds, self.estimator, scoring, metadata)

        scoring = self._scoring(data, y, folds)
        if path := self._checkpoint():
            # A search that 0.1.0 started goes on with the score that it had.
            key = started_by_0_1(path, objective(self.scoring)[1]) if Path(path).exists() else None
            scoring = self.scoring if key else scoring
            limits = replace(limits, checkpoint=(path, key or fingerprint(objective(scoring)[1])))
        self.scoring_ = own_scoring(self.estimator) if scoring is None else scoring
        model, _ = objective(scoring)
        self.engine_ = "sklearn" if isinstance(model, Trial) else "native"
        if not isinstance(model, Trial):
            with self._job() as job:
                return _core.search_model(data, model, folds, plan, limits, job)
        refuse_infinities(data.table, limits.exclude)
        with self._job() as job, Fits(model, folds, self.n_jobs, job) as fits:
            return _core.search_fits(data, fits, plan, limits, Job())

    def _native(
        self,
        data: Data,
        given: tuple[Any, Any, Rows, dict[str, Any]],
        scoring: Any,
        exclude: list[int],
    ) -> native.Native | None:
        _, y, rows, params = given
        model = None
        is_plain = rows.weights is None and all(value is None for value in params.values())
        if is_plain and native.is_plain_numbers(data.table, exclude):
            model = native.recognize(self.estimator, scoring, data, y, native.MODELS)
        if model and self.engine == "auto" and native.outdoes_solver(model, data.table, exclude):
            model = None
        return native.choose_engine(self.engine, model)
