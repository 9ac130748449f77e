"""Records as a table with one row per run, which every other analysis starts from."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from fsbench.analysis.recovery import subset_figures
from fsbench.experiment.store.held_out import Floors, figures, jackknife
from fsbench.experiment.store.identity import Identity
from fsbench.experiment.store.records import Manifest, Record, Results, Series, Trace
from fsbench.metrics import metrics_of

type BySeries = dict[tuple[str, str, str], list[Record]]
CASE = ["dataset", "classifier"]
"""Selectors are compared within one case."""
SERIES = [*CASE, "selector"]
EFFORTS = ["evaluations", "iterations", "seconds"]
TRAITS = ["selects", "searches", "certifies", "reference"]
PAIRING = ["split", "held_out", "splits", "jackknife"]
"""What decides the test between two series."""
_FIRST_COLUMNS = [
    *(*SERIES, "run", "features", "n_features", "search_score", "search_accuracy", "test_accuracy"),
    *("evaluations", "distinct_evaluations", "seconds", "reached_best"),
    *(f"{effort}_to_best" for effort in EFFORTS),
    "fitness",
]
_NUMBERS: dict[object, type] = {bool: bool, int: int, float: float, float | None: float}
_RECORDED = {
    name: _NUMBERS.get(field.annotation, object)
    for name, field in Record.model_fields.items()
    if name not in ("test_accuracy", "order")
}
"""With their types, which pandas would take long to infer."""


def runs_table(results: Results) -> pd.DataFrame:
    """The content of `runs.csv`. The `*_to_best` columns are empty where a run missed."""
    return public_columns(measure_runs(results), results.manifest)


def public_columns(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """`runs_table`, from `measure_runs`."""
    metric = manifest.metric
    columns = [
        *_FIRST_COLUMNS,
        *(f"test_{name}" for name in metrics_of(metric.task)),
        *(f"test_{metric.name}_with_{label}" for label in manifest.protocol.assess_with),
        *(name for name in runs.columns if name.startswith((f"test_{metric.name}_", "recovery_"))),
        *["model"] * bool(runs["model"].notna().any()),
        "iterations",
    ]
    listed = [" ".join(map(str, subset)) for subset in runs["features"]]
    table = runs.reindex(columns=list(dict.fromkeys(columns))).assign(features=listed)
    return table.astype({"evaluations_to_best": "Int64", "iterations_to_best": "Int64"})


def measure_runs(results: Results, scored: bool = True) -> pd.DataFrame:
    """The columns of `runs.csv`, with `features` as lists, and what analyses need besides.

    - `quality`, `gap`, `iterations`, `*_to_own_best`, `stability` and the like: more measures.
    - `floor_METRIC`, `search_floor`: what no features give on the held-out rows, and on all.
    - `criterion`, `metric`, `cut_short`, `trace`, `best_seen` and TRAITS: how the run went.
    - `assessment`: its stored predictions, if it has any.
    - `goal`, `split`: runs of a case that agree in both share a target.
    - `held_out`, `splits`: the share of rows held out, and a name for the sequence of splits.
    - `jackknife`: in place of those, where every run holds out the same rows.

    Unless `scored`, only the study's own metric is derived from decision scores.
    """
    manifest, series = results.manifest, results.by_series
    rows = map(attrgetter(*_RECORDED), results.records)
    runs = pd.DataFrame(np.fromiter(rows, list(_RECORDED.items()), len(results.records)))
    runs = runs.astype(dict.fromkeys(SERIES, str))
    runs = runs.rename(columns={"held_out": "assessment"})
    runs = runs.merge(_designs(manifest, series), on=SERIES, how="left")
    derived = _figures(
        results, series, runs.groupby(SERIES).indices, scored or manifest.metric.needs_scores
    )
    runs = pd.concat([runs, pd.DataFrame(derived)], axis=1).assign(
        own_seconds=(runs["seconds"] - runs["scoring_seconds"]).clip(lower=0),
        redundancy=runs["redundancy"].where(runs["selects"].astype(bool)),
        n_features=list(map(len, runs["features"])),
        split=(runs["run"] % runs["split_count"]).fillna(runs["run"]).astype(int),
        fitness=(1 - runs["quality"]).round(10),
    )
    ends = np.array(list(map(_arrival, runs["trace"])), float).reshape(-1, 1 + len(EFFORTS))
    runs["best_seen"] = ends[:, 0]
    runs["searches"] &= runs["best_seen"].notna()  # One that scored nothing missed no target.
    runs["gap"] = manifest.metric.sign * (
        runs["search_accuracy"] - runs[f"test_{manifest.metric.name}"]
    )
    for effort, spent in zip(EFFORTS, ends.T[1:], strict=True):
        # A search that certifies the best knows that it has it only when it has seen everything.
        runs[f"{effort}_to_own_best"] = np.where(runs["certifies"], runs[effort], spent)
    return with_targets(runs.drop(columns="split_count"))


def _arrival(trace: Trace) -> tuple[float, ...]:
    """Its best quality, and the EFFORTS for that. Later entries only found smaller subsets."""
    if not trace.quality:
        return (np.nan,) * 4
    at = trace.quality.index(trace.quality[-1])
    return trace.quality[at], trace.evaluations[at], trace.iterations[at], trace.seconds[at]


def with_targets(runs: pd.DataFrame) -> pd.DataFrame:
    """Set `reached_best` and `*_to_best` against the best that any of these runs found."""
    target = runs.groupby([*CASE, "goal", "split"], sort=False)["best_seen"].transform("max")
    reached = runs["best_seen"] == target
    efforts = {f"{each}_to_best": runs[f"{each}_to_own_best"].where(reached) for each in EFFORTS}
    return runs.assign(reached_best=reached, **efforts)


def grouped(frame: pd.DataFrame, keys: list[str]) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Groups in order of first appearance, which is the order of the config."""
    return iter(frame.groupby(keys, sort=False))


