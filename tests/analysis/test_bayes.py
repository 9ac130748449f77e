import baycomp
import numpy as np
import pytest
from analysis.made_up import drawn, evidence, record, results
from hypothesis import given
from hypothesis import strategies as st

from fsbench.analysis.bayes import CHANCES, correlated_t
from fsbench.analysis.pairs import seen_from_both_sides


def compared(study, metric="test_accuracy", **question):
    (comparison,) = evidence(study, metrics=[metric], **question).answers()
    return comparison


def scores(study, selector):
    return np.array([each.test_accuracy for each in study.records if each.selector == selector])


@pytest.mark.parametrize("test", ["auto", "wilcoxon"])
@pytest.mark.parametrize("rope", [0.01, 0.03])
def test_the_correlated_t_test_is_baycomps(rope, test):
    study = drawn(runs=30)
    for pair in compared(study, rope=rope, test=test).pairs.to_dict("records"):
        a, b = scores(study, pair["a"]), scores(study, pair["b"])
        expected = baycomp.two_on_single(a, b, rope, runs=3)
        assert [pair[name] for name in CHANCES] == pytest.approx(expected)


def test_the_signed_rank_test_is_baycomps():
    comparison = compared(drawn([f"set{number}" for number in range(8)], "ab", step=0.012))
    means = comparison.summary.pivot(index="dataset", columns="selector", values="mean")
    a, b = means.to_numpy().T
    expected = baycomp.SignedRankTest.probs(a, b, 0.01, nsamples=20_000, random_state=1)
    assert sorted(expected)[1] > 0.05
    assert comparison.ranking.pairs[CHANCES].iloc[0].tolist() == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(("datasets", "verdict"), [(4, "undecided"), (5, "worse")])
def test_a_few_data_sets_give_no_verdict(datasets, verdict):
    pairs = compared(drawn(list("vwxyz")[:datasets], "ab", step=0.1)).ranking.pairs
    assert pairs["bayes"].tolist() == [verdict] and pairs["p_worse"][0] > 0.95


@pytest.mark.parametrize(
    ("gap", "runs", "verdict"),
    [(0, 10, "equivalent"), (0.005, 10, "equivalent"), (0.05, 10, "better"), (0.05, 3, "")],
)
def test_a_constant_gap_is_believed_only_from_enough_runs(gap, runs, verdict):
    records = [
        record(label, run, test_accuracy=0.5 + run / 100 + lead)
        for label, lead in [("a", gap), ("b", 0)]
        for run in range(runs)
    ]
    assert compared(results(records)).pairs["bayes"].tolist() == [verdict]


def test_better_follows_the_measures_direction_and_the_side_seen_from():
    study = drawn(selectors="ab", step=0.1)
    for metric in ("test_accuracy", "fitness"):
        both = seen_from_both_sides(compared(study, metric).pairs).set_index("a")
        assert both["bayes"].to_dict() == {"a": "worse", "b": "better"}
        assert both["p_better"]["b"] == both["p_worse"]["a"] > 0.95
    assert compared(study, "n_features").pairs["bayes"].tolist() == [""]


@pytest.mark.parametrize("unit", [1e-3, 1e6])
def test_errors_are_equivalent_within_a_share_of_themselves(unit):
    records = [
        record(label, run, dataset=name, test_accuracy=unit * size * (error + run % 3 * noise))
        for name, size in zip("vwxyz", [1, 2, 30, 400, 5000], strict=True)
        for label, error, noise in [("a", 1, 0), ("b", 1.002, 0.001), ("c", 1.1, 0.001)]
        for run in range(10)
    ]
    study = results(records, metric="rmse")
    comparison = compared(study, "test_rmse", control="a")
    assert comparison.pairs["bayes"].tolist() == ["equivalent", "worse"] * 5
    assert comparison.ranking.pairs["bayes"].tolist() == ["equivalent", "worse"]


@given(st.floats(-1, 1), st.floats(0, 1), st.integers(1, 99), st.floats(1e-4, 0.5))
def test_the_chances_sum_to_one_and_mirror(lead, error, freedom, rope):
    found = correlated_t(np.array([lead, -lead]), np.full(2, error), np.full(2, freedom), rope)
    assert (found >= 0).all() and found.sum(axis=1) == pytest.approx(1)
    assert found[0] == pytest.approx(found[1, ::-1])
