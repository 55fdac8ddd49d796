"""fewer.info against SciPy, scikit-learn and the identities of information theory."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.metrics import mutual_info_score

import naive
from fewer import info
from tables import discrete


@pytest.mark.parametrize("levels", [[2, 3, 4], [40, 300, 7]])
def test_measures_equal_the_naive_ones(levels):
    x, y, z = discrete(500, levels)[0].T
    shared = mutual_info_score(x, y) / np.log(2)
    assert info.entropy(x) == pytest.approx(naive.entropy(x))
    assert info.entropy(np.c_[x, y, z]) == pytest.approx(naive.entropy(x, y, z))
    assert info.conditional_entropy(x, y) == pytest.approx(naive.entropy(x) - shared)
    assert info.mutual_information(x, y.astype(str)) == pytest.approx(shared)
    assert info.conditional_mutual_information(x, y, z) == pytest.approx(naive.information(x, y, z))
    total = naive.entropy(x) + naive.entropy(y)
    assert info.symmetric_uncertainty(pd.Series(x), list(y)) == pytest.approx(2 * shared / total)


def test_the_chain_rule_holds():
    X, y = discrete(300, [3, 4])
    parts = (
        info.mutual_information(X[:, 0], y),
        info.conditional_mutual_information(X[:, 1], y, X[:, 0]),
    )
    assert info.mutual_information(X, y) == pytest.approx(sum(parts))


def test_constants_and_independent_columns_give_exactly_zero():
    assert info.entropy([7] * 9) == info.symmetric_uncertainty([7] * 9, [1] * 9) == 0
    assert info.mutual_information([0, 1, 2] * 7, np.repeat(range(7), 3)) == 0


def test_frequencies_are_repeats_and_so_are_weights_in_a_plain_measure():
    weighted = info.mutual_information([0, 1, 1, 0], [0, 0, 1, 1], frequency=[2, 1, 1, 0])
    assert weighted == info.mutual_information([0, 0, 1, 1], [0, 0, 0, 1])
    scaled = info.mutual_information([0, 1, 1, 0], [0, 0, 1, 1], sample_weight=[0.2, 0.1, 0.1, 0])
    assert scaled == pytest.approx(weighted, abs=1e-12)


def test_continuous_values_need_bins():
    x = np.linspace(0, 1, 40)
    with pytest.raises(ValueError, match="'y' is continuous.*n_bins"):
        info.mutual_information(x > 0.5, x)
    assert info.entropy(x, n_bins=4) == 2


def test_variables_must_be_equally_long():
    with pytest.raises(ValueError, match="equally long"):
        info.mutual_information([1, 2], [1, 2, 3])


def test_divergence_of_samples_and_of_probabilities():
    exact = stats.entropy([2, 1], [1, 4], base=2)
    assert info.kl_divergence(list("aab"), list("bbabb")) == pytest.approx(exact)
    assert info.kl_divergence([2 / 3, 1 / 3], [0.2, 0.8]) == pytest.approx(exact)
    assert info.kl_divergence([0, 1], [1, 1]) == np.inf


@pytest.mark.parametrize(
    "measure", [info.mutual_information, info.symmetric_uncertainty, info.conditional_entropy]
)
@pytest.mark.parametrize("container", [np.asarray, sparse.csc_array])
def test_pairwise_equals_each_pair(measure, container):
    X = discrete(300, [1, 2, 3, 50, 4, 9, 2, 2, 5, 280])[0]
    each = [[measure(a, b) for b in X.T] for a in X.T]
    np.testing.assert_allclose(info.pairwise(container(X), measure), each, atol=1e-12)


def test_huge_codes_and_close_times_are_taken_as_they_are():
    assert info.entropy([0, 1, 2**60, 2**60 + 1]) == 2
    assert info.entropy(np.arange(4).astype("M8[ms]")) == 2


def test_what_is_not_a_column_is_refused():
    with pytest.raises(ValueError, match="x should be a 1d array"):
        info.entropy(3)
