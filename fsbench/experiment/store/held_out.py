"""Each run's held-out figures, derived from its stored predictions whenever they are read."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from fsbench.arrays import Floats
from fsbench.experiment.store.predictions import predicted, restored, unpack
from fsbench.experiment.store.records import Assessment, DatasetFacts, Manifest, Record
from fsbench.metrics import METRICS, known_mean
from fsbench.scoring.outcomes import Outcomes

type Floors = dict[Hashable, dict[str, Floats]]


def figures(
    records: Sequence[Record], manifest: Manifest, scored: bool = True, floors: Floors | None = None
) -> dict[str, Floats]:
    """For one series' runs: `test_METRIC`, `floor_METRIC` and the test's other forms.

    Those end in `_with_MODEL`, `_at_SIZE` or `_by_size`. Unless `scored`, the metrics that take
    decision scores are left out, which saves most of the time. Series that hold out the same rows
    have the same floor, which is kept in `floors` for the next.
    """
    protocol, facts = manifest.protocol, manifest.datasets[records[0].dataset]
    assessed = [record.held_out for record in records if record.held_out]
    if not assessed:
        stored = np.array([record.test_accuracy for record in records], float)
        floor = np.where(np.isnan(stored), np.nan, facts.floor)
        return {f"test_{protocol.metric}": stored, f"floor_{protocol.metric}": floor}
    outcomes, floors = _outcomes(assessed, facts, scored), {} if floors is None else floors
    own = outcomes[""]
    rows = tuple((each.truth, each.weights) for each in assessed)
    if (key := (records[0].dataset, rows, own.scores is None, own.has_probabilities)) not in floors:
        floors[key] = _floor(own, facts)
    return _figures(outcomes, facts) | floors[key]


def jackknife(records: Sequence[Record], facts: DatasetFacts) -> dict[str, Floats]:
    """Where all runs hold out the same rows: their mean figures without each part of those."""
    first = next((record.held_out for record in records if record.held_out), None)
    if not (first and first.parts and unpack(first.parts).any()):
        return {}
    assessed = [record.held_out for record in records if record.held_out]
    whole = _outcomes(assessed, facts, scored=True)
    part = np.tile(unpack(first.parts), len(assessed))
    rests = [
        _figures(rest, facts) | _floor(rest[""], facts)
        for left in np.unique(part)
        for rest in [{ending: rows.take(part != left) for ending, rows in whole.items()}]
    ]
    return {name: known_mean(np.array([each[name] for each in rests]), 1) for name in rests[0]}


def mean_height(curves: Mapping[int, Floats]) -> Floats:
    """The area under each run's values by size, over the range of the sizes."""
    sizes = sorted(curves)
    if len(sizes) == 1:
        return curves[sizes[0]]
    heights = np.array([curves[size] for size in sizes])
    return np.asarray(np.average((heights[1:] + heights[:-1]) / 2, 0, np.diff(sizes)))


def _outcomes(assessed: list[Assessment], facts: DatasetFacts, scored: bool) -> dict[str, Outcomes]:
    """By the ending of their figures' names."""
    own = restored(facts.target, assessed, scored=scored)
    others = {f"_with_{key}": [it.others[key] for it in assessed] for key in assessed[0].others}
    if assessed[0].top:
        others |= {f"_at_{key}": [it.top[k] for it in assessed] for key, k in facts.sizes.items()}
    return {"": own} | {end: predicted(own, each, scored) for end, each in others.items()}


def _figures(outcomes: dict[str, Outcomes], facts: DatasetFacts) -> dict[str, Floats]:
    found = {
        f"test_{name}{ending}": values
        for ending, rows in outcomes.items()
        for name, values in rows.metrics().items()
    }
    for name in METRICS:
        curves = {size: f"test_{name}_at_{key}" for key, size in facts.sizes.items()}
        if curves and found.keys() >= set(curves.values()):
            found[f"test_{name}_by_size"] = mean_height({k: found[it] for k, it in curves.items()})
    return found


def _floor(rows: Outcomes, facts: DatasetFacts) -> dict[str, Floats]:
    mean = np.array(facts.shares or [0.0])  # Numbers are relative to theirs.
    floor = Outcomes.without_features(rows.target, rows.truth, rows.weights, mean)
    scores = None if rows.scores is None else floor.scores
    floor = floor._replace(run=rows.run, scores=scores, has_probabilities=rows.has_probabilities)
    return {f"floor_{name}": values for name, values in floor.metrics().items()}
