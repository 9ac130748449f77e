import csv
import os
import pickle
import signal
import time
import tracemalloc
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from helpers import bundled, mask_of, mixed_tables, random_masks, table, until
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, _libsvm

from fsbench import Scorer
from fsbench.engines.engine import TRAIN_ONLY, Problem
from fsbench.engines.estimator import Estimator
from fsbench.engines.svm import machine, rbf
from fsbench.engines.svm.machine import SupportVectorMachine
from fsbench.reading import catalogue

CLASSIFIED = [name for name in catalogue.names() if name not in catalogue.suites()["regression"]]
LOGGED = list(
    csv.DictReader(Path(__file__).with_name("abc-logged-scores.csv").read_text().splitlines())
)


def numbered(data):
    """A tied vote goes to the first class, which for SVC is the first in sorted order."""
    return replace(data, classes=tuple(map(str, range(len(data.classes)))))


def svc_predictions(problem, mask, C=1, gamma=None):
    """By SVC's own solver. Its checks, and a kernel for each fold, would take most of the time."""
    X, y = np.ascontiguousarray(problem.encoded(problem.points(), mask)), 1.0 * problem.data.y
    gamma, is_small, predicted = gamma or 1 / mask.sum(), len(y) < 3000, np.empty(len(y))
    K = rbf_kernel(X, gamma=gamma) if is_small else None
    kernel = {"kernel": "precomputed" if is_small else "rbf", "gamma": gamma}
    _libsvm.set_verbosity_wrap(0)
    for train, test in problem.splits:
        rows = K.take(train, axis=1) if is_small else X
        model = _libsvm.fit(rows[train], y[train], C=C, **kernel)
        places = _libsvm.predict(rows[test], *model[:7], **kernel)
        predicted[test] = np.unique(y[train])[places.astype(int)]
    return predicted[problem.tested]


def disagreement(data, masks, **options):
    """The share of predictions that differ from SVC's."""
    engine = Scorer(data, "svm", **options).engine
    assert isinstance(engine, SupportVectorMachine)
    svc = partial(svc_predictions, **{key: options[key] for key in {"C", "gamma"} & {*options}})
    return np.mean([engine.predict(mask) != svc(engine.problem, mask) for mask in masks])


