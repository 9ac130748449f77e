import numpy as np
from numpy.random import Generator

from fsbench.arrays import Floats, Masks
from fsbench.search.objective import Objective
from fsbench.search.selector import Selector
from fsbench.search.subsets import coin_flips, prefixes
from fsbench.selectors.opinions import SHORTLIST, Opinions, ladder

CANDIDATES = 300
ELITE = 10
MEMORY = 150


class Guided(Selector):
    """Ours, for the best score in the fewest evaluations: a Gaussian process picks each subset."""

    def warm_up(self, toy: Objective) -> None:
        Opinions(toy.data, np.random.default_rng(0)).mrmr()

    def search(self, objective: Objective, rng: Generator) -> None:
        ranking = Opinions(objective.data, rng).mrmr()
        sizes = ladder(objective.max_size, int(min(12, objective.remaining)))
        start = prefixes(ranking, sizes, objective.n_features)
        fitness, pool = objective(start), ranking[:SHORTLIST]
        rest, tried = objective.best, start[:, pool]
        rest[pool] = False
        seen = {mask.tobytes() for mask in tried}
        chance = 1 / np.arange(5, len(pool) + 5)
        for _ in objective.iterations():
            best = np.argsort(-fitness, kind="stable")[:MEMORY]
            one, other = tried[rng.choice(best[:ELITE], (2, CANDIDATES))]
            bred = np.where(coin_flips(rng, *one.shape), one, other)
            drop = 1 / bred.sum(axis=1, keepdims=True).clip(2)
            bred ^= coin_flips(rng, *one.shape, np.where(bred, drop, chance / chance.sum()))
            size = bred.sum(axis=1) + rest.sum()
            allowed = bred[(size > 0) & (size <= objective.max_size)]
            fresh = {key: mask for mask in allowed if (key := mask.tobytes()) not in seen}
            if not fresh:
                break
            bred = np.array(list(fresh.values()))
            promise = _upper_bound(tried[best], fitness[best], bred)
            picked = bred[np.argsort(-promise, kind="stable")[:10]]
            masks = np.tile(rest, (len(picked), 1))
            masks[:, pool] = picked
            fitness, tried = np.r_[fitness, objective(masks)], np.r_[tried, picked]
            seen.update(mask.tobytes() for mask in picked)


def _upper_bound(tried: Masks, fitness: Floats, candidates: Masks) -> Floats:
    """The mean and 1.5 deviations of a Gaussian process on Hamming distance."""
    x = np.r_[tried, candidates].astype(np.float32)
    known, sizes = len(tried), x.sum(axis=1)
    distance = (sizes[:, None] + sizes[:known] - 2 * x @ x[:known].T).astype(np.float64)
    kernel = np.exp(-distance / max(1, np.median(distance[:known])))
    weights = kernel[known:] @ np.linalg.inv(kernel[:known] + 0.05 * np.eye(known))
    mean = weights @ (fitness - fitness.mean()) / (fitness.std() or 1)
    deviation = np.sqrt((1 - (weights * kernel[known:]).sum(axis=1)).clip(0))
    bound: Floats = (mean + 1.5 * deviation).round(6)
    return bound
