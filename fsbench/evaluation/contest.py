"""The choice of a model and a size, by their held-out predictions."""

import numpy as np

from fsbench.arrays import Floats
from fsbench.evaluation.estimate import Jackknife
from fsbench.evaluation.trials import Candidate, Trials
from fsbench.metrics import Metric
from fsbench.scoring.model import Model
from fsbench.scoring.outcomes import Outcomes

HANDICAP = 0.5
"""In standard errors, how far a later model has to lead the first, simpler one."""
DOUBT_IF_WIDE = 3
"""With more columns than rows, a short list must be safe by so many standard errors."""


class Contest:
    """The smallest candidate that is within the tolerance of the best one wins."""

    def __init__(self, trials: Trials, metric: Metric, tolerance: float) -> None:
        self.trials, self.metric, self._tolerance = trials, metric, tolerance + 1e-10
        self._unit = trials.floor.run if len(trials.done) > 1 else trials.parts
        # An error counts as its share of the floor's, so that a tolerance means the same.
        self._scale = 1.0 if metric.higher_is_better else -1 / (trials.floor.pooled(metric) or 1.0)
        self._credible: dict[Model, int] = {}
        first = []
        for model in trials.done[0].offers:
            # Trials differ in how far down their orders they would go. The middle one decides.
            ordered = sorted(trials.done, key=lambda it: it.offers[model][1:3])
            middle = ordered[len(ordered) // 2]
            self._credible[model] = middle.offers[model].credible
            first += [it for it in middle.candidates() if it.model is model]
        self._quality = dict(zip(first, trials.side_by_side(self._rated, first), strict=True))
        best = {
            model: max(self._of(model), key=lambda it: self._quality[it][0])
            for model in self._credible
        }
        simplest = next(iter(best.values()))
        self._handicap = {key: HANDICAP * self._error(it, simplest) for key, it in best.items()}
        self._close_in()
        self.winner = self._chosen(0)

    def honest(self) -> Outcomes:
        """Each split's rows, as predicted by what the other splits' rows would choose.

        The winner's own predictions would flatter it, since it won on those very rows.
        """
        units, rows = np.unique(self._unit), self.trials.outcomes(self.winner)
        for place, unit in enumerate(units if len(units) > 1 else [], 1):
            if (chosen := self._chosen(place)) != self.winner:
                other, own = self.trials.outcomes(chosen), self._unit == unit
                rows.predicted[own] = other.predicted[own]
                if rows.scores is not None and other.scores is not None:
                    rows.scores[own] = other.scores[own]
        return rows

    def _chosen(self, place: int) -> Candidate:
        quality = {it: q[place] - self._handicap[it.model] for it, q in self._quality.items()}
        bar = max(quality.values()) - self._tolerance
        good = [it for it in quality if quality[it] >= bar]
        chosen = min(good, key=lambda it: (it.size or 0, -round(quality[it], 10)))
        # On few rows a short list often wins by luck. It has to show that it loses nothing.
        first = self.trials.done[0]
        is_wide = len(first.offers[chosen.model].order) > len(first.split.train)
        for rival in self._of(chosen.model):
            if (chosen.size or 0) < (rival.size or 0) <= self._credible[chosen.model]:
                doubt = self._error(rival, chosen)
                if is_wide:  # Folds that are all perfect agree, but one row could change that.
                    doubt = DOUBT_IF_WIDE * max(doubt, 1 / len(self.trials.rows))
                lead = quality[rival] - quality[chosen] + doubt
                chosen = rival if lead > self._tolerance else chosen
        return chosen

    def _of(self, model: Model) -> list[Candidate]:
        """The smallest first."""
        return sorted(
            (it for it in self._quality if it.model is model), key=lambda it: it.size or 0
        )

    def _rated(self, candidate: Candidate) -> Floats:
        """Its quality with all held-out rows, and then without each unit of them."""
        found = Jackknife.of(self.trials.outcomes(candidate), self._unit, self.metric)
        scores = np.nan_to_num(np.r_[found.score, found.rests], nan=self.metric.undefined)
        return np.asarray(scores * self._scale)

    def _error(self, one: Candidate, other: Candidate) -> float:
        lead = self._quality[one] - self._quality[other]
        return float(np.nan_to_num(Jackknife(lead[0], lead[1:]).error))

    def _close_in(self) -> None:
        """Halve the step between the chosen size and the next smaller one, while that matters."""
        while True:
            model, size, _ = chosen = self._chosen(0)
            tried = self._of(model)
            below = tried[max(0, tried.index(chosen) - 1)].size
            if size is None or below is None or size - below <= max(1, size // 10):
                return
            if not self.trials.have_time_for(between := Candidate(model, (size + below) // 2)):
                return
            self._quality[between] = self._rated(between)
