"""The base of the selectors that are one call into the crate."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from fewer import _checks
from fewer._base import Selection, Selector
from fewer._docs import documented
from fewer._input import Data, Metadata
from fewer._job import Job

BINNINGS = ("quantile", "uniform", "mdl")


@dataclass
class Options:
    """The crate's ``Options``. None stands for "auto"."""

    size: int | None
    min_size: int
    alpha: float
    include: list[int]
    exclude: list[int]
    binning: str | None
    n_bins: int | None
    textbook: bool
    #: The column that holds the groups.
    groups: int | None


def read_binning(value: Any) -> str | None:
    """``binning`` as a name, or None for "auto"."""
    return None if _checks.choice("binning", value, ("auto", *BINNINGS)) == "auto" else value


class Filter(Selector):
    """A subclass stores its parameters, and implements ``fit`` and ``_select``."""

    #: What to try when "auto" finds nothing.
    _hint = (
        "Columns that matter only together look like noise one at a time; ReliefF and "
        "AutoSelector find those. "
    )

    @abstractmethod
    def _select(self, data: Data, options: Options, job: Job) -> Selection: ...

    def _read(self, X: Any, y: Any, metadata: Metadata, task: str | None = None) -> Data:
        data = super()._read(X, y, metadata, task)
        # The published methods know one kind of weight, and a whole one repeats its row.
        is_textbook = _checks.flag("textbook", getattr(self, "textbook", False))
        if is_textbook and data.weights is not None and not (data.weights % 1).any():
            data.weights, data.frequencies = None, data.row_weights
        binning = getattr(self, "binning", None)
        if is_textbook and isinstance(binning, str) and binning in ("auto", "mdl"):
            data.table.keep_flags_whole()
        return data

    def _fit(self, data: Data) -> Self:
        options = self._options(data)
        with self._job() as job:
            self._store(self._select(data, options, job), data)
        self._warn_if_short(len(self.selected_), options.size, self._hint)
        return self

    def _options(self, data: Data) -> Options:
        """The shared parameters, checked. A selector that lacks one has its default."""
        given = vars(self)
        include, exclude = self._forced(data.table)
        return Options(
            size=_checks.size(self.n_features_to_select, data.table.n_columns),
            min_size=_checks.whole(
                "min_features_to_select", given.get("min_features_to_select", 0), 0
            ),
            alpha=_checks.number("alpha", given.get("alpha", 0.05), 0, 1),
            include=include,
            exclude=exclude,
            binning=read_binning(given.get("binning", "auto")),
            n_bins=_checks.n_bins(given.get("n_bins", "auto")),
            textbook=_checks.flag("textbook", given.get("textbook", False)),
            groups=data.group_column,
        )


class SupervisedFilter(Filter):
    """A filter that takes a target and all metadata."""

    __metadata_request__fit: ClassVar[dict[str, Any]] = {"groups": True}

    @documented
    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        frequency: Any = None,
        groups: Any = None,
    ) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
            Numbers, text, categories, booleans and dates, with or without gaps. Selectors built on
            counts or moments also take a polars LazyFrame, a DuckDB relation, a PyArrow dataset,
            and a Dask array or DataFrame.
        y : array-like of shape (n_samples,) or str
            Classes or numbers; for a lazy table, the name of the target column.
        {weights}
        {groups}

        Returns
        -------
        self
        """
        return self._fit(self._read(X, y, Metadata(sample_weight, frequency, groups)))
