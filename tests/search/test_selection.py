"""What a search returns, and that a selector cannot falsify it."""

import numpy as np
import pytest
from helpers import bundled, landscape_of, random_masks, table
from hypothesis import given
from hypothesis import strategies as st

import fsbench
from fsbench import FsbenchError, Selector
from fsbench.search.single import search
from fsbench.selectors.names import BUILT_IN

STUDY = {"datasets": ["vote"], "classifiers": ["nb"], "runs": 10, "baselines": False}


def scripted(script):
    return type("Scripted", (Selector,), {"search": lambda _, objective, rng: script(objective)})()


def found_by(script, name="sonar", **settings):
    return search(scripted(script), *landscape_of(bundled(name), **settings), seed=0)


@given(st.integers(0, 1000), st.sampled_from(["accuracy", "mcc", "auc"]))
def test_it_has_the_best_subset_of_each_size(seed, criterion):
    masks = random_masks(60, 9, seed)
    found = found_by(
        lambda it: [it(part) for part in np.split(masks, 4)], "glass", criterion=criterion
    )
    scores = fsbench.Scorer(bundled("glass"), "nb").score(criterion, masks)
    sizes = masks.sum(axis=1)
    assert list(found.by_size) == sorted(set(sizes))
    for size, (mask, score) in found.by_size.items():
        assert mask.sum() == size and score == pytest.approx(scores[sizes == size].max())
    assert found.score == pytest.approx(scores.max()) == found.quality


def test_a_choice_need_not_be_the_best_scored_nor_scored_at_all():
    masks = random_masks(30, 60)
    found = found_by(lambda it: (it(masks[1:]), it.choose(masks[0])))
    assert (found.mask == masks[0]).all() and found.evaluations == 29
    assert found.score == fsbench.Scorer(bundled("sonar"), "nb").accuracy(masks[0])[0]
    assert found_by(lambda it: it.choose(masks[0])).trace == []
    with pytest.raises(FsbenchError, match="at most 3"):
        found_by(lambda it: it.choose(masks[0]), max_features=3)


@pytest.mark.parametrize("how", ["__call__", "choose"])
def test_selecting_nothing_is_stored_as_that_and_scored_as_the_floor(
    how, tmp_path, fsbench_command
):
    nothing = scripted(lambda it: getattr(it, how)(np.zeros(it.n_features, bool)))
    runs = fsbench.run(STUDY, tmp_path / "o", selectors=[nothing, "ga"], budget=60, jobs=1)
    runs, counts = runs[runs.selector == "Scripted"], np.bincount(bundled("vote").y)
    assert set(runs.features) == {""} and set(runs.n_features) == {0}
    assert runs.test_accuracy.mean() == pytest.approx(counts.max() / counts.sum())
    assert set(runs.test_balanced_accuracy) == set(runs.test_auc) == {0.5}
    fsbench_command("compare", "o")
    fsbench_command("report", "o", "--html")


def test_a_selector_cannot_edit_the_books():
    def vandal(objective):
        objective(np.arange(60) == 0)
        objective.best[:] = np.arange(60) == 10
        objective.data.X[:] = objective.data.y[:, None]
        objective.data.y[:] = 0
        for name in ("best", "best_fitness", "budget", "evaluations", "max_size"):
            with pytest.raises(AttributeError):
                setattr(objective, name, 1)

    before = bundled("sonar").checksum
    found = found_by(vandal, classifier="knn")
    assert np.flatnonzero(found.mask).tolist() == [0] and bundled("sonar").checksum == before
    assert found.score == fsbench.Scorer(bundled("sonar"), "knn").accuracy(found.mask)[0]


def test_a_sweep_keeps_to_the_budget():
    assert found_by(lambda it: it.sweep(), "iris", budget=15).evaluations == 15
    with pytest.raises(FsbenchError, match="budget of 14"):
        found_by(lambda it: it.sweep(), "iris", budget=14)


def test_settings_are_adjusted_once():
    class Thrifty(BUILT_IN["random"]):
        def adjust(self, settings):
            return settings.model_copy(update={"budget": settings.budget // 2})

    assert set(fsbench.run(STUDY, selectors=[Thrifty], budget=40, jobs=1).evaluations) == {20}
    data = bundled("vote")
    fitted = fsbench.FeatureSelector(Thrifty, "nb", budget=2).fit(data.X, data.y)
    assert len(fitted.trace_) == 1


@pytest.mark.parametrize("limit", [2, 4])
def test_included_features_are_in_every_subset_of_every_selector(limit):
    names = bundled("vote").features[:2]
    keys = {"selectors": list(BUILT_IN), "include": names, "max_features": limit}
    runs = fsbench.run(STUDY | keys, runs=1, budget=150, jobs=1)
    assert len(runs) == len(BUILT_IN) and (runs.features + " ").str.startswith("1 2 ").all()
    assert (runs.n_features <= limit).equals(runs.selector != "all")


@pytest.mark.parametrize("criterion", ["r2", "rmse", "mae"])
def test_every_selector_copes_with_a_numeric_target_and_negative_scores(criterion):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 6))
    data = fsbench.load_dataset((X, 1000 * X[:, 2] + rng.normal(size=80)))
    config = {"datasets": [data], "models": ["knn"], "selectors": list(BUILT_IN), "runs": 1}
    runs = fsbench.run(config, metric=criterion, budget=400, jobs=1).set_index("selector")
    assert set(runs.features.drop("all")) == {"3"} and runs.test_r2.drop("all").min() > 0.8


def test_with_errors_as_the_criterion_size_is_weighed_against_the_share_saved():
    X = np.random.default_rng(0).normal(size=(60, 4))
    data = fsbench.load_dataset((X, X[:, 0] + X[:, 1]))
    landscape, settings = landscape_of(data, "knn", criterion="rmse", size_weight=0.25)
    found = search(scripted(lambda it: it([1, 1, 0, 0])), landscape, settings, 0)
    saved = 1 - found.score / landscape.scorer.floor("rmse")
    assert found.quality == pytest.approx(0.75 * saved + 0.25 * 0.5)


def test_constant_and_empty_columns_are_never_kept_by_the_transformer():
    y = np.arange(40) % 2
    data = table(np.c_[np.ones(40), np.full(40, np.nan), np.arange(40) // 2 % 3], y)
    assert fsbench.FeatureSelector("ga", "nb").fit(data.X, y).support_.tolist() == [0, 0, 1]
