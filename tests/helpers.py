"""What the tests of scoring, searching and studies share."""

import json
import time

import numpy as np
from hypothesis import strategies as st

import fsbench
from fsbench.scoring.model import Model
from fsbench.search.landscape import Landscape
from fsbench.search.objective import BudgetSpent, Objective
from fsbench.search.settings import Settings
from fsbench.testing import planted

bundled = fsbench.load_dataset  # conftest.py has it read each set once.
TIMINGS = ["seconds", "seconds_to_best"]


def table(X, y, categories=None):
    X, y = np.asarray(X, float), np.asarray(y)
    names = tuple(f"f{number}" for number in range(X.shape[1]))
    values = tuple(tuple(map(str, range(count))) for count in categories or [0] * len(names))
    return fsbench.Dataset("table", X, y, names, values, tuple(map(str, range(y.max() + 1))))


@st.composite
def mixed_tables(draw, max_features=6):
    """Numeric and nominal features with gaps, and classes of uneven size."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, classes = draw(st.integers(25, 90)), draw(st.integers(2, 4))
    categories = draw(st.lists(st.sampled_from([0, 0, 2, 5]), min_size=1, max_size=max_features))
    y = rng.permutation(np.r_[np.arange(classes), rng.geometric(0.5, rows - classes) % classes])
    X = np.column_stack(
        [
            (rng.integers(count, size=rows) + y * rng.integers(2, size=rows)) % count
            if count
            else (rng.normal(size=rows) + y) * 10.0 ** rng.integers(-3, 4)
            for count in categories
        ]
    ).astype(float)
    X[rng.random(X.shape) < draw(st.sampled_from([0, 0.1]))] = np.nan
    return table(X, y, categories)


def mask_of(features_1based, n_features):
    return np.isin(np.arange(1, n_features + 1), list(map(int, features_1based)))


def random_masks(count, n_features, seed=0):
    rng = np.random.default_rng(seed)
    masks = rng.random((count, n_features)) < 0.5
    masks[np.arange(count), rng.integers(n_features, size=count)] = True
    return masks


def landscape_of(data, classifier="nb", **settings):
    settings = Settings(**settings)
    return Landscape(data, Model(classifier, {}, data.task), settings), settings


class Spy(Objective):
    """Keeps each request as (iteration, best mask before it, masks, fitness)."""

    def __call__(self, masks):
        best, masks = self.best.copy(), np.atleast_2d(masks)
        fitness = super().__call__(masks)
        self.requests.append((self.iteration, best, masks.copy(), fitness.copy()))
        return fitness


def watch(selector, data, criterion=None, seed=0, **settings):
    """Run a search on a data set, or on a made-up criterion over that many features."""
    data = planted(data) if isinstance(data, int) else data
    landscape, settings = landscape_of(data, **{"budget": None, **settings})
    landscape.criterion = criterion or landscape.criterion
    spy = Spy(landscape, settings, np.random.default_rng(99), selector.iterations)
    spy.requests = []
    try:
        selector.search(spy, np.random.default_rng(seed))
    except BudgetSpent:
        assert spy.evaluations == settings.budget
    return spy


def closeness_to(target):
    return lambda masks: (masks == target).mean(axis=1)


def until(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def toml(config):
    def value(item):
        if isinstance(item, dict):
            return "{ " + ", ".join(f"{key} = {value(each)}" for key, each in item.items()) + " }"
        if isinstance(item, list):
            return "[" + ", ".join(map(value, item)) + "]"
        return json.dumps(item)

    return "".join(f"{key} = {value(item)}\n" for key, item in config.items())


def rows(runs):
    """A table of runs without its timings, in a fixed order."""
    keys = ["dataset", "classifier", "selector", "run"]
    return runs.drop(columns=TIMINGS).sort_values(keys).reset_index(drop=True)
