"""Streams and Dask give what memory gives."""

import os
import pickle
import signal as signals

import dask
import dask.array as da
import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from sklearn.base import clone

import fewer
from fewer._lazy import dask as dask_parts
from fewer._lazy import stream
from fewer._lazy.table import LazyTable
from tables import signal

NUMBERS = list("abcdef")
SELECTORS = [
    fewer.AutoSelector(),
    fewer.MRMR(5),
    fewer.JMI(5, binning="uniform"),
    fewer.FCBF(),
    fewer.CFS(),
    fewer.Ranker("chi2"),
    fewer.Ranker("f_test", exclude=["town", "region", "code"]),
    fewer.MRMR(4, method="FCQ", exclude=["town", "region", "code"]),
]


def customers(n_rows):
    """Sorted by class, so that most parts lack a class and some of the categories."""
    X, y = signal(n_rows, 6)
    rng = np.random.default_rng(1)
    town = np.where(rng.random(n_rows) < 0.3, y + 20, rng.integers(20, size=n_rows))
    frame = pd.DataFrame(X, columns=NUMBERS).assign(
        copy=X[:, 0],
        gappy=np.where(rng.random(n_rows) < y / 4, np.nan, X[:, 5]),
        town=pd.Series([f"town {k}" for k in town]).mask(town == 3),
        code=pd.Series([f"{99 - k}" for k in town]).mask(town == 3),
        region=np.array(list("NSEW"))[rng.integers(4, size=n_rows)],
        joined=pd.Timestamp("2020") + pd.to_timedelta(rng.integers(99, size=n_rows) + 9 * y, "D"),
        big=2**60 + rng.integers(9, size=n_rows) + y,
        id=[f"c{i}" for i in range(n_rows)],
        y=np.array(["no", "yes", "maybe"])[y],
    )
    return frame.sort_values("y", ignore_index=True)


def with_an_empty_partition(frame, count):
    parts = [frame.iloc[rows] for rows in np.array_split(np.arange(len(frame)), count)]
    return dd.from_delayed([dask.delayed(part) for part in [frame[:0], *parts]], meta=frame[:0])


SOURCES = {
    "polars": lambda frame: pl.from_pandas(frame).lazy(),
    "duckdb": lambda frame: duckdb.from_arrow(pa.table(frame)),
    "arrow": lambda frame: ds.dataset(pa.table(frame).to_batches(777)),
    "dask": lambda frame: with_an_empty_partition(frame, 3),
}


def assert_same(lazy, eager):
    assert lazy.selected_.tolist() == eager.selected_.tolist()
    assert lazy.report().to_dict()["reason"] == eager.report().to_dict()["reason"]
    np.testing.assert_allclose(lazy.scores_, eager.scores_, rtol=1e-9, atol=1e-12)
    path = [[step["score"] for step in selector.path_] for selector in (lazy, eager)]
    np.testing.assert_allclose(*path, rtol=1e-9)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(("n_rows", "batch"), [(500, 37), (18_000, 5000)])
def test_every_source_gives_what_memory_gives(source, n_rows, batch, monkeypatch):
    monkeypatch.setattr(stream, "_BATCH_ROWS", (batch, batch))
    frame = customers(n_rows)
    for selector in SELECTORS:
        eager = clone(selector).fit(frame.drop(columns="y"), frame.y)
        assert_same(clone(selector).fit(SOURCES[source](frame), "y"), eager)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("whole", [False, True])
def test_numeric_targets_agree_too(source, whole):
    frame = customers(17_000)[NUMBERS].assign(y=lambda frame: frame.a + frame.e)
    frame["y"] = (frame.y > 1).astype(int) if whole else frame.y
    for selector in (fewer.AutoSelector(), fewer.Ranker("pearson")):
        lazy = clone(selector).fit(SOURCES[source](frame), "y")
        assert_same(lazy, clone(selector).fit(frame[NUMBERS], frame.y))
        assert lazy.task_ == ("classification" if whole else "regression")


@pytest.mark.parametrize("chunks", [(50, 5), ((0, 1, 399), 12)])
@pytest.mark.parametrize("wrap", [np.asarray, lambda y: da.from_array(y, 130)])
def test_dask_arrays_agree_at_any_chunking(chunks, wrap):
    X, y = signal()
    lazy = fewer.CMIM(4).fit(da.from_array(X, chunks), wrap(y))
    assert_same(lazy, fewer.CMIM(4).fit(X, y))
    np.testing.assert_array_equal(
        lazy.transform(da.from_array(X, chunks)).compute(), lazy.transform(X)
    )


