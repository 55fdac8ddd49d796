"""How much of what "auto" keeps is noise, and how many of the real causes it finds.

python benches/calibration.py [fast] [slow] [models]

Each kind of table is drawn with five causes, and again with none. The share of noise is the mean
over the seeds, in the worse of the two; with no cause it is the share of runs that keep anything.
"""

import warnings
from dataclasses import dataclass, field

import numpy as np
from joblib import Parallel, delayed
from scipy import signal
from sklearn.base import clone

import fewer
from harness import header, row, run

CAUSES = 5


@dataclass
class Draw:
    """The first columns are the causes, each in ``copies`` near-copies."""

    X: np.ndarray
    y: np.ndarray
    copies: int = 1
    categorical: list = field(default_factory=list)
    metadata: dict = field(default_factory=dict)


def classes(rng, causes, effect, offset=0.0):
    return effect * causes[:, :CAUSES].sum(axis=1) + offset + rng.logistic(size=len(causes)) > 0


def plain(rng, effect):
    X = rng.normal(size=(600, 100))
    return Draw(X, classes(rng, X, 0.6 * effect))


def wide(rng, effect):
    X = rng.normal(size=(80, 1000))
    y = np.arange(80) % 2
    X[:, :CAUSES] += 1.2 * effect * y[:, None]
    order = rng.permutation(80)
    return Draw(X[order], y[order])


def blocks(rng, effect):
    drivers = rng.normal(size=(600, 20))
    X = drivers.repeat(8, axis=1) + 0.3 * rng.normal(size=(600, 160))
    return Draw(X, classes(rng, drivers, 0.6 * effect), copies=8)


def mixed(rng, effect):
    Z = rng.normal(size=(800, 60))
    X = Z.copy()
    X[:, 0::5] = Z[:, 0::5] > 0.5
    X[:, 1::5] = np.floor(np.exp(Z[:, 1::5]))
    X[:, 2::5] = np.where(rng.random((800, 12)) < 0.3, np.nan, Z[:, 2::5])
    X[:, 3::5] = np.floor(np.clip(Z[:, 3::5], -2, 2) * np.geomspace(2, 15, 12)) * 7 % 61
    return Draw(X, classes(rng, Z, 0.7 * effect), categorical=list(range(3, 60, 5)))


def heavy_tails(rng, effect):
    Z = rng.normal(size=(600, 100))
    X = np.where(np.arange(100) % 2, np.exp(1.5 * Z), np.sinh(1.5 * Z))
    return Draw(X, np.exp(0.25 * effect * Z[:, :CAUSES].sum(axis=1) + rng.normal(size=600)))


def rare_class(rng, effect):
    Z = rng.normal(size=(1000, 100))
    y = rng.permutation(1000) < 15
    Z[y, :CAUSES] += 1.3 * effect
    return Draw(np.select([np.arange(100) % 3 == k for k in (1, 2)], [np.exp(Z), Z > 1], Z), y)


def weights(rng, effect):
    X = rng.normal(size=(1200, 100))
    y = classes(rng, X, 0.9 * effect, offset=-2)
    return Draw(X, y, metadata={"sample_weight": np.where(y, 5, 1) * rng.integers(1, 100, 1200)})


def visits(rng, effect, who):
    patients = rng.normal(size=(200, 60))
    X = patients[who] + 0.4 * rng.normal(size=(len(who), 60))
    return Draw(X, classes(rng, patients, 1.2 * effect)[who])


def groups(rng, effect):
    who = rng.integers(200, size=1000)
    draw = visits(rng, effect, who)
    draw.metadata["groups"] = who
    return draw


def runs(rng, effect):
    return visits(rng, effect, np.sort(rng.integers(200, size=1000)))


def series(rng, effect):
    Z = signal.lfilter([0.44], [1, -0.9], rng.normal(size=(1500, 61)), axis=0)[300:]
    return Draw(Z[:, :60], effect * Z[:, :CAUSES].sum(axis=1) + Z[:, 60] > 0)


TABLES = [plain, wide, blocks, mixed, heavy_tails, rare_class, weights, groups, runs, series]


def outcome(selector, table, effect, seed):
    """The share of noise in what is kept, and of causes found; NaN if the table is refused."""
    draw = table(np.random.default_rng([seed, effect]), effect)
    selector = clone(selector)
    inner = getattr(selector, "selector", selector)
    inner.set_params(categorical_features=draw.categorical, n_jobs=1)
    with warnings.catch_warnings(action="ignore"):
        try:
            causes = selector.fit(draw.X, draw.y, **draw.metadata).selected_ // draw.copies
        except (TypeError, ValueError):
            return np.nan, np.nan
    is_real = causes < CAUSES * effect
    return (~is_real).sum() / max(len(causes), 1), len(set(causes[is_real])) / CAUSES


def board(selectors, seeds):
    header(f"Noise % / found %, {seeds} seeds", *(t.__name__.replace("_", " ") for t in TABLES))
    with Parallel(-1) as parallel:
        for name, selector in selectors.items():
            cells = []
            for table in TABLES:
                tasks = [(table, effect, seed) for effect in (0, 1) for seed in range(seeds)]
                found = parallel(delayed(outcome)(selector, *task) for task in tasks)
                means = 100 * np.reshape(found, (2, seeds, 2)).mean(axis=1)
                noise, real = means[:, 0].max(), means[-1, 1]
                cells.append("" if np.isnan(noise) else f"{noise:.0f} / {real:.0f}")
            row(name, *cells)


def fast():
    selectors = {"`AutoSelector`": fewer.AutoSelector()}
    for criterion in ("information_gain", "chi2", "f_test", "t_test", "kl_divergence"):
        selectors[f"`Ranker`, {criterion}"] = fewer.Ranker(criterion)
    selectors["`MRMR`, FCQ"] = fewer.MRMR(method="FCQ")
    for kind in (fewer.MRMR, fewer.CMIM, fewer.JMI, fewer.FCBF, fewer.CFS):
        selectors[f"`{kind.__name__}`"] = kind()
    board(selectors, 200)


def slow():
    selectors = {
        "`Ranker`, knn_mutual_info": fewer.Ranker("knn_mutual_info"),
        "`ReliefF`": fewer.ReliefF(),
        "`MultiSURF`": fewer.MultiSURF(),
        "`StabilitySelector(CMIM())`": fewer.StabilitySelector(fewer.CMIM(), random_state=0),
    }
    board(selectors, 60)


def models():
    board({"`Embedded`": fewer.Embedded()}, 20)


if __name__ == "__main__":
    run(fast=fast, slow=slow, models=models)
