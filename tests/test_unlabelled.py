"""LaplacianScore, EntropyRank and PrincipalFeatures."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse

import fewer
import naive_neighbors as naive

every = pytest.mark.parametrize(
    "method", [fewer.LaplacianScore, fewer.EntropyRank, fewer.PrincipalFeatures]
)
containers = pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])


def clusters(n_noise, seed=0):
    """Two columns with two clusters on their diagonal, then noise of a much larger scale."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=300)
    planted = 6 * y[:, None] + rng.standard_normal((300, 2))
    return np.c_[planted, 1000 * rng.standard_normal((300, n_noise))], y


def blocks(n_rows, sizes, seed=0):
    """Blocks of correlated columns on many scales, and the block of each column."""
    rng = np.random.default_rng(seed)
    block = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.standard_normal((n_rows, len(sizes)))[:, block]
    return (X + 0.1 * rng.standard_normal(X.shape)) * 10 ** rng.uniform(-3, 3, len(block)), block


@containers
@pytest.mark.parametrize("kind", ["normal", "wide", "gaps", "scarce"])
@pytest.mark.parametrize("semi", [False, True])
def test_the_laplacian_score_equals_the_definition(kind, container, semi):
    X, categorical = naive.mixed(kind)
    y = np.r_[np.random.default_rng(0).integers(-1, 3, size=149), 7]
    selector = fewer.LaplacianScore(semi_supervised=semi, categorical_features=list(categorical))
    expected = naive.laplacian(X, y=y if semi else None, categorical=categorical)
    assert_allclose(selector.fit(container(X), y).scores_, expected, atol=1e-10)


@containers
@pytest.mark.parametrize("kind", ["normal", "genotypes", "categories", "gaps", "scarce"])
def test_the_entropy_equals_the_definition(kind, container):
    X, categorical = naive.mixed(kind)
    found = fewer.EntropyRank(categorical_features=list(categorical)).fit(container(X)).scores_
    assert_allclose(found, naive.entropy_rank(X, categorical), rtol=1e-11)


@containers
@pytest.mark.parametrize("shape", [(400, 12), (30, 300), (320, 280)])
@pytest.mark.parametrize("size", ["auto", 5])
def test_principal_features_are_the_pivots_of_the_loadings(shape, size, container):
    rng = np.random.default_rng(0)
    X = rng.standard_normal(shape) @ rng.standard_normal((shape[1], shape[1]))
    _, singular, loadings = np.linalg.svd((X - X.mean(0)) / X.std(0), full_matrices=False)
    k = 1 + np.searchsorted(np.cumsum(singular**2) / X.size, 0.95) if size == "auto" else size
    selector = fewer.PrincipalFeatures(size).fit(container(X))
    assert_array_equal(selector.selected_, linalg.qr(loadings[:k], pivoting=True)[2][:k])
    assert_allclose(selector.scores_, (loadings[:k] ** 2).sum(0), atol=1e-10)


@pytest.mark.parametrize("method", [fewer.LaplacianScore, fewer.EntropyRank])
@pytest.mark.parametrize("n_samples", [None, 150])
@pytest.mark.parametrize("seed", range(3))
def test_clusters_are_found_among_larger_noise(method, n_samples, seed):
    X, _ = clusters(20, seed)
    assert sorted(method(2, n_samples=n_samples).fit(X).selected_) == [0, 1]
    assert len(method().fit(X).selected_) == 11


def test_a_few_labels_steer_the_laplacian_score():
    rng = np.random.default_rng(0)
    X, _ = clusters(8)
    y = np.where(rng.random(300) < 0.5, X[:, 5] > 0, -1)
    selector = fewer.LaplacianScore(semi_supervised=True).fit(X, y)
    assert np.argmax(selector.scores_ - fewer.LaplacianScore().fit(X, y).scores_) == 5
    found = selector.scores_
    for same in (np.where(y < 0, np.nan, y), np.array(["a", "b", -1], object)[y]):
        assert_allclose(selector.fit(X, same).scores_, found)
    with pytest.raises(ValueError, match="requires y"):
        selector.fit(X)
    with pytest.raises(ValueError, match="must hold classes"):
        selector.fit(X, X[:, 0])


@pytest.mark.parametrize("n_rows", [20, 500])
def test_each_correlated_block_gives_one_principal_feature(n_rows):
    X, block = blocks(n_rows, [5, 8, 6, 9])
    assert sorted(block[fewer.PrincipalFeatures().fit(X).selected_]) == [0, 1, 2, 3]
    picks = fewer.PrincipalFeatures(include=[7]).fit(X).selected_
    assert picks[0] == 7
    assert sorted(block[picks]) == [0, 1, 2, 3]
    assert len(fewer.PrincipalFeatures(25).fit(X).selected_) == 25


@pytest.mark.parametrize("n_rows", [8, 100])
def test_weights_repeat_rows_for_principal_features(n_rows):
    X, _ = blocks(n_rows, [4, 3, 4])
    weights = np.arange(n_rows) % 4
    weighted = fewer.PrincipalFeatures(2).fit(X, sample_weight=weights)
    repeated = fewer.PrincipalFeatures(2).fit(X.repeat(weights, axis=0))
    assert_allclose(weighted.scores_, repeated.scores_, atol=1e-10)


def test_principal_features_name_a_column_of_text():
    with pytest.raises(ValueError, match=r"'b' is text.*LaplacianScore"):
        fewer.PrincipalFeatures().fit(pd.DataFrame({"a": [1, 2, 3], "b": list("xyz")}))


@every
def test_row_order_and_threads_change_nothing_on_tied_rows(method):
    X = np.random.default_rng(0).integers(2, size=(700, 9))
    forward, backward = method(3, n_jobs=1).fit(X), method(3, n_jobs=2).fit(X[::-1])
    assert_allclose(forward.scores_, backward.scores_, rtol=1e-10)
    assert_array_equal(forward.selected_, backward.selected_)


@every
def test_constants_and_copies_are_never_kept(method):
    X = np.random.default_rng(0).random((50, 3))
    with pytest.warns(UserWarning, match="fewer than the 5"):
        selector = method(5).fit(np.c_[X, np.ones(50), X[:, 1]])
    assert selector.report().to_dict()["reason"][3:] == ["constant", "duplicate"]
    with pytest.warns(UserWarning, match="found nothing"):
        method().fit(np.ones((5, 3)))


def test_four_rows_give_the_neighbours_there_are():
    X = np.array([[0.0, 1], [1, 5], [4, 2], [6, 3]])
    assert_allclose(fewer.LaplacianScore().fit(X).scores_, naive.laplacian(X))
