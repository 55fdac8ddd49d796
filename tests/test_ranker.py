"""Each score of one column against SciPy, scikit-learn, a naive version or Weka."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn.feature_selection import SelectFdr, SelectKBest, f_classif, f_regression

import naive
from fewer import Ranker, scores
from tables import discrete, signal
from test_greedy import WEKA

SUPERVISED = [name for name in scores.__all__ if name != "euclidean"]
close = np.testing.assert_allclose


def values(name, X, y, **params):
    result = getattr(scores, name)(X, y, **params)
    return result[0] if isinstance(result, tuple) else result


def test_information_scores_equal_their_formulas():
    X, y = discrete(400, [2, 3, 5, 4])
    gain = np.array([naive.information(x, y) for x in X.T])
    own, target = np.array([naive.entropy(x) for x in X.T]), naive.entropy(y)
    close(scores.information_gain(X, y, textbook=True), gain)
    close(scores.gain_ratio(X, y, textbook=True), gain / own)
    close(scores.symmetric_uncertainty(X, y, textbook=True), 2 * gain / (own + target))
    close(scores.entropic_relevance(X, y, textbook=True), gain / target)


def test_chi2_equals_scipys_contingency_test():
    X, y = discrete(400, [2, 3, 60, 4])
    tests = [stats.chi2_contingency(pd.crosstab(x, y), correction=False)[:2] for x in X.T]
    close(scores.chi2(X, y, categorical_features=range(4)), np.transpose(tests))


@pytest.mark.parametrize("codes", [(0, 1, 2), (9, -4, 1e6)])
def test_chi2_does_not_depend_on_the_codes(codes):
    x = np.take(codes, [0, 2, 0, 2, 1, 1, 1, 1])
    close(scores.chi2(x[:, None], [0] * 4 + [1] * 4), [[8], [np.exp(-4)]])


def test_chi2_ranks_by_pvalue_even_where_that_underflows():
    y = np.arange(20_000) % 2
    two = np.where(np.arange(20_000) < 200, 1 - y, y)
    many = np.where(np.arange(20_000) < 150, 1 - y, y) + 2 * (np.arange(20_000) // 2 % 150)
    order = np.random.default_rng(0).permutation(20_000)
    ranker = Ranker("chi2", categorical_features=[0, 1]).fit(np.c_[many, two][order], y[order])
    assert ranker.pvalues_.tolist() == [0, 0]
    assert ranker.scores_[0] > ranker.scores_[1]
    assert ranker.selected_.tolist() == [1, 0]


@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_f_fisher_and_pearson_equal_scikit_learns(container):
    X, y = signal(9000, 21)
    X[X < 0] = 0
    F = f_classif(X, y)
    close(scores.f_test(container(X), y), F, rtol=1e-7)
    close(scores.fisher(container(X), y)[0], F[0] * 2 / (9000 - 3), rtol=1e-7)
    numbers = X[:, 7] / 9 + y
    close(scores.f_test(container(X), numbers), f_regression(X, numbers), rtol=1e-7)
    for target in (numbers, y == 0):
        close(scores.pearson(container(X), target)[0], np.abs(np.corrcoef(X.T, target)[-1, :-1]))


def test_t_test_equals_welchs():
    X, y = signal(n_classes=2)
    welch = stats.ttest_ind(X[y == 0], X[y == 1], equal_var=False)
    close(scores.t_test(X, y), [np.abs(welch.statistic), welch.pvalue], rtol=1e-8)


def bhattacharyya(a, b):
    v1, v2, d = a.var(0), b.var(0), a.mean(0) - b.mean(0)
    return d**2 / (4 * (v1 + v2)) + np.log((v1 + v2) / (2 * np.sqrt(v1 * v2))) / 2


def kl_divergence(a, b):
    v1, v2, d = a.var(0), b.var(0), a.mean(0) - b.mean(0)
    return (v1 / v2 + v2 / v1 - 2) / 2 + d**2 * (1 / v1 + 1 / v2) / 2


def t_test(a, b):
    return np.abs(stats.ttest_ind(a, b, equal_var=False).statistic)


@pytest.mark.parametrize("score", [bhattacharyya, kl_divergence, t_test])
def test_two_class_scores_are_prior_weighted_means_over_pairs(score):
    X, y = signal(n_classes=4)
    pairs = list(itertools.combinations([X[y == k] for k in range(4)], 2))
    mean = np.average([score(*pair) for pair in pairs], 0, [len(a) * len(b) for a, b in pairs])
    close(values(score.__name__, X, y), mean)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("numeric", [False, True])
def test_moments_skip_gaps(container, numeric):
    X, y = signal()
    y = y + numeric * X[:, 5]
    X[X < 0], X[X > 2] = 0, np.nan
    test = f_regression if numeric else f_classif
    each = [test(x[~np.isnan(x), None], y[~np.isnan(x)])[0][0] for x in X.T]
    close(scores.f_test(container(X), y)[0], each, rtol=1e-8)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-200, 0), (1e300, 0), (5e-324, 0)])
def test_moments_survive_offsets_and_extreme_scales(scale, offset):
    x = offset + scale * np.array([[1.0], [2], [3], [4]])
    close(scores.f_test(x, offset + scale * np.array([1, 3, 2, 4]), task="regression")[0], 32 / 9)


@pytest.mark.parametrize("name", SUPERVISED)
@pytest.mark.parametrize("textbook", [False, True])
def test_a_constant_scores_zero_and_a_pure_class_gives_no_nan(name, textbook):
    y = np.arange(30) % 2
    X = np.c_[np.full(30, 0.1), y, y * np.arange(30)]
    constant, *others = values(name, X, y, textbook=textbook)
    assert constant == 0
    assert min(others) > 0


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_euclidean_equals_the_mean_of_scipys_distances(container):
    X = np.maximum(signal(300, 270)[0], 0)
    close(scores.euclidean(container(X)), cdist(X.T, X.T).sum(1) / 269)
    close(scores.euclidean(X + 1e6), scores.euclidean(X))
    assert len(Ranker("euclidean").fit(container(X)).selected_) == 135


@pytest.mark.parametrize("name", WEKA)
def test_textbook_scores_on_mdl_bins_equal_wekas(load, expected, name):
    X, y = load(f"{name}.arff")
    answers = expected[f"{name}.arff"] | {"chi2": expected[f"{name}.arff"]["chi2_statistic"]}
    for score in ("information_gain", "gain_ratio", "symmetric_uncertainty", "chi2"):
        close(values(score, X, y, binning="mdl", textbook=True), answers[score], atol=6e-4)


def test_auto_is_benjamini_hochberg():
    X, y = signal(n_columns=300)
    X[:, 100:160] += y[:, None] / 6
    for alpha in (0.01, 0.2):
        theirs = SelectFdr(f_classif, alpha=alpha).fit(X, y).get_support()
        np.testing.assert_array_equal(Ranker("f_test", alpha=alpha).fit(X, y).support_, theirs)


def test_a_threshold_cuts_the_ranking():
    X, y = signal()
    ranker = Ranker("pearson", threshold=0.65).fit(X, y)
    np.testing.assert_array_equal(ranker.support_, ranker.scores_ >= 0.65)
    assert 0 < ranker.support_.sum() < 4


@pytest.mark.parametrize("name", SUPERVISED)
def test_every_score_fits_select_k_best(name):
    X, y = signal()
    support = SelectKBest(getattr(scores, name), k=4).fit(X, y).get_support(indices=True)
    assert support.tolist() == [0, 1, 2, 3]


def test_a_criterion_says_what_it_cannot_take():
    X = pd.DataFrame({"size": [1, 2, 3, 4], "town": list("abac")})
    with pytest.raises(ValueError, match="'town' is text.*fisher needs numbers.*information_gain"):
        Ranker("fisher").fit(X, [0, 0, 1, 1])
    with pytest.raises(ValueError, match="t_test compares classes"):
        Ranker("t_test").fit(X[["size"]], [0.1, 0.2, 0.3, 0.4])


@pytest.mark.parametrize("criterion", ["f_test", "t_test"])
def test_heavy_tailed_noise_beside_a_rare_class_is_not_kept(criterion):
    extra = {True: 0, False: 0}
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, y = rng.lognormal(size=(500, 200)), rng.random(500) < 0.05
        X[:, 0] += 8 * y
        for textbook in extra:
            kept = set(Ranker(criterion, textbook=textbook).fit(X, y).selected_)
            assert 0 in kept
            extra[textbook] += len(kept - {0})
    assert extra[False] <= 1 < extra[True]


@pytest.mark.parametrize("binning", ["uniform", "mdl"])
def test_an_outlier_does_not_cost_a_real_column_its_place(binning):
    X = np.random.default_rng(0).normal(size=(2000, 3))
    y, X[0, 0] = X[:, 0].copy(), 100
    assert Ranker("pearson", binning=binning).fit(X, y).selected_.tolist() == [0]
