"""ReliefF and MultiSURF, and through them the distance engine."""

import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fewer
import naive_neighbors as naive
from tables import signal

both = pytest.mark.parametrize("method", [fewer.ReliefF, fewer.MultiSURF])


def scores(method, X, y, **params):
    return method(1, **params).fit(X, y).scores_


@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("kind", naive.KINDS)
def test_weights_equal_the_definitions(kind, container):
    X, categorical = naive.mixed(kind)
    rng = np.random.default_rng(1)
    # The last two classes have fewer rows than there are neighbours.
    classes, numbers = np.r_[rng.integers(3, size=145), 3, 3, 3, 3, 4], rng.random(150)
    for method, y, oracle in [
        (fewer.ReliefF, classes, naive.relieff),
        (fewer.ReliefF, numbers, naive.rrelieff),
        (fewer.MultiSURF, classes, naive.multisurf),
        (fewer.MultiSURF, numbers, naive.multisurf),
    ]:
        found = scores(method, container(X), y, categorical_features=list(categorical))
        assert_allclose(found, oracle(X, y, categorical=categorical), atol=1e-11)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", naive.KINDS)
def test_copies_of_rows_weigh_as_the_definitions_say(kind, container):
    X, categorical = naive.mixed(kind)
    rng = np.random.default_rng(2)
    # From sixty copies of a row down to one.
    X = X[np.r_[np.zeros(60, int), rng.geometric(0.15, 90), 100:130]]
    varies = np.nanmin(X, axis=0) < np.nanmax(X, axis=0)
    X, categorical = X[:, varies], np.flatnonzero(np.isin(np.flatnonzero(varies), categorical))
    classes = rng.permutation(np.r_[rng.integers(3, size=175), 3, 3, 3, 3, 4])
    numbers = rng.random(180).round(1)
    for method, y, oracle, params in [
        *[(fewer.ReliefF, classes, naive.relieff, {"n_neighbors": k}) for k in (1, 10, 500)],
        *[(fewer.ReliefF, numbers, naive.rrelieff, {"n_neighbors": k}) for k in (1, 70)],
        (fewer.MultiSURF, classes, naive.multisurf, {}),
        (fewer.MultiSURF, numbers, naive.multisurf, {}),
    ]:
        # By default a category that tells the sets of copies apart would name groups of rows.
        more = {"categorical_features": list(categorical), "textbook": True}
        found = scores(method, container(X), y, **more, **params)
        assert_allclose(found, oracle(X, y, *params.values(), categorical=categorical), atol=1e-11)


@both
@pytest.mark.parametrize("labels", [[0, 1], [0.5, 1.25]])
def test_a_long_table_of_few_distinct_rows_can_be_sampled_and_shuffled(method, labels):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(40_000, 4))
    y = np.array(labels)[X[:, 1] ^ X[:, 2] ^ (rng.random(len(X)) < 0.1)]
    shuffled = method(min_features_to_select=4).fit(X, y)
    assert_allclose(shuffled.scores_, scores(method, X, y), atol=1e-12)
    assert_allclose(scores(method, X, y, n_samples=20_000), scores(method, X, y), atol=0.01)


def test_a_very_sparse_table_weighs_as_its_dense_copy():
    rng = np.random.default_rng(0)
    values = rng.random((300, 2000)) * (rng.random((300, 2000)) < 0.004)
    X, y = sparse.csr_array(values), np.arange(300) % 3
    for method in (fewer.ReliefF, fewer.MultiSURF):
        assert_allclose(scores(method, X, y), scores(method, X.toarray(), y), atol=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_any_shape_and_number_of_neighbours_equals_the_definition(seed):
    rng = np.random.default_rng(seed)
    n, p, k = rng.integers(4, 500), rng.integers(1, 40), int(rng.integers(1, 60))
    X = rng.standard_normal((n, p)).round(rng.integers(1, 4))
    y = rng.permutation(n) % 2
    assert_allclose(scores(fewer.ReliefF, X, y, n_neighbors=k), naive.relieff(X, y, k), atol=1e-11)


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("diabetes", 1e-5),
        ("glass", 1e-5),
        ("ionosphere", 1e-3),
        ("sonar", 1e-4),
        ("bupa", 1e-4),
        ("credit-g", 1e-4),
        # Weka settles ties by row order, and these have many.
        ("iris", 2e-3),
        ("molecular-promotor-gene", 0.02),
        ("splice", 0.01),
    ],
)
def test_weights_equal_wekas(load, expected, name, tolerance):
    found = scores(fewer.ReliefF, *load(f"{name}.arff"), textbook=True)
    assert_allclose(found, expected[f"{name}.arff"]["relieff"], atol=tolerance, rtol=0)


@both
def test_the_interacting_pair_of_gametes_is_kept(load, method):
    X, y = load("GAMETES_Epistasis_2-Way_20atts_0.4H_EDM-1_1.tsv.gz")
    assert set(method(2).fit(X, y).get_feature_names_out()) == {"P1", "P2"}
    assert set(X.columns[method().fit(X, y).selected_[:2]]) == {"P1", "P2"}


@both
@pytest.mark.parametrize("noise", ["bits", "normal"])
def test_auto_keeps_both_halves_of_an_xor(method, noise):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(400, 52)).astype(float)
    if noise == "normal":
        X[:, 2:] = rng.standard_normal((400, 50))
    picks = method().fit(X, X[:, 0] != X[:, 1]).selected_
    assert sorted(picks[:2]) == [0, 1]
    # A false-discovery rate of 0.05 lets a third through about one time in ten.
    assert len(picks) <= 3


