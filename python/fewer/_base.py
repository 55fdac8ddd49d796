"""What every selector shares: fitted attributes, ``transform`` and ``report``."""

from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fewer import _checks, _lazy, _plot
from fewer._input import Data, Metadata, Table, as_container, read_data, take_columns
from fewer._input.containers import as_frame_of, column_names, is_record_batch
from fewer._input.table import Array
from fewer._job import Job
from fewer._null import Assumption
from fewer._report import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_OTHER_COLUMNS = "X must have the columns that were seen in fit, in the same order."
#: What a report says of each ``stop_reason_`` that may have changed the answer.
_LIMITS = {
    "max_picks": 'Stopped at the most that "auto" picks, with columns left; ask for a count.',
    "max_pairs": "Not every pair was scanned: columns that matter only together may be missing.",
    "max_evaluations": "Stopped at max_evaluations, before the search was over.",
    "max_time": "Stopped at max_time, before the search was over.",
    "interrupted": "Interrupted before the search was over.",
}


class Selection(TypedDict):
    """The crate's ``Selection`` as plain data."""

    picks: list[int]
    #: Added, removed, score, fold scores and cost.
    path: list[tuple[list[int], list[int], float, list[float], float | None]]
    scores: Array | None
    pvalues: Array | None
    reasons: list[str]
    #: For each column, the pick that made it needless, or -1.
    related: Array
    stop: str
    #: The fields of an ``Assumption``, where chance was allowed for.
    assumption: tuple[str, int | None, float, bool, float] | None


