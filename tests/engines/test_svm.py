import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import bundled, mask_of, mixed_tables, random_masks, table
from hypothesis import given
from sklearn.compose import make_column_transformer
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from fsbench import Scorer
from fsbench.data import catalogue
from fsbench.engines.estimator import Estimator
from fsbench.engines.svm import rbf
from fsbench.engines.svm.machine import SupportVectorMachine

LOGGED = list(
    csv.DictReader(Path(__file__).with_name("abc-logged-scores.csv").read_text().splitlines())
)


def numbered(data):
    """A tied vote goes to the first class, which for SVC is the first in sorted order."""
    return replace(data, classes=tuple(map(str, range(len(data.classes)))))


def disagreement(data, masks, **options):
    """The share of predictions that differ from SVC's, which `cache_size` forces into use."""
    data = numbered(data)
    fast, plain = Scorer(data, "svm", **options), Scorer(data, "svm", cache_size=200, **options)
    assert isinstance(fast.engine, SupportVectorMachine) and isinstance(plain.engine, Estimator)
    return np.mean([fast.predict(mask) != plain.predict(mask) for mask in masks])


@pytest.mark.parametrize("logged", LOGGED, ids=lambda row: f"{row['dataset']}-{row['method']}")
def test_the_abc_papers_logged_subsets(logged):
    data = bundled(logged["dataset"])
    scale = "none" if logged["scaling"] == "raw" else "zscore"
    mask = mask_of(logged["features_1based"].split(), data.n_features)
    (accuracy,) = Scorer(data, "svm", scale=scale, nominal="ordinal").accuracy(mask)
    expected = round(float(logged["reference_pct"]) / 100 * data.n_rows)
    assert abs(round(accuracy * data.n_rows) - expected) <= 1


@pytest.mark.parametrize(
    "options", [{}, {"scale": "none", "nominal": "ordinal"}], ids=["default", "raw"]
)
@pytest.mark.parametrize("name", catalogue.names())
def test_predictions_agree_with_svc(name, options):
    data = bundled(name)
    masks = random_masks(min(60, -(-4000 // data.n_rows)), data.n_features)
    assert disagreement(data, masks, **options) <= 0.001


@pytest.mark.parametrize(
    "options",
    [
        {"C": 0.01},
        {"C": 100},
        {"C": 8, "gamma": 0.01},
        {"gamma": 10},
        {"scale": "minmax"},
        {"folds": 3},
        {"bins": 4},
    ],
)
def test_other_settings_agree_with_svc(options):
    assert disagreement(bundled("glass"), random_masks(20, 9), **options) <= 0.001


def test_one_hot_is_one_feature_to_gamma():
    data = bundled("credit")
    mask = mask_of([1, 2, 3, 4, 12], data.n_features)
    X, nominal = data.X[:, mask], data.n_categories[mask] > 0
    encoded = make_column_transformer(
        (OneHotEncoder(sparse_output=False), nominal), remainder="passthrough"
    ).fit_transform(X)
    scorer = Scorer(data, "svm", scale="none")
    expected = cross_val_predict(SVC(gamma=1 / 5), encoded, data.y, cv=scorer.splits)
    assert (scorer.predict(mask) != expected).mean() <= 0.001


def test_large_values_that_lie_close_together_stay_apart():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    X = 1e9 * rng.integers(3, size=(300, 1)) + rng.normal(size=(300, 1)) + 2 * y[:, None]
    near = table(X - 1e9 * (X / 1e9).round() + 100 * (X / 1e9).round(), y)  # The same kernel.
    expected = Scorer(near, "svm", scale="none", cache_size=200).predict([True])
    assert (Scorer(table(X, y), "svm", scale="none").predict([True]) == expected).all()


@given(mixed_tables())
def test_a_held_out_test_agrees_with_svc(data):
    held_out = np.arange(data.n_rows) % 4 == 0
    masks = random_masks(4, data.n_features)
    # Tiny nominal tables have rows exactly on the boundary, which either solver may tip.
    assert disagreement(data, masks, held_out=held_out, C=0.7) <= 0.05


def test_a_score_does_not_depend_on_the_subsets_before_it():
    scorer, masks = Scorer(bundled("autos")), random_masks(30, 25)
    forwards = scorer.accuracy(masks)
    Scorer(bundled("wq")).accuracy(np.ones(38, bool))
    assert (scorer.accuracy(masks[::-1])[::-1] == forwards).all()


def test_a_kernel_matrix_that_does_not_fit_changes_nothing(monkeypatch):
    scorer, masks = Scorer(bundled("glass")), random_masks(5, 9)
    whole = [scorer.predict(mask) for mask in masks]
    monkeypatch.setattr(rbf, "CACHE_BYTES", 1)
    assert len(rbf.row_cache(256)) == 3
    assert np.array_equal([scorer.predict(mask) for mask in masks], whole)


@pytest.mark.parametrize("class_weight", [None, "balanced", "by label"])
@pytest.mark.parametrize("name", ["hepatitis", "glass"])
def test_scores_and_class_weights_agree_with_svc(name, class_weight):
    data = numbered(bundled(name))
    weights = {data.classes[0]: 3, data.classes[1]: 0.5}
    options = {"class_weight": weights if class_weight == "by label" else class_weight, "tol": 1e-5}
    fast, plain = Scorer(data, "svm", **options), Scorer(data, "svm", cache_size=200, **options)
    assert isinstance(fast.engine, SupportVectorMachine)
    for mask in random_masks(4, data.n_features):
        ours, theirs = fast.decide(mask), plain.decide(mask)
        assert (ours.predicted == theirs.predicted).all()
        assert (ours.predicted == fast.predict(mask)).all()
        assert np.mean(abs(ours.scores - theirs.scores) > 1e-3) <= 0.002
