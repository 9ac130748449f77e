"""One row per series: means, time to best with its misses, and savings against a control."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fsbench.analysis.floors import floor_column
from fsbench.analysis.measures import MEASURES, Measure, measured
from fsbench.analysis.runs import CASE, EFFORTS, SERIES
from fsbench.errors import FsbenchError
from fsbench.experiment.store.records import Manifest


def summarise(runs: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    """Per series: `runs`, `mean`, `sd`, and `basis`, which series must share to be compared.

    For a time to best, `mean` is the expected running time, infinite where no run reached the
    target, and `success` is the share of runs that did. Pseudo-values give no `sd`, but the
    `low` and `high` end of the mean's 95% interval.
    """
    values = measured(runs, measure)
    reached = np.isfinite(values["value"])
    if measure.effort and not reached.all():
        spent = values.get(measure.effort, pd.Series(np.nan, values.index))
        if spent[~reached].isna().any():
            raise FsbenchError(
                f"{measure.name} is empty where a run missed the target. Such a run counts with "
                f"all its effort, so add a column {measure.effort!r}."
            )
        values = values.assign(value=values["value"].where(reached, spent))
    summary = (
        values.assign(success=reached, basis=values[measure.basis])
        .groupby(SERIES, sort=False, as_index=False)
        .agg(
            runs=("value", "size"),
            mean=("value", "mean"),
            sd=("value", "std"),
            success=("success", "mean"),
            basis=("basis", "first"),
        )
    )
    if measure.is_pseudo:
        margin = 1.96 * summary.pop("sd") * np.sqrt(summary["runs"] - 1) / summary["runs"]
        summary = summary.assign(
            low=summary["mean"] - margin, high=np.fmin(1, summary["mean"] + margin)
        )
    if not measure.effort:
        return summary.drop(columns="success")
    expected = (summary["mean"] / summary["success"]).where(summary["success"] > 0, np.inf)
    return summary.assign(mean=expected).drop(columns="sd")


def time_to_best(runs: pd.DataFrame) -> pd.DataFrame:
    """Per series that searches: `runs`, `success`, and three columns for each kind of effort.

    `expected_seconds` is all effort over the successes, `mean_seconds` the mean of the runs
    that reached the common target, and `own_seconds` the mean time to each run's own best.
    Exhaustive search counts once for each split.
    """
    repeated = runs["certifies"] & runs.duplicated([*SERIES, "split"])
    runs = runs[(runs["searches"] | runs["certifies"]) & ~repeated]
    series = runs.groupby(SERIES, sort=False)
    table = series.agg(runs=("run", "size"), success=("reached_best", "mean"))
    for effort in EFFORTS:
        measure = replace(MEASURES[f"{effort}_to_best"], of_search=False)
        table[f"expected_{effort}"] = summarise(runs, measure).set_index(SERIES)["mean"]
        table[f"mean_{effort}"] = series[f"{effort}_to_best"].mean()
        table[f"own_{effort}"] = series[f"{effort}_to_own_best"].mean()
    return table.reset_index()


def savings(runs: pd.DataFrame, control: str) -> pd.DataFrame:
    """Per series with the control's target: `seconds_saved`, and likewise for other efforts.

    A saving is 1 - the selector's expected running time / the control's. It is NaN where either
    never reached the target, or the control needed nothing.
    """
    goals = runs[[*SERIES, "goal"]].drop_duplicates(SERIES)
    searches = runs[~runs["certifies"] | (runs["selector"] == control)]
    times = time_to_best(searches).merge(goals, on=SERIES).replace(np.inf, np.nan)
    is_control = times["selector"] == control
    both = times[~is_control].merge(times[is_control], on=[*CASE, "goal"], suffixes=("", "_c"))
    saved = {
        f"{effort}_saved": 1
        - both[f"expected_{effort}"] / both[f"expected_{effort}_c"].replace(0, np.nan)
        for effort in EFFORTS
    }
    return both[SERIES].assign(**saved)


def beside_published(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """Per published figure that has runs here: its series, `measure`, `published` and `ours`."""
    wanted = runs.loc[:, runs.columns.isin([*SERIES, *manifest.published])]
    ours = wanted.groupby(SERIES, sort=False, as_index=False).mean(numeric_only=True)
    if manifest.control:
        ours = ours.merge(savings(runs, manifest.control), on=SERIES, how="left")
    published = pd.DataFrame(
        [
            (measure, selector, dataset, figure)
            for measure, selectors in manifest.published.items()
            for selector, figures in selectors.items()
            for dataset, figure in figures.items()
        ],
        columns=["measure", "selector", "dataset", "published"],
    )
    long = ours.melt(SERIES, var_name="measure", value_name="ours")
    return long.merge(published)[[*SERIES, "measure", "published", "ours"]]


def final_fitness(runs: pd.DataFrame) -> pd.DataFrame:
    """Per series: the `best`, `mean` and `worst` of its runs' fitness, and their `sd`."""
    series = runs.groupby(SERIES, sort=False)["fitness"]
    return series.agg(best="min", mean="mean", worst="max", sd="std").reset_index()


def run_times(runs: pd.DataFrame) -> pd.DataFrame:
    """Per series that selects: a run's `mean` seconds, their `sd` and `total`, and the mean's
    parts: `scoring` and the selector's `own`."""
    series = runs[runs["selects"]].groupby(SERIES, sort=False)
    whole = {
        name: ("seconds", how) for name, how in [("mean", "mean"), ("sd", "std"), ("total", "sum")]
    }
    parts = {part: (f"{part}_seconds", "mean") for part in ("scoring", "own")}
    return series.agg(**whole, **parts).reset_index()


def means_with_floors(runs: pd.DataFrame, measures: list[Measure], floor: str) -> pd.DataFrame:
    """The measures' means by `dataset` and `selector`. The label `floor` is for no features."""
    lowest = {it.name: runs.get(floor_column(it), np.nan) for it in measures}
    both = pd.concat([runs[SERIES + list(lowest)], runs[SERIES].assign(selector=floor, **lowest)])
    means = both.groupby(["dataset", "selector"], sort=False)[list(lowest)].mean()
    return means.loc[list(runs["dataset"].unique())].reset_index()


def overall_means(runs: pd.DataFrame, measures: list[Measure], floor: str) -> pd.DataFrame:
    """By `selector`: its `datasets`, and the mean of its means on them.

    An error counts as its share of the floor's, since each data set has its own unit.
    """
    means = means_with_floors(runs, measures, floor)
    errors = [it.name for it in measures if it.relative]
    lowest = means[means["selector"] == floor].set_index("dataset")[errors]
    means[errors] /= lowest.loc[means["dataset"]].to_numpy()
    selectors = means.drop(columns="dataset").groupby("selector")
    order = pd.Index([*runs["selector"].unique(), floor], name="selector")
    return selectors.mean().assign(datasets=selectors.size()).reindex(order).reset_index()


def lead_over_all(runs: pd.DataFrame, name: str) -> pd.Series:
    """Each run's figure less that of keeping every feature, on the same split."""
    keys = [runs[key] for key in (*CASE, "split")]
    return runs[name] - runs[name].where(~runs["selects"]).groupby(keys).transform("mean")
