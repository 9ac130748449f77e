"""How much a swept parameter matters."""

from collections import defaultdict
from typing import Any, Literal

import pandas as pd

from fsbench.analysis.measures import Measure, measured
from fsbench.analysis.runs import grouped
from fsbench.analysis.ties import settled
from fsbench.experiment.store.records import Manifest, Method

type Column = Literal["selector", "classifier"]


def sensitivity(
    runs: pd.DataFrame, measure: Measure, column: Column, manifest: Manifest
) -> pd.DataFrame:
    """Per entry of a sweep and data set that all its entries have; `column` holds their labels.

    The columns are `sweep`, `keys`, `entry`, `values`, `dataset`, `mean`, `fitness`, `n_features`,
    `rank` among the entries, and `change`: the mean less that of all entries or, for an error,
    relative to it.
    """
    means = (
        measured(runs, measure, "fitness", "n_features")
        .rename(columns={column: "entry"})
        .groupby(["dataset", "entry"], sort=False, as_index=False)
        .agg(mean=("value", "mean"), fitness=("fitness", "mean"), n_features=("n_features", "mean"))
    )
    parts = []
    for (sweep, keys), values in _sweeps(column, manifest).items():
        entries = pd.DataFrame({"entry": values.keys(), "values": values.values()})
        own = entries.assign(sweep=sweep, keys=", ".join(keys)).merge(means)
        for _, rivals in grouped(own, ["dataset"]):
            if len(rivals) == own["entry"].nunique():
                scores = pd.Series(settled(rivals["mean"].to_numpy()[None])[0], rivals.index)
                change = (scores - scores.mean()) / (scores.mean() if measure.relative else 1)
                parts.append(rivals.assign(rank=(-measure.sign * scores).rank(), change=change))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def effects(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """For each swept parameter: a title, and the `change` as values x data sets.

    It is averaged over the sweep's other parameters, and so an entry off their grid is left out.
    """
    found = []
    for (sweep, _), rows in grouped(table, ["sweep", "keys"]):
        values = pd.DataFrame(
            [{k: str(v) for k, v in it.items()} for it in rows["values"]], rows.index
        )
        is_grid = len(values.drop_duplicates()) == values.nunique().prod()
        rows = rows if is_grid else rows[rows["entry"] != sweep]
        for name in values:
            changes = rows["change"].groupby([values[name], rows["dataset"]], sort=False).mean()
            found.append((f"{sweep}: {name}", changes.unstack(sort=False)))
    return found


def _sweeps(
    column: Column, manifest: Manifest
) -> dict[tuple[str, tuple[str, ...]], dict[str, Any]]:
    """By the varied label and the swept keys: each entry's values, the varied one's among them."""
    methods: dict[str, Method] = getattr(manifest, f"{column}s")
    sweeps: dict[tuple[str, tuple[str, ...]], dict[str, Any]] = defaultdict(dict)
    for label, method in methods.items():
        if method.sweep and not method.sweep.ablation:
            sweeps[method.sweep.of, tuple(method.sweep.values)][label] = method.sweep.values

    def described(label: str) -> dict[str, Any]:
        found = methods[label].values
        used = [vars(it.settings) for it in manifest.series if getattr(it, column) == label]
        for key in used[0] if used else ():
            found[key] = used[0][key] if all(it[key] == used[0][key] for it in used) else None
        return found

    for (varied, keys), entries in sweeps.items():
        if varied in methods:
            own, other = described(varied), described(next(iter(entries)))
            differing = {
                key.partition("__")[0] for key in own | other if own.get(key) != other.get(key)
            }
            values = {key: "default" if own.get(key) is None else own[key] for key in keys}
            differing -= {"budget"} if "iterations" in keys else set()  # The one lifts the other.
            if differing <= {*keys} and values not in entries.values():
                entries[varied] = values
        if all(isinstance(it, int | float) for each in entries.values() for it in each.values()):
            sweeps[varied, keys] = dict(sorted(entries.items(), key=lambda it: [*it[1].values()]))
    return sweeps
