import numpy as np
import pytest
from helpers import bundled, landscape_of, mixed_tables
from hypothesis import given
from hypothesis import strategies as st

import fsbench
from fsbench.search.single import search
from fsbench.selectors.exhaustive import Exhaustive


def optimum(data, classifier="nb", **settings):
    landscape, settings = landscape_of(data, classifier, **settings)
    return search(Exhaustive(), landscape, Exhaustive().adjust(settings), seed=0)


@pytest.mark.parametrize(
    ("name", "size_weight", "percent", "features"),
    [
        ("m-of-n", 0, 97.50, [1, 3, 5, 7, 8, 9, 11, 12]),
        ("m-of-n", 0.1, 97.10, [1, 3, 5, 7, 9, 11]),
        ("vote", 0, 95.67, [4, 8, 11]),
        ("vote", 0.1, 95.00, [4]),
        ("exactly", 0, 68.80, [1]),
        ("exactly", 0.1, 68.80, [1]),
        ("exactly2", 0, 75.80, [1]),
        ("exactly2", 0.1, 75.80, [1]),
        ("led", 0, 100, [1, 2, 3, 4, 5]),
    ],
)
def test_known_optima(name, size_weight, percent, features):
    found = optimum(bundled(name), size_weight=size_weight, budget=10)
    assert round(100 * found.score, 2) == percent
    assert (np.flatnonzero(found.mask) + 1).tolist() == features
    assert found.evaluations == found.distinct_evaluations == 2 ** bundled(name).n_features - 1


@given(
    data=mixed_tables(max_features=8),
    classifier=st.sampled_from(["nb", "nb", "knn"]),
    criterion=st.sampled_from(["accuracy", "balanced_accuracy"]),
    weight=st.sampled_from([0, 0.1, 0.5]),
    limit=st.integers(1, 8),
    copies=st.sampled_from([1, 9]),
)
def test_nothing_beats_the_optimum(data, classifier, criterion, weight, limit, copies):
    data, N = data.take(np.arange(data.n_rows).repeat(copies)), data.n_features
    masks = np.arange(1, 2**N)[:, None] >> np.arange(N) & 1
    masks = masks[masks.sum(axis=1) <= limit]
    scores = getattr(fsbench.Scorer(data, classifier), criterion)(masks)
    quality = ((1 - weight) * scores + weight * (1 - masks.mean(axis=1))).round(10)
    found = optimum(data, classifier, criterion=criterion, size_weight=weight, max_features=limit)
    assert found.trace[-1].quality == pytest.approx(quality.max(), abs=1e-9)
    assert found.mask.sum() == masks[quality == quality.max()].sum(axis=1).min()
    assert found.evaluations == len(masks)


def test_it_is_skipped_beyond_its_limit_and_searches_once_per_split(caplog, monkeypatch):
    searches, sweep = [], fsbench.Objective.sweep
    config = {
        "datasets": ["vote", "sonar"],
        "classifiers": ["nb"],
        "selectors": ["exhaustive", "ga"],
    }
    monkeypatch.setattr(
        fsbench.Objective, "sweep", lambda self: (searches.append(self.data.name), sweep(self))
    )
    runs = fsbench.run(config, runs=4, budget=50, validation="none", baselines=False, jobs=1)
    certified = runs[runs.selector == "exhaustive"]
    assert certified.dataset.tolist() == ["vote"] * 4 and searches.count("vote") == 1
    assert certified.reached_best.all()
    assert "exhaustive is skipped on sonar" in caplog.text
