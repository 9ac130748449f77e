"""What no features would score, and whether a selector does better."""

import pandas as pd

from fsbench.analysis.measures import MEASURES, Measure, plain_name
from fsbench.analysis.runs import CASE, grouped
from fsbench.evaluation.estimate import ALPHA, Jackknife, beats_floor
from fsbench.metrics import METRICS


def floor_column(measure: Measure) -> str | None:
    """The column of `measure_runs` that holds the same measure with no features."""
    if measure.name == "search_accuracy":
        return "search_floor"
    return plain_name(measure.name).replace("test_", "floor_", 1) if measure.is_held_out else None


def floor_evidence(measure: Measure) -> list[str]:
    """The columns that `floors` and `cases_at_floor` read."""
    both = measure, _stand_in(measure)
    return list({name for it in both for name in (it.name, floor_column(it)) if name})


def _stand_in(measure: Measure) -> Measure:
    """The RMSE gives the same verdict on each split as R², without its long tail."""
    return MEASURES["test_rmse"] if measure.name == "test_r2" else measure


def floors(runs: pd.DataFrame, measure: Measure) -> dict[str, float]:
    """By data set, the mean over its splits. Another tool's runs have none."""
    if (column := floor_column(measure)) is None or column not in runs:
        return {}
    means = runs.groupby("dataset", sort=False)[column].mean().dropna()
    return {str(name): float(mean) for name, mean in means.items()}


def series_beats_floor(series: pd.DataFrame, measure: Measure, alpha: float = ALPHA) -> bool:
    """By the test that `select` uses; or, where none can be made, by the mean."""
    measure = _stand_in(measure)
    columns, first = [measure.name, floor_column(measure)], series.iloc[0]
    by_split = series.groupby("split")[columns].mean().dropna().to_numpy().T
    metric = METRICS.get(str(columns[1]).removeprefix("floor_"))
    if metric and by_split.shape[1] > 1:
        own, floor = (Jackknife.of_splits(each, first["held_out"]) for each in by_split)
    elif metric and by_split.size and measure.name in (rests := first["jackknife"]):
        own, floor = (
            Jackknife(it[0], rests[key]) for it, key in zip(by_split, columns, strict=True)
        )
    else:
        return bool(by_split.size and measure.sign * (by_split[0] - by_split[1]).mean() > 1e-9)
    return beats_floor(own, floor, metric, alpha)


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
        if not any(series_beats_floor(series, measure, ALPHA / len(each)) for series in each)
    ]
