import time

import numpy as np
import pytest
from helpers import bundled, landscape_of, random_masks
from hypothesis import given
from hypothesis import strategies as st

from fsbench import FsbenchError, Objective, Selector
from fsbench.scoring.model import Model
from fsbench.search.objective import BudgetSpent
from fsbench.search.single import search, warm_up
from fsbench.selectors.names import build
from fsbench.testing import planted


def objective_on(data, seed=0, **settings):
    return Objective(*landscape_of(data, **settings), np.random.default_rng(seed))


@given(st.sampled_from([0, 0.1, 0.5]), st.integers(0, 100))
def test_subsets_are_ordered_by_quality_and_then_by_size(weight, seed):
    landscape, settings = landscape_of(bundled("lung"), size_weight=weight)
    masks = random_masks(200, 56, seed)
    fitness = Objective(landscape, settings, np.random.default_rng())(masks)
    sizes, hits = masks.sum(axis=1), (landscape.scorer.accuracy(masks) * 32).round()
    quality = (10 - 10 * weight) * hits * 56 + 10 * weight * (56 - sizes) * 32  # In whole numbers.
    exact = quality * 100 - sizes
    assert (np.sign(fitness[:, None] - fitness) == np.sign(exact[:, None] - exact)).all()


def test_repeats_count_against_the_budget_but_are_not_distinct():
    objective, masks = objective_on(planted(70), budget=25), random_masks(10, 70)
    assert (objective(masks) == objective(masks[::-1])[::-1]).all()
    with pytest.raises(BudgetSpent):
        objective(masks)
    assert (objective.evaluations, objective.selection().distinct_evaluations) == (25, 10)


def test_a_batch_that_the_budget_cuts_is_taken_in_random_order():
    taken = set()
    for seed in range(60):
        objective = objective_on(planted(5), seed, budget=1)
        with pytest.raises(BudgetSpent):
            objective(np.eye(5, dtype=bool))
        taken.add(objective.best.argmax())
    assert taken == set(range(5))


def test_empty_and_oversized_masks_are_mended_in_place():
    objective = objective_on(planted(8), max_features=3)
    asked = np.array([[0] * 8, [1] * 5 + [0] * 3, [0] * 6 + [1] * 2], bool)
    masks = asked.copy()
    fitness = objective(masks)
    assert masks.sum(axis=1).tolist() == [1, 3, 2] and (masks[1:] <= asked[1:]).all()
    assert (objective(masks) == fitness).all()


def test_the_trace_has_each_improvement_at_its_evaluation():
    objective, masks = objective_on(bundled("sonar")), random_masks(90, 60)
    fitness = [objective(masks[:30])]
    for t in objective.iterations():
        fitness.append(objective(masks[30 * t : 30 * t + 30]))
        if t == 2:
            break
    fitness = np.concatenate(fitness)
    records = np.flatnonzero(fitness > np.r_[0, np.maximum.accumulate(fitness)[:-1]])
    steps = [(step.evaluations, step.iterations, step.size) for step in objective.selection().trace]
    assert steps == [(at + 1, at // 30, masks[at].sum()) for at in records]
    assert (objective.best == masks[fitness.argmax()]).all()


def test_a_subset_from_the_shared_cache_is_charged_once_but_not_computed():
    landscape, settings = landscape_of(bundled("iris"), "svm")
    computed = []

    def slow(masks):
        computed.append(masks)
        time.sleep(0.05)
        return masks.mean(axis=1)

    landscape.criterion = slow
    for _ in range(2):
        objective = Objective(landscape, settings, np.random.default_rng())
        for _ in range(100):
            objective(np.eye(4, dtype=bool))
        assert 0.2 <= objective.selection().seconds < 10  # Charging repeats would make it 20.
    assert len(computed) == 4


@pytest.mark.parametrize(
    ("budget", "cut_short"), [(20, True), (59, True), (60, False), (100, False)]
)
def test_a_budget_that_ends_within_the_first_iteration_is_noted(budget, cut_short):
    found = search(build("pso", {}), *landscape_of(planted(9), budget=budget), seed=0)
    assert (found.cut_short, found.evaluations) == (cut_short, budget)


def test_a_selector_that_scores_nothing_is_an_error():
    class Idle(Selector):
        def search(self, objective, rng):
            pass

    with pytest.raises(FsbenchError, match="scored no subset"):
        search(Idle(), *landscape_of(planted(3)), seed=0)


@pytest.mark.parametrize("classifier", ["nb", "svm", "knn"])
def test_nothing_is_compiled_on_a_runs_clock(classifier):
    from numba.core.event import install_recorder

    landscape, settings = landscape_of(bundled("labor"), classifier, budget=80, max_features=3)
    names = "bami", "aco", "abc", "hill-climb", "sffs", "exhaustive"
    for name in names:
        warm_up(build(name, {}), Model(classifier), settings, "classification")
    with install_recorder("numba:compiler_lock") as compiler:
        for name in names:
            selector = build(name, {})
            search(selector, landscape, selector.adjust(settings), seed=0)
    assert not compiler.buffer