def series_bound_by(setting: str, manifest: Manifest) -> list[Series]:
    """The series whose subsets or accuracy depend on this setting."""
    return [
        series
        for series in manifest.series
        if setting not in manifest.selectors[series.selector].traits.ignores
    ]


def _figures(results: Results, records: BySeries, places: Any, scored: bool) -> dict[str, Any]:
    """Every metric of the task has a column, which is empty where the runs lack it."""
    manifest, count = results.manifest, len(results.records)
    columns = {
        f"{kind}_{name}": np.full(count, np.nan)
        for kind in ("test", "floor")
        for name in metrics_of(manifest.metric.task)
    }
    floors: Floors = {}
    for key, series in records.items():
        found = figures(series, manifest, scored, floors)
        if manifest.selectors[key[2]].traits.selects:
            found |= subset_figures(series, manifest.datasets[key[0]])
        for name, values in found.items():
            columns.setdefault(name, np.full(count, np.nan))[places[key]] = values
    return columns


def _designs(manifest: Manifest, records: BySeries) -> pd.DataFrame:
    rows = []
    for series in manifest.series:
        facts, identity = manifest.datasets[series.dataset], Identity(manifest, series)
        traits = manifest.selectors[series.selector].traits
        rows.append(
            dict(zip(SERIES, series.key, strict=True))
            | traits.model_dump(include=set(TRAITS))
            | {
                "criterion": series.settings.criterion,
                "metric": manifest.protocol.metric,
                "split_count": facts.design.splits or np.nan,
                "sizes": str(manifest.protocol.sizes),
                "search_floor": facts.floor,
                "goal": identity.key("folds", "design", "positive", "goal"),
                "held_out": 0.0 if facts.design.splits == 1 else facts.design.test_share,
                "splits": f"{manifest.protocol.fold_seed} {identity.key('design')}",
                "jackknife": jackknife(records.get(series.key, []), facts),
            }
        )
    return pd.DataFrame(rows)
