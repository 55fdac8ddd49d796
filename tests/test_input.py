"""The input gate: the same data gives the same answer in any container, and bad data is named."""

import datetime
import decimal
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

import fewer
from tables import signal

Y = [0, 0, 1, 1]
SELECTORS = [
    fewer.JMI(4),
    fewer.MRMR(4, binning="uniform", n_bins=10),
    fewer.MRMR(4, method="FCQ"),
    fewer.FCBF(),
    fewer.Ranker("t_test"),
]


def assert_same(one, other):
    assert one.selected_.tolist() == other.selected_.tolist()
    np.testing.assert_allclose(one.scores_, other.scores_, rtol=1e-9, atol=1e-12)


def fit(selector, *args, **kwargs):
    return type(selector)(**selector.get_params()).fit(*args, **kwargs)


def bits(X, y=Y, **params):
    return fewer.MRMR(1, textbook=True, **params).fit(X, y).scores_.tolist()


def memmap(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


def unaligned(X):
    return np.frombuffer(b"\0" + X.astype(float).tobytes(), offset=1).reshape(X.shape)


def named(X):
    return {f"c{j}": column.copy() for j, column in enumerate(X.T)}


CONTAINERS = {
    "int8": lambda X, _: X.astype(np.int8),
    "uint16": lambda X, _: (X + 50).astype(np.uint16),
    "float16": lambda X, _: X.astype(np.float16),
    "float32": lambda X, _: X.astype(np.float32),
    "float32 offset": lambda X, _: (X + 1e6).astype(np.float32),
    "int64 offset": lambda X, _: X + 2**60,
    "uint64 offset": lambda X, _: (X + 50).astype(np.uint64) + np.uint64(2**63 + 5),
    "Fortran": lambda X, _: np.asfortranarray(X, float),
    "strided": lambda X, _: np.repeat(np.repeat(X, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda X, _: X[::-1, ::-1].astype(float).copy()[::-1, ::-1],
    "big-endian": lambda X, _: X.astype(">f8"),
    "unaligned": lambda X, _: unaligned(X),
    "memmap": memmap,
    "objects": lambda X, _: X.astype(object),
    "list": lambda X, _: X.tolist(),
    "pandas": lambda X, _: pd.DataFrame(X, index=np.arange(len(X))[::-1]),
    "pandas nullable": lambda X, _: pd.DataFrame(X + 2**60).astype("Int64"),
    "pandas on Arrow": lambda X, _: pd.DataFrame(X).astype("double[pyarrow]"),
    "pandas sparse": lambda X, _: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    "polars": lambda X, _: pl.DataFrame(named(X)),
    "Arrow": lambda X, _: pa.concat_tables([pa.table(named(X[:99])), pa.table(named(X[99:]))]),
    "csr": lambda X, _: sparse.csr_matrix(X),
    "coo": lambda X, _: sparse.coo_array(X),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_the_same_numbers_score_the_same_in_any_container(container, tmp_path):
    X, y = signal(n_columns=19)
    X = np.round(4 * X).astype(np.int64)
    for selector in SELECTORS:
        assert_same(fit(selector, CONTAINERS[container](X, tmp_path), y), fit(selector, X * 1.0, y))


def test_nanosecond_timestamps_keep_their_order():
    X, y = signal()
    X = np.round(4 * X).astype(np.int64)
    times = np.datetime64("2024-05-01", "ns") + X.astype("m8[ns]")
    assert_same(fewer.JMI(4).fit(times, y), fewer.JMI(4).fit(X, y))


@pytest.mark.parametrize("density", [0.01, 0.3])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_rows", [900, 17_000])
def test_sparse_values_are_binned_like_their_dense_copy(density, weighted, n_rows):
    rng = np.random.default_rng(0)
    X, y = signal(n_rows, 20)
    X[rng.random(X.shape) > density * (1 + 2 * (y[:, None] == 0) * (np.arange(20) < 3))] = 0
    X[:5, 0] = np.nan
    weights = rng.integers(3, size=n_rows) if weighted else None
    selectors = [
        *SELECTORS[:3],
        fewer.FCBF(min_features_to_select=2),
        fewer.Ranker("chi2", threshold=0),
    ]
    for selector in selectors:
        dense = fit(selector, X, y, weights)
        compressed = fit(selector, sparse.csr_array(X), y, weights)
        assert_same(compressed, dense)
        np.testing.assert_allclose(compressed.pvalues_, dense.pvalues_, rtol=1e-6)


def test_sparse_input_is_never_made_dense():
    rng = np.random.default_rng(0)
    rows, columns = rng.integers(300_000, size=(2, 20_000))
    y = np.arange(300_000) % 2
    X = sparse.coo_array((np.ones(20_000), (rows, np.where(y[rows], 7, columns))), (300_000,) * 2)
    selector = fewer.CMIM(2).fit(X, y)
    assert selector.selected_[0] == 7
    assert sparse.issparse(selector.transform(X))


@pytest.mark.parametrize("wrap", [np.asarray, lambda X: pd.DataFrame(X, copy=False), pl.DataFrame])
def test_numbers_are_borrowed_and_left_unchanged(wrap):
    X, y = signal(20_000, 50)
    table, before = wrap(X), X.copy()
    tracemalloc.start()
    fewer.MRMR(3).fit(table, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 5
    np.testing.assert_array_equal(table, before)


def messy():
    day = datetime.date(2024, 1, 1)
    return {
        "text": ["a", "a", None, None],
        "number": [1.5, float("nan"), None, 2.5],
        "whole": [None, None, 7, 7],
        "flag": [True, None, True, None],
        "date": [day, day, None, day.replace(year=2025)],
        "time": [datetime.datetime(2024, 1, 1, h, tzinfo=datetime.UTC) for h in (1, 1, 2, 2)],
        "wait": [datetime.timedelta(1), None, None, None],
        "price": [decimal.Decimal(d) for d in ("1.5", "1.5", "2.5", "2.5")],
        "empty": [None] * 4,
    }


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        lambda data: pd.DataFrame(data).convert_dtypes(),
        lambda data: pd.DataFrame(data).astype({"text": "category", "whole": "category"}),
        lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame,
        lambda data: pl.DataFrame(data).cast({"text": pl.Categorical}),
        pa.table,
        lambda data: pa.table(data | {"text": pa.array(data["text"]).dictionary_encode()}),
    ],
)
def test_raw_tables_work_and_come_back_with_their_dtypes(make):
    X = make(messy())
    assert bits(X) == pytest.approx([1, 0.5, 1, 0, 1, 1, 0.311278, 1, 0], abs=1e-6)
    kept = fewer.MRMR(3, include=["wait", "text", "date"]).fit(X, Y).transform(X)
    names = ["text", "date", "wait"]
    assert kept.equals(X[names] if isinstance(X, pd.DataFrame) else X.select(names))


def test_a_gap_is_a_level_and_touches_no_other_column():
    nan = np.nan
    assert bits(np.array([[0, 0, 1, 1], [nan, 0, 1, nan], [0, 0, nan, nan]]).T) == [1, 0.5, 1]
    assert bits(np.ma.masked_equal([[0], [0], [9], [9]], 9)) == [1]
    assert bits([["a", 1], ["a", 2], [None, 2], [None, 1]]) == [1, 0]


@pytest.mark.parametrize("values", [[-5, -5, 4e9, 4e9], [2**60, 2**60, 2**60 + 1, 0]])
def test_category_codes_may_be_any_numbers(values):
    assert bits(np.array(values)[:, None], categorical_features=[0]) == [1]


@pytest.mark.parametrize("levels", [300, 70_000])
def test_many_levels_do_not_wrap_around(levels):
    x = np.repeat(np.arange(levels), 2)
    selector = fewer.JMI(2, textbook=True, categorical_features=[True, True])
    assert selector.fit(np.c_[x, x[::-1]], x < levels // 2).scores_ == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (["no", "yes"] * 40, "classification"),
        ([0.0, 1.0] * 40, "classification"),
        (pd.DataFrame({"y": [3, 9] * 40}), "classification"),
        (pl.Series([True, False] * 40), "classification"),
        (np.linspace(0, 1, 80), "regression"),
    ],
)
def test_the_task_follows_the_target(y, task):
    assert fewer.MRMR(1).fit(signal(80)[0], y).task_ == task


@pytest.mark.parametrize(
    ("y", "task"),
    [(np.arange(80) % 40 + 1, "classification"), (np.arange(80) % 40 * 5 + 99, "regression")],
)
def test_many_whole_values_are_a_guess_that_names_the_task(y, task):
    with pytest.warns(UserWarning, match="task="):
        assert fewer.MRMR(1).fit(signal(80)[0], y).task_ == task
    assert fewer.MRMR(1, task=task).fit(signal(80)[0], y).task_ == task


@pytest.mark.parametrize("selector", SELECTORS)
@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([1, 2, 3, 4], [1, 1, 1, 1], "one class"),
        ([1], [0], "one row"),
        ([1, 2, -np.inf, 4], Y, "Column 'size' contains infinity"),
        ([1, 2, 3, 4], ["a", None, "b", "b"], "missing label .* row 1"),
        ([1, 2, 3, 4], [0.5, 1, np.nan, 2], "missing label .* row 2"),
        ([1, 2, 3, 4], [0, 1], "4 rows but y has 2"),
        ([1, 2, 3, 4], np.eye(4), "1d array"),
        ([1j, 2, 3, 4], Y, "Column 'size' holds complex"),
    ],
)
def test_undefined_input_is_an_error_that_names_the_cause(selector, x, y, message):
    with pytest.raises(ValueError, match=message):
        fit(selector, pd.DataFrame({"other": np.arange(len(x)), "size": x}), y)


