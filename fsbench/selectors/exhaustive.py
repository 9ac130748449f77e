from typing import ClassVar

from numpy.random import Generator

from fsbench.data.dataset import Dataset
from fsbench.scoring.enumeration import count_subsets
from fsbench.scoring.model import Model
from fsbench.search.landscape import enumerable
from fsbench.search.objective import Objective
from fsbench.search.selector import Selector
from fsbench.search.settings import Settings


class Exhaustive(Selector):
    """Every subset, which certifies the optimum. It is exempt from the budget."""

    once_per_split: ClassVar[bool] = True

    def search(self, objective: Objective, rng: Generator) -> None:
        objective.sweep()

    def adjust(self, settings: Settings) -> Settings:
        return settings.model_copy(update={"budget": None})

    def obstacle(self, data: Dataset, classifier: Model, settings: Settings) -> str | None:
        limit = enumerable(data, classifier, settings)
        if count_subsets(data.n_features, settings.max_size(data.n_features), limit) <= limit:
            return None
        return (
            f"{data.n_features:,} features have more subsets than its limit of {limit:,}; "
            "max_features lowers their number"
        )
