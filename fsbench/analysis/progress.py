"""What the runs had found after fewer evaluations, read from their traces."""

from bisect import bisect_right
from dataclasses import replace
from itertools import chain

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
    searches = measured(runs, MEASURES[effort], "criterion", "trace")
    for key, series in grouped(searches, [*SERIES, "criterion"]):
        traces = series["trace"].tolist()
        entries = [getattr(trace, effort) for trace in traces]
        moments = np.array(list(chain.from_iterable(entries)))
        quality = np.fromiter(chain.from_iterable(trace.quality for trace in traces), float)
        gains, firsts = np.diff(quality, prepend=0), np.cumsum([0, *map(len, entries[:-1])])
        gains[firsts] = quality[firsts]
        start = moments[firsts].max()
        end = max(series[effort].max(), moments.max())
        steps = np.unique(np.geomspace(start + 1, end + 1, CURVE_POINTS).round()) - 1
        gained = np.bincount(steps.searchsorted(moments), gains, len(steps)).cumsum()
        fitness = 1 - gained / len(traces)
        curves += [(*key, *point) for point in zip(steps, fitness, strict=True)]
    return pd.DataFrame(curves, columns=[*SERIES, "criterion", "step", "fitness"])
