"""Cross-validation of a random forest (Breiman, 2001).

A node compares its random columns by 16 evenly ranked cuts of each, and then closes in on the best
cut of the winner. Classes are weighted by their chance in the bootstrap, as in scikit-learn.
"""

import math
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from fsbench.arrays import Floats, Ints, Masks
from fsbench.data.dataset import Dataset
from fsbench.engines.engine import Problem
from fsbench.engines.trees.cart import Cart, CartOptions
from fsbench.engines.trees.grower import grow
from fsbench.metrics import Task, ratio

CELLS_PER_CALL = 20_000_000
"""Rows times columns tried times trees: about a second's work, after which Ctrl-C is noticed."""


class Forest(Cart):
    title = "random forest"
    counterparts: ClassVar[dict[Task, str]] = {
        "classification": "sklearn.ensemble.RandomForestClassifier",
        "regression": "sklearn.ensemble.RandomForestRegressor",
    }

    class Options(CartOptions):
        n_estimators: int = Field(100, ge=1, le=100_000)

        @model_serializer(mode="wrap")
        def _as_given(self, dump: SerializerFunctionWrapHandler) -> Any:
            """The default of max_features depends on the task, so no value can stand for it."""
            unset = {"max_features"} - self.model_fields_set
            return {key: value for key, value in dump(self).items() if key not in unset}

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int) -> float:
        return rows * (math.sqrt(columns) * (8e-6 + 3e-6 * classes) if classes else 3e-5 * columns)

    def __init__(self, problem: Problem, options: Options) -> None:
        super().__init__(problem, options)
        if problem.data.classes and "max_features" not in options.model_fields_set:
            self._max_features = "sqrt"
        self._n_trees = options.n_estimators
        self._samples = [
            self._sample(fold, sizes, self._class_weights[fold])
            for fold, sizes in enumerate(self._class_sizes)
        ]

    @classmethod
    def model_cells(cls, data: Dataset, folds: int) -> int:
        return 100 * folds * (len(data.classes) + 1)

    @classmethod
    def enumerable(cls, data: Dataset) -> int:
        return 2**12

    def importances(self, mask: Masks) -> Floats:
        """For each feature in the subset, its mean share of a tree's decrease in impurity.

        One forest is grown, on all rows that any fold trains on. The values sum to 1, unless no
        tree found a split.
        """
        (job, node), votes = self._prepare(mask), self._no_votes()
        train = np.flatnonzero(self._learnt)
        sizes = self._count(train)
        balanced = self._options.class_weight == "balanced"
        weights = ratio(1, sizes) if balanced else self._class_weights[0]
        draws, seeds = self._sample(0, sizes, weights)
        shares = np.zeros(len(mask))
        for tree in range(self._n_trees):
            decreases = np.zeros(len(mask))
            grow(
                self._table, job, node, train, train[:0], seeds[tree : tree + 1],
                None, (sizes.cumsum(), draws[tree : tree + 1]), np.inf, votes, decreases,
            )  # fmt: skip
            if found := decreases[decreases > 0].tolist():
                shares += decreases / math.fsum(found)  # Exact, whatever the features' order.
        return ratio(shares[mask], math.fsum(shares[mask]))

    def _sample(self, fold: int, sizes: Ints, weights: Floats) -> tuple[Ints, Ints]:
        """How many rows of each class each tree draws, as (tree, class), and each tree's seed."""
        rng, chances = np.random.RandomState([self._options.random_state, fold]), sizes * weights
        draws = np.zeros((self._n_trees, len(sizes)), np.int64)
        possible = chances > 0
        draws[:, possible] = rng.multinomial(
            sizes.sum(), chances[possible] / chances.sum(), self._n_trees
        )
        return draws, rng.randint(2**63, size=self._n_trees, dtype=np.int64)

    def _votes(self, mask: Masks, winners_only: bool) -> Floats:
        (job, node), votes, no_decreases = self._prepare(mask), self._no_votes(), np.empty(0)
        step = max(1, CELLS_PER_CALL // (len(votes) * job.max_features))
        horizon = float(self._n_trees) if winners_only and not node.regression else np.inf
        for fold, (train, tested) in enumerate(self._folds()):
            class_ends, (draws, seeds) = self._class_sizes[fold].cumsum(), self._samples[fold]
            for at in range(0, self._n_trees, step):
                grow(
                    self._table, job, node, train, tested, seeds[at : at + step],
                    None, (class_ends, draws[at : at + step]), horizon - at, votes, no_decreases,
                )  # fmt: skip
        return votes / self._n_trees
