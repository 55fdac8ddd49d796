"""MRMR on 20 million x 100 float32 in Parquet, as a stream and on a two-worker cluster.

    python benches/large.py [streams] [cluster]

The 8 GB of files are written once, to fewer-bench in the temporary folder. Each fit runs in a
process of its own, so that its peak memory can be read.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from harness import header, make_data, row, run, seconds

FILES, ROWS, COLUMNS, PICKS = int(os.environ.get("FILES", 40)), 500_000, 100, 30
FOLDER = Path(tempfile.gettempdir()) / "fewer-bench"


def files(count=FILES):
    import pyarrow as pa
    from pyarrow import parquet

    FOLDER.mkdir(exist_ok=True)
    paths = [FOLDER / f"{k:02}.parquet" for k in range(count)]
    if missing := [path for path in paths if not path.exists()]:
        X, y = make_data(ROWS, COLUMNS)
        X, rng = np.asfortranarray(X, np.float32), np.random.default_rng(0)
    for path in missing:
        columns = {f"x{j}": x + rng.random(ROWS, np.float32) / 9 for j, x in enumerate(X.T)}
        table = pa.table(columns | {"y": y})
        parquet.write_table(table, path, row_group_size=125_000, use_dictionary=False)
    return list(map(str, paths))


def open_stream(library):
    """The lazy table, and a plain read of it by the same library."""
    if library == "polars":
        import polars

        table = polars.scan_parquet(files())
        return table, table.collect_batches
    if library == "duckdb":
        import duckdb

        duckdb.execute("SET enable_progress_bar = false")
        table = duckdb.read_parquet(files())
        return table, lambda: table.to_arrow_reader(125_000)
    if library == "dask":
        import dask.dataframe as dd

        table = dd.read_parquet(files())
        return table, lambda: table.map_partitions(lambda part: part[:1]).compute().values
    from pyarrow import dataset

    table = dataset.dataset(files())
    return table, table.to_batches


def timed(work):
    """The median seconds of three runs after a first, and that one's peak memory in GB."""
    work()
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return seconds(work, 3, 60), int(peak) * 1024 / 1e9


def stream_fit(library):
    import fewer

    table, read = open_stream(library)
    fit = timed(lambda: fewer.MRMR(PICKS).fit(table, "y"))
    return *fit, timed(lambda: sum(map(len, read())))[0]


def cluster_fit(count):
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    import fewer
    from fewer._lazy.dask import DaskParts

    trips, count_tables = [], DaskParts.count

    def measured(self, request):
        start = time.perf_counter()
        answer = count_tables(self, request)
        trips.append((len(request), len(answer), time.perf_counter() - start))
        return answer

    DaskParts.count = measured
    local = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with local, Client(local):
        table = dd.read_parquet(files(count))
        fit = timed(lambda: fewer.MRMR(PICKS).fit(table, "y"))
    return *fit, len(trips) / 4 / PICKS, *map(float, np.median(trips, axis=0))


def apart(call):
    script = f"from large import *\nif __name__ == '__main__': print(*{call})"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent)
    return [float(value) for value in output.split()]


def streams():
    files()
    header("Stream", "fit (s)", "one read (s)", "reads", "peak memory (GB)", "of the raw values")
    for library in ("polars", "pyarrow", "duckdb", "dask"):
        fit, peak, read = apart(f"stream_fit({library!r})")
        row(
            library, fit, read, fit / read, peak, f"{peak * 1e9 / (FILES * ROWS * COLUMNS * 4):.0%}"
        )


def cluster():
    files()
    titles = ("round trips a pick", "request (bytes)", "answer (bytes)", "round trip (s)")
    header("Rows on two workers", "fit (s)", "driver's peak memory (GB)", *titles)
    for count in (FILES // 4, FILES):
        *times, request, answer, trip = apart(f"cluster_fit({count})")
        row(f"{count * ROWS:,}", *times, int(request), int(answer), trip)


if __name__ == "__main__":
    run(streams=streams, cluster=cluster)
