"""What all searches of the same rows with the same criterion have in common."""

from functools import partial
from time import perf_counter

import numpy as np

from fsbench.arrays import Masks
from fsbench.data.dataset import Dataset
from fsbench.engines.neighbours.fuzzy_rough import FuzzyRough
from fsbench.metrics import METRICS
from fsbench.scoring.enumeration import best_of_each_size
from fsbench.scoring.model import Model
from fsbench.scoring.scorer import Scorer
from fsbench.search.settings import Settings

CACHE_ENTRIES = 1_000_000


class Landscape:
    """The rows that a search may see, their criterion, and the scores that runs share."""

    def __init__(
        self, data: Dataset, classifier: Model, settings: Settings, folds: int, fold_seed: int
    ) -> None:
        self.data = data
        self.scorer = Scorer(
            data, classifier, folds=folds, fold_seed=fold_seed, **settings.preprocessing
        )
        self._criterion = settings.criterion
        self._filter = settings.criterion == "fuzzy_rough"
        self.criterion = (
            FuzzyRough(self.scorer.data).merit
            if self._filter
            else partial(self.scorer.measure, METRICS[settings.criterion])
        )
        self._cheap = self.scorer.engine.cheap and not self._filter
        self._cache: dict[int, tuple[float, float]] = {}
        self.codes = np.random.default_rng(0).integers(1 << 63, size=data.n_features)
        """A subset's key is the XOR of its features' codes. With up to 63 features, no two keys
        are the same; with more, two are with a chance of 2 ** -63."""
        self.codes[:63] = 1 << np.arange(min(63, data.n_features))

    def score(self, masks: Masks, keys: list[int]) -> tuple[list[float], float]:
        """The criterion of each subset, and the seconds that other runs spent on them."""
        if self._cheap:
            return self.criterion(masks).tolist(), 0.0
        scores, borrowed = [], 0.0
        for at, key in enumerate(keys):
            if key in self._cache:
                score, cost = self._cache[key]
                borrowed += cost
            else:
                start = perf_counter()
                score = float(self.criterion(masks[at : at + 1])[0])
                if len(self._cache) < CACHE_ENTRIES:
                    self._cache[key] = score, perf_counter() - start
            scores.append(score)
        return scores, borrowed

    def contenders(self, max_size: int) -> Masks:
        """A few subsets among which the optimum is certain to be."""
        if (
            not self._filter
            and (found := self.scorer.contenders(self._criterion, max_size)) is not None
        ):
            return found
        return best_of_each_size(self.criterion, self.data.n_features, max_size)


def enumerable(data: Dataset, classifier: Model, settings: Settings) -> int:
    """The most subsets for which `contenders` is worth waiting."""
    return 2**16 if settings.criterion == "fuzzy_rough" else classifier.kind.enumerable(data)
