"""What no features would score, and whether a selector does better."""

import numpy as np
import pandas as pd

from fsbench.analysis.measures import MEASURES, Measure
from fsbench.analysis.runs import CASE, grouped

ALPHA = 0.05


def floor_column(measure: Measure) -> str | None:
    """The column of `measure_runs` that holds the same measure with no features."""
    if measure.name == "search_accuracy":
        return "search_floor"
    metric = measure.name.removeprefix("test_").partition("_with_")[0]
    return f"floor_{metric}" if measure.is_held_out else None


def floors(runs: pd.DataFrame, measure: Measure) -> dict[str, float]:
    """By data set, the mean over its splits. Another tool's runs have none."""
    if (column := floor_column(measure)) is None or column not in runs:
        return {}
    means = runs.groupby("dataset", sort=False)[column].mean().dropna()
    return {str(name): float(mean) for name, mean in means.items()}


def beats_floor(series: pd.DataFrame, measure: Measure, level: float = ALPHA) -> bool:
    """By a one-sided test that fits the splits; or, where none can be made, by the mean."""
    from scipy.special import stdtr  # Slow to import.

    if measure.name == "test_r2":  # The same verdict on each split, without R²'s long tail.
        measure = MEASURES["test_rmse"]
    leads = measure.sign * (series[measure.name] - series[floor_column(measure)])
    gains = leads.groupby(series["split"]).mean().dropna().to_numpy()
    if not len(gains) or gains.mean() <= 1e-9:
        return False
    share, rests = series["held_out"].iloc[0], series["jackknife"].iloc[0]
    if len(gains) > 1:
        count, variance = len(gains), gains.var(ddof=1) * (1 / len(gains) + share / (1 - share))
    elif measure.name in rests:
        lead = rests[measure.name] - rests[floor_column(measure)]
        count, variance = len(lead), np.var(lead) * (len(lead) - 1)
    else:
        return True
    return bool(not variance > 0 or stdtr(count - 1, -gains.mean() / np.sqrt(variance)) < level)


def cases_at_floor(runs: pd.DataFrame, measure: Measure) -> list[tuple[str, str]]:
    """The data sets and classifiers with which no selector is shown to beat the floor.

    The selectors share the level, or one of ten would often pass by luck.
    """
    if floor_column(measure) not in runs:
        return []
    known = runs[runs["selects"] & runs[floor_column(measure)].notna()]
    return [
        case
        for case, rivals in grouped(known, CASE)
        for each in [[series for _, series in grouped(rivals, ["selector"])]]
        if not any(beats_floor(series, measure, ALPHA / len(each)) for series in each)
    ]
