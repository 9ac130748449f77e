import numpy as np
from numpy.random import Generator

from fsbench.data.dataset import Dataset
from fsbench.scoring.enumeration import count_subsets
from fsbench.scoring.model import Model
from fsbench.search.landscape import enumerable
from fsbench.search.objective import Objective
from fsbench.search.selector import Selector
from fsbench.search.settings import Settings
from fsbench.search.traits import EXHAUSTIVE


class Exhaustive(Selector):
    """Every subset, which certifies the optimum. It is exempt from the budget."""

    traits = EXHAUSTIVE

    def search(self, objective: Objective, rng: Generator) -> None:
        objective.sweep()

    def warm_up(self, toy: Objective) -> None:
        toy.sweep()

    def adjust(self, settings: Settings) -> Settings:
        return settings.model_copy(update={"budget": None})

    def obstacle(self, data: Dataset, model: Model, settings: Settings) -> str | None:
        limit = enumerable(data, model, settings)
        free, room = np.array([data.n_features, settings.max_size(data.n_features)]) - len(
            {*settings.include}
        )
        if count_subsets(int(free), int(room), limit) <= limit:
            return None
        return (
            f"{data.n_features:,} features have more subsets than its limit of {limit:,}; "
            "max_features lowers their number"
        )
