"""Text is read as what it spells, in every container, in memory or not."""

import pickle
from decimal import Decimal

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import fewer

RNG = np.random.default_rng(0)
N = 1500
CLASSES = RNG.integers(2, size=N)
AMOUNT = pd.Series((RNG.normal(size=N) * 900 + 700 * CLASSES).round(2)).mask(RNG.random(N) < 0.05)
DAY = pd.Series(
    pd.Timestamp("2019") + pd.to_timedelta(RNG.integers(900, size=N) + 200 * CLASSES, "D")
)
FLAG = pd.Series(RNG.random(N) < 0.3 + 0.3 * CLASSES)


def amounts(spell, missing=" "):
    return pd.Series([missing if np.isnan(value) else spell(value) for value in AMOUNT]), AMOUNT


SPELLINGS = {
    "plain": amounts(str),
    "marker": amounts(str, "N/A"),
    "money": amounts(lambda v: f"{'-' * (v < 0)}${abs(v):,.2f}", "?"),
    "accounts": amounts(lambda v: f"({-v:,.2f})" if v < 0 else f" {v:,.2f} ", "-"),
    "percent": amounts("{} %".format),
    "European": amounts(lambda v: f"{v:_.2f} €".replace(".", ",").replace("_", ".")),
    "ISO": (DAY.dt.strftime("%Y-%m-%dT%H:%M:%SZ"), DAY),
    "day first": (DAY.dt.strftime("%d.%m.%Y"), DAY),
    "short year": (DAY.dt.strftime("%m/%d/%y"), DAY),
    "short year first": (DAY.dt.strftime("%y-%m-%d"), DAY),
    "named month": (DAY.dt.strftime("%b %d, %Y"), DAY),
    "flag": (FLAG.map({True: "Yes", False: "No"}), FLAG),
    "tick": (FLAG.map({True: "x", False: ""}), FLAG),
}
CONTAINERS = {
    "pandas": lambda frame: (frame[["x"]], frame.y),
    "objects": lambda frame: (frame[["x"]].to_numpy(object), frame.y),
    "polars": lambda frame: (pl.from_pandas(frame[["x"]]), frame.y),
    "arrow": lambda frame: (pa.table(frame[["x"]]), frame.y),
    "lazy polars": lambda frame: (pl.from_pandas(frame).lazy(), "y"),
    "duckdb": lambda frame: (duckdb.from_arrow(pa.table(frame)), "y"),
    "dask": lambda frame: (dd.from_pandas(frame, npartitions=3), "y"),
}
containers = pytest.mark.parametrize("container", CONTAINERS)


def fitted(x, container="pandas", y=CLASSES, criterion="information_gain", **params):
    ranker = fewer.Ranker(criterion, n_features_to_select=1, **params)
    return ranker.fit(*CONTAINERS[container](pd.DataFrame({"x": x, "y": y})))


def read_as(selector):
    return selector.report().to_dict()["read_as"][0]


@containers
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_scores_as_the_values_that_it_spells(spelling, container):
    text, values = SPELLINGS[spelling]
    found, expected = (
        fitted(text, container, criterion="f_test"),
        fitted(values, criterion="f_test"),
    )
    assert found.scores_ == pytest.approx(expected.scores_)
    assert read_as(found) == read_as(expected)


@containers
def test_the_last_rows_have_a_say(container):
    codes = pd.Series([f"{k % 40}" for k in range(N - 5)] + [f"QX {k}" for k in range(5)])
    assert read_as(fitted(codes, container)) == "labels"
    unclear = pd.Series([f"{1 + k % 12}/{1 + k % 11}/2020" for k in range(N - 1)] + ["1/13/2020"])
    expected = fitted(pd.to_datetime(unclear, format="%m/%d/%Y"))
    assert fitted(unclear, container).scores_ == pytest.approx(expected.scores_)


@containers
def test_ambiguous_columns_stop_a_run_unless_they_are_called_labels(container):
    unclear = [f"{1 + k % 12:02}/{1 + k % 11:02}/2024" for k in range(N)]
    with pytest.raises(ValueError, match="two ways.*01/01/2024.*categorical_features"):
        fitted(unclear, container)
    assert read_as(fitted(unclear, container, categorical_features=[0])) == "labels"


@pytest.mark.parametrize(
    "labels",
    [["None", "Mild", "Severe"], ["3.9.18", "3.10.13", "3.11.10"], ["10²", "10³", "caf\udce9"]],
    ids=["None", "versions", "odd characters"],
)
def test_labels_that_resemble_something_else(labels):
    X = np.array(labels * 20, object)[:, np.newaxis]
    ranker = fewer.Ranker(textbook=True).fit(X, [0, 1, 2] * 20)
    assert (read_as(ranker), ranker.scores_[0]) == ("labels", pytest.approx(np.log2(3)))


def test_all_ambiguous_columns_are_named_at_once():
    X = pd.DataFrame({"a": ["1/2/2024", "2/3/2024", "3/4/2024"], "b": ["95", "1.050", "2.100"]})
    with pytest.raises(ValueError, match="'a'.*day and month.*'b'.*thousands"):
        fewer.CMIM().fit(X, [0, 1, 0])


