"""CFS, a search over a tree, and the random searches beside each other.

    python benches/searches.py [cfs] [tree] [random]

Weka is Debian's `weka` package; `WEKA_JAR` names another copy.
"""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

import fewer
from fewer import datasets, search
from harness import extra_memory, header, make_data, row, run, seconds

WEKA = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")


def weka_seconds(X, y):
    """The time of Weka's CFS, less that of starting and of reading the file."""
    lines = ["@relation data", *(f"@attribute x{j} numeric" for j in range(X.shape[1]))]
    lines += ["@attribute y {0,1,2}", "@data"]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "data.arff")
        np.savetxt(file, np.c_[X, y], "%.9g", ",", header="\n".join(lines), comments="")

        def java(arguments, sign):
            """Weka exits with 0 whatever happens, so its output must show ``sign``."""

            def call():
                command = ["java", "-Xmx4g", "-cp", WEKA, *arguments.split(), file]
                assert sign in subprocess.check_output(command, text=True)

            return seconds(call)

        cfs = "weka.attributeSelection.CfsSubsetEval -s weka.attributeSelection.BestFirst -i"
        read = "weka.classifiers.rules.ZeroR -no-cv -t"
        return java(cfs, "Selected attributes") - java(read, "ZeroR predicts")


def cfs():
    from fast_select import CFS

    X, y = make_data(5000, 1000)
    CFS(n_jobs=2).fit(X[:100, :20], y[:100])
    peers = [seconds(partial(CFS(n_jobs=2).fit, X, y)), weka_seconds(X, y)]
    header("CFS, 5,000 x 1,000", "fast-select, s", "Weka, s", "fewer, ms", "Ratio", "Target")
    for textbook in (False, True):
        time = seconds(partial(fewer.CFS(textbook=textbook, n_jobs=2).fit, X, y))
        row(f"textbook={textbook}", *peers, 1000 * time, round(min(peers) / time), 30)
    header("CFS", "fewer, s", "Extra memory, MB")
    for shape in [(200, 50_000), (50_000, 1000), (300, 30)]:
        time = seconds(partial(fewer.CFS().fit, *make_data(*shape)))
        memory = extra_memory(f"X, y = make_data{shape}", "fewer.CFS().fit(X, y)")
        row("{:,} x {:,}".format(*shape), time, memory >> 20)


def tree():
    from mlxtend.feature_selection import SequentialFeatureSelector as Mlxtend

    model = DecisionTreeClassifier(max_depth=4, random_state=0)
    X, y = make_data(22_000, 60)
    train, test = (X[:2000], y[:2000]), (X[2000:], y[2000:])
    Mlxtend(model, 1, n_jobs=2).fit(*train)  # Starts the workers.
    fewer.SFS(model, n_features_to_select=1, n_jobs=2).fit(*train)
    selectors = {
        "scikit-learn": SequentialFeatureSelector(model, n_features_to_select=10),
        "mlxtend, 2 jobs": Mlxtend(model, 10, n_jobs=2),
        "fewer, 1 job": fewer.SFS(model, n_features_to_select=10),
        "fewer, 2 jobs": fewer.SFS(model, n_features_to_select=10, n_jobs=2),
        "fewer, 2 jobs, race": fewer.SFS(model, n_features_to_select=10, n_jobs=2, race=True),
    }
    times = {name: seconds(partial(one.fit, *train), 3, 10) for name, one in selectors.items()}
    peer, picks = min(list(times.values())[:2]), selectors["scikit-learn"].transform(X)
    header("SFS, depth-4 tree", "Time, s", "Ratio", "scikit-learn's picks", "Held-out accuracy")
    for name, selector in selectors.items():
        kept = selector.transform(X)
        accuracy = model.fit(kept[:2000], train[1]).score(kept[2000:], test[1])
        row(name, times[name], peer / times[name], np.array_equal(kept, picks), accuracy)


def linear_problem(random_state):
    """Six of 60 correlated columns make the target."""
    rng = np.random.default_rng(random_state)
    X = rng.normal(size=(200, 60)) + rng.normal(size=(200, 6)) @ rng.normal(size=(6, 60))
    relevant = rng.choice(60, 6, replace=False)
    return X, X[:, relevant].sum(axis=1) + rng.normal(size=200), [[j] for j in relevant]


def known(make, **params):
    def problem(random_state):
        made = make(400, random_state=random_state, **params)
        return made.X, made.y, made.relevant

    return problem


CONSISTENCY = {"measure": "consistency"}
PROBLEMS = {
    "Parity, 3 of 20": (known(datasets.make_parity, n_irrelevant=17), CONSISTENCY),
    "Disjunction, 6 of 50": (
        known(datasets.make_disjunction, n_relevant=6, n_irrelevant=40, n_redundant=4),
        CONSISTENCY,
    ),
    "MONK 1, 3 of 36": (known(datasets.make_monk, n_irrelevant=30), CONSISTENCY),
    "CorrAL, 4 of 100": (known(datasets.make_corral, n_irrelevant=95), CONSISTENCY),
    "Linear, 6 of 60": (linear_problem, {"estimator": LinearRegression()}),
    "The same, size given": (
        linear_problem,
        {"estimator": LinearRegression(), "n_features_to_select": 6},
    ),
}


def solved(strategy, problem, objective, evaluations=2000, runs=40):
    """The percentage of runs that keep one column of each relevant group, and nothing else."""

    def is_exact(seed):
        X, y, relevant = problem(seed)
        selector = fewer.SubsetSearch(
            search=strategy, max_evaluations=evaluations, random_state=seed, **objective
        )
        kept = selector.fit(X, y).support_
        return kept.sum() == len(relevant) and all(kept[list(group)].any() for group in relevant)

    return round(100 * np.mean([is_exact(seed) for seed in range(runs)]))


def random():
    """Each search runs until it has used the same number of evaluations."""
    strategies = {
        "LasVegas": search.LasVegas(5000),
        "HillClimbing": search.HillClimbing(100),
        "HillClimbing, patience=100": search.HillClimbing(100, patience=100),
        "Annealing": search.Annealing(n_restarts=10),
        "Annealing, temperature=3": search.Annealing(n_restarts=10, temperature=3),
        "Genetic": search.Genetic(n_generations=500),
        "Genetic, population_size=50": search.Genetic(50, n_generations=500),
        "Genetic, mutation_rate=0.2": search.Genetic(n_generations=500, mutation_rate=0.2),
    }
    header("Exact answers in 2,000 evaluations, %", *PROBLEMS)
    for name, strategy in strategies.items():
        row(name, *(solved(strategy, *problem) for problem in PROBLEMS.values()))


if __name__ == "__main__":
    run(cfs=cfs, tree=tree, random=random)
