"""Draws docs/speed.svg from the first table of docs/benchmarks.md."""

import re
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"

if __name__ == "__main__":
    summary = (DOCS / "benchmarks.md").read_text().split("\n## ")[0]
    rows = re.findall(r"^\| (.+?) \| (.+?) \| ([\d.]+) \|", summary, re.M)
    figure = Figure(figsize=(8, 0.9 + 0.3 * len(rows)), layout="constrained")
    ax = figure.subplots()
    names, ratios = [f"{work} (vs {peer})" for work, peer, _ in rows], [float(r[2]) for r in rows]
    bars = ax.barh(names, [ratio - 1 for ratio in ratios], left=1, color="#1f6fb2")
    ax.bar_label(bars, [f"{ratio:g}x" for ratio in ratios], padding=3)
    ax.set(xscale="log", xlim=(1, 2.5 * max(ratios)), xlabel="Times faster than the peer")
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fewer"}):
        figure.savefig(DOCS / "speed.svg", metadata={"Date": None})
