import os
from dataclasses import replace

import numpy as np
import pytest
from helpers import bundled, random_masks, table
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from fsbench import FsbenchError, Scorer

FAST = ["svm", "nb", "knn"]


@pytest.mark.parametrize("classifier", FAST)
@pytest.mark.parametrize("name", ["wq", "autos", "labor"])
def test_both_metrics_follow_from_the_predictions(name, classifier):
    data = bundled(name)
    scorer, masks = Scorer(data, classifier), random_masks(5, data.n_features)
    predictions = [scorer.predict(mask) for mask in masks]
    assert scorer.accuracy(masks).tolist() == [(each == data.y).mean() for each in predictions]
    expected = [balanced_accuracy_score(data.y, each) for each in predictions]
    assert scorer.balanced_accuracy(masks) == pytest.approx(expected, abs=1e-11)


def test_any_classifier_by_import_path():
    data = bundled("glass")
    scorer = Scorer(data, "sklearn.tree.DecisionTreeClassifier", scale="none", max_depth=3)
    model = DecisionTreeClassifier(max_depth=3, random_state=0)
    expected = cross_val_predict(model, data.X, data.y, cv=scorer.splits)
    assert (scorer.predict(np.ones(9, bool)) == expected).all()


@pytest.mark.parametrize("classifier", [*FAST, "sklearn.linear_model.LogisticRegression"])
def test_constant_and_empty_columns_are_harmless(classifier, recwarn):
    y = np.arange(40) % 2
    scorer = Scorer(table(np.c_[np.full(40, 0.1), np.full(40, np.nan), y], y), classifier)
    assert scorer.accuracy([[1, 0, 0], [0, 1, 0], [1, 1, 1]]).tolist() == [0.5, 0.5, 1]
    assert not recwarn.list


@pytest.mark.parametrize("classifier", FAST)
def test_a_held_out_row_is_predicted_without_its_label_or_its_neighbours_in_the_test(classifier):
    data, held_out = bundled("heart-c"), np.arange(303) < 30
    X, y = data.X.copy(), data.y.copy()
    X[1:30], y[:30] = X[100:129] * np.where(data.n_categories, 1, 50), 1 - y[:30]
    for mask in random_masks(20, 13):
        first, second = (
            Scorer(each, classifier, held_out=held_out, bins=5 * (classifier == "nb")).predict(
                mask
            )[0]
            for each in (data, replace(data, X=X, y=y))
        )
        assert first == second


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: Scorer(data, "smv"), "Did you mean 'svm'"),
        (lambda data: Scorer(data, scale="z-score"), "Did you mean 'zscore'"),
        (lambda data: Scorer(data, C=-1), "C = -1"),
        (lambda data: Scorer(data, gama=1), "Did you mean 'gamma'"),
        (lambda data: Scorer(data, "nb", alpha=1), "alpha"),
        (lambda data: Scorer(data, "sklearn.svm.SVR"), "not a scikit-learn classifier"),
        (lambda data: Scorer(data, "sklearn.nothing.Here"), "Cannot import"),
        (lambda data: Scorer(data, "knn", n_neighbors=140), "135 rows"),
        (lambda data: Scorer(data, folds=151), "150 rows into 151 folds"),
        (lambda data: Scorer(data).accuracy([[0, 0, 0, 0]]), "empty subset"),
        (lambda data: Scorer(data).accuracy([[0, 1, 2, 3]]), "not indices"),
        (lambda data: Scorer(data).accuracy([[True] * 5]), r"shape \(k, 4\)"),
        (lambda data: Scorer(data.take(np.arange(50_001) % 150)), "at most 50,000"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(FsbenchError, match=message):
        call(bundled("iris"))


def test_a_cpu_without_vector_units_gives_the_same_predictions(tmp_path, python_script):
    script = (
        "import fsbench, numpy as np; data = fsbench.load_dataset('autos');"
        "masks = np.random.default_rng(0).random((40, 25)) < 0.5;"
        f"print([fsbench.Scorer(data, each).accuracy(masks).tolist() for each in {FAST}])"
    )
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    native, generic = (python_script(script, env=env).stdout for env in (os.environ, plain))
    assert native == generic
