"""What the runs had found after fewer evaluations, read from their traces."""

from bisect import bisect_right
from dataclasses import replace

import numpy as np
import pandas as pd

from fsbench.analysis.measures import MEASURES, Measure, measured
from fsbench.analysis.runs import SERIES, grouped

CURVE_POINTS = 30


def at_budget(runs: pd.DataFrame, budget: int) -> tuple[pd.DataFrame, Measure]:
    """The runs with `quality` as it stood after so many evaluations, and that measure.

    Exhaustive search is exempt from budgets, and is left out.
    """
    runs = runs[~runs["certifies"]]
    entries = ((trace, bisect_right(trace.evaluations, budget)) for trace in runs["trace"])
    quality = [trace.quality[entry - 1] if entry else np.nan for trace, entry in entries]
    measure = replace(MEASURES["quality"], title=f"search quality at a budget of {budget:,}")
    return runs.assign(quality=quality), measure


def progress_curves(runs: pd.DataFrame) -> pd.DataFrame:
    """Per series and number of `evaluations`: `low`, `median` and `high`, quality's quartiles."""
    curves = []
    searches = measured(runs, MEASURES["evaluations"]).dropna(subset="best_seen")
    for key, series in grouped(searches, [*SERIES, "criterion"]):
        start = max(trace.evaluations[0] for trace in series["trace"])
        steps = np.unique(np.geomspace(start, series["evaluations"].max(), CURVE_POINTS).round())
        qualities = [
            np.take(trace.quality, np.searchsorted(trace.evaluations, steps, side="right") - 1)
            for trace in series["trace"]
        ]
        quartiles = np.quantile(qualities, [0.25, 0.5, 0.75], axis=0)
        curves += [(*key, *point) for point in zip(steps, *quartiles, strict=True)]
    columns = [*SERIES, "criterion", "evaluations", "low", "median", "high"]
    return pd.DataFrame(curves, columns=columns)
