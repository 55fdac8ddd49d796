"""Hypothesis strategies for awkward tables, and every selector to try on them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from hypothesis import strategies as st
from scipy import sparse

import fewer

SEEDS = st.integers(0, 2**16)
NUMBERS = ["f8", "f4", "f2", ">f8", "g", "i1", "u1", ">i4", "i8", "u8", "?"]
OTHERS = ["text", "category", "Int64", "boolean", "date", "duration", "zoned", "mixed"]
EXTREMES = [5e-324, 1e-200, 1e-10, 2.0**60, 1e200, 1e307]


@dataclass
class Case:
    X: object
    y: object
    weights: object


def _numbers(draw, rng, signal, dtype):
    levels = draw(st.sampled_from([None, 1, 2, 5, 100]))
    values = (
        rng.normal(size=len(signal)) if levels is None else rng.integers(levels, size=len(signal))
    )
    values = values + draw(st.sampled_from([0.0, 1.0, 20.0])) * signal
    oddity = draw(st.sampled_from([None] * 3 + ["scale", "offset", "outlier", "gaps", "void"]))
    with np.errstate(all="ignore"):
        if oddity in ("scale", "offset", "outlier"):
            extreme = draw(st.sampled_from(EXTREMES)) * draw(st.sampled_from([1, -1]))
            spike = extreme * (rng.random(len(signal)) < 0.1)
            values = (
                values * extreme
                if oddity == "scale"
                else values + (extreme if oddity == "offset" else spike)
            )
        elif oddity is not None:
            values[rng.random(len(signal)) < (0.3 if oddity == "gaps" else 1)] = np.nan
        return values.astype(dtype)


# pandas 2.2 now and then warns of overflow where it makes durations of NaN.
@np.errstate(all="ignore")
def _series(draw, rng, signal):
    kind = draw(st.sampled_from(["f8", "f8", "f4", "i1", "i8", "u8", "?", *OTHERS]))
    if kind not in OTHERS:
        return pd.Series(_numbers(draw, rng, signal, kind))
    values = _numbers(draw, rng, signal, "f8")
    whole = pd.Series(np.floor(values.clip(-1e4, 1e4))).astype("Int64")
    seconds = pd.to_timedelta(whole.astype(float), unit="s")
    return {
        "text": lambda: whole.astype("string"),
        "category": lambda: whole.astype("string").astype("category"),
        "Int64": lambda: whole,
        "boolean": lambda: whole > 0,
        "date": lambda: pd.Timestamp("2020") + seconds,
        "duration": lambda: seconds,
        "zoned": lambda: pd.Timestamp("2020", tz="Asia/Tokyo") + seconds,
        "mixed": lambda: whole.astype(object).replace({0: "none"}),
    }[kind]()


def _table(draw, rng, signal, n_columns):
    if draw(st.booleans()):
        frame = pd.DataFrame({f"c{j}": _series(draw, rng, signal) for j in range(n_columns)})
        if (frame.dtypes == "object").any():
            return frame
        return draw(st.sampled_from([pd.DataFrame, pl.from_pandas, pa.table]))(frame)
    dtype = draw(st.sampled_from(NUMBERS))
    X = np.column_stack([_numbers(draw, rng, signal, dtype) for _ in range(n_columns)]).astype(
        dtype
    )
    layouts = [np.asarray, np.asfortranarray, lambda X: X[::-1, ::-1], np.ndarray.tolist]
    if dtype in ("f8", "f4", "i1", "u8", "?"):
        layouts += [sparse.csr_matrix, sparse.csc_array, sparse.coo_array]
    return draw(st.sampled_from(layouts))(X)


@st.composite
def cases(draw):
    """A table of any container and dtypes, with gaps and extremes, a target and maybe weights."""
    n_rows = draw(st.sampled_from([40, 1, 2, 3, 7, 20, 64, 65, 130]))
    rng = np.random.default_rng(draw(SEEDS))
    codes = rng.integers(draw(st.sampled_from([2, 3, 2, 25])), size=n_rows)
    X = _table(draw, rng, codes, draw(st.integers(1, 9)))
    y = draw(st.sampled_from([codes, codes.astype(str), codes.tolist(), codes > 0, None, None]))
    weights = draw(st.sampled_from([None] * 4 + [rng.integers(3, size=n_rows), rng.random(n_rows)]))
    if weights is not None:
        weights = weights * draw(st.sampled_from([1, 1, 1e-300, 1e12, 1e300]))
    return Case(X, _numbers(draw, rng, codes, "f8") if y is None else y, weights)


@st.composite
def plain_tables(draw):
    """Floats with ties, gaps and a constant, in which no two columns are alike; and a target."""
    rng = np.random.default_rng(draw(SEEDS))
    n_rows, n_columns = draw(st.integers(60, 200)), draw(st.integers(3, 10))
    y = rng.integers(draw(st.integers(2, 4)), size=n_rows)
    X = rng.normal(size=(n_rows, n_columns)) + y[:, None] * rng.random(n_columns)
    X[:, 0] = X[:, 0].round()
    X[:, 1] *= draw(st.booleans())
    X[rng.random(n_rows) < draw(st.sampled_from([0, 0.2])), 2] = np.nan
    return X, y + draw(st.sampled_from([0, 1])) * rng.normal(size=n_rows)


FILTERS = [
    fewer.AutoSelector(),
    *(fewer.MRMR(method=method) for method in ("MID", "MIQ", "FCD", "FCQ")),
    fewer.CMIM(),
    *(fewer.JMI(method=method) for method in ("JMI", "JMIM", "DISR")),
    fewer.FCBF(),
    fewer.CFS(),
    *map(fewer.Ranker, fewer.scores.__all__),
    fewer.ReliefF(),
    fewer.MultiSURF(),
    fewer.LaplacianScore(),
    fewer.EntropyRank(),
    fewer.PrincipalFeatures(),
]
