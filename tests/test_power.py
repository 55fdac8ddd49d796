"""What "auto" must see, what it must not fill up with, and the reasons that it gives."""

import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.linear_model import Ridge

import fewer

pytestmark = pytest.mark.filterwarnings("ignore:.*found nothing")

PRUNERS = [fewer.AutoSelector(), fewer.MRMR(), fewer.CMIM(), fewer.FCBF(), fewer.CFS()]


def picks(selector, X, y):
    return set(clone(selector).fit(X, y).selected_.tolist())


def families(rng, n_rows=20_000, size=8):
    """Six drivers of falling strength, each seen in ``size`` near-copies side by side."""
    drivers = rng.normal(size=(n_rows, 6))
    X = np.exp(drivers.repeat(size, axis=1) + 0.25 * rng.normal(size=(n_rows, 6 * size)))
    return X, drivers @ np.linspace(0.8, 0.25, 6) + rng.logistic(size=n_rows) > 3


@pytest.mark.parametrize("selector", PRUNERS[:3], ids=repr)
def test_many_independent_causes_all_stay(selector):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 120))
    found = picks(selector, X, X[:, :60].sum(axis=1) + 6 * rng.normal(size=12_000))
    assert found >= set(range(60))
    assert len(found) <= 67


@pytest.mark.parametrize("selector", PRUNERS, ids=repr)
def test_copies_of_a_cause_let_no_more_noise_through(selector):
    shares = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(700, 160))
        y = X[:, 0] + rng.normal(size=700)
        X[:, 1:60] = X[:, :1] + 0.2 * X[:, 1:60]
        shares.append(np.mean(clone(selector).fit(X, y).selected_ >= 60))
    assert np.mean(shares) <= 0.08


def test_a_count_goes_to_drivers_before_their_copies():
    X, y = families(np.random.default_rng(0))
    assert {j // 8 for j in picks(fewer.AutoSelector(6), X, y)} == set(range(6))


@pytest.mark.parametrize("selector", PRUNERS, ids=repr)
def test_a_redundant_column_names_a_pick_of_its_own_family(selector):
    X, y = families(np.random.default_rng(0))
    fitted = clone(selector).fit(X, y)
    report = fitted.report().to_dict()
    named = [(j, int(report["related_to"][j][1:])) for j in np.flatnonzero(fitted._related >= 0)]
    assert len(named) >= 20
    assert all(j // 8 == pick // 8 and fitted.support_[pick] for j, pick in named)


def test_mrmr_does_not_fill_up_with_copies():
    assert len(picks(fewer.MRMR(), *families(np.random.default_rng(0)))) <= 8


def test_near_copies_vote_together_and_one_of_them_stays():
    stable = fewer.StabilitySelector(fewer.CMIM(), n_subsamples=20, random_state=0)
    stable.fit(*families(np.random.default_rng(0)))
    assert sorted(stable.selected_ // 8) == list(range(6))
    assert stable.report().to_dict()["reason"][:8].count("redundant") == 7


def test_close_columns_whose_difference_matters_both_stay():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 6))
    X[:, 1] = X[:, 0] + 0.4 * X[:, 1]
    y = 2.3 * X[:, 1] - 2 * X[:, 0] + 0.3 * rng.normal(size=3000)
    stable = fewer.StabilitySelector(fewer.AutoSelector(), n_subsamples=10, random_state=0)
    assert picks(stable, X, y) == {0, 1}


@pytest.mark.parametrize("selector", [*PRUNERS, fewer.Ranker()], ids=repr)
def test_special_codes_amid_amounts_are_seen(selector):
    rng = np.random.default_rng(0)
    X, kind = rng.normal(100, 10, (4000, 8)), rng.choice(3, 4000, p=[0.94, 0.03, 0.03])
    X[:, 2] = np.choose(kind, [X[:, 2], 998, 999])
    assert 2 in picks(selector, X, rng.random(4000) < np.array([0.5, 0.1, 0.9])[kind])


@pytest.mark.parametrize("sign", [1, -1])
def test_an_effect_in_a_tail_is_seen(sign):
    rng = np.random.default_rng(0)
    X = rng.exponential(size=(8000, 12))
    y = (rng.random(8000) < 0.15) | (stats.rankdata(-X[:, 5]) <= 25)
    assert 5 in picks(fewer.AutoSelector(), sign * X, y)


@pytest.mark.parametrize("selector", [fewer.AutoSelector(), fewer.Ranker("f_test")], ids=repr)
@pytest.mark.filterwarnings("ignore::fewer.LeakageWarning")
@pytest.mark.parametrize(("n_rows", "n_cases"), [(14, 7), (600, 4)])
def test_a_plain_marker_of_a_few_rows_is_seen(selector, n_rows, n_cases):
    X, y = np.random.default_rng(0).normal(size=(n_rows, 500)), np.arange(n_rows) < n_cases
    X[y, 3] += 12
    assert 3 in picks(selector, X, y)


def test_the_gate_has_nearly_the_power_of_the_t_test():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 20_000)), rng.permutation(80) < 40
    X[y, :1000] += 0.8
    theirs = stats.false_discovery_control(stats.ttest_ind(X[y], X[~y]).pvalue) <= 0.05
    assert fewer.Ranker().fit(X, y).support_[:1000].sum() >= 0.7 * theirs[:1000].sum()


