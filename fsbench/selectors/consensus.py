import numpy as np
from numpy.random import Generator

from fsbench.search.objective import Objective
from fsbench.search.selector import Selector
from fsbench.search.subsets import prefixes
from fsbench.selectors.opinions import Opinions, ladder


class Consensus(Selector):
    """Ours, for the subset that does best on new rows: fused rankings, cut on a smoothed curve."""

    def most_evaluations(self, n_features: int) -> float:
        return min(n_features, 40)

    def warm_up(self, toy: Objective) -> None:
        self.search(toy, np.random.default_rng(0))

    def search(self, objective: Objective, rng: Generator) -> None:
        opinions = Opinions(objective.data, rng)
        places = np.argsort([opinions.anova, opinions.mrmr, opinions.forest])
        ranking = np.log1p(places).sum(axis=0).round(9).argsort(kind="stable")
        sizes = ladder(objective.max_size, int(min(40, objective.remaining)))
        masks = prefixes(ranking, sizes, objective.n_features)
        fitness = objective(masks)
        nearness = np.exp(-0.5 * (np.log(sizes[:, None] / sizes) / 0.2) ** 2)
        smooth = nearness @ fitness / nearness.sum(axis=1)
        if objective.best_fitness < 1:
            objective.choose(masks[smooth.argmax()])
