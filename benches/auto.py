"""AutoSelector beside praznik's JMI, on the shapes of core.py."""

import fewer
from core import PICKS, SHAPES, THREADS, data, praznik_seconds
from harness import header, row, seconds

if __name__ == "__main__":
    header("Shape", "praznik JMI (s)", f"{PICKS} picks (s)", "ratio", '"auto" (s)', "ratio", "kept")
    for shape in SHAPES:
        X, y = data(shape)
        (peer,) = praznik_seconds(X, y, ["JMI"])
        fixed, free = (fewer.AutoSelector(size, n_jobs=THREADS) for size in (PICKS, "auto"))
        a, b = seconds(lambda: fixed.fit(X, y)), seconds(lambda: free.fit(X, y))
        row("{:,} x {:,}".format(*shape), peer, a, peer / a, b, peer / b, len(free.selected_))
