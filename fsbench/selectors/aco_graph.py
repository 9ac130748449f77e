import numpy as np
from numpy.random import Generator
from pydantic import Field

from fsbench.arrays import Floats
from fsbench.search.objective import Objective
from fsbench.search.order import level_of
from fsbench.search.selector import Selector
from fsbench.search.subsets import batches, flipped


class GraphAnts(Selector):
    """The ant colony of Jensen's build of Weka, which the ABC paper compared against.

    It suits a criterion that never falls as features are added, and narrow data.
    """

    population: int = Field(10, ge=1)
    alpha: float = Field(1.0, ge=0)
    beta: float = Field(2.0, ge=0)
    exploration: float = Field(0.2, ge=0, le=1)

    def search(self, objective: Objective, rng: Generator) -> None:
        N = objective.n_features
        appeal = self._pairs(objective, rng) ** self.beta
        tau = rng.random((N, N))
        goal = np.inf  # The best m at which an ant has stopped; the first has none to go by.

        for _ in objective.iterations():
            tau /= tau.max()
            for last in rng.integers(N, size=self.population).tolist():
                subset = np.arange(N) == last
                m = level_of(objective(subset)[0])
                for _ in range(1, objective.max_size):
                    if m >= goal:
                        break
                    if rng.random() < self.exploration:
                        pull = rng.random(N)
                    else:
                        pull = tau[last] ** self.alpha * appeal[last]
                    pull[subset] = -1
                    j = pull.argmax()
                    subset[j] = True
                    before, m = m, level_of(objective(subset)[0])
                    tau[last, j] = tau[j, last] = 0.5 * (1 - m) + m * tau[last, j]
                    last = j
                    if m < before:
                        break
                goal = m if goal == np.inf else max(goal, m)

    @staticmethod
    def _pairs(objective: Objective, rng: Generator) -> Floats:
        """eta: the criterion of every pair of features, as a share of the best."""
        N = objective.n_features
        order = rng.permutation(N)  # A budget that ends early then favours no feature.
        scored = [
            (i, others, objective(flipped(np.arange(N) == i, others)))
            for at, i in enumerate(order)
            for others in batches(order[at + 1 :])
        ]
        eta = np.zeros((N, N))
        for i, others, fitness in scored:
            eta[i, others] = eta[others, i] = fitness
        return eta / (eta.max() or 1)