@both
def test_auto_finds_an_interaction_in_a_numeric_target(method):
    tables = np.random.default_rng(0).uniform(-1, 1, (10, 600, 10))
    picks = [sorted(method().fit(X, X[:, 4] * X[:, 7]).selected_[:3]) for X in tables]
    assert all({4, 7} <= set(own) for own in picks)
    assert picks.count([4, 7]) >= 8


@both
@pytest.mark.parametrize("shape", [(200, 30), (60, 2000)])
def test_auto_keeps_nothing_on_noise(method, shape):
    kept = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        y = rng.random(shape[0]) if seed % 4 == 3 else rng.integers(2, size=shape[0])
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            picks = method().fit(rng.standard_normal(shape), y).selected_
        assert len(picks) or "min_features_to_select=1" in str(caught[0].message)
        kept += len(picks) > 0
    assert kept <= 5


@both
@pytest.mark.parametrize("n_samples", [None, 80])
@pytest.mark.parametrize("labels", [list("abc"), [0.5, 1.5, 4.0]])
def test_row_order_changes_neither_weights_nor_pvalues(method, n_samples, labels):
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=(200, 8))
    y = np.array(labels)[codes[:, 0]]
    for X in (pd.DataFrame(codes % 2), pd.DataFrame(np.array(list("xyz"))[codes])):
        selector = method(n_samples=n_samples, min_features_to_select=1)
        forward = selector.fit(X, y).scores_, selector.pvalues_
        backward = selector.fit(X[::-1], y[::-1]).scores_, selector.pvalues_
        assert_allclose(forward, backward, atol=1e-12)


@both
def test_threads_change_no_bit(method):
    X, y = signal(3000, 70)
    assert_array_equal(scores(method, X, y, n_jobs=1), scores(method, X, y, n_jobs=2))


@pytest.mark.parametrize("level", ["avx2", "portable"])
def test_every_instruction_set_equals_the_definitions(level):
    script = """
import numpy as np, fewer, naive_neighbors as naive
y = np.arange(150) % 3
for kind in ("wide", "genotypes", "gaps"):
    X, categorical = naive.mixed(kind)
    for method, oracle in [(fewer.ReliefF, naive.relieff), (fewer.MultiSURF, naive.multisurf)]:
        found = method(1, categorical_features=list(categorical)).fit(X, y).scores_
        np.testing.assert_allclose(found, oracle(X, y, categorical=categorical), atol=1e-11)
"""
    environment = os.environ | {"FEWER_SIMD": level}
    subprocess.run(
        [sys.executable, "-c", script], env=environment, cwd=Path(__file__).parent, check=True
    )


@both
def test_a_sample_estimates_the_weights_and_follows_its_seed(method):
    X, y = signal(2000, 10)
    sampled = scores(method, X, y, n_samples=500, random_state=1)
    assert_allclose(sampled, scores(method, X, y), atol=0.01)
    assert_array_equal(sampled, scores(method, X, y, n_samples=500, random_state=1))
    assert (sampled != scores(method, X, y, n_samples=500, random_state=2)).all()
    assert_array_equal(scores(method, X, y, n_samples=10**9), scores(method, X, y))


@both
def test_offsets_and_extreme_scales_change_nothing(method):
    X, y = signal(200, 6)
    X = (X * 64).round()
    for changed in (X + 1e12, X * 2.0**1015, X * 2.0**-1060, X.astype(np.float32) + 1e6):
        assert_allclose(scores(method, changed, y), scores(method, X, y), atol=1e-12)


@both
def test_guards_and_forced_columns_hold(method):
    X, y = signal(300, 6)
    frame = pd.DataFrame(X, columns=list("abcdef"))
    frame = frame.assign(id=[f"r{i}" for i in range(300)], same=1.0, copy=frame["a"], bad=np.inf)
    selector = method(4, include=["f"], exclude=["bad"]).fit(frame, y)
    assert selector.selected_[0] == 5
    reasons = selector.report().to_dict()["reason"]
    assert reasons[6:] == ["identifier", "constant", "duplicate", "excluded"]
    assert selector.scores_[7] == 0
    with pytest.raises(ValueError, match="'bad' contains infinity"):
        method().fit(frame, y)


def test_few_rows_give_the_neighbours_there_are():
    X, y = np.array([[0.0, 1], [1, 5], [4, 2], [6, 3]]), np.array([0, 0, 1, 1])
    for k in (5, 2**62):
        assert_allclose(scores(fewer.ReliefF, X, y, n_neighbors=k), naive.relieff(X, y, 5))


@pytest.mark.parametrize(
    "method", [fewer.ReliefF, fewer.MultiSURF, fewer.LaplacianScore, fewer.EntropyRank]
)
def test_a_job_of_hours_is_refused_and_the_error_names_the_mend(method):
    X = np.arange(5, 8_000_005, dtype=np.float32)[:, None]
    with pytest.raises(ValueError, match="n_samples"):
        method(1).fit(X, np.arange(X.shape[0]) % 2)


@pytest.mark.parametrize("params", [{"n_neighbors": 0}, {"n_neighbors": 1.5}, {"n_samples": 0}])
def test_bad_parameters_are_named(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        fewer.ReliefF(**params).fit(*signal())
