"""What the runs had found after fewer evaluations, read from their traces."""

from bisect import bisect_right
from dataclasses import replace

import numpy as np
import pandas as pd

from fsbench.analysis.measures import MEASURES, Measure, measured
from fsbench.analysis.runs import SERIES, grouped

CURVE_POINTS = 40


def at_budget(runs: pd.DataFrame, budget: int) -> tuple[pd.DataFrame, Measure]:
    """The runs with `quality` as it stood after so many evaluations, and that measure.

    Exhaustive search is exempt from budgets, and is left out.
    """
    runs = runs[~runs["certifies"]]
    entries = ((trace, bisect_right(trace.evaluations, budget)) for trace in runs["trace"])
    quality = [trace.quality[entry - 1] if entry else np.nan for trace, entry in entries]
    measure = replace(MEASURES["quality"], title=f"search quality at a budget of {budget:,}")
    return runs.assign(quality=quality), measure


def convergence(runs: pd.DataFrame, effort: str) -> pd.DataFrame:
    """Per series and `step`, in evaluations or iterations: the mean of the best `fitness` so far.

    A run that has ended keeps its last value.
    """
    curves = []
    for key, series in grouped(measured(runs, MEASURES[effort]), [*SERIES, "criterion"]):
        moments = [getattr(trace, effort) for trace in series["trace"]]
        start = max(each[0] for each in moments)
        end = max(start, series[effort].max(), *(each[-1] for each in moments))
        steps = np.unique(np.geomspace(start + 1, end + 1, CURVE_POINTS).round()) - 1
        qualities = [
            np.take(trace.quality, np.searchsorted(each, steps, side="right") - 1)
            for trace, each in zip(series["trace"], moments, strict=True)
        ]
        fitness = 1 - np.mean(qualities, axis=0)
        curves += [(*key, *point) for point in zip(steps, fitness, strict=True)]
    return pd.DataFrame(curves, columns=[*SERIES, "criterion", "step", "fitness"])
