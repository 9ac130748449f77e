"""Cross-validation of k nearest neighbours: one neighbour search serves all folds."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from fsbench.arrays import Ints, Masks
from fsbench.engines.engine import TRAIN_ONLY, Engine, Problem
from fsbench.engines.neighbours.search import Neighbours
from fsbench.errors import FsbenchError
from fsbench.metrics import Task
from fsbench.parameters import Parameters


class NearestNeighbours(Engine):
    title = "nearest neighbours"
    counterparts: ClassVar[dict[Task, str]] = {
        "classification": "sklearn.neighbors.KNeighborsClassifier",
        "regression": "sklearn.neighbors.KNeighborsRegressor",
    }
    max_rows = 200_000

    class Options(Parameters):
        n_neighbors: int = Field(5, ge=1)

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
        self._reach = np.where(problem.fold == TRAIN_ONLY, -1, np.inf)
        self._neighbours = Neighbours(
            problem.centred(), problem.one_hot, problem.fold, squared=True
        )

    def predict(self, mask: Masks) -> Ints:
        data, tested = self.problem.data, self.problem.tested
        _, nearest = self._neighbours.find(mask, self._k, self._reach)
        ballots = data.y[nearest[:, tested]] + len(data.classes) * np.arange(len(tested))
        votes = np.bincount(ballots.ravel(), minlength=len(tested) * len(data.classes))
        winners: Ints = votes.reshape(len(tested), -1).argmax(axis=1)
        return winners
