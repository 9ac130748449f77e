"""k-NN and the fuzzy-rough merit, which share one neighbour search."""

import numpy as np
import pytest
from helpers import bundled, mask_of, mixed_tables, random_masks, table
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from fsbench import Scorer
from fsbench.data.preprocessing import filled
from fsbench.engines.neighbours.fuzzy_rough import FuzzyRough
from fsbench.engines.neighbours.search import Neighbours


@pytest.mark.parametrize("k", [1, 5, 8])
@pytest.mark.parametrize("name", ["sonar", "wdbc", "musk1", "colon", "wq", "credit"])
def test_predictions_agree_with_scikit_learn(name, k):
    data = bundled(name)
    fast = Scorer(data, "knn", n_neighbors=k)
    plain = Scorer(data, KNeighborsClassifier(k))
    masks = random_masks(4, data.n_features) | (data.n_categories == 0) * (name == "credit")
    assert np.mean([fast.predict(mask) != plain.predict(mask) for mask in masks]) <= 0.001


@given(st.integers(0, 2**32), st.integers(12, 300), st.integers(1, 5), st.integers(1, 6))
def test_the_nearest_are_found_among_many_ties(seed, rows, features, k):
    rng = np.random.default_rng(seed)
    points, group = rng.integers(5, size=(rows, features)) * 1.0, np.arange(rows) % 4
    one_hot = rng.random(features) < 0.3
    gaps = (points[:, None] - points) ** 2
    distances = np.where(one_hot, 2 * (gaps > 0), gaps).sum(axis=2)
    distances[group[:, None] == group] = np.inf
    search = Neighbours(points, one_hot, group, squared=True)
    found, nearest = search.find(np.ones(features, bool), k, np.full(rows, np.inf))
    assert (np.sort(distances)[:, :k] == found.T).all()
    assert (np.take_along_axis(distances, nearest.T, axis=1) == found.T).all()
    assert all(len(set(row)) == k for row in nearest.T)


def test_ties_do_not_favour_the_class_that_comes_first_in_the_file():
    data = table(np.zeros((400, 1)), (np.arange(400) >= 40).astype(int))
    assert Scorer(data, "knn").accuracy([True]) == 0.9


@given(mixed_tables())
def test_the_fuzzy_rough_merit_follows_its_definition(data):
    X = filled(data, np.ones(data.n_rows, bool))

    def g(mask):
        distance = sum(
            cdist(X[:, [f]], X[:, [f]], "hamming")
            if data.categories[f]
            else np.minimum(1, cdist(X[:, [f]], X[:, [f]]) / X[:, f].std(ddof=1))
            for f in np.flatnonzero(mask)
        )
        return np.where(data.y[:, None] != data.y, distance, 1).clip(max=1).min(axis=1).mean()

    masks, whole = random_masks(3, data.n_features), g(np.ones(data.n_features))
    expected = [min(1, g(mask) / whole) if whole else 1 for mask in masks]
    assert FuzzyRough(data).merit(masks) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "features", "merit"),
    [
        ("autos", "1 4 5 9 12 19 21 22", 1),
        ("heart-c", "1 3 4 5 8 11 12", 1),
        ("labor", "2 6 9 10 12", 1),
        ("segment", "1 2 6 7 8 9 10 11 12 13 14 15 16 17 18 19", 1),
        ("segment", "1 2 4 5 6 7 8 10 11 12 13 14 15 16 17 18 19", 0.99992),
    ],
)
def test_the_merit_of_the_abc_papers_logged_subsets(name, features, merit):
    data = bundled(name)
    (found,) = FuzzyRough(data).merit(mask_of(features.split(), data.n_features)[None])
    assert round(found, 5) == merit
