"""What each selector offers at every subset size, on held-out rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fsbench.analysis.runs import SERIES
from fsbench.arrays import Floats, Ints
from fsbench.experiment.store.predictions import predicted, restored
from fsbench.experiment.store.records import DatasetFacts
from fsbench.metrics import METRICS


class Front(NamedTuple):
    """Steps: `scores[i]` is that of the run's choice when it may keep `sizes[i]` features.

    The choice goes by the searched rows alone, so the held-out score may fall as sizes grow.
    """

    sizes: Ints
    scores: Floats


def with_fronts(runs: pd.DataFrame, datasets: dict[str, DatasetFacts]) -> pd.DataFrame:
    """The runs that select and store predictions, with their `front` and its `hypervolume`.

    The hypervolume is the area between the front and the floor, up to all features. It is scaled
    so that a perfect score with no features would have 1.
    """
    runs = runs[runs["selects"] & runs["assessment"].notna()]
    fronts, volumes = np.empty(len(runs), object), np.empty(len(runs))
    for key, rows in runs.groupby(SERIES).indices.items():
        series, facts = runs.iloc[rows], datasets[key[0]]  # type: ignore[index]
        metric = METRICS[series["metric"].iloc[0]]
        sizes, scores = _fronts(series, facts, metric.name)
        fronts[rows] = np.fromiter(map(Front, sizes, scores, strict=True), object)
        widths = np.diff(sizes, append=len(facts.features)) / len(facts.features)
        room = metric.higher_is_better - scores[:, 0].mean()
        volumes[rows] = ((scores - scores[:, :1]) * widths).sum(axis=1) / (room or np.nan)
    return runs.assign(front=fronts, hypervolume=volumes)


def mean_front(series: pd.DataFrame) -> Front:
    sizes, scores = map(np.array, zip(*series["front"], strict=True))
    steps, places = np.unique(sizes.ravel(), return_inverse=True)
    return Front(
        steps, np.bincount(places, np.diff(scores, prepend=0).ravel()).cumsum() / len(sizes)
    )


def _fronts(series: pd.DataFrame, facts: DatasetFacts, metric: str) -> tuple[Ints, Floats]:
    """Sizes and scores, as (run, step). Each starts at the floor, and repeats its last step.

    A selector that offered only its subset has one step.
    """
    assessed = series["assessment"].tolist()
    offers = [
        sorted((each.front or {size: each.own}).items())
        for each, size in zip(assessed, series["n_features"].tolist(), strict=True)
    ]
    # All runs are scored together, step by step, so that one may borrow a class that it lacks.
    scored = METRICS[metric].needs_scores
    rows = restored(facts.target, assessed, scored=False)
    sizes, scores = [np.zeros(len(offers), int)], [series[f"floor_{metric}"].to_numpy()]
    for step in range(max(map(len, offers))):
        reached, given = zip(
            *(it[step] if step < len(it) else it[-1] for it in offers), strict=True
        )
        sizes.append(np.array(reached))
        found = predicted(rows, given, scored).metrics(METRICS[metric])[metric]
        scores.append(np.where(sizes[-1] > sizes[-2], found, scores[-1]))
    return np.column_stack(sizes), np.column_stack(scores)