def test_an_excluded_column_may_hold_infinity():
    X = np.array([[0, 0, 1, 1], [1, np.inf, 2, 3]]).T
    assert fewer.MRMR(1, exclude=[1]).fit(X, Y).selected_.tolist() == [0]


@pytest.mark.parametrize("selector", SELECTORS)
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_frequencies_are_repeats_and_weights_have_no_scale(selector, task):
    X, y = signal()
    if task == "regression" and not isinstance(selector, fewer.Ranker):
        y = y + X[:, 5] / 3
    weights = np.random.default_rng(0).integers(4, size=len(y))
    X[weights == 0, 3] = np.inf
    # Side by side, the copies would be runs of similar rows.
    rows = np.random.default_rng(0).permutation(np.arange(len(y)).repeat(weights))
    repeated = fit(selector, X[rows], y[rows])
    assert_same(fit(selector, X, y, frequency=weights), repeated)
    assert_same(fit(selector, X, y, weights), fit(selector, X, y, weights * 3.3))
    assert_same(fit(selector, X, y, weights / 7), fit(selector, X, y, weights * 3.3))


def test_equal_fractional_weights_are_no_weights():
    X, y = signal()
    assert_same(fewer.JMI(4).fit(X, y, np.full(len(y), 0.1)), fewer.JMI(4).fit(X, y))


