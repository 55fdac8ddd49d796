"""The information filters beside praznik and mrmrs: whole fits, two threads each, 50 picks.

    python benches/core.py [praznik] [fcq] [sparse_table] [memory] [small]

praznik is an R package, so `Rscript` must be on the PATH and able to load it.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse

import fewer
from harness import extra_memory, geometric_mean, header, make_data, row, run, seconds

THREADS, PICKS = 2, 50
SHAPES = [(200_000, 500), (6_000, 5_000), (200, 50_000), (10_000, 10_000)]
METHODS = ["MRMR", "CMIM", "JMI"]
SAME_WORK = {"binning": "uniform", "n_bins": 10, "textbook": True}

PRAZNIK = """
a <- commandArgs(TRUE); n <- as.integer(a[2]); p <- as.integer(a[3])
file <- file(a[1], "rb")
y <- factor(readBin(file, "integer", n))
read <- if (a[4] == "int8") function(j) readBin(file, "integer", n, size = 1) else
  function(j) readBin(file, "double", n)
X <- list2DF(setNames(lapply(seq_len(p), read), paste0("x", seq_len(p))))
for (name in a[-(1:6)]) {
  method <- getExportedValue("praznik", name)
  picks <- if (name == "miScores") list() else list(k = as.integer(a[5]))
  call <- function(...) method(X, y, ..., threads = as.integer(a[6]))
  fit <- function() system.time(do.call(call, picks))[[3]]
  cat(median(replicate(3, fit())), "\\n")
}
"""


def data(shape):
    """The last shape is three-valued int8 with two classes, like genotypes."""
    if shape != SHAPES[-1]:
        return make_data(*shape)
    X, y = make_data(*shape, n_classes=2)
    return (X > -0.5).astype(np.int8) + (X > 0.5), y


def praznik_seconds(X, y, methods):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data"
        with path.open("wb") as file:
            y.astype(np.int32).tofile(file)
            np.ascontiguousarray(X.T).tofile(file)
        arguments = [path, *X.shape, X.dtype, PICKS, THREADS, *methods]
        output = subprocess.check_output(["Rscript", "-e", PRAZNIK, *map(str, arguments)])
    return [float(line) for line in output.split()]


def fewer_seconds(X, y, **params):
    selectors = [getattr(fewer, name)(PICKS, n_jobs=THREADS, **params) for name in METHODS]
    return [seconds(lambda selector=selector: selector.fit(X, y)) for selector in selectors]


def capped_seconds(shape, level):
    """The level is fixed when the library first runs, so each takes a process of its own."""
    script = f"from core import *; print(*fewer_seconds(*data({shape}), **SAME_WORK))"
    environment = os.environ | {"FEWER_SIMD": level}
    folder = Path(__file__).parent
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, cwd=folder)
    return [float(value) for value in output.split()]


def praznik():
    settings = ["same work", "defaults", "same work, AVX2", "same work, portable"]
    header("Shape", "Method", "praznik (s)", *settings)
    ratios = []
    for shape in SHAPES:
        X, y = data(shape)
        peer = praznik_seconds(X, y, METHODS)
        ours = [fewer_seconds(X, y, **SAME_WORK), fewer_seconds(X, y)]
        ours += [capped_seconds(shape, level) for level in ("avx2", "portable")]
        for name, slow, *fast in zip(METHODS, peer, *ours, strict=True):
            ratios.append([slow / time for time in fast])
            cells = (f"{time:.3f} s, {slow / time:.1f}x" for time in fast)
            row("{:,} x {:,}".format(*shape), name, slow, *cells)
    row("Geometric mean", "", "", *(f"{geometric_mean(r):.1f}x" for r in zip(*ratios, strict=True)))


def fcq():
    os.environ["POLARS_MAX_THREADS"] = os.environ["RAYON_NUM_THREADS"] = str(THREADS)
    import polars as pl
    from mrmrs import mrmr

    header("Shape", "mrmrs (s)", "FCQ, same frame (s)", "ratio", "FCQ, array (s)", "ratio")
    for shape in SHAPES[:3]:
        X, y = data(shape)
        frame, target = pl.DataFrame(X), pl.Series("y", y)
        selector = fewer.MRMR(PICKS, method="FCQ", n_jobs=THREADS)
        peer = seconds(lambda: mrmr(frame, target, PICKS, "classification"), 3, 9)
        ours = [seconds(lambda: selector.fit(table, y)) for table in (frame, X)]
        row("{:,} x {:,}".format(*shape), peer, ours[0], peer / ours[0], ours[1], peer / ours[1])


def make_sparse(n_rows, n_columns, n_entries):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_rows)
    rows, columns = rng.integers(n_rows, size=n_entries), rng.integers(n_columns, size=n_entries)
    telling = rng.random(n_entries) < 0.01
    columns[telling] = 2 * rng.integers(50, size=telling.sum()) + y[rows[telling]]
    return sparse.csr_array((rng.random(n_entries), (rows, columns)), (n_rows, n_columns)), y


def sparse_table():
    header("Shape", "Entries", *(f"{name} (s)" for name in METHODS), "JMI extra memory (MB)")
    for size in [
        (50_000, 200_000, 5_000_000),
        (500_000, 200_000, 5_000_000),
        (50_000, 20_000, 500_000),
    ]:
        setup = f"from core import make_sparse; X, y = make_sparse(*{size})"
        extra = extra_memory(setup, f"fewer.JMI({PICKS}).fit(X, y)")
        times = fewer_seconds(*make_sparse(*size))
        row("{:,} x {:,}".format(*size), f"{size[2]:,}", *times, extra // 10**6)


def memory():
    header("JMI on 200,000 x 500", "Extra peak memory")
    for name, params in [("same work", SAME_WORK), ("defaults", {})]:
        work = f"fewer.JMI({PICKS}, **{params}).fit(X, y)"
        row(
            name,
            f"{extra_memory(f'X, y = make_data(*{SHAPES[0]})', work) / 800e6:.0%} of the input",
        )


def small():
    from sklearn.datasets import load_breast_cancer
    from sklearn.feature_selection import SelectKBest, f_classif

    X, y = load_breast_cancer(return_X_y=True)
    header("569 x 30, 10 picks", "ms", "times SelectKBest")
    peer = seconds(lambda: SelectKBest(f_classif, k=10).fit(X, y), 500)
    row("SelectKBest(f_classif)", 1000 * peer, 1.0)
    for name in METHODS:
        ours = seconds(lambda name=name: getattr(fewer, name)(10).fit(X, y), 500)
        row(name, 1000 * ours, ours / peer)


if __name__ == "__main__":
    run(praznik=praznik, fcq=fcq, sparse_table=sparse_table, memory=memory, small=small)