def test_dask_reads_many_small_files_with_their_own_categories(tmp_path):
    frame = customers(900)
    for k, rows in enumerate(np.array_split(np.arange(900), 12)):
        frame.iloc[rows].astype({"town": "category"}).to_parquet(
            tmp_path / f"{k:02}.parquet", index=False
        )
    lazy, eager = dd.read_parquet(tmp_path), fewer.JMI(5).fit(frame.drop(columns="y"), frame.y)
    assert_same(fewer.JMI(5).fit(lazy, "y"), eager)
    assert_same(fewer.JMI(5).fit(lazy.drop(columns="y"), lazy.y), eager)


@pytest.mark.parametrize(
    ("source", "collect"),
    [
        ("polars", lambda lazy: lazy.collect().to_pandas()),
        ("duckdb", lambda lazy: lazy.df()),
        ("arrow", lambda lazy: lazy.to_table().to_pandas()),
        ("dask", lambda lazy: lazy.compute()),
    ],
)
def test_transform_stays_lazy_and_takes_tables_with_or_without_the_target(source, collect):
    frame = customers(300)[["y", *NUMBERS]]
    selector = pickle.loads(pickle.dumps(fewer.CMIM(2).fit(SOURCES[source](frame), "y")))
    for table in (frame, frame[NUMBERS]):
        pd.testing.assert_frame_equal(
            collect(selector.transform(SOURCES[source](table))), frame[["a", "b"]]
        )
        pd.testing.assert_frame_equal(selector.transform(table), frame[["a", "b"]])
    with pytest.raises(ValueError, match="same order"):
        selector.transform(SOURCES[source](frame[NUMBERS[::-1]]))


@pytest.mark.parametrize("by_name", [True, False])
@pytest.mark.parametrize(
    "reorder",
    [
        lambda lazy: lazy.shuffle("key"),
        lambda lazy: lazy.set_index("key"),
        lambda lazy: lazy.merge(lazy[["key"]].drop_duplicates(), on="key", broadcast=False),
    ],
)
def test_rows_keep_their_labels_through_a_dask_shuffle(reorder, by_name):
    X, y = signal(6000, 6)
    frame = pd.DataFrame(X, columns=NUMBERS).assign(key=np.arange(6000) * 7 % 100, y=y)
    lazy = reorder(dd.from_pandas(frame, npartitions=12))[[*NUMBERS, "y"]]
    arguments = (lazy, "y") if by_name else (lazy[NUMBERS], lazy.y)
    assert_same(fewer.JMI(3).fit(*arguments), fewer.JMI(3).fit(X, y))


def test_an_array_is_matched_to_shuffled_rows_only_once_they_are_persisted():
    X, y = signal(600, 6)
    frame = pd.DataFrame(X, columns=NUMBERS).assign(key=np.arange(600) % 50, y=y)
    lazy = dd.from_pandas(frame, npartitions=4).shuffle("key")
    for table in (lazy[NUMBERS], lazy[NUMBERS].values):
        with pytest.raises(ValueError, match="persist"):
            fewer.JMI(3).fit(table, lazy.y.values)
    lazy = lazy.persist()
    assert_same(fewer.JMI(3).fit(lazy[NUMBERS].values, lazy.y.values), fewer.JMI(3).fit(X, y))


@pytest.mark.parametrize("source", SOURCES)
def test_set_output_leaves_a_lazy_table_lazy(source):
    frame = customers(300)[["y", *NUMBERS]]
    lazy, plain = SOURCES[source](frame), fewer.CMIM(2)
    selector = fewer.CMIM(2).set_output(transform="polars")
    assert type(selector.fit_transform(lazy, "y")) is type(plain.fit_transform(lazy, "y"))
    assert isinstance(selector.transform(frame), pl.DataFrame)


def test_sql_intervals_are_numbers_and_an_excluded_list_is_not_read():
    rows = "SELECT to_hours(i) AS wait, [i] AS tags, i >= 250 AS y FROM range(500) AS t(i)"
    report = fewer.CMIM(exclude=["tags"]).fit(duckdb.sql(rows), "y").report().to_dict()
    assert report["reason"] == ["selected", "excluded"]
    with pytest.raises(TypeError, match="'tags' holds nested"):
        fewer.CMIM().fit(duckdb.sql(rows), "y")


