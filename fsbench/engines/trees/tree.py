"""Cross-validation of a CART tree (Breiman, Friedman, Olshen and Stone, 1984)."""

from typing import ClassVar

import numpy as np

from fsbench.arrays import Floats, Masks
from fsbench.engines.engine import Problem
from fsbench.engines.trees.cart import Cart, CartOptions
from fsbench.engines.trees.grower import MAX_PENDING, SortedRows, grow_tree
from fsbench.jit.lanes import WIDTH
from fsbench.metrics import Task


class Tree(Cart):
    title = "CART decision tree"
    Options = CartOptions
    counterparts: ClassVar[dict[Task, str]] = {
        "classification": "sklearn.tree.DecisionTreeClassifier",
        "regression": "sklearn.tree.DecisionTreeRegressor",
    }

    def __init__(self, problem: Problem, options: CartOptions) -> None:
        super().__init__(problem, options)
        codes = self._table.codes[:, self._learnt]
        self._listed = (codes.max(axis=1) > WIDTH) & ~problem.one_hot
        self._n_listed = np.count_nonzero(codes, axis=1)
        keys = (codes.astype(np.int64) << 32) + np.flatnonzero(self._learnt)
        self._descending = np.sort(keys)[:, ::-1].astype(np.uint32, order="C")

    def _votes(self, mask: Masks, winners_only: bool) -> Floats:
        plot, votes = self._plot(mask), self._no_votes()
        n_lists = np.count_nonzero(self._listed & mask)
        lists = SortedRows(
            np.empty((n_lists, len(self._learnt)), np.uint32),
            np.empty((MAX_PENDING, n_lists, 2), np.int64),
        )
        for (train, tested), weights in zip(self._folds(), self._class_weights, strict=True):
            plot.node.class_weight[:] = weights
            weighty = train if weights.all() else train[weights[self._table.label[train]] > 0]
            grow_tree(
                self._table, *plot, weighty, tested, votes,
                lists, self._descending, self._n_listed, self._options.random_state,
            )  # fmt: skip
        return votes
