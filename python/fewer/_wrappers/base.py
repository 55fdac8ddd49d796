"""What the selectors around an estimator share: its data, its metadata and its tags."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from sklearn import get_config
from sklearn.base import is_classifier, is_regressor
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.metrics import check_scoring
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.multiclass import check_classification_targets

from fewer import _checks
from fewer._base import Selection, Selector
from fewer._folds import Fold
from fewer._input import Data, Metadata, Table
from fewer._job import Job
from fewer._null import Null
from fewer._plan import count_units
from fewer._scoring import default_scoring, scorer_of
from fewer._wrappers.rows import Rows
from fewer._wrappers.trial import Trial, score_best, weight_params, weight_requests


class Wrapper(Selector):
    """A subclass has an ``estimator``, which may be None."""

    __metadata_request__fit: ClassVar = dict.fromkeys(Metadata._fields, True)

    def _reads_values(self) -> bool:
        return self.estimator is None

    def _metadata(self, *given: Any) -> Metadata:
        """A pipeline passes on what the estimator may want, even if this selector declines it."""
        metadata = Metadata(*given)
        # A router lists its own request first.
        if get_config()["enable_metadata_routing"] and weight_requests(self, "fit")[0] is False:
            return metadata._replace(sample_weight=None)
        return metadata

    def _scoring(self, data: Data, y: Any, folds: list[Fold]) -> Any:
        """What judges the estimator."""
        if self.scoring is not None or y is None:
            return self.scoring
        return default_scoring(self.estimator, y, folds, data.row_weights)

    def _read_for_estimator(self, X: Any, y: Any, metadata: Metadata) -> tuple[Data, Any]:
        """The data, with the task that the estimator implies, and ``y`` as it should get it."""
        estimator = self.estimator
        if isinstance(estimator, type) or not hasattr(estimator, "fit"):
            raise TypeError(
                "estimator must be a scikit-learn estimator such as Ridge(), and the number of "
                f"columns goes by its name, n_features_to_select; got {estimator!r}."
            )
        labels = None if y is None else np.asarray(y)
        classes = is_classifier(estimator)
        if labels is None or not (classes or is_regressor(estimator)):
            return self._read(X, labels, metadata, task="auto"), labels
        task = "classification" if classes else "regression"
        if labels.ndim == 2 and labels.shape[1] > 1:
            return self._read(X, labels[:, 0], metadata, task=task), labels
        data, labels = self._read(X, y, metadata, task=task), labels.ravel()
        if classes and labels.dtype.kind not in "biu":
            check_classification_targets(labels)
        refuse_one_value(data)
        return data, labels

    def _read_for_model(
        self, X: Any, y: Any, metadata: Metadata, params: dict[str, Any]
    ) -> tuple[Data, Any]:
        """As ``_read_for_estimator``, where None stands for a default model of either task."""
        if self.estimator is not None:
            return self._read_for_estimator(X, y, metadata)
        refuse_params(params)
        data = self._read(X, y, metadata)
        refuse_one_value(data)
        return data, data.numbers if data.codes is None else data.codes

    def _rows(self, data: Data, groups: Any, feature_groups: list[list[int]]) -> Rows:
        """How the rows hang together. A column that was put in a feature group stays in it."""
        include, exclude = self._forced(data.table)
        null = Null(data, exclude, Job(n_jobs=self.n_jobs))
        placed = set(include).union(exclude, *feature_groups)
        identifiers = [column for column in null.identifiers if column not in placed]
        if data.group_column is not None:
            groups = null.blocks()
        return Rows(null, groups, data.row_weights, identifiers)

    def _trial(
        self,
        estimator: Any,
        X: Any,
        y: Any,
        rows: Rows,
        params: dict[str, Any],
        scoring: Any = None,
    ) -> Trial:
        """The estimator with its scorer, its data, and the metadata that each should get."""
        scorer = check_scoring(estimator, scoring, allow_none=True)
        groups, weights = rows.groups, rows.weights
        routed = get_config()["enable_metadata_routing"] and estimator is self.estimator
        # Weights need no request. A pipeline would miss one only once it is fitted or scored.
        if routed and (params or weights is None or _all_request(estimator, scorer)):
            named = {"groups": groups, "sample_weight": weights}
            given = {name: value for name, value in named.items() if value is not None}
            try:
                found = process_routing(self, "fit", **params, **given)
                return Trial(estimator, scorer, X, y, found.estimator.fit, found.scorer.score)
            except UnsetMetadataPassedError:
                if params:
                    raise
        to_fit, to_score = weight_params(estimator, scorer, weights)
        scorer = scorer_of(estimator, scoring, y)
        if to_score and hasattr(estimator, "refit") and scoring is None:
            scorer = score_best
        return Trial(estimator, scorer, X, y, params | to_fit, to_score, routing=False)

    def _size(self, table: Table, groups: list[list[int]]) -> tuple[int | None, int]:
        """The size, or None for "auto", and the floor of "auto"."""
        available = table.n_columns - sum(len(group) - 1 for group in groups)
        return (
            _checks.size(self.n_features_to_select, available),
            _checks.whole("min_features_to_select", self.min_features_to_select, 0),
        )

    def _store_steps(self, selection: Selection, data: Data) -> None:
        """As ``_store``, with the fold scores and the cost of each step."""
        self._store(selection, data)
        for step, (*_, fold_scores, cost) in zip(self.path_, selection["path"], strict=True):
            step.update(fold_scores=fold_scores, cost=cost)

    def _warn_if_fewer(self, wanted: int | None, groups: list[list[int]]) -> None:
        kept = count_units(self.selected_.tolist(), groups)
        if wanted is not None and kept < wanted and self.stop_reason_.startswith("max_"):
            _checks.warn(
                f"{type(self).__name__} reached {self.stop_reason_} with {kept} of the {wanted} "
                "columns asked for."
            )
        else:
            self._warn_if_short(kept, wanted)

    def get_metadata_routing(self) -> MetadataRouter:
        """Where the metadata of ``fit`` goes: to the selector, its estimator and its scorer."""
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        if self.estimator is not None:
            scorer = check_scoring(self.estimator, getattr(self, "scoring", None), allow_none=True)
            router.add(estimator=self.estimator, method_mapping=from_fit_to("fit"))
            router.add(scorer=scorer, method_mapping=from_fit_to("score"))
        return router

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__") and not isinstance(self.estimator, type):
            inner = get_tags(self.estimator)
            tags.target_tags.required = inner.target_tags.required
            tags.input_tags.allow_nan = inner.input_tags.allow_nan
            tags.input_tags.sparse = inner.input_tags.sparse
            tags.input_tags.positive_only = inner.input_tags.positive_only
            # Values are the estimator's to judge; transform only takes columns.
            tags.no_validation = not inner.input_tags.allow_nan
        return tags


def _all_request(estimator: Any, scorer: Any) -> bool:
    """Whether everything that could take weights has said if it wants them."""
    return None not in weight_requests(estimator, "fit") + weight_requests(scorer, "score")


def from_fit_to(method: str) -> MethodMapping:
    mapping = MethodMapping().add(caller="fit", callee=method)
    return mapping.add(caller="fit_transform", callee=method)


def refuse_one_value(data: Data) -> None:
    """Fail unless the target varies over the rows that count."""
    weights = data.row_weights
    target: Any = data.numbers if data.codes is None else data.codes
    counted = target if weights is None else target[weights > 0]
    if counted.min() == counted.max():
        problem = "is constant" if data.codes is None else "has only one class"
        raise ValueError(f"y {problem}; selection needs it to vary.")


def refuse_params(params: dict[str, Any]) -> None:
    """Without an estimator, nothing takes further metadata."""
    if unknown := sorted(params):
        raise TypeError(f"fit got {', '.join(unknown)}, but there is no estimator to pass it to.")


@contextmanager
def naming_text(table: Table, exclude: list[int]) -> Iterator[None]:
    """An estimator that chokes on text names a value, but not its column."""
    try:
        yield
    except Exception as error:
        text = {*table.levels, *table.readings} - set(exclude)
        if text and "could not convert" in str(error):
            error.add_note(
                f"{table.describe(min(text))} is text or a category. Exclude it, put an encoder "
                "before the estimator in a pipeline, or leave out the estimator."
            )
        raise


def refuse_infinities(table: Table, exclude: list[int]) -> None:
    """Name the column, which an estimator's own error would not."""
    if table.sparse is not None:
        starts, _, values = table.sparse
        found = np.searchsorted(starts, np.flatnonzero(np.isinf(values)), "right") - 1
    else:
        found = np.flatnonzero(np.concatenate([np.isinf(b).any(axis=0) for b in table.blocks]))
    if columns := set(found.tolist()) - set(exclude):
        raise ValueError(
            f"{table.describe(min(columns))} contains infinity (inf); replace it with a number, "
            "or with NaN for a gap."
        )