@containers
def test_labels_are_merged_with_a_word(container):
    towns = pd.Series(np.array(["Oslo", "Rome", "Kyiv"])[RNG.integers(2, size=N) + CLASSES])
    with pytest.warns(UserWarning, match="count as one"):
        found = fitted(towns.mask(towns.index % 7 == 0, towns.str.upper() + " "), container)
    assert found.scores_ == pytest.approx(fitted(towns).scores_)


def test_transform_returns_the_text_and_a_pickle_holds_none_of_it():
    X = pd.DataFrame({"a": SPELLINGS["money"][0], "b": FLAG.map({True: "secret", False: "open"})})
    selector = fewer.CMIM(2).fit(X, CLASSES)
    pd.testing.assert_frame_equal(selector.transform(X), X)
    assert b"secret" not in pickle.dumps(selector)


@containers
def test_a_target_of_text_numbers_is_numbers_unless_one_is_missing(container):
    price = AMOUNT.fillna(0)
    found = fitted(DAY.dt.year, container, price.astype(str))
    assert (found.task_, found.scores_) == ("regression", fitted(DAY.dt.year, y=price).scores_)
    with pytest.raises(ValueError, match=r"missing label, '\?'"):
        fitted(FLAG, container, price.astype(str).mask(price.index == 1400, "?"))
    for y in (price, price.astype(str).astype("category")):
        with pytest.raises(ValueError, match="cannot be classes"):
            fitted(FLAG, container, y, task="classification")


def test_records_are_no_target():
    with pytest.raises(ValueError, match="y holds records"):
        fewer.CMIM().fit(AMOUNT.to_frame(), np.rec.fromarrays([FLAG, AMOUNT]))


def test_indexes_in_another_order_get_a_warning():
    with pytest.warns(UserWarning, match=r"another order.*y\.loc"):
        fewer.CMIM(1).fit(AMOUNT.to_frame(), pd.Series(CLASSES).sort_values())


@containers
@pytest.mark.parametrize("start", [0, 1])
def test_a_column_that_counts_the_rows_is_an_identifier(container, start):
    with pytest.warns(UserWarning, match="found nothing"):
        report = fitted(np.arange(N) + start, container, np.sort(CLASSES)).report()
    assert report.to_dict()["reason"] == ["identifier"]


def test_large_integers_stay_apart():
    big = [2**60 + int(k) for k in CLASSES]
    late = pl.DataFrame({"x": [None] * 1200 + big[1200:], "y": CLASSES})
    assert fitted(list(map(str, big))).scores_ == fitted(CLASSES).scores_
    decimals = pa.table({"x": pa.array(map(Decimal, big), pa.decimal128(38, 0))})
    assert fewer.Ranker().fit(decimals, CLASSES).scores_ == fitted(CLASSES).scores_
    in_memory = fewer.Ranker().fit(late[["x"]], CLASSES)
    assert fewer.Ranker().fit(late.lazy(), "y").scores_ == in_memory.scores_


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_arrow_and_polars_keep_their_names_and_types(output):
    frame = pl.DataFrame({"big": 2**60 + CLASSES, "kind": np.array(list("abc"))[CLASSES + FLAG]})
    frame = frame.cast({"kind": pl.Categorical})
    batch = pa.table(frame).to_batches()[0]
    for X in (frame, pa.table(frame), batch):
        selector = fewer.CMIM(2).set_output(transform=output).fit(X, CLASSES)
        kept = selector.transform(X)
        assert output != "default" or type(kept) is type(X)
        assert np.asarray(kept["big"]).tolist() == frame["big"].to_list()
    with pytest.raises(ValueError, match="same order"):
        selector.transform(batch.select([1, 0]))


def test_a_sparse_frame_may_mix_booleans_and_numbers():
    dense = pd.DataFrame({"flag": FLAG, "amount": AMOUNT.fillna(0)})
    X = dense.astype({"flag": pd.SparseDtype(bool, False), "amount": pd.SparseDtype(float, 0)})
    expected = fewer.scores.information_gain(dense, CLASSES)
    assert fewer.scores.information_gain(X, CLASSES) == pytest.approx(expected)


def test_euclidean_fills_a_sparse_table_as_a_dense_one():
    X = RNG.choice([0, 0, 1.5, 4, np.nan], (50, 6))
    assert fewer.scores.euclidean(sparse.csr_array(X)) == pytest.approx(fewer.scores.euclidean(X))


def test_the_discretizer_bins_text_as_its_values_and_keeps_dates_apart_from_numbers():
    text, days = (column.to_frame("x") for column in SPELLINGS["day first"])
    discretizer = fewer.Discretizer().fit(text)
    assert (discretizer.transform(text) == fewer.Discretizer().fit_transform(days)).all()
    with pytest.raises(ValueError, match="'x' holds numbers, but held times"):
        discretizer.transform(AMOUNT.to_frame("x"))


def test_a_fraction_of_the_columns_is_not_lost_to_rounding():
    assert len(fewer.CMIM(0.57).fit(RNG.normal(size=(N, 100)), CLASSES).selected_) == 57
