"""A verdict on every column, and its reason."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from operator import call
from typing import Any

import numpy as np

from fsbench.advice.answer import Column, Effect
from fsbench.advice.effects import effects_of
from fsbench.arrays import Floats, Masks
from fsbench.data.dataset import Dataset
from fsbench.data.folds import shuffled
from fsbench.data.information import Information
from fsbench.evaluation.estimate import Estimate, Jackknife, lead
from fsbench.evaluation.trials import Trials
from fsbench.metrics import METRICS, Metric
from fsbench.report.prose.wording import counted, rounded
from fsbench.scoring.model import Model
from fsbench.search.settings import Settings
from fsbench.text import listed

MOST_ROWS = 5000
MOST_LOSSES = 50
"""Of a longer list, only the leading features are taken out one by one."""
COVERS, MOST_COVERING = 0.03, 3
"""The share of a feature's information that a kept one has to hold, to be named as covering it."""
STANDS_IN = 0.4
"""The share that both must have in common. Of two normal features, a correlation of about 0.9."""


@dataclass(frozen=True)
class Kept:
    """The recommended features, and what the others have in common with them."""

    data: Dataset
    features: list[int]
    model: Model
    settings: Settings
    trials: Trials

    @property
    def metric(self) -> Metric:
        return METRICS[self.settings.criterion]

    @cached_property
    def mask(self) -> Masks:
        return np.isin(np.arange(self.data.n_features), self.features)

    def needed(self, included: int) -> list[Column]:
        leading, trials, metric = self.features[:MOST_LOSSES], self.trials, self.metric
        masks = [self.mask, *(self._flipped(feature) for feature in leading)]
        found = trials.subsets(self.model, masks)
        calls: list[Callable[[], Any]] = [
            partial(self._effects, len(leading)) if leading and found else list,
            *(partial(Jackknife.of, it, trials.parts, metric) for it in found),
        ]
        (effects, *scores), columns = trials.side_by_side(call, calls), []
        for place, feature in enumerate(self.features):
            loss, effect = Estimate(math.nan, math.nan, math.nan), None
            if place + 1 < len(found):
                loss = lead(scores[0], scores[place + 1], metric).interval()
                effect = effects[place]
            reason = _why_needed(loss, metric, place < included)
            if effect:
                reason += f" {effect.in_words}."
            columns.append(Column(self.data.features[feature], "needed", reason, loss, effect))
        return columns

    def other(self, feature: int, is_linked: bool) -> Column:
        name, shares = self.data.features[feature], self._overlap[0][:, feature]
        if not is_linked:
            return Column(name, "no evidence", "It is not shown to be linked with the target.")
        nearest = [it for it in np.argsort(-shares)[:MOST_COVERING] if shares[it] >= COVERS]
        covering = [self.data.features[self.features[place]] for place in nearest]
        why = f"{listed(covering)} cover{'s' * (len(covering) == 1)} it"
        if not covering:
            limit = self.settings.max_features
            is_full = limit and len(self.features) in (0, limit)
            why = (
                f"a list of up to {counted(limit, 'feature')} has no room for it"
                if limit and is_full
                else "adds too little to the kept features"
            )
        return Column(
            name, "redundant", f"It is linked with the target, but {why}.", covered_by=covering
        )

    def stand_ins(self, slack: float) -> dict[str, str]:
        """For a kept feature, another that is much the same and scores as well."""
        common, names, metric = self._overlap[1] * ~self.mask, self.data.features, self.metric
        twins = [
            (self.features[at], it.argmax())
            for at, it in enumerate(common)
            if it.max() >= STANDS_IN
        ]
        masks = [self.mask, *(self._flipped(*pair) for pair in twins)]
        scores = [metric.sign * it.pooled(metric) for it in self.trials.subsets(self.model, masks)]
        return {
            names[one]: names[other]
            for (one, other), score in zip(twins, scores[1:], strict=False)
            if scores[0] - score <= slack
        }

    def _effects(self, count: int) -> list[Effect]:
        data = self.data.only(np.array(self.features)).take(self.trials.done[0].split.train)
        return effects_of(data, count, self.model, self.settings)

    def _flipped(self, *features: int) -> Masks:
        return np.asarray(self.mask ^ np.isin(np.arange(len(self.mask)), features))

    @cached_property
    def _overlap(self) -> tuple[Floats, Floats]:
        """As (kept, feature), what they share: of the feature's information, and of the larger."""
        rows = self.data.searchable
        rows = rows[shuffled(len(rows), 0)[:MOST_ROWS]]
        information, kept = Information(self.data.take(rows)), self.features[:MOST_LOSSES]
        entropy = information.entropy.clip(1e-9)
        shared = np.reshape([information.shared_with(it) for it in kept], (len(kept), len(entropy)))
        freedom = np.outer(np.expm1(entropy[kept]), np.expm1(entropy))
        shared -= (freedom + 4 * np.sqrt(2 * freedom)) / (2 * len(rows))  # What luck could give.
        return shared / entropy, shared / np.maximum(entropy, entropy[kept, None])


def verdicts(kept: Kept, included: int, order: list[int], linked: Masks) -> list[Column]:
    """The features in order of usefulness, and then the columns that are none."""
    data, columns = kept.data, kept.needed(included)
    varying = data.varying
    columns += [kept.other(it, linked[it]) for it in order if varying[it] and not kept.mask[it]]
    reasons = dict.fromkeys(
        np.array(data.features)[~varying & ~kept.mask].tolist(), "It does not vary."
    )
    reasons |= data.origin.left_out if data.origin else {}
    return columns + [Column(name, "left out", reason) for name, reason in reasons.items()]


def _why_needed(loss: Estimate, metric: Metric, is_included: bool) -> str:
    if is_included:
        return "You included it."
    if math.isnan(loss.score):
        return "It is among the features that together score best."
    if loss.low > 0:
        scale, unit = (100, " points") if metric.unit == "share" else (1, "")
        by = rounded(scale * loss.score, digits=2) + unit
        return f"Without it, the {metric.title} is worse by {by}."
    return "It is among those that together score best, though its own part is uncertain."
