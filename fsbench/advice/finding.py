"""The rule for a finding: whether held-out predictions beat no features, and all of them."""

from functools import cached_property
from typing import NamedTuple

from fsbench.advice.answer import Verdict
from fsbench.evaluation.estimate import ALPHA, Estimate, Jackknife, beats_floor, estimate, lead
from fsbench.evaluation.trials import Trials
from fsbench.metrics import METRICS, Metric
from fsbench.scoring.outcomes import Outcomes

BY_LUCK = 0.01
"""A finding needs its 99% interval clear of no features. It is tried on many a table of noise."""
BY_LUCK_WITH_LINK = 0.1
"""Held-out scores of few cases are rough. Where a test of links is as sure, 90% is enough."""
PRACTICALLY = 0.01
"""A loss of one point is of no account; nor, of an error, is 1% of that with no features."""


class Scored(NamedTuple):
    rows: Outcomes
    jackknife: Jackknife

    @property
    def score(self) -> float:
        return self.jackknife.score


class Judge:
    """Sets predictions of the trials' held-out rows against those of all features, and of none."""

    def __init__(self, trials: Trials, metric: Metric, whole: Outcomes) -> None:
        self.trials, self.metric = trials, metric
        self.whole, self.floor = trials.side_by_side(self.scored, [whole, trials.floor])
        self.slack = PRACTICALLY * (1 if metric.higher_is_better else self.floor.score)

    def scored(self, rows: Outcomes) -> Scored:
        return Scored(rows, Jackknife.of(rows, self.trials.parts, self.metric))

    def estimate(self, it: Scored, alpha: float = ALPHA) -> Estimate:
        return estimate(it.rows, it.jackknife, self.metric, self.trials.rows_per_case, alpha)

    def accuracy(self, rows: Outcomes) -> Estimate | None:
        """Whatever the metric is, if the target has classes."""
        if self.metric.task != (metric := METRICS["accuracy"]).task:
            return None
        jackknife = Jackknife.of(rows, self.trials.parts, metric)
        return estimate(rows, jackknife, metric, self.trials.rows_per_case)

    def is_finding(self, it: Scored, alpha: float) -> bool:
        # Where the target drifts, a model can beat the earlier mean and still explain nothing.
        if self.metric.task == "regression" and not it.rows.pooled(METRICS["r2"]) > 0:
            return False
        # A few subjects can all be ranked right by luck, and then no part disagrees.
        if self.metric.has_chance_level and self.estimate(it, alpha).low <= self.floor.score:
            return False
        return beats_floor(it.jackknife, self.floor.jackknife, self.metric, alpha)

    @cached_property
    def all_beat_none(self) -> bool:
        """This is a second chance, and so a stricter test."""
        return self.is_finding(self.whole, BY_LUCK / 5)

    def has_most(self, score: float) -> bool:
        """Whether all features beat none, and this score has most of their lead."""
        half = lead(self.whole.jackknife, self.floor.jackknife, self.metric).score / 2
        return self.all_beat_none and self.metric.sign * (score - self.floor.score) > half

    def stands(self, it: Scored, has_link: bool) -> bool:
        """Whether a list is a finding by itself, or has most of the lead of all features."""
        alpha = BY_LUCK_WITH_LINK if has_link else BY_LUCK
        return self.is_finding(it, alpha) or self.has_most(it.score)

    def verdict(self, it: Scored) -> Verdict:
        """Of a list that stands."""
        ahead = lead(it.jackknife, self.whole.jackknife, self.metric).interval()
        if ahead.high < 0 and ahead.score < -self.slack:
            return "all are better"
        return "better than all" if ahead.low > 0 and ahead.score > self.slack else "as good as all"
