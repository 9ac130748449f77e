"""What no features would score, and whether a selector does better."""

import numpy as np
import pandas as pd

from fsbench.analysis.measures import Measure

ALPHA = 0.05


def floor_column(measure: Measure) -> str | None:
    """The column of `measure_runs` that holds the same measure with no features."""
    if measure.name == "search_accuracy":
        return "search_floor"
    return f"floor_{measure.name.removeprefix('test_')}" if measure.is_held_out else None


def floors(runs: pd.DataFrame, measure: Measure) -> dict[str, float]:
    """By data set, the mean over its splits. Another tool's runs have none."""
    if (column := floor_column(measure)) is None or column not in runs:
        return {}
    means = runs.groupby("dataset", sort=False)[column].mean().dropna()
    return {str(name): float(mean) for name, mean in means.items()}


def beats_floor(series: pd.DataFrame, measure: Measure) -> bool:
    """By a one-sided test that fits the splits; or, where none can be made, by the mean."""
    from scipy.special import stdtr  # Slow to import.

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
    return bool(not variance > 0 or stdtr(count - 1, -gains.mean() / np.sqrt(variance)) < ALPHA)
