"""Runs from several results folders and other tools' files, as one table."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import PurePath

import pandas as pd

from fsbench.analysis.runs import SERIES, measure_runs, series_bound_by, with_targets
from fsbench.errors import FsbenchError
from fsbench.experiment.store.identity import Identity
from fsbench.experiment.store.records import DatasetFacts, Manifest, ModelMethod, Results, Series
from fsbench.search.settings import Settings


def pool(
    sources: Mapping[str, Results | pd.DataFrame], scored: bool = True
) -> tuple[pd.DataFrame, list[str]]:
    """All the runs, and notes on how the sources differ. Keys name the sources, as paths do.

    A label that means different things in two sources gets the source's name added. Runs that
    two folders both hold count once. Targets are those of all the folders together.
    """
    names = _short_names(list(sources))
    folders = {names[key]: each for key, each in sources.items() if isinstance(each, Results)}
    files = {names[key]: each for key, each in sources.items() if not isinstance(each, Results)}
    manifests = {name: results.manifest for name, results in folders.items()}
    tables = [
        _with_identities(measure_runs(results, scored), results.manifest).assign(source=name)
        for name, results in folders.items()
        if results.records
    ]
    notes = list(_differences(manifests))
    if tables:
        runs = pd.concat(tables, ignore_index=True)
        for column, kind in [("dataset", "data"), ("classifier", "parameters")]:
            if clashes := _tell_apart(runs, column):
                notes.append(
                    f"The folders differ in the {kind} of {clashes}; these are kept apart."
                )
        runs = with_targets(_without_repeats(runs))
        tables = [
            runs.assign(reached_best=1.0 * runs["reached_best"])
        ]  # So that files may lack it.
    tables += [
        _beside(table, tables).assign(source=name, selector_id=name, origin=None)
        for name, table in files.items()
    ]
    if not tables:
        raise FsbenchError("No run has finished yet, so there is nothing to compare or report.")
    runs = pd.concat(tables, ignore_index=True)
    if clashes := _tell_apart(runs, "selector", within=("dataset", "classifier")):
        notes.append(f"Several sources have their own {clashes}, so the label names the source.")
    return runs, notes


def pooled_manifest(runs: pd.DataFrame) -> Manifest:
    """The folders' manifests as one, under the labels of `pool`. The protocol is the first's."""
    first: Manifest = runs["origin"].iloc[0][0]
    classifiers, selectors, series, environments = {}, {}, [], []
    datasets: dict[str, DatasetFacts] = {}
    others: dict[str, ModelMethod] = {}
    for row in runs.drop_duplicates(SERIES).to_dict("records"):
        manifest, own = row["origin"]
        facts = manifest.datasets[own.dataset]
        sizes = datasets.get(row["dataset"], facts).sizes | facts.sizes
        datasets[row["dataset"]] = facts.model_copy(update={"sizes": sizes})
        classifiers[row["classifier"]] = manifest.classifiers[own.classifier]
        selectors[row["selector"]] = manifest.selectors[own.selector]
        series.append(own.model_copy(update={key: row[key] for key in SERIES}))
        environments += [each for each in manifest.environments if each not in environments]
        others |= manifest.protocol.assess_with
    return Manifest(
        name=" and ".join(dict.fromkeys(manifest.name for manifest, _ in runs["origin"])),
        protocol=first.protocol.model_copy(update={"assess_with": others}),
        datasets=datasets,
        classifiers=classifiers,
        selectors=selectors,
        series=series,
        published=first.published,
        environments=environments,
    )


def _with_identities(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """What must be equal for a label to mean the same in another folder."""

    def identities(series: Series) -> tuple[str, str, str]:
        identity = Identity(manifest, series)
        method = identity.key("protocol", "folds", "design", "selector", "code", "goal", "budget")
        return identity.key("data set"), identity.key("classifier"), method

    rows = [(*each.key, *identities(each), (manifest, each)) for each in manifest.series]
    columns = [*SERIES, *(f"{key}_id" for key in SERIES), "origin"]
    return runs.merge(pd.DataFrame(rows, columns=columns))


def _without_repeats(runs: pd.DataFrame) -> pd.DataFrame:
    """Runs that two folders both hold count once. If any differ, each folder keeps its own."""
    series = [*SERIES, "selector_id"]
    if not (again := runs.duplicated([*series, "run"], keep=False)).any():
        return runs
    twins = runs[again].assign(features=runs["features"][again].map(tuple))
    twins["held"] = [row.get(f"test_{row['metric']}") for row in twins.to_dict("records")]
    results = twins.round(10).groupby([*series, "run"])[
        ["features", "evaluations", "search_score", "held"]
    ]
    differing = (results.transform("nunique") > 1).any(axis=1).reindex(runs.index, fill_value=False)
    apart = differing.groupby([runs[key] for key in series]).transform("any")
    runs = runs.assign(selector_id=runs["selector_id"].mask(apart, runs["source"]))
    fullest_first = runs.isna().sum(axis=1).argsort(kind="stable")  # Format 1 has fewer metrics.
    return runs.iloc[fullest_first].drop_duplicates([*series, "run"]).sort_index()


def _tell_apart(runs: pd.DataFrame, column: str, within: tuple[str, ...] = ()) -> str:
    """Add the first source's name to each label that has several meanings, and list those."""
    keys, identity = [*within, column], f"{column}_id"
    labels = runs[column][runs.groupby(keys)[identity].transform("nunique") > 1].unique()
    if len(labels):
        source = runs.groupby([*keys, identity])["source"].transform("first")
        runs.loc[runs[column].isin(labels), column] += " (" + source + ")"
    return ", ".join(labels)


def _beside(table: pd.DataFrame, ours: list[pd.DataFrame]) -> pd.DataFrame:
    """A file names no metric, and often no classifier: it takes the folders', if they agree."""
    for column in ("classifier", "metric", "sizes"):
        if ours and (table[column] == "").all() and ours[0][column].nunique() == 1:
            table = table.assign(**{column: ours[0][column].iloc[0]})
    return table


def _differences(manifests: dict[str, Manifest]) -> Iterator[str]:
    aspects = {name: _aspects(manifest) for name, manifest in manifests.items()}
    for aspect in next(iter(aspects.values()), {}):
        if len({each[aspect] for each in aspects.values()}) > 1:
            values = "; ".join(f"{each[aspect]} in {name}" for name, each in aspects.items())
            note = f"The folders differ in {aspect}: {values}."
            if aspect in ("validation", "fold_seed"):
                note += " Runs on different splits are not paired."
            yield note


def _aspects(manifest: Manifest) -> dict[str, str]:
    aspects = manifest.protocol.model_dump(exclude={"defaults", "seed", "assess_with"})
    aspects["sizes"] = str(manifest.protocol.sizes or "none")
    aspects["fsbench's version"] = " or ".join(manifest.versions)
    for name in Settings.model_fields:
        users = series_bound_by(name, manifest) or manifest.series
        values = {str(getattr(series.settings, name)).lower() for series in users}
        aspects[name] = " or ".join(sorted(values))
    aspects["data sets"] = ", ".join(sorted(manifest.datasets))
    return aspects


def _short_names(paths: list[str]) -> dict[str, str]:
    counts = Counter(PurePath(path).name for path in paths)
    return {
        path: name if counts[name := PurePath(path).name] == 1 and name else path for path in paths
    }
