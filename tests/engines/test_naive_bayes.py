from dataclasses import replace

import numpy as np
import pytest
from helpers import bundled, mixed_tables, random_masks, table
from hypothesis import given
from scipy.stats import norm
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from fsbench import Scorer
from fsbench.data import catalogue
from fsbench.engines.bayes import naive_bayes


def priors(y):
    counts = np.unique(y, return_counts=True)[1] + 1
    return counts / counts.sum()


@pytest.mark.parametrize(
    ("name", "percent"),
    [("m-of-n", 96.10), ("vote", 89.00), ("exactly", 68.70), ("exactly2", 75.80)],
)
def test_wekas_figures_for_all_features(name, percent):
    data = bundled(name)
    assert round(100 * Scorer(data, "nb").accuracy(np.ones(data.n_features, bool))[0], 2) == percent


@pytest.mark.parametrize("name", catalogue.names())
def test_predictions_agree_with_scikit_learn(name):
    """On the features of each kind that have no gaps, which scikit-learn cannot take."""
    data = bundled(name)
    if np.isnan(data.X).any(axis=0).all():
        data = data.take(np.flatnonzero(~np.isnan(data.X[:, :5]).any(axis=1)))
    scorer, compared = Scorer(data, "nb"), 0
    usable = ~np.isnan(data.X).any(axis=0) & (np.nanstd(data.X, axis=0) > 0)
    for nominal in (False, True):
        for mask in (
            random_masks(4, data.n_features) & usable & ((data.n_categories > 0) == nominal)
        ):
            if not mask.any():
                continue
            X, predicted = data.X[:, mask], scorer.predict(mask)
            X = X if nominal else (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
            for train, test in scorer.splits:
                if nominal:
                    model = CategoricalNB(
                        class_prior=priors(data.y[train]), min_categories=data.n_categories[mask]
                    )
                else:  # scikit-learn's floor is relative to the largest variance in the fold.
                    model = GaussianNB(
                        priors=priors(data.y[train]),
                        var_smoothing=1e-9 / X[train].var(axis=0).max(),
                    )
                joint = model.fit(X[train], data.y[train]).predict_joint_log_proba(X[test])
                first_of_the_best = (joint > joint.max(axis=1, keepdims=True) - 1e-9).argmax(axis=1)
                assert (predicted[test] == model.classes_[first_of_the_best]).all()
                compared += 1
            assert scorer.accuracy(mask) == (predicted == data.y).mean()
    assert compared


def log_posterior(data, train, row, c):
    """The definition, cell by cell."""
    total = np.log((data.y[train] == c).sum() + 1) if c in data.y[train] else -np.inf
    for column, values in zip(data.X.T, data.categories, strict=True):
        known = column[train][data.y[train] == c]
        known, x = known[~np.isnan(known)], column[row]
        if np.isnan(x):
            continue
        if values:
            total += np.log(((known == x).sum() + 1) / (len(known) + len(values)))
        else:
            whole = np.where(np.isnan(column), np.nanmean(column), column).var(ddof=1)
            mean, variance = (
                (known.mean(), known.var() + 1e-9 * whole)
                if len(known)
                else (np.nanmean(column), whole)
            )
            total += norm.logpdf(x, mean, np.sqrt(variance))
    return total


@given(mixed_tables(max_features=4))
def test_gaps_and_mixed_features_follow_the_definition(data):
    scorer = Scorer(data, "nb")
    predicted = scorer.predict(np.ones(data.n_features, bool))
    for train, test in scorer.splits[:3]:
        for row in test:
            logs = [log_posterior(data, train, row, c) for c in range(len(data.classes))]
            assert logs[predicted[row]] == pytest.approx(max(logs), abs=1e-5)


def test_the_first_class_wins_a_tie_whose_factors_differ():
    # For the last row, the likelihoods are 2/12 * 9/12 in one class and 3/12 * 6/12 in the other.
    ones = [np.arange(10) < count for count in (1, 8, 2, 5)]
    X = np.r_[np.c_[ones[0], ones[1]], np.c_[ones[2], ones[3]], [[1, 1]]]
    for first in (0, 1):
        y = np.r_[np.full(10, first), np.full(10, 1 - first), 1]
        scorer = Scorer(table(X, y, [2, 2]), "nb", held_out=np.arange(21) == 20)
        assert scorer.predict([True, True]).tolist() == [0]
        assert scorer.accuracy([True, True]).tolist() == [0]


def test_units_and_column_order_do_not_matter():
    data, masks = bundled("glass"), random_masks(50, 9)
    expected = Scorer(data, "nb").accuracy(masks)
    other = replace(data, X=(data.X * 10.0 ** np.arange(-160, 200, 40))[:, ::-1])
    assert (Scorer(other, "nb").accuracy(masks[:, ::-1]) == expected).all()


def test_a_table_that_does_not_fit_changes_nothing(monkeypatch):
    data, masks = bundled("wq"), random_masks(20, 38) & (np.arange(38) != 3)
    whole = Scorer(data, "nb").balanced_accuracy(masks)
    monkeypatch.setattr(naive_bayes, "TABLE_BYTES", 0)
    monkeypatch.setattr(naive_bayes, "PIECE_BYTES", 200_000)
    scorer = Scorer(data, "nb")
    assert scorer.engine.table is None
    assert (scorer.balanced_accuracy(masks) == whole).all()
