"""What the benchmarks share: data with known structure, timing, and tables."""

import gc
import math
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np


def make_data(n_rows, n_columns, n_classes=3, seed=0):
    """Up to 30 informative columns, a fifth that are noisy copies of them, and noise; shuffled."""
    rng = np.random.default_rng(seed)
    informative, copies = min(30, n_columns // 4), n_columns // 5
    y = rng.integers(n_classes, size=n_rows)
    X = rng.standard_normal((n_rows, n_columns))
    order = rng.permutation(n_columns)
    signal = X[:, order[:informative]] + rng.normal(0, 0.5, (n_classes, informative))[y]
    X[:, order[:informative]] = signal
    for k, column in enumerate(order[informative : informative + copies]):
        X[:, column] = signal[:, k % informative] + 0.5 * X[:, column]
    return X, y


def seconds(work, repeats=5, patience=3.0):
    """The median time of ``work()``. Repeats stop once ``patience`` seconds have gone by."""
    times = []
    while len(times) < repeats and sum(times) < patience:
        gc.collect(0)
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def extra_memory(setup, work):
    """Bytes by which the statement ``work`` raises peak memory, in a fresh Linux process."""
    script = f"""
import re, numpy as np, fewer
from harness import *
def status(field):
    return 1024 * int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
{setup}
open("/proc/self/clear_refs", "w").write("5")
before = status("VmRSS")
{work}
print(status("VmHWM") - before)
"""
    return int(subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent))


def geometric_mean(ratios):
    return math.exp(statistics.fmean(map(math.log, ratios)))


def header(*titles):
    """Start a Markdown table."""
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    text = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(text) + " |", flush=True)


def run(**parts):
    """Run the parts that the command line names, or all of them."""
    for name in sys.argv[1:] or parts:
        parts[name]()
