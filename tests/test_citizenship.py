"""Living in a process with others: threads, forks, signals, memory, imports and progress bars."""

import multiprocessing
import os
import signal as signals
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import fewer
from fewer import search
from tables import signal

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals")


def python(script, **environment):
    command = [sys.executable, "-c", textwrap.dedent(script)]
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout.split()


def fit(n_jobs=None):
    """One of each family, on tables large enough to share among threads."""
    jobs = [
        (fewer.JMI(8), (3000, 400)),
        (fewer.AutoSelector(), (3000, 100)),
        (fewer.MRMR(3, method="FCQ"), (3000, 400)),
        (fewer.ReliefF(3), (500, 40)),
        (fewer.SFS(LinearDiscriminantAnalysis(), n_features_to_select=3), (1000, 40)),
        (fewer.RFE(), (200, 10)),
    ]
    fits = [selector.set_params(n_jobs=n_jobs).fit(*signal(*shape)) for selector, shape in jobs]
    return [(one.path_, one.report().to_dict()) for one in fits]


def test_threads_change_nothing():
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(fit, [1, 2, 64, -1]))
    assert all(result == results[0] for result in results)


def test_the_simd_level_can_be_capped_and_changes_nothing():
    script = """
        import fewer, numpy as np
        X = np.random.default_rng(0).normal(size=(9000, 40))
        fits = [fewer.JMI(5).fit(X[:n], X[:n, 0] + X[:n, 1] > 0) for n in (100, 9000)]
        print(fewer.simd_level(), [fit.path_ for fit in fits])
    """
    best, portable = python(script, FEWER_SIMD=""), python(script, FEWER_SIMD="portable")
    assert portable[0] == "portable"
    assert best[1:] == portable[1:]


@posix
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_fit():
    mine = fit()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fit).get(timeout=60) == mine


def test_importing_loads_no_optional_dependency():
    script = """
        import sys, sklearn.feature_selection
        before = set(sys.modules)
        import fewer
        optional = {"pandas", "polars", "pyarrow", "matplotlib", "duckdb", "dask"}
        print(*optional & (set(sys.modules) - before))
    """
    assert python(script) == []


def test_a_bar_shows_when_asked_for_and_not_otherwise(capsys):
    X, y = signal()
    fewer.JMI(3).fit(X, y)
    assert capsys.readouterr().err == ""
    fewer.JMI(3, progress=True).fit(X, y)
    assert "JMI" in capsys.readouterr().err


#: Jobs of many seconds, with their rows, columns and classes.
LONG_JOBS = {
    "greedy": (fewer.JMI(1.0), 100, 20_000, 2),
    "correlations": (fewer.MRMR(1.0, method="FCQ"), 200, 10_000, 2),
    "auto": (fewer.AutoSelector(1.0), 100, 20_000, 2),
    "fcbf": (fewer.FCBF(binning="quantile"), 500, 20_000, 2),
    "pairs of classes": (fewer.Ranker("t_test", task="classification"), 6000, 400, 2000),
    "euclidean": (fewer.Ranker("euclidean"), 40, 100_000, 2),
    "nearest": (fewer.Ranker("knn_mutual_info", task="regression"), 20_000, 200, 20_000),
    "relieff": (fewer.ReliefF(), 100_000, 20, 2),
    "multisurf": (fewer.MultiSURF(), 100_000, 20, 2),
    "laplacian": (fewer.LaplacianScore(), 100_000, 20, 2),
    "entropy rank": (fewer.EntropyRank(), 20_000, 100, 2),
    "annealing": (fewer.SubsetSearch(search=search.Annealing(10**9)), 100, 4, 2),
    "genetic": (fewer.SubsetSearch(search=search.Genetic(10**6)), 100, 2000, 2),
    "exhaustive": (fewer.SubsetSearch(search=search.Exhaustive()), 100, 26, 2),
    "consistency": (fewer.SBE(measure="consistency"), 2000, 2000, 2),
    "gaussians": (fewer.SBE(measure="bhattacharyya"), 2000, 1500, 2),
    "ridge": (fewer.SBE(Ridge()), 2000, 1500, 2),
    "singular": (fewer.SBE(LinearRegression()), 1500, 2000, 2),
    "logistic": (fewer.SBE(LogisticRegression()), 5000, 500, 2),
    "bayes": (fewer.SBE(GaussianNB()), 2000, 2000, 2),
    "neighbours": (fewer.SBE(KNeighborsClassifier()), 30_000, 50, 2),
    "svm": (fewer.RFE(), 4000, 500, 2),
    "estimator": (fewer.SBE(DecisionTreeClassifier()), 200, 200, 2),
}


