import numpy as np
from numpy.random import Generator

from fsbench.arrays import Masks
from fsbench.search.objective import Objective
from fsbench.search.selector import Selector
from fsbench.search.subsets import batches, flipped
from fsbench.search.traits import REFERENCE


def best_flip(
    objective: Objective, rng: Generator, subset: Masks, among: Masks
) -> tuple[int, float]:
    """Which one of `among` is best added to or taken from the subset, and the fitness then."""
    features = np.flatnonzero(among)
    if len(features) > objective.remaining:
        rng.shuffle(features)  # The budget ends within this step; it must not favour the first.
    fitness = np.concatenate([objective(flipped(subset, batch)) for batch in batches(features)])
    return features[fitness.argmax()], fitness.max()


class Forward(Selector):
    """Sequential forward selection (Whitney 1971), through all sizes."""

    traits = REFERENCE

    def most_evaluations(self, n_features: int) -> float:
        return n_features * (n_features + 1) / 2

    def search(self, objective: Objective, rng: Generator) -> None:
        subset = np.zeros(objective.n_features, bool)
        for size in objective.iterations():
            if size > objective.max_size:
                break
            added, _ = best_flip(objective, rng, subset, ~subset)
            subset[added] = True


class FloatingForward(Selector):
    """Sequential forward floating selection (Pudil, Novovicova and Kittler 1994)."""

    def search(self, objective: Objective, rng: Generator) -> None:
        subset, size = np.zeros(objective.n_features, bool), 0
        record = np.zeros(objective.n_features + 1)  # The best fitness at each size.
        for _ in objective.iterations():
            if size == objective.max_size:
                break
            added, fitness = best_flip(objective, rng, subset, ~subset)
            subset[added], size = True, size + 1
            record[size] = max(record[size], fitness)
            while size > 2:
                removed, fitness = best_flip(objective, rng, subset, subset)
                if fitness <= record[size - 1]:
                    break
                subset[removed], size = False, size - 1
                record[size] = fitness