def test_an_identifier_with_more_levels_than_are_kept_is_still_recognized():
    rows = pl.int_range(600_000)
    frame = pl.select(
        id="r" + rows.cast(str), pair="p" + (rows // 2).cast(str), x=rows % 2, y=rows % 2
    ).lazy()
    report = fewer.MRMR(exclude=["pair"]).fit(frame, "y").report().to_dict()
    assert report["reason"] == ["identifier", "excluded", "selected"]
    with pytest.raises(ValueError, match=r"'pair' has about (29|30)\d{4} levels"):
        fewer.MRMR().fit(frame, "y")


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda lazy: fewer.CMIM().fit(lazy, "Y "), "Did you mean 'y'"),
        (lambda lazy: fewer.CMIM().fit(lazy, "gappy"), "missing label"),
        (lambda lazy: fewer.CMIM().fit(lazy, "y", [1]), "sample_weight"),
        (lambda lazy: fewer.CMIM().fit(lazy.head(0), "y"), "no rows"),
        (lambda lazy: fewer.CMIM().fit(lazy.with_columns(b=np.inf), "y"), "'b' contains infinity"),
        (lambda lazy: fewer.FCBF(textbook=True).fit(lazy, "y"), "exact MDL .* quantile"),
        (lambda lazy: fewer.StabilitySelector(fewer.CMIM()).fit(lazy, "y"), "all rows .* CMIM"),
    ],
)
def test_what_a_stream_cannot_do_is_said(fit, message):
    with pytest.raises(ValueError, match=message):
        fit(pl.from_pandas(customers(17_000).drop(columns="id")).lazy())


@pytest.mark.skipif(os.name != "posix", reason="kills a process by signal")
@pytest.mark.filterwarnings("ignore")
def test_the_answer_survives_the_death_of_a_worker(monkeypatch):
    from distributed import Client, LocalCluster

    frame, count, rounds = customers(2000), dask_parts.DaskParts.count, []

    def count_and_kill(self, request):
        rounds.append(request)
        if len(rounds) == 3:
            holder = next(iter(client.who_has(self._shards).values()))[0]
            os.kill(client.run(os.getpid)[holder], signals.SIGKILL)
        return count(self, request)

    monkeypatch.setattr(dask_parts.DaskParts, "count", count_and_kill)
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        lazy = fewer.JMI(6).fit(dd.from_pandas(frame, npartitions=6), "y")
    assert len(rounds) == 6
    assert_same(lazy, fewer.JMI(6).fit(frame.drop(columns="y"), frame.y))


def test_shards_can_move_between_processes(monkeypatch):
    make = dask_parts._bin
    monkeypatch.setattr(dask_parts, "_bin", lambda *task: pickle.loads(pickle.dumps(make(*task))))
    frame = customers(500)
    eager = fewer.JMI(5).fit(frame.drop(columns="y"), frame.y)
    assert_same(fewer.JMI(5).fit(dd.from_pandas(frame, npartitions=2), "y"), eager)


@pytest.mark.parametrize(
    "step",
    [
        lambda lazy, keys: lazy.drop_duplicates(),
        lambda lazy, keys: lazy.merge(keys, on="key", broadcast=True),
        lambda lazy, keys: lazy.sort_values("key", shuffle_method="tasks"),
        lambda lazy, keys: lazy.repartition(partition_size="20kB"),
        lambda lazy, keys: (
            dd.from_pandas(lazy.compute(), 1).repartition(npartitions=4).shuffle("key")
        ),
    ],
    ids=[
        "drop_duplicates",
        "broadcast merge",
        "sort by tasks",
        "repartition by size",
        "one source",
    ],
)
def test_after_partitions_are_combined_the_target_must_be_a_column(step):
    X, y = signal(2000, 6)
    frame = pd.DataFrame(X, columns=NUMBERS).assign(key=np.arange(2000) * 7 % 50, y=y)
    keys = dd.from_pandas(pd.DataFrame({"key": range(50)}), npartitions=2)
    lazy = step(dd.from_pandas(frame, npartitions=8), keys)
    expected = fewer.scores.f_test(frame.drop(columns="y"), y)[0]
    np.testing.assert_allclose(fewer.Ranker("f_test").fit(lazy, "y").scores_, expected)
    with pytest.raises(ValueError, match="persist"):
        fewer.CMIM().fit(lazy[NUMBERS], y)


def test_an_array_from_a_sorted_frame_takes_no_separate_target():
    X, y = signal(2000, 6)
    lazy = dd.from_pandas(pd.DataFrame(X, columns=NUMBERS), npartitions=4)
    array = lazy.sort_values("a", shuffle_method="tasks").to_dask_array(lengths=True)
    with pytest.raises(ValueError, match="persist"):
        fewer.CMIM().fit(array, y)


@pytest.mark.parametrize("scan", [pl.scan_parquet, dd.read_parquet])
def test_a_file_that_is_replaced_during_a_fit_is_noticed(scan, tmp_path, monkeypatch):
    X, y = signal(500, 6)
    frame, path = pd.DataFrame(X, columns=NUMBERS).assign(y=y), tmp_path / "rows.parquet"
    frame.to_parquet(path)
    check = LazyTable._check_pass

    def check_and_replace(lazy, checksums):
        check(lazy, checksums)
        frame.assign(c=X[::-1, 2]).to_parquet(path)

    monkeypatch.setattr(LazyTable, "_check_pass", check_and_replace)
    with pytest.raises(ValueError, match="changed while it was read: column 'c'"):
        fewer.CMIM().fit(scan(path), "y")
