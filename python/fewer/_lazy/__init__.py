"""Tables that are not in memory. Their parts pass through the input gate one at a time."""

import sys
from typing import Any

import narwhals.stable.v2 as nw

from fewer._lazy.dask import DaskArray, DaskFrame
from fewer._lazy.stream import ArrowDataset, DuckDBRelation, PolarsLazyFrame
from fewer._lazy.table import LazyTable, read_lazy

__all__ = ["open_table", "read_lazy"]


def open_table(X: Any) -> LazyTable | None:
    """``X`` as a lazy table, if it is one. No library is imported to find that out."""
    if isinstance(X, LazyTable):
        return X
    if nw.dependencies.is_polars_lazyframe(X):
        return PolarsLazyFrame(X)
    if nw.dependencies.is_duckdb_relation(X):
        return DuckDBRelation(X)
    if nw.dependencies.is_dask_dataframe(X):
        return DaskFrame(X)
    if isinstance(X, getattr(sys.modules.get("pyarrow.dataset"), "Dataset", ())):
        return ArrowDataset(X)
    if isinstance(X, getattr(sys.modules.get("dask.array"), "Array", ())):
        return DaskArray(X)
    return None
