"""Predictions of rows that the model did not see, and every metric that follows from them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsbench.arrays import Floats, Ints
from fsbench.data.target import Target
from fsbench.metrics import (
    Areas,
    Counts,
    Errors,
    Metric,
    Tally,
    areas,
    count,
    known_mean,
    losses,
    metrics_of,
    ratio,
)


class Outcomes(NamedTuple):
    """The held-out rows of one run, or of several, one run after another."""

    target: Target
    run: Ints
    """Each row's run, from 0."""
    truth: NDArray[Any]
    predicted: NDArray[Any]
    scores: NDArray[Any] | None = None
    """As in a Decision."""
    weights: Floats | None = None
    has_probabilities: bool = False
    """Whether the scores are log-odds."""

    @classmethod
    def without_features(
        cls, target: Target, truth: NDArray[Any], weights: Floats | None, mean: Floats
    ) -> Outcomes:
        """The floor: what is predicted from the target's `mean` alone."""
        run = np.zeros(len(truth), np.int64)
        predicted, scores = target.predicted(mean[None])[run], target.scores(mean[None])
        scores = None if scores is None else scores[run]
        return cls(target, run, truth, predicted, scores, weights, scores is not None)

    @classmethod
    def joined(cls, runs: Sequence[Outcomes]) -> Outcomes:
        """Each of these as one run."""

        def whole(field: str) -> Any:
            parts = [getattr(each, field) for each in runs]
            return None if any(part is None for part in parts) else np.concatenate(parts)

        return cls(
            runs[0].target,
            np.arange(len(runs)).repeat([len(each.run) for each in runs]),
            *map(whole, ("truth", "predicted", "scores", "weights")),
            all(each.has_probabilities for each in runs),  # type: ignore[call-arg]
        )

    @property
    def said(self) -> NDArray[Any]:
        """The scores, where there are any."""
        return self.predicted if self.scores is None else self.scores

    @property
    def row_weights(self) -> Floats:
        """`weights`, or ones."""
        return np.ones(len(self.run)) if self.weights is None else self.weights

    def take(self, rows: NDArray[Any]) -> Outcomes:
        fields: Any = (it[rows] if isinstance(it, np.ndarray) else it for it in self)
        return Outcomes(*fields)

    def metrics(self, *wanted: Metric) -> dict[str, Floats]:
        """Each run's value of these metrics, or else of all that the predictions allow."""
        allowed = wanted or [
            metric
            for metric in metrics_of(self.target.task).values()
            if (self.scores is not None or not metric.needs_scores)
            and (self.has_probabilities or not metric.needs_probabilities)
        ]
        tallies = {kind: self._tally(kind) for kind in {metric.tally for metric in allowed}}
        filled = {kind: self._with_every_class(tally) for kind, tally in tallies.items()}
        return {
            # Accuracy needs no class to be present, so it alone is not given borrowed rows.
            it.name: it.formula(
                (tallies if it.name == "accuracy" else filled)[it.tally], self.target.positive
            )
            for it in allowed
        }

    def pooled(self, metric: Metric) -> float:
        """The metric of all rows together, since a small run gives a biased F1 or R².

        The scores of different models do not compare, so an area is the mean of the runs'.
        """
        if metric.tally == "areas":
            tally = Areas(*(known_mean(it, axis=0)[None] for it in self._tally("areas")))
        else:
            tally = self._replace(run=np.zeros_like(self.run))._tally(metric.tally)
        return float(metric.formula(tally, self.target.positive)[0])

    def pooled_without(self, part: Ints, metric: Metric) -> Floats:
        """`pooled`, without each part's rows in turn. Parts are numbered from 0."""
        tally: Any
        if metric.tally == "areas":
            tally = self._areas_without(part)
        elif metric.tally == "counts":
            by_part = self._replace(run=part)._tally("counts")
            tally = Counts(*(it.sum(axis=0) - it for it in by_part))
        else:
            weights = self.row_weights
            others = 1 - np.eye(part.max() + 1)  # A total less a part would lose a small rest.
            totals = others @ np.bincount(part, weights)

            def mean(values: Floats) -> Floats:
                return ratio(others @ np.bincount(part, values * weights), totals)

            centred = self.truth - np.median(self.truth)
            spread = mean(np.square(centred)) - np.square(mean(centred))
            tally = Errors(mean(losses(metric.tally, self.truth, self.said)), spread)
        return metric.formula(tally, self.target.positive)

    def _areas_without(self, part: Ints) -> Areas:
        """Only the runs that have rows of a part change without it."""
        runs = int(self.run.max()) + 1
        parts, touched = np.divmod(np.unique(part * runs + self.run), runs)
        pair, rows = np.nonzero((self.run == touched[:, None]) & (part != parts[:, None]))
        each = np.tile(np.array(self._tally("areas"))[:, None], (1, int(part.max()) + 1, 1, 1))
        rest = self.take(rows)
        each[:, parts, touched] = areas(rest.truth, rest.said, pair, len(parts), rest.weights)
        return Areas(*known_mean(each, axis=2))

    def _tally(self, kind: Tally) -> Any:
        run, weights, runs = self.run, self.weights, int(self.run.max()) + 1
        if kind == "counts":
            return count(self.truth, self.predicted, run, (runs, len(self.target.classes)), weights)
        if kind == "areas":
            return areas(self.truth, self.said, run, runs, weights)
        totals = np.bincount(run, weights, runs)

        def mean(values: Floats) -> Floats:
            sums = np.bincount(run, values if weights is None else values * weights, runs)
            return ratio(sums, totals)

        errors = mean(losses(kind, self.truth, self.said))
        if kind != "squares":
            return Errors(errors)
        return Errors(errors, mean(np.square(self.truth - mean(self.truth)[run])))

    def _with_every_class(self, tally: Any) -> Any:
        """A run whose rows lack a class borrows it from the other runs, as their mean.

        Leaving the class out would score a constant prediction 100% on the runs without the rare
        class, and leaving those runs out would ignore their false alarms.
        """
        if isinstance(tally, Areas):
            return Areas(*(np.where(np.isnan(it), known_mean(it, axis=0), it) for it in tally))
        if not isinstance(tally, Counts):
            return tally
        (runs, classes), lacks = tally.actual.shape, tally.actual == 0
        usual = np.bincount(self.truth * classes + self.predicted, self.weights, classes**2) / runs
        usual = usual.reshape(classes, classes)
        borrowed = lacks * usual.sum(axis=1), lacks @ usual, lacks * usual.diagonal()
        return Counts(*np.add(tally, borrowed))