@posix
@pytest.mark.parametrize("job", LONG_JOBS)
def test_ctrl_c_lands_within_a_second(job):
    selector, n_rows, n_columns, n_classes = LONG_JOBS[job]
    y = np.arange(n_rows) % n_classes
    X = np.random.default_rng(0).random((n_rows, n_columns), np.float32)
    X[y == 1] += 0.3
    # Processor time, unlike the clock, does not depend on what else the machine is doing.
    previous = signals.signal(signals.SIGPROF, signals.default_int_handler)
    start = time.thread_time()
    signals.setitimer(signals.ITIMER_PROF, 0.15)
    try:
        with pytest.raises(KeyboardInterrupt):
            clone(selector).fit(X, y)
    finally:
        signals.setitimer(signals.ITIMER_PROF, 0)
        signals.signal(signals.SIGPROF, previous)
    assert time.thread_time() - start < 1.15


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_under_a_memory_cap_oversized_jobs_raise_and_the_interpreter_lives():
    script = """
        import resource, warnings
        import numpy as np
        from fewer import *
        from scipy import sparse
        from sklearn.linear_model import LinearRegression, Ridge
        from sklearn.naive_bayes import GaussianNB

        warnings.simplefilter("ignore")
        noise = np.random.default_rng(0).integers(-100, 100, 4_000_000, np.int8)

        def dense(n_rows, n_columns, n_classes=2):
            X = np.lib.stride_tricks.as_strided(noise, (n_rows, n_columns), (1, 7))
            return X, np.arange(n_rows) % n_classes

        def diagonal(size, n_classes=2):
            return sparse.eye(size, format="csc"), np.arange(size) % n_classes

        jobs = [
            lambda: info.pairwise(dense(50, 40_000)[0]),
            lambda: Discretizer().fit(dense(50, 20_000)[0]).transform(dense(100_000, 20_000)[0]),
            lambda: CMIM(n_bins=200).fit(*dense(20_000, 15_000)),
            lambda: Ranker("f_test").fit(*dense(4000, 100_000, 1000)),
            lambda: MRMR(method="FCQ").fit(*diagonal(100_000, 1000)),
            lambda: SBE(task="regression").fit(*dense(20, 11_000)),
            lambda: SFS(measure="consistency").fit(*diagonal(50_000)),
            lambda: SBE(measure="bhattacharyya").fit(*dense(1000, 2000, 200)),
            lambda: SFS(Ridge()).fit(*dense(100_000, 20_000)),
            lambda: SBE(LinearRegression()).fit(*dense(3000, 3000)),
            lambda: SFS(GaussianNB()).fit(*dense(2500, 50_000, 500)),
            lambda: RFE(n_features_to_select=3).fit(*dense(2000, 2000, 1000)),
            lambda: Embedded().fit(*dense(100_000, 20_000)),
            lambda: LaplacianScore(n_neighbors=50_000).fit(dense(100_000, 4)[0]),
            lambda: ReliefF(1).fit(*dense(5000, 100_000)),
            lambda: SubsetSearch(Ridge(), search=search.Beam(5000)).fit(*dense(30, 3000, 30)),
            lambda: PrincipalFeatures().fit(dense(5000, 5000)[0]),
            lambda: Ranker("knn_mutual_info").fit(*diagonal(10_000_000)),
        ]
        small = dense(2000, 200)
        before = JMI(3).fit(*small).path_
        with open("/proc/self/statm") as file:
            cap = int(file.read().split()[0]) * resource.getpagesize() + (200 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        for job in jobs:
            try:
                print(job())
            except MemoryError:
                print("refused")
        assert JMI(3).fit(*small).path_ == before
    """
    outcomes = python(script)
    assert outcomes == ["refused"] * script.count("lambda")