def test_the_short_cut_to_svc_gives_what_svc_gives():
    data, options = numbered(bundled("autos")), {"folds": 3, "C": 5}
    plain = Scorer(data, "svm", cache_size=200, **options)  # Which the compiled engine lacks.
    assert isinstance(plain.engine, Estimator)
    for mask in random_masks(3, data.n_features):
        assert (svc_predictions(plain.engine.problem, mask, C=5) == plain.predict(mask)).all()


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
@pytest.mark.parametrize("name", CLASSIFIED)
def test_predictions_agree_with_svc(name, options):
    data = bundled(name)
    masks = random_masks(min(60, -(-4000 // data.n_rows)), data.n_features)
    # Any number of folds predicts each row once, and SVC takes far longer for ten.
    folds = 10 if data.X.size < 5000 else 3
    assert disagreement(data, masks, folds=folds, **options) <= 0.001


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


@pytest.mark.parametrize("C", [1, 100])
@pytest.mark.parametrize("name", ["glass", "heart-c"])
def test_a_small_cache_and_short_slices_change_nothing(name, C, monkeypatch):
    data = bundled(name)
    masks = random_masks(3, data.n_features)
    whole = list(map(Scorer(data, C=C).decide, masks))
    monkeypatch.setattr(rbf, "CACHE_BYTES", 1)
    monkeypatch.setattr(machine, "SLICE", 1)
    for ours, expected in zip(map(Scorer(data, C=C).decide, masks), whole, strict=True):
        assert np.array_equal(ours.predicted, expected.predicted)
        assert np.array_equal(ours.scores, expected.scores)


def test_the_kernel_cache_goes_with_its_scorer():
    Scorer(bundled("iris")).accuracy(np.ones(4, bool))  # Compiles.
    data, matrix = bundled("segment"), 4 * 2310**2
    tracemalloc.start()
    try:
        first, second = Scorer(data), Scorer(data, C=2)
        first.accuracy(np.ones(19, bool))
        second.accuracy(np.ones(19, bool))
        assert matrix < tracemalloc.get_traced_memory()[0] < 3 * matrix
        del second
        assert tracemalloc.get_traced_memory()[0] < matrix / 4
    finally:
        tracemalloc.stop()


def test_a_copy_does_not_lean_on_the_original():
    scorer, masks = Scorer(bundled("glass")), random_masks(3, 9)
    expected, copy = scorer.accuracy(masks), pickle.loads(pickle.dumps(scorer))
    scorer.engine._points.values[:] = 0
    assert (copy.accuracy(masks) == expected).all()


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize(
    "scorer",
    [
        "Scorer(load_dataset('diabetes'), C=1e9, gamma=0.01)",  # In libsvm.
        "Scorer(load_dataset((random((20_000, 8)), random(20_000) < 0.5)), C=1000, gamma=1)",
    ],
)
def test_ctrl_c_ends_a_long_solve(scorer, launcher, tmp_path):
    script = f"""
from numpy.random import random
from fsbench import Scorer, load_dataset
import signal, sklearn.svm
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.
Scorer(load_dataset("iris")).accuracy([True] * 4)
scorer = {scorer}
print("solving", flush=True)
scorer.accuracy([True] * 8)
"""
    with launcher.started(["-c", script], tmp_path) as process:
        until(lambda: process.stdout == "solving\n")
        time.sleep(0.5)
        os.kill(process.pid, signal.SIGINT)
        process.wait(20)
    assert process.stderr.endswith("KeyboardInterrupt\n")


@pytest.mark.parametrize("C", [1e-9, 1e-4, 1, 1e3, 1e6, 1e11, 1e300])
@pytest.mark.parametrize("name", ["iris", "glass", "sonar"])
def test_the_whole_range_of_c_and_gamma_agrees_with_svc(name, C):
    data = bundled(name)
    everything = np.ones((1, data.n_features), bool)
    # Where libsvm is quick: beyond that, it takes minutes over classes that overlap.
    gammas = [1e-9, 1e-6, 1e-3, 0.1, 3, 1e3, 1e9] if C <= 1e6 else [0.3, 3, 1e3, 1e9]
    shares = [disagreement(data, everything, C=C, gamma=gamma, folds=3) for gamma in gammas]
    assert sum(shares) * data.n_rows <= 1


@pytest.mark.parametrize("unit", [1e-25, 1e-8, 1e8, 1e25])
def test_gamma_makes_up_for_any_unit(unit):
    glass, mask = bundled("glass"), np.ones(9, bool)
    expected = Scorer(table(glass.X, glass.y), scale="none", gamma=0.5).predict(mask)
    scorer = Scorer(table(glass.X * unit, glass.y), scale="none", gamma=0.5 / unit**2)
    assert (scorer.predict(mask) == expected).all()


def test_kernel_values_too_small_for_float32_agree_with_svc():
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    data = table(5 * (rng.normal(size=(100, 20)) + y[:, None]), y)
    assert disagreement(data, np.ones((1, 20), bool), scale="none", gamma=0.05) == 0


@pytest.mark.parametrize("tol", [1e-3, 1])
@pytest.mark.parametrize("C", [1e-6, 1e-3, 1, 1e3, 1e11])
def test_shuffled_labels_score_chance(C, tol):
    sonar, rng = bundled("sonar"), np.random.default_rng(0)
    scorers = [Scorer(table(sonar.X, rng.permutation(sonar.y)), C=C, tol=tol) for _ in range(4)]
    for metric in "balanced_accuracy", "auc":
        mean = np.mean([scorer.score(metric, np.ones(60, bool)) for scorer in scorers])
        assert abs(mean - 0.5) < 0.07


def test_a_feature_that_says_nothing_gives_equal_scores(monkeypatch):
    monkeypatch.delattr(SupportVectorMachine, "_fallback")
    data = table(np.random.default_rng(0).integers(4, size=(200, 1)), np.arange(200) % 5 // 4)
    assert Scorer(data).score("auc", [True]) == 0.5


@pytest.mark.parametrize("C", [10, 1000])
def test_a_large_c_needs_no_scikit_learn(C, monkeypatch):
    monkeypatch.delattr(SupportVectorMachine, "_fallback")
    assert disagreement(bundled("heart-c"), random_masks(6, 13), C=C) <= 0.001


@given(
    mixed_tables(), st.sampled_from([0.3, 3, 300]), st.sampled_from([None, "balanced"]), st.data()
)
def test_any_folds_give_what_each_gives_alone(data, C, class_weight, draws):
    """Uneven folds that lack classes, started from all rows, against a fresh start for each."""
    rng = np.random.default_rng(draws.draw(st.integers(0, 2**32)))
    data = table(np.nan_to_num(data.X) + rng.normal(size=data.X.shape), data.y)
    fold = np.unique(rng.geometric(0.4, data.n_rows) + data.y, return_inverse=True)[1]
    options = SupportVectorMachine.Options(C=C, class_weight=class_weight, tol=1e-5)

    def predict(fold):
        problem = Problem(data, fold, np.ones(data.n_rows, bool), "zscore", "onehot")
        return SupportVectorMachine(problem, options).predict(np.ones(data.n_features, bool))

    together = predict(fold)
    for k in range(fold.max() + 1):
        assert (together[fold == k] == predict(np.where(fold == k, 0, TRAIN_ONLY))).all()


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