def test_a_criterion_is_tested_for_what_it_scores():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 30)), rng.random(400) < 0.5
    X[:, 1] *= 1 + y
    X[:, 2] += 0.6 * y
    assert picks(fewer.Ranker("kl_divergence"), X, y) == {1, 2}
    assert picks(fewer.Ranker("knn_mutual_info"), X, y) == {1, 2}
    assert picks(fewer.Ranker("t_test"), X, y) == {2}


def test_a_small_class_lets_no_noise_pass_welchs_test_or_lead_a_score():
    rng = np.random.default_rng(0)
    X, y = (rng.random((300, 1500)) < 0.2).astype(float), rng.permutation(300) < 8
    assert not picks(fewer.Ranker("t_test"), X, y)
    assert not picks(fewer.Ranker("t_test"), rng.normal(size=(300, 500)), np.arange(300) < 3)
    X[:, 0] = rng.normal(size=300) + 3 * y
    assert picks(fewer.Ranker("kl_divergence", n_features_to_select=1), X, y) == {0}


@pytest.mark.parametrize("method", [fewer.ReliefF, fewer.MultiSURF])
def test_relief_keeps_a_strong_flag_alone_wherever_it_stands(method):
    rng, alone = np.random.default_rng(0), 0
    for y in rng.random((12, 300)) < 0.5:
        X = np.c_[y ^ (rng.random(300) < 0.1), rng.normal(size=(300, 5))]
        forward, backward = method().fit(X, y), method().fit(X[:, ::-1], y)
        assert forward.support_[0]
        np.testing.assert_allclose(forward.pvalues_, backward.pvalues_[::-1])
        alone += len(forward.selected_) == 1
    assert alone >= 9


def test_a_flag_that_finds_all_of_a_rare_class_is_a_leak():
    rng = np.random.default_rng(0)
    y = rng.random(20_000) < 0.02
    X = np.c_[rng.normal(size=20_000) + y, y | (rng.random(20_000) < 0.01)]
    with pytest.warns(fewer.LeakageWarning):
        assert fewer.AutoSelector().fit(X, y).leaks_ == [1]


@pytest.mark.parametrize("selector", [fewer.SFS(Ridge()), fewer.RFE()], ids=repr)
def test_a_model_calls_noise_not_needed(selector):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 5))
    report = clone(selector).fit(X, X[:, 0] + 0.1 * rng.normal(size=300)).report()
    assert report.to_dict()["reason"] == ["selected"] + ["not_needed"] * 4


def test_a_partial_scan_of_pairs_is_reported():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(300, 20_000), dtype=np.int8)
    selector = fewer.AutoSelector().fit(X, X[:, 0] + X[:, 1] + X[:, 2] > 1)
    assert selector.stop_reason_ == "max_pairs"
    assert "Not every pair was scanned" in str(selector.report())
