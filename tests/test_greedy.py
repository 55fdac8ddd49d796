"""mRMR, CMIM, JMI and FCBF against naive versions and other programs' answers."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_selection import f_classif, f_regression

import fewer
import naive
from tables import CRITERIA, discrete, greedy, signal

GENES = ["test_colon_s3.csv", "test_lung_s3.csv", "test_leukemia_s3.csv", "test_lymphoma_s3.csv"]
WEKA = [
    "iris",
    "diabetes",
    "glass",
    "ionosphere",
    "sonar",
    "bupa",
    "credit-g",
    "molecular-promotor-gene",
    "splice",
]


def path_scores(selector):
    return [step["score"] for step in selector.path_]


@pytest.mark.parametrize("method", CRITERIA)
@pytest.mark.parametrize(
    ("n_rows", "levels", "n_classes"),
    [
        (70, [2, 3, 4, 5] * 12, 3),
        (3500, [2, 3, 11, 17, 33, 5, 4, 8, 9, 2], 3),
        (900, [300, 40, 3, 700, 2, 50, 4], 5),
        (60, [3, 4, 2, 5, 3, 3, 6], 19),
    ],
    ids=["short", "long", "many levels", "many classes"],
)
def test_textbook_picks_and_scores_equal_the_naive_loop(method, n_rows, levels, n_classes):
    X, y = discrete(n_rows, levels, n_classes)
    picks, scores = naive.greedy(X, y, method, 6)
    selector = greedy(method, 6, textbook=True, categorical_features=range(len(levels))).fit(X, y)
    assert selector.selected_.tolist() == picks
    np.testing.assert_allclose(path_scores(selector), scores, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("method", CRITERIA)
def test_lazy_corrected_scores_equal_the_eager_hypergeometric_ones(method):
    X, y = discrete(45, [3, 4, 3, 3] * 5, seed=1)
    picks, scores = naive.greedy(X, y, method, 4, corrected=True)
    selector = greedy(method, 4, n_bins=4).fit(X, y)
    assert selector.selected_.tolist() == picks
    np.testing.assert_allclose(path_scores(selector), scores, rtol=1e-9, atol=1e-12)


def test_chance_on_large_counts_is_close_to_the_exact_sum():
    X, y = discrete(3000, [2, 7, 40, 200])
    exact = [naive.information(x, y) - naive.chance(x, y) for x in X.T]
    scores = fewer.CMIM(1, categorical_features=range(4)).fit(X, y).scores_
    np.testing.assert_allclose(scores, exact, atol=2e-6)


def test_counts_add_up_over_several_blocks_of_rows():
    X, y = discrete(140_000, [3, 5, 60, 300])
    picks, scores = naive.greedy(X, y, "JMI", 2)
    selector = fewer.JMI(2, textbook=True, categorical_features=range(4)).fit(X, y)
    assert selector.selected_.tolist() == picks
    np.testing.assert_allclose(path_scores(selector), scores, rtol=1e-9)


@pytest.mark.parametrize("method", ["FCD", "FCQ"])
@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_numeric_mrmr_equals_the_naive_loop(method, task, container):
    X, y = signal(300, 90)
    X[:, 40:50] += X[:, :10]
    X[X < 0.3] = 0
    y = y if task == "classification" else X[:, 0] + X[:, 45] + y / 3
    F = (f_classif if task == "classification" else f_regression)(X, y)[0]
    r = np.abs(np.corrcoef(X.T))
    picks = [np.argmax(F)]
    while len(picks) < 60:
        quotient = F / np.maximum(r[:, picks], 0.001).mean(axis=1)
        scores = quotient if method == "FCQ" else F - r[:, picks].mean(axis=1)
        scores[picks] = -np.inf
        picks.append(np.argmax(scores))
    selector = fewer.MRMR(60, method=method).fit(container(X), y)
    assert selector.selected_.tolist() == picks
    np.testing.assert_allclose(selector.scores_, F, rtol=1e-7)


@pytest.mark.parametrize("name", GENES)
@pytest.mark.parametrize("method", CRITERIA)
def test_textbook_picks_equal_the_published_ones(load, expected, name, method):
    answer = expected[name].get(method.lower())
    if answer is None:
        pytest.skip("no answer was published")
    X, y = load(name)
    selector = greedy(method, 10, textbook=True).fit(X, y)
    # After an exact tie either pick is right, so each is judged on the answer's own path.
    for k, pick in enumerate(answer):
        if selector.selected_[k] != pick:
            others = [j for j in range(X.shape[1]) if j not in answer[: k + 1]]
            forced = greedy(method, k + 1, textbook=True, include=answer[:k], exclude=others)
            assert path_scores(forced.fit(X, y))[k] == pytest.approx(
                path_scores(selector)[k], 1e-12
            )
            selector = greedy(method, 10, textbook=True, include=answer[: k + 1]).fit(X, y)
    assert selector.selected_.tolist() == answer
    if method == "MIQ":
        np.testing.assert_allclose(path_scores(selector), expected[name]["miq_scores"], atol=6e-4)


@pytest.mark.parametrize("name", WEKA)
def test_textbook_fcbf_equals_weka(load, expected, name):
    X, y = load(f"{name}.arff")
    selector = fewer.FCBF(textbook=True).fit(X, y)
    answer = expected[f"{name}.arff"]
    assert selector.selected_.tolist() == answer["fcbf"]
    np.testing.assert_allclose(selector.scores_, answer["symmetric_uncertainty"], atol=6e-4)


def test_fcbf_drops_a_near_copy_as_redundant():
    y = np.arange(200) % 2
    b = np.r_[1, y[1:]]
    report = fewer.FCBF().fit(np.c_[y, b], y).report().to_dict()
    assert report["reason"] == ["selected", "redundant"]
    assert report["related_to"] == [None, "x0"]


def test_a_count_cuts_fcbf_short_or_warns():
    X, y = signal(2000)
    everything = fewer.FCBF().fit(X, y).selected_.tolist()
    assert fewer.FCBF(1).fit(X, y).selected_.tolist() == everything[:1]
    with pytest.warns(UserWarning, match="fewer than the 9 asked for"):
        assert fewer.FCBF(9).fit(X, y).selected_.tolist() == everything


def test_mrmr_chooses_around_included_columns():
    a, b = np.random.default_rng(0).integers(2, size=(2, 400))
    X, y = np.c_[a, b, a], 2 * a + b
    assert sorted(fewer.MRMR(2).fit(X, y).selected_) == [0, 1]
    assert fewer.MRMR(2, include=[2]).fit(X, y).selected_.tolist() == [2, 1]


def test_auto_retires_a_column_that_a_pick_determines():
    rng = np.random.default_rng(0)
    x = rng.integers(4, size=1000)
    y = (x + rng.normal(size=1000) > 1.5).astype(int)
    for method in [*CRITERIA, "FCQ"]:
        report = greedy(method).fit(np.c_[x, x // 2], y).report().to_dict()
        assert report["reason"] == ["selected", "redundant"]


def test_auto_stops_at_200_picks():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    selector = fewer.JMI().fit(rng.normal(size=(2000, 230)) + y[:, None] / 2, y)
    assert (len(selector.selected_), selector.stop_reason_) == (200, "max_picks")
    assert "Stopped at the most" in str(selector.report())