class TableEstimator(BaseEstimator):
    """An estimator that takes raw tables, and later insists on the same columns."""

    def _remember_columns(self, table: Table) -> None:
        self.n_features_in_ = table.n_columns
        self._column_names = table.names
        if table.names and all(isinstance(name, str) for name in table.names):
            self.feature_names_in_ = np.array(table.names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _same_columns(self, X: Any) -> Any:
        """``X`` as a container, checked against the columns seen in ``fit``."""
        check_is_fitted(self)
        X = as_container(X)
        names = column_names(X)
        if names is not None and names == self._column_names:
            return X
        # scikit-learn compares only names that are strings, and refuses a mix of types.
        is_mixed = len({isinstance(name, str) for name in names or ()}) > 1
        if not (is_mixed and self._column_names):
            validate_data(self, X, reset=False, skip_check_array=True)
        if names is not None and self._column_names not in (None, names):
            raise ValueError(_OTHER_COLUMNS)
        return X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags


class _Eager(SelectorMixin, TableEstimator):
    """``transform`` in memory. ``set_output`` wraps only this, so that a lazy table stays lazy."""

    #: The column of a lazy table that was the target.
    _target_name: Any = None

    def transform(self, X: Any) -> Any:
        kept = np.flatnonzero(self.support_)
        if self._target_name is not None and self._target_name in (names := column_names(X) or []):
            kept = self._places(names, len(names))[kept]
        else:
            checked = self._same_columns(X)
            X = X if is_record_batch(X) else checked
        # scikit-learn would convert another library's frame through NumPy, and lose its dtypes.
        own = getattr(self, "_sklearn_output_config", {})
        return as_frame_of(
            take_columns(X, kept), own.get("transform", get_config()["transform_output"])
        )

    def _places(self, names: list[Any] | None, n_columns: int) -> Array:
        """Where the columns seen in ``fit`` are in a table that may hold the target as well."""
        places = [j for j in range(n_columns) if names is None or names[j] != self._target_name]
        differ = names is not None and self._column_names not in (None, [names[j] for j in places])
        if differ or len(places) != self.n_features_in_:
            raise ValueError(_OTHER_COLUMNS)
        return np.array(places)


class Selector(_Eager, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """The base of all selectors. ``fit`` calls ``_read``, then the crate, then ``_store``."""

    _score_label = "Score on its own"
    #: Whether it can work on a table that is not in memory.
    _streams = False
    #: What the columns were taken for, unless numbers. A selector of 0.1.0 does not know.
    _read_as: dict[int, str] | None = None

    def _read(self, X: Any, y: Any, metadata: Metadata, task: str | None = None) -> Data:
        """Pass the arguments of ``fit`` through the gate. ``task`` overrules the parameter."""
        # If this fit fails, the last one's picks must not pass for columns of the new table.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        if y is None and self.__sklearn_tags__().target_tags.required:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        options: dict[str, Any] = {
            "task": task or getattr(self, "task", "auto"),
            "categorical_features": getattr(self, "categorical_features", "from_dtype"),
            "exclude": getattr(self, "exclude", None),
        }
        self._target_name = y if isinstance(y, str) else None
        if (lazy := _lazy.open_table(X)) is None:
            data = read_data(X, y, metadata, merge_labels=self._reads_values(), **options)
        elif self._streams:
            data = _lazy.read_lazy(lazy, y, metadata, **options)
        else:
            raise ValueError(
                f"{type(self).__name__} needs all rows at once, and X is a lazy table. Load it, or "
                "a sample of it, or use AutoSelector or CMIM, which take it as it is."
            )
        if data.table.n_rows == 1:
            raise ValueError("X has 1 sample (one row); selection needs at least 2.")
        if self._reads_values():
            data.table.refuse_ambiguous(self._unused(data))
        self._remember_columns(data.table)
        return data

    def _reads_values(self) -> bool:
        """False where a user's estimator gets the values as they are."""
        return True

    def _unused(self, data: Data) -> list[int]:
        groups = [] if data.group_column is None else [data.group_column]
        return groups + data.table.positions("exclude", getattr(self, "exclude", None))

    def _forced(self, table: Table) -> tuple[list[int], list[int]]:
        """The positions of ``include`` and ``exclude``."""
        include = table.positions("include", self.include)
        exclude = table.positions("exclude", self.exclude)
        if both := set(include) & set(exclude):
            raise ValueError(f"{table.describe(min(both))} is in both include and exclude.")
        return include, exclude

    def _job(self) -> Job:
        return Job(type(self).__name__, self.n_jobs, self.progress)

    def _store(self, selection: Selection, data: Data) -> None:
        """Set the fitted attributes."""
        self.task_ = data.task
        self.selected_ = np.array(selection["picks"], np.intp)
        self.support_ = np.zeros(data.table.n_columns, bool)
        self.support_[self.selected_] = True
        self.stop_reason_ = selection["stop"]
        self.path_: list[dict[str, Any]] = []
        size = 0
        for added, removed, score, _, _ in selection["path"]:
            size += len(added) - len(removed)
            self.path_.append({"added": added, "removed": removed, "size": size, "score": score})
        for name, values in (("scores_", selection["scores"]), ("pvalues_", selection["pvalues"])):
            if values is not None:
                setattr(self, name, values)
        self._reasons = selection["reasons"]
        self._related = selection["related"]
        self._read_as = data.table.read_as()
        if self._reads_values():
            data.table.warn_of_doubts(self._unused(data))
        if selection["assumption"] is not None:
            assumption = Assumption(*selection["assumption"])
            self.dependence_ = assumption.dependence
            self.effective_rows_ = assumption.effective_rows
            self.assumed_ = assumption.sentence(data.table)

    def _warn_if_short(self, kept: int, wanted: int | None, hint: str = "") -> None:
        """Warn if fewer were kept than ``wanted``, or none at all with "auto" (None)."""
        name = type(self).__name__
        if kept == 0 and {"constant", "identifier", "excluded"}.issuperset(self._reasons):
            _checks.warn(
                f"{name} found nothing: every column is constant, an identifier or excluded."
            )
        elif kept == 0:
            _checks.warn(
                f"{name} found nothing: no eligible column beats chance, so none is kept. {hint}"
                "In a Pipeline, min_features_to_select=1 keeps the best one regardless."
            )
        elif wanted is not None and kept < wanted:
            _checks.warn(
                f"{name} kept {kept} columns, fewer than the {wanted} asked for: no more are "
                "eligible. report() gives each column's reason."
            )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    def _feature_names(self) -> list[Any]:
        return self._column_names or [f"x{j}" for j in range(self.n_features_in_)]

    def transform(self, X: Any) -> Any:
        """Keep the selected columns, in the input's order, container and dtypes.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features_in_)
            A table with the columns seen in ``fit``. A lazy table stays lazy.

        Returns
        -------
        array, data frame or sparse matrix of shape (n_samples, n_selected)
        """
        check_is_fitted(self)
        if (lazy := _lazy.open_table(X)) is None:
            return super().transform(X)
        return lazy.select(self._places(lazy.names, lazy.n_columns)[self.support_].tolist())

    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Call ``fit``, then ``transform`` on the same table."""
        return self.fit(X, y, **params).transform(X)

    def report(self) -> Report:
        """Say why each column stayed or went.

        Returns
        -------
        Report
            Prints as a table; its ``to_frame()`` has a row for each input column.
        """
        check_is_fitted(self)
        scores = getattr(self, "scores_", None)
        names = self._feature_names()
        notes = [getattr(self, "assumed_", ""), _LIMITS.get(self.stop_reason_, "")]
        method = type(self).__name__
        verdicts = self._reasons, self._related
        return Report(method, names, self.selected_, scores, *verdicts, notes, self._read_as)

    def plot(self, ax: "Axes | None" = None, *, kind: str = "auto") -> "Axes":
        """Draw the scores of the columns, or the path of the selection. It needs matplotlib.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default in a new figure.
        kind : {"auto", "scores", "path"}, default="auto"
            "scores" shows up to 30 columns: the picks in order, then the best of the rest. "path"
            shows the score at each size, with its standard error where there are folds. "auto"
            is the path where there are folds or no ``scores_``.

        Returns
        -------
        matplotlib Axes
        """
        check_is_fitted(self)
        name, scores = type(self).__name__, getattr(self, "scores_", None)
        title = f"{name} kept {len(self.selected_):,} of {self.n_features_in_:,} columns"
        if _checks.choice("kind", kind, ("auto", "scores", "path")) == "auto":
            has_folds = any(len(step.get("fold_scores", ())) > 1 for step in self.path_)
            kind = "path" if scores is None or has_folds else "scores"
        if kind == "path":
            return _plot.path(ax, self.path_, len(self.selected_), title)
        if scores is None:
            raise ValueError(f"{name} does not score single columns; use kind='path'.")
        by_score = np.argsort(-scores, kind="stable")
        order = np.concatenate([self.selected_, by_score[~self.support_[by_score]]])
        names = self._feature_names()
        return _plot.bars(ax, names, scores, order, self.support_, title, self._score_label)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
