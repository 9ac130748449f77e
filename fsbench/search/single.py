"""One search, from its seed to its outcome."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from fsbench.arrays import Masks
from fsbench.data.dataset import Dataset
from fsbench.errors import FsbenchError
from fsbench.scoring.model import Model
from fsbench.search.landscape import Landscape
from fsbench.search.objective import BudgetSpent, Improvement, Objective
from fsbench.search.selector import Selector
from fsbench.search.settings import Settings


@dataclass(frozen=True)
class Outcome:
    mask: Masks
    score: float
    evaluations: int
    distinct_evaluations: int
    iterations: int
    cut_short: bool
    seconds: float
    trace: list[Improvement]


def search(selector: Selector, landscape: Landscape, settings: Settings, seed: int) -> Outcome:
    for_selector, for_harness = np.random.default_rng(seed).spawn(2)
    objective = Objective(landscape, selector.adjust(settings), for_harness, selector.iterations)
    cut_short = False
    try:
        # A copy, since anything remembered from another split would hold its test rows.
        selector.model_copy(deep=True).search(objective, for_selector)
    except BudgetSpent:
        cut_short = objective.completed_iterations == 0
    if not objective.trace:
        raise FsbenchError("The selector scored no subset: `search` has to call the objective.")
    return Outcome(
        mask=objective.best,
        score=objective.best_score,
        evaluations=objective.evaluations,
        distinct_evaluations=objective.distinct_evaluations,
        iterations=objective.completed_iterations,
        cut_short=cut_short,
        seconds=objective.seconds,
        trace=objective.trace,
    )


def warm_up(classifier: Model, settings: Settings) -> None:
    """Compile or load the kernels that a search may need, so that no run's clock shows that."""
    _search_a_toy(classifier.name if classifier.is_compiled else "nb", settings.criterion)


@cache
def _search_a_toy(classifier: str, criterion: str) -> None:
    rows = np.arange(12)
    toy = Dataset("toy", np.c_[rows, rows % 3] / 1, rows % 2, ("a", "b"), ((), ()), ("no", "yes"))
    settings = Settings.model_validate({"criterion": criterion, "budget": None})
    landscape = Landscape(toy, Model(classifier), settings, folds=2, fold_seed=0)
    objective = Objective(landscape, settings, np.random.default_rng(0))
    objective.information.mrmr(2)
    objective(np.zeros(2, bool))
    objective.sweep()