@pytest.mark.parametrize("columns", [["a", "b", "c", "d"], [3, 2, 1, 0]])
def test_reordered_columns_are_refused_at_transform(columns):
    X, y = signal(n_columns=4)
    frame = pd.DataFrame(X, columns=columns)
    selector = fewer.MRMR(1).fit(frame, y)
    assert selector.transform(frame).columns.tolist() == columns[:1]
    with pytest.raises(ValueError, match="same order"):
        selector.transform(frame[columns[::-1]])


def test_a_failed_fit_leaves_no_picks_to_apply_to_its_columns():
    X, y = signal(n_columns=4)
    frame = pd.DataFrame(X, columns=list("abcd"))
    selector = fewer.MRMR(1).fit(frame, y)
    with pytest.raises(ValueError, match="one class"):
        selector.fit(frame.iloc[:, ::-1], 0 * y)
    with pytest.raises(NotFittedError):
        selector.transform(frame.iloc[:, ::-1])


def test_column_names_of_mixed_types_serve_in_transform_as_in_fit():
    X, y = signal(n_columns=4)
    frame = pd.DataFrame(X, columns=[7, "b", "c", 0])
    selector = fewer.MRMR(1).fit(frame, y)
    assert selector.transform(frame).columns.tolist() == [7]
    with pytest.raises(ValueError, match="same order"):
        selector.transform(frame.iloc[:, ::-1])


def test_a_masked_label_or_weight_is_missing():
    X, y = signal()
    masked = np.ma.masked_array(y, np.arange(len(y)) == 3)
    with pytest.raises(ValueError, match="missing label .* row 3"):
        fewer.MRMR().fit(X, masked)
    for weights in (masked, "balanced"):
        with pytest.raises(ValueError, match="sample_weight must be"):
            fewer.MRMR().fit(X, y, sample_weight=weights)


@pytest.mark.parametrize("value", [[1], 1j, 10**400], ids=["list", "complex", "enormous"])
def test_a_column_that_cannot_be_read_is_named_and_can_be_excluded(value):
    X, y = signal()
    frame = pd.DataFrame({"good": X[:, 0], "odd": pd.Series([value] * len(y), dtype=object)})
    if value == 1j:
        frame = frame.infer_objects()
    with pytest.raises((TypeError, ValueError), match="Column 'odd'"):
        fewer.MRMR().fit(frame, y)
    reasons = fewer.MRMR(exclude="odd").fit(frame, y).report().to_dict()["reason"]
    assert reasons == ["selected", "excluded"]


def test_periods_and_the_widest_integers_are_numbers():
    rows = np.arange(5, 205)
    expected = fewer.Ranker().fit(rows[:, None], rows > 80).scores_
    periods = pd.DataFrame({"x": pd.period_range("2000", periods=200, freq="M")})
    for frame in (periods, pl.DataFrame({"x": rows}).cast(pl.Int128)):
        assert fewer.Ranker().fit(frame, rows > 80).scores_ == expected


@pytest.mark.parametrize("row", [0, 1])
def test_a_stray_zero_does_not_blur_huge_codes(row):
    y = np.arange(200) % 2
    huge, small = 2**60 + y, 10 + y
    huge[row] = small[row] = 0
    scores = fewer.Ranker().fit(np.column_stack([huge, small]), y).scores_
    assert scores[0] == scores[1] > 0.9


def test_what_is_not_a_table_is_named():
    with pytest.raises(ValueError, match="a data frame .* got str"):
        fewer.MRMR().fit("data.csv", [0, 1])
