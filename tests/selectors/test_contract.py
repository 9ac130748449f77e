import sys
from contextlib import nullcontext

import cloudpickle
import numpy as np
import pytest
from helpers import closeness_to, watch

from fsbench import Selector, testing
from fsbench.selectors.names import BUILT_IN, build

NAMES = [*BUILT_IN, "niapy:GreyWolfOptimizer", "mealpy:OriginalWOA"]
QUICKER = {"boruta": {"n_estimators": 30}}


@pytest.fixture(scope="module")
def other_process():
    with testing.other_process() as executor:
        yield executor


@pytest.mark.parametrize("check", testing.CHECKS)
@pytest.mark.parametrize("name", NAMES)
def test_every_selector_keeps_the_contract(name, check, other_process, monkeypatch):
    # One for all, since starting it takes longer than the checks.
    monkeypatch.setattr(testing, "other_process", lambda: nullcontext(other_process))
    if (name, check) == ("all", testing.finds_a_planted_subset):
        with pytest.raises(AssertionError, match="it chose"):
            check(build(name, {}))
    else:
        check(build(name, QUICKER.get(name, {})))


@pytest.mark.parametrize(
    "name", ["ba", "bami", "pso", "aco", "ga", "bba", "hill-climb", "pso-hamming"]
)
def test_searches_beat_random_search_on_a_smooth_criterion(name):
    criterion = closeness_to(np.arange(60) % 3 == 0)

    def mean_best(selector):
        runs = [watch(build(selector, {}), 60, criterion, seed, budget=3000) for seed in range(5)]
        return np.mean([run.selection().score for run in runs])

    assert mean_best(name) > mean_best("random") + 0.03


class Unseeded(Selector):
    def search(self, objective, rng):
        objective(np.random.default_rng().random((50, objective.n_features)) < 0.5)


class Narrow(Selector):
    def search(self, objective, rng):
        objective(np.arange(objective.n_features) == rng.integers(objective.n_features - 1))


@pytest.mark.parametrize(
    ("selector", "check"),
    [
        (Unseeded(), testing.gives_the_same_answer_in_a_new_process),
        (Narrow(), testing.copes_with_one_and_two_features),
    ],
)
def test_the_contract_catches_faulty_selectors(selector, check):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    with pytest.raises((AssertionError, ValueError)):
        check(selector)
