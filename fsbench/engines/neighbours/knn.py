"""Cross-validation of k nearest neighbours: one neighbour search serves all folds."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from fsbench.arrays import Floats, Ints, Masks
from fsbench.engines.engine import TRAIN_ONLY, ClassWeight, Decision, Engine, Problem
from fsbench.engines.neighbours.blocks import ROW_BITS
from fsbench.engines.neighbours.search import Neighbours
from fsbench.errors import FsbenchError
from fsbench.jit import kernel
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

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int) -> float:
        return 1e-4 + rows**2 * (3e-10 + 1.2e-11 * columns)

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
        reach = np.where(problem.fold == TRAIN_ONLY, -1, np.inf)
        self._neighbours = Neighbours(
            problem.centred(), problem.one_hot, problem.fold, reach, squared=True
        )
        self._target_by_rank = problem.data.y[self._neighbours.by_rank]

    def predict(self, mask: Masks) -> NDArray[Any]:
        if self.problem.data.classes:
            return self._poll(mask)[0]
        ranks = self._neighbours.find(mask, self._k)[self.problem.tested] & ROW_BITS
        return np.asarray(self._target_by_rank[ranks].mean(axis=1))

    def decide(self, mask: Masks) -> Decision:
        winners, votes = self._poll(mask)
        shares = ratio(votes, votes.sum(axis=1, keepdims=True))
        return Decision(winners, shares[:, int(votes.shape[1] == 2) :])

    def _poll(self, mask: Masks) -> tuple[Ints, Floats]:
        """Each tested row's class, and its votes as (row, class)."""
        winners = np.empty(len(self.fold), np.int64)
        votes = np.zeros((len(self.fold), self._class_weights.shape[1]))
        keys, tested = self._neighbours.find(mask, self._k), self.problem.tested
        _count(keys, self._target_by_rank, tested, self.fold, self._class_weights, votes, winners)
        return winners, votes


@kernel
def _count(
    keys: Ints, labels: Ints, tested: Ints, fold: Ints, class_weights: Floats, votes: Floats,
    winners: Ints,
) -> None:  # fmt: skip
    """A neighbour counts by its class's weight in the row's fold. Ties go to the first class."""
    for i in range(len(tested)):
        for j in range(keys.shape[1]):
            votes[i, labels[keys[tested[i], j] & ROW_BITS]] += 1
        winner, most = 0, 0.0
        for label in range(votes.shape[1]):
            vote = votes[i, label] = votes[i, label] * class_weights[fold[i], label]
            winner, most = (label, vote) if vote > most else (winner, most)
        winners[i] = winner
