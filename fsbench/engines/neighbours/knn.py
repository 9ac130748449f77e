"""Cross-validation of k nearest neighbours: one neighbour search serves all folds."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from fsbench.arrays import Floats, Masks
from fsbench.engines.engine import TRAIN_ONLY, ClassWeight, Decision, Engine, Problem
from fsbench.engines.neighbours.search import Neighbours
from fsbench.errors import FsbenchError
from fsbench.metrics import Task, ratio
from fsbench.parameters import Parameters


class NearestNeighbours(Engine):
    title = "nearest neighbours"
    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")
    counterparts: ClassVar[dict[Task, str]] = {
        "classification": "sklearn.neighbors.KNeighborsClassifier",
        "regression": "sklearn.neighbors.KNeighborsRegressor",
    }
    max_rows = 200_000

    class Options(Parameters):
        n_neighbors: int = Field(5, ge=1)
        class_weight: ClassWeight = None

    def __init__(self, problem: Problem, options: Options) -> None:
        super().__init__(problem, options)
        n_neighbors = options.n_neighbors
        fewest = problem.data.n_rows - np.bincount(problem.fold[problem.tested]).max()
        if n_neighbors > fewest:
            raise FsbenchError(
                f"knn needs {n_neighbors} neighbours, but a fold of {problem.data.name} leaves "
                f"{fewest} rows to train on. Lower n_neighbors."
            )
        self._k = n_neighbors
        self._class_weights = problem.class_weights(options.class_weight)
        self._reach = np.where(problem.fold == TRAIN_ONLY, -1, np.inf)
        self._neighbours = Neighbours(
            problem.centred(), problem.one_hot, problem.fold, squared=True
        )

    def predict(self, mask: Masks) -> NDArray[Any]:
        if self.problem.data.classes:
            return np.asarray(self._votes(mask).argmax(axis=1))
        return np.asarray(self._targets(mask).mean(axis=0))

    def decide(self, mask: Masks) -> Decision:
        votes = self._votes(mask)
        shares = ratio(votes, votes.sum(axis=1, keepdims=True))
        return Decision(votes.argmax(axis=1), shares[:, int(votes.shape[1] == 2) :])

    def _targets(self, mask: Masks) -> NDArray[Any]:
        """Those of each tested row's neighbours, as (k, row)."""
        _, nearest = self._neighbours.find(mask, self._k, self._reach)
        return self.problem.data.y[nearest[:, self.problem.tested]]

    def _votes(self, mask: Masks) -> Floats:
        """As (tested row, class). A neighbour counts by its class's weight in the row's fold."""
        rows, classes = len(self.fold), len(self.problem.data.classes)
        ballots = self._targets(mask) + classes * np.arange(rows)
        counts = np.bincount(ballots.ravel(), minlength=rows * classes).reshape(rows, classes)
        return counts * self._class_weights[self.fold]
