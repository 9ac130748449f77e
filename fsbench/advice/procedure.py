"""From some rows to a model, a subset, and an order of usefulness.

All of this is repeated on each split, the choice of the model too, so that the held-out score is
that of the whole procedure.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsbench.advice.effort import Effort
from fsbench.arrays import Ints, Masks
from fsbench.data.dataset import Dataset
from fsbench.data.folds import by_turns, shuffled
from fsbench.data.information import Information
from fsbench.data.splits import Splitter
from fsbench.experiment.entries import Entry
from fsbench.experiment.resolving import is_imbalanced, settings_for
from fsbench.search.landscape import Landscape
from fsbench.search.selection import Selection
from fsbench.search.selector import Selector
from fsbench.search.settings import Settings
from fsbench.search.single import search
from fsbench.search.subsets import flipped, prefixes

SIZES = (1, 2, 3, 5, 10, 20, 50, 100)
GREEDY_STEPS = 10
"""So many places of the order are settled by the model. mRMR settles the others."""


@dataclass(frozen=True)
class Choice:
    effort: Effort
    """With the model that was chosen."""
    mask: Masks
    order: Ints
    """The subset, most useful first, and then the features that would be added next."""
    landscape: Landscape


@dataclass(frozen=True)
class Procedure:
    splitter: Splitter
    selector: Entry[Selector]
    efforts: list[Effort]
    stated: dict[str, Any]
    """The settings that the user gave."""
    seed: int

    def settings(self, effort: Effort) -> Settings:
        stated = self.stated | {"budget": effort.budget}
        return settings_for(self.selector, effort.model, self.splitter.data, stated)

    def choose(self, rows: Ints) -> Choice:
        """A later model has to beat an earlier, simpler one by more than chance would."""
        (effort, landscape, selection), *others = (self._search(it, rows) for it in self.efforts)
        for other in others:
            if other[2].quality > selection.quality + _margin(other[2].quality, other[1]):
                effort, landscape, selection = other
        order = _order(landscape, selection.mask, width=int(np.clip(effort.budget // 20, 2, 10)))
        mask = _trimmed(
            landscape, order, int(selection.mask.sum()), steps=min(14, effort.budget // 4)
        )
        return Choice(effort, mask, order, landscape)

    def _search(self, effort: Effort, rows: Ints) -> tuple[Effort, Landscape, Selection]:
        rows, settings = self._sample(rows, effort.rows), self.settings(effort)
        data, cv = self.splitter.data.take(rows), self.splitter.inner(rows, effort.folds)
        landscape = Landscape(data, effort.model, settings, cv, barred=~data.varying)
        return effort, landscape, search(self.selector.value, landscape, settings, self.seed)

    def _sample(self, rows: Ints, count: int) -> Ints:
        """Where every class counts the same, the small ones keep their rows."""
        if len(rows) <= count:
            return rows
        data, rows = self.splitter.data, rows[shuffled(len(rows), self.seed)]
        if is_imbalanced(data) and self.stated["criterion"] != "accuracy":
            rows = rows[by_turns(data.y[rows])]
        return np.sort(rows[:count])


def _margin(quality: float, landscape: Landscape) -> float:
    """About one standard error of a score on these rows."""
    groups = landscape.data.groups
    cases = min(landscape.effective_rows, len(np.unique(groups.codes)) if groups else math.inf)
    share = min(max(quality, 0.5), 0.98)
    return max(0.005, math.sqrt(share * (1 - share) / cases))


def _order(landscape: Landscape, mask: Masks, width: int) -> Ints:
    """Included features lead. Each step then adds the best of the next few that mRMR offers."""
    data, order = landscape.data, np.flatnonzero(landscape.included).tolist()
    waiting = _by_mrmr(data, np.flatnonzero(mask & ~landscape.included))
    for _ in range(min(GREEDY_STEPS, len(waiting) - 1)):
        subset = np.isin(np.arange(data.n_features), order)
        scores = landscape.sign * landscape.criterion(flipped(subset, np.array(waiting[:width])))
        order.append(waiting.pop(int(scores.argmax())))
    order += waiting
    if len(order) < SIZES[-1]:
        taken = set(order)
        order += [f for f in _by_mrmr(data, landscape.free) if f not in taken]
    return np.array(order, np.int64)


def _trimmed(landscape: Landscape, order: Ints, size: int, steps: int) -> Masks:
    """The subset, cut at twice the size at which the leading features score best.

    The selector errs on the side of more features. Cutting at that peak itself costs half a point
    on new rows, since the order was fitted to the same scores; at twice that, next to nothing.
    """
    included, n_features = int(landscape.included.sum()), landscape.data.n_features
    if size > max(2, included):
        sizes = np.unique(np.geomspace(max(1, included), size, steps).round().astype(np.int64))
        scores = landscape.sign * landscape.criterion(prefixes(order, sizes, n_features))
        size = min(size, 2 * int(sizes[scores.round(10).argmax()]) - included)
    return np.isin(np.arange(n_features), order[:size])


def _by_mrmr(data: Dataset, features: Ints) -> list[int]:
    """Those past the largest size that is shown stay in the file's order."""
    if not len(features):
        return []
    top = features[Information(data.only(features)).mrmr(SIZES[-1])]
    return [*top.tolist(), *np.setdiff1d(features, top).tolist()]
