"""The one order of subsets: by quality, and then the smaller first."""

from typing import NamedTuple

from fsbench.jit import inlined

_STEPS = 1e10


class Order(NamedTuple):
    """How a criterion's score and a subset's size become quality, and quality fitness."""

    n_features: int
    size_weight: float
    signed: bool = False
    """Whether quality can be negative. Fitness cannot, and is then 1 / (2 - quality)."""
    baseline_error: float = 0.0
    """If the criterion is an error, that of no features. It counts as the share of this saved."""

    def quality_of(self, fitness: float) -> float:
        """(1 - size_weight) * criterion + size_weight * (1 - size / N), to ten decimals."""
        level = level_of(fitness)
        return round(2 - 1 / level, 10) if self.signed else level


@inlined
def fitness_of(order: Order, score: float, size: int) -> float:
    """The order as one positive number: quality, with size in the digits beyond its last."""
    merit = 1 - score / order.baseline_error if order.baseline_error else score
    quality = (1 - order.size_weight) * merit + order.size_weight * (1 - size / order.n_features)
    level = max(1 / _STEPS, 1 / (2 - quality)) if order.signed else quality
    smallness = 1 - size / (order.n_features + 1)
    return (round(level * _STEPS) + 0.4 * smallness) / _STEPS


def level_of(fitness: float) -> float:
    """Fitness without the digits that favour the smaller subset: from 0 to 1."""
    return round(fitness * _STEPS) / _STEPS
