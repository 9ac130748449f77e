"""Rankings that cost no evaluations, and little time however large the data are."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from fsbench.arrays import Floats, Ints
from fsbench.data.dataset import Dataset
from fsbench.data.information import Information
from fsbench.data.preprocessing import scaled
from fsbench.data.splits import strata
from fsbench.engines.engine import Problem

ROWS = 2000
SHORTLIST = 500
MRMR_STEPS = 100
TREES = 50


class Opinions:
    """Several orders of all features, best first, from a sample of the rows.

    A test of each feature alone makes a shortlist, and the dearer rankings reorder only that.
    """

    def __init__(self, data: Dataset, rng: Generator) -> None:
        self._rng = rng
        sample = data.take(_sample(data, rng))
        self.anova = _best_first(_association(sample))
        self._shortlist = _columns(sample, self.anova[:SHORTLIST])

    @cached_property
    def mrmr(self) -> Ints:
        return self._led_by(Information(self._shortlist).mrmr(MRMR_STEPS))

    @cached_property
    def forest(self) -> Ints:
        from fsbench.engines.trees.forest import Forest

        data = self._shortlist
        rows = np.arange(data.n_rows)
        options = Forest.Options(n_estimators=TREES, random_state=int(self._rng.integers(2**31)))
        forest = Forest(Problem(data, rows % 2, rows >= 0, "none", "ordinal"), options)
        return self._led_by(_best_first(forest.importances(np.ones(data.n_features, bool))))

    def _led_by(self, places: Ints) -> Ints:
        return np.r_[self.anova[places], np.delete(self.anova, places)]


def ladder(largest: int, count: int) -> Ints:
    """At most `count` sizes from 1 to `largest`, in about equal ratios."""
    return np.unique(np.geomspace(largest, 1, count).round().astype(np.int64))


def _sample(data: Dataset, rng: Generator) -> Ints:
    """Rows drawn from each class in turn, so that a rare class keeps all of its own."""
    shuffled = rng.permutation(data.n_rows)
    stratum = strata(data)[shuffled]
    order = stratum.argsort(kind="stable")
    turn = np.arange(data.n_rows) - stratum[order].searchsorted(stratum[order])
    return np.sort(shuffled[order[turn.argsort(kind="stable")[:ROWS]]])


def _association(data: Dataset) -> Floats:
    """How far each feature is from independence of the target, in standard deviations."""
    X, rows = scaled(data, "zscore", np.ones(data.n_rows, bool)), data.n_rows
    if data.classes:
        present = [data.y == each for each in np.unique(data.y)]
        chi2 = sum(X[own].sum(axis=0) ** 2 / own.sum() for own in present)
        freedom = np.full(data.n_features, max(1.0, len(present) - 1))
    else:
        y = np.sort(data.y).searchsorted(data.y) * 1.0
        chi2 = ((y - y.mean()) / (y.std() or 1) @ X) ** 2 / rows
        freedom = np.ones(data.n_features)
    if len(nominal := np.flatnonzero(data.n_categories)):
        chi2[nominal] = 2 * rows * Information(_columns(data, nominal)).relevance
        values = np.count_nonzero(np.diff(np.sort(data.X[:, nominal], axis=0), axis=0) > 0, axis=0)
        freedom[nominal] *= values.clip(1) * (1 if data.classes else 4)
    variance = 2 / (9 * freedom)  # Wilson and Hilferty (1931)
    deviations: Floats = (np.cbrt(chi2 / freedom) - 1 + variance) / np.sqrt(variance)
    return deviations


def _columns(data: Dataset, features: Ints) -> Dataset:
    return replace(
        data,
        X=data.X[:, features],
        features=tuple(data.features[f] for f in features),
        categories=tuple(data.categories[f] for f in features),
        relevant=(),
    )


def _best_first(merit: Floats) -> Ints:
    return np.argsort(-merit.round(9), kind="stable")
