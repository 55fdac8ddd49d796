"""Living in a process with others: threads, forks, signals, imports and progress bars."""

import multiprocessing
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

import fewer
from tables import signal

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals")


def python(script, **environment):
    command = [sys.executable, "-c", textwrap.dedent(script)]
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout.split()


def fit(n_jobs=None):
    selector = fewer.JMI(8, n_jobs=n_jobs).fit(*signal(3000, 400))
    return selector.path_, selector.scores_.tolist()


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
