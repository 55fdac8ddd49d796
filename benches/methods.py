"""How well the methods pick: on problems with a known answer, and on real data.

python benches/methods.py [known] [real]
"""

import warnings

import numpy as np
from scipy.ndimage import zoom
from sklearn import datasets as real_data
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fewer
from fewer import datasets
from harness import header, row, run

SEEDS = 5
METHODS = {
    "Auto": fewer.AutoSelector(),
    "Ranker": fewer.Ranker(),
    "MRMR": fewer.MRMR(),
    "CMIM": fewer.CMIM(),
    "JMI": fewer.JMI(),
    "FCBF": fewer.FCBF(),
    "CFS": fewer.CFS(),
    "ReliefF": fewer.ReliefF(),
    "SFS (LDA)": fewer.SFS(LinearDiscriminantAnalysis()),
}
PROBLEMS = {
    "disjunction": (datasets.make_disjunction, {}),
    "CorrAL": (datasets.make_corral, {}),
    "MONK 1": (datasets.make_monk, {"rule": 1}),
    "MONK 3": (datasets.make_monk, {"rule": 3}),
    "parity of 2": (datasets.make_parity, {"n_relevant": 2}),
    "parity of 3": (datasets.make_parity, {"n_relevant": 3}),
}
USUAL = {"n_samples": 500, "n_irrelevant": 20, "n_redundant": 0}
VARIED = [
    ("n_irrelevant", 5),
    ("n_irrelevant", 200),
    ("n_redundant", 8),
    ("n_samples", 100),
    ("n_samples", 2000),
]


def outcome(selector, problem):
    """The solution score, and the share of the relevant columns that was found."""
    kept = set(selector.fit(problem.X, problem.y).selected_.tolist())
    found = np.mean([bool(kept & set(group)) for group in problem.relevant])
    return datasets.solution_score(kept, problem), found


def known_row(title, problems, **settings):
    made = [
        make(random_state=seed, **own, **USUAL | settings)
        for make, own in problems
        for seed in range(SEEDS)
    ]
    means = (
        np.mean([outcome(method, problem) for problem in made], 0) for method in METHODS.values()
    )
    row(title, *(f"{score:.2f} ({found:.0%})" for score, found in means))


def known():
    header("500 rows, 20 irrelevant", *METHODS)
    for name, problem in PROBLEMS.items():
        known_row(name, [problem])
    header("All six problems", *METHODS)
    for name, value in VARIED:
        known_row(f"`{name}={value}`", PROBLEMS.values(), **{name: value})


def blurred_digits():
    """Few rows of many correlated columns: 300 digits, enlarged to 32 x 32, with noise."""
    X, y = real_data.load_digits(return_X_y=True)
    pixels = zoom(X[:300].reshape(-1, 8, 8), (1, 4, 4), order=1).reshape(300, -1)
    return pixels + np.random.default_rng(0).normal(size=pixels.shape), y[:300]


def real():
    models = [
        LogisticRegression(),
        KNeighborsClassifier(3),
        ExtraTreesClassifier(25, random_state=0),
    ]
    voters = VotingClassifier([(str(k), model) for k, model in enumerate(models)], voting="soft")
    model, folds = (
        make_pipeline(StandardScaler(), voters),
        StratifiedKFold(5, shuffle=True, random_state=0),
    )
    header("Held-out accuracy (%)", "Picks", *METHODS, "All columns")
    for name, (X, y), size in [
        ("wine", real_data.load_wine(return_X_y=True), 3),
        ("breast cancer", real_data.load_breast_cancer(return_X_y=True), 3),
        ("digits", real_data.load_digits(return_X_y=True), 10),
        ("enlarged digits", blurred_digits(), 10),
    ]:
        sized = {
            name: method.set_params(n_features_to_select=size) for name, method in METHODS.items()
        }
        results = list(fewer.compare(sized, model, X, y, cv=folds).values())
        scores = [*(result.score for result in results), results[0].all_columns_scores.mean()]
        row(name, size, *(f"{100 * score:.1f}" for score in scores))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run(known=known, real=real)
