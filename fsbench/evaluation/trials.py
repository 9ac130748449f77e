"""A selection on some rows, and how it predicts others with each model and at each size."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from fsbench.arrays import Ints, Masks
from fsbench.data.folds import any_fold_mixes
from fsbench.data.splits import Split, Splitter
from fsbench.evaluation.assess import Assessor, top
from fsbench.evaluation.pace import Pace
from fsbench.metrics import METRICS, ratio
from fsbench.scoring.model import Model
from fsbench.scoring.outcomes import Outcomes
from fsbench.scoring.scorer import floor_of
from fsbench.search.selection import Selection

SIZES = (1, 2, 3, 5, 10, 20, 50, 100)
PARTS = 20
"""Held-out rows are cut into about so many parts, to see how much a score depends on them."""
LEAST_LATEST = 5


class Offer(NamedTuple):
    """What a selector makes of some rows."""

    order: Ints
    largest: int
    """The most features from the top of the order that are worth trying."""
    credible: int = 0
    """Up to so many, a larger size has the benefit of the doubt."""
    selection: Selection | None = None
    """None if the size is left open."""

    def sizes(self, included: int) -> Sequence[int | None]:
        """Those that are tried first."""
        sizes = {*SIZES, included, self.credible, self.largest}
        allowed = sorted(size for size in sizes if max(1, included) <= size <= self.largest)
        return [None] if self.selection else allowed or [0]

    def mask(self, size: int | None) -> Masks:
        """At most so many features."""
        if size is None and self.selection:
            return self.selection.mask
        return top(self.order, min(size or 0, self.largest))


class Candidate(NamedTuple):
    model: Model
    size: int | None
    """None for the selector's own subset."""
    is_exact: bool = False
    """Whether it has so many features even where the selector offers fewer."""


@dataclass(eq=False)
class Trial:
    """One split: what was offered on its training rows, and how that predicts the others."""

    split: Split
    offers: dict[Model, Offer]
    assessor: Assessor
    included: int
    _known: dict[tuple[Model, bytes], Outcomes] = field(default_factory=dict)

    def candidates(self) -> list[Candidate]:
        return [
            Candidate(model, size)
            for model, offer in self.offers.items()
            for size in offer.sizes(self.included)
        ]

    def mask(self, candidate: Candidate) -> Masks:
        offer, size = self.offers[candidate.model], candidate.size
        return top(offer.order, size or 0) if candidate.is_exact else offer.mask(size)

    def outcomes(self, candidate: Candidate) -> Outcomes:
        return self.subset(candidate.model, self.mask(candidate))

    def subset(self, model: Model, mask: Masks) -> Outcomes:
        if (key := (model, np.packbits(mask).tobytes())) not in self._known:
            self._known[key] = self.assessor.subset(model, mask)
        return self._known[key]


class Trials:
    """The trials of several splits, taken together."""

    def __init__(self, done: Sequence[Trial], splitter: Splitter, pace: Pace) -> None:
        self.done, self._splitter, self._pace = done, splitter, pace
        self.rows = np.concatenate([trial.split.test for trial in done])
        """The held-out rows, in the order of the outcomes."""

    @cached_property
    def floor(self) -> Outcomes:
        """The predictions with no features. With a time, the latest level, if that does better.

        Where the target wanders, any feature that wanders too tells a model what time it is.
        """
        data, usual = self._splitter.data, Outcomes.joined([it.assessor.floor for it in self.done])
        if not data.order:
            return usual
        levels = []
        for train, test in (trial.split for trial in self.done):
            in_time = train[data.order.codes[train].argsort(kind="stable")]
            latest = in_time[-max(LEAST_LATEST, len(test) // 4) :]
            levels.append(floor_of(data, latest, test, latest))
        error = METRICS["brier" if usual.has_probabilities else "rmse"]
        return min(usual, Outcomes.joined(levels), key=lambda rows: rows.pooled(error))

    @cached_property
    def parts(self) -> Ints:
        """Each held-out row's part. Parts are about independent: subjects, or stretches of time."""
        each = max(2, PARTS // len(self.done))
        parts = [self._splitter.parts(trial.split.test, each) for trial in self.done]
        split = np.arange(len(parts)).repeat(list(map(len, parts)))
        part = np.concatenate(parts) + each * split
        # Parts of one class each would differ by their class, whose shares the splits hold fixed.
        is_fine = len(parts) == 1 or any_fold_mixes(self._splitter.data.y[self.rows], part)
        return part if is_fine else split

    @cached_property
    def rows_per_case(self) -> float:
        """How many held-out rows tell as much as an independent one (the design effect)."""
        data = self._splitter.data
        if not data.groups:
            return 1.0
        columns = data.response.columns(data.y[self.rows])
        columns = columns - columns.mean(axis=0)
        sums = [np.bincount(data.groups.codes[self.rows], column) for column in columns.T]
        return max(1.0, float(ratio(np.square(sums).sum(), np.square(columns).sum())))

    def outcomes(self, candidate: Candidate) -> Outcomes:
        return Outcomes.joined([trial.outcomes(candidate) for trial in self.done])

    def calls_for(self, candidates: Sequence[Candidate]) -> list[Callable[[], Any]]:
        """One for each trial, which works out these outcomes, so that threads can share that."""
        return [partial(self._each, trial.outcomes, candidates) for trial in self.done]

    def have_time_for(self, candidate: Candidate) -> bool:
        return len(self._pace.some(self.calls_for([candidate]))) == len(self.done)

    def subsets(self, model: Model, masks: Sequence[Masks]) -> list[Outcomes]:
        """The same subsets on every split. There are none if time is short."""
        found = self._pace.some(
            [partial(self._each, partial(it.subset, model), masks) for it in self.done]
        )
        if len(found) < len(self.done):
            return []
        return [
            Outcomes.joined(rows) if mask.any() else self.floor
            for mask, *rows in zip(masks, *found.values(), strict=True)
        ]

    def side_by_side[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """On every thread, and however late it is."""
        return self._pace.within(1).all([partial(function, it) for it in items])

    def _each(self, function: Callable[[Any], Outcomes], items: Sequence[Any]) -> list[Outcomes]:
        return self._pace.within(len(self.done)).all([partial(function, it) for it in items])
