"""The tables that describe a study without testing it. Each takes one classifier's runs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import pandas as pd

from fsbench.analysis.floors import floors
from fsbench.analysis.measures import MEASURES, Measure, find_measure
from fsbench.analysis.runs import EFFORTS, SERIES, grouped
from fsbench.analysis.subsets import (
    most_chosen,
    representative_subsets,
    selection_frequency,
)
from fsbench.analysis.summaries import (
    beside_published,
    final_fitness,
    means_with_floors,
    run_times,
    savings,
    time_to_best,
)
from fsbench.experiment.store.records import Manifest
from fsbench.metrics import METRICS
from fsbench.report.prose.notes import fitness_note
from fsbench.report.prose.wording import (
    ABSENT,
    FLOOR,
    amount,
    fixed,
    listed,
    percent,
    plus_minus,
    rounded,
    sentence,
    slug,
)
from fsbench.report.table import Cell, Table
from fsbench.report.tables.grid import grid, mean_line
from fsbench.report.tables.overall import other_models, overall_table

MOST_NAMES = 15
SAVED = Measure("seconds_saved", "saving in seconds to best", True, scale=100)


def datasets_table(manifest: Manifest) -> Table:
    data = pd.DataFrame(
        [
            (name, it.rows, len(it.features), len(it.nominal), len(it.classes), it.missing_cells)
            for name, it in manifest.datasets.items()
        ],
        columns=["dataset", "rows", "features", "nominal", "classes", "missing_cells"],
    )
    columns: dict[str, Iterable[str]] = {"Data set": data["dataset"]} | {
        sentence(name.replace("_", " ")): data[name].map("{:,}".format)
        for name in data.columns[1:]
        if name != "classes" or data[name].any()
    }
    data["credit"] = [facts.credit for facts in manifest.datasets.values()]
    if credited := any(data["credit"]):
        columns["Credit"] = data["credit"]
    return Table.of("datasets", "The data sets", columns, prose=credited, data=data)


def gap_table(runs: pd.DataFrame, manifest: Manifest) -> Table:
    measure, names = MEASURES[manifest.headline], ["search_accuracy", manifest.headline, "gap"]
    data = runs.groupby(SERIES, sort=False, as_index=False)[names].mean()

    def cell(search: float, test: float, gap: float) -> Cell:
        scores = f"{amount(measure, search)} / {amount(measure, test)}"
        return Cell(scores, f"({amount(measure, gap, '+')})")

    cells = [cell(*row) for row in data[names].to_numpy()]
    closing = mean_line(data, names, cell) if measure.can_be_averaged else {}
    unit = ", in %" * measure.percent
    key = f"Search score / held-out score{unit}, and by how much the search flatters itself."
    heading = _heading("gap", f"Search score beside {measure.title}", runs)
    lowest = {name: Cell(amount(measure, it)) for name, it in floors(runs, measure).items()}
    return grid(*heading, data, cells, [key], floors=lowest, closing=closing)


def metrics_table(runs: pd.DataFrame, manifest: Manifest) -> Table:
    key = " ".join(["Means over the runs.", *_metric_notes(manifest)])
    heading = _heading("metrics", "Every held-out metric", runs)
    return _side_by_side(heading, runs, _held_out_measures(runs), key)


def transfer_table(runs: pd.DataFrame, manifest: Manifest) -> Table:
    own = MEASURES[manifest.headline]
    measures = {f"{runs['classifier'].iloc[0]} (own)": own} | other_models(manifest)
    key = f"The mean {own.title}{', in %,' * own.percent} of the same subsets with each model."
    heading = _heading("transfer", "Other models on the subsets chosen", runs)
    return _side_by_side(heading, runs, measures, key)


def overview_table(runs: pd.DataFrame, manifest: Manifest, of_searches: bool) -> Table:
    """One row for each selector, with every kind of figure."""
    measures = {"Search score": find_measure(runs, "search_accuracy")}
    if manifest.holds_out:
        measures = _held_out_measures(runs) | other_models(manifest, "With {}")
    costs = {"Features": "n_features", "Fitness": "fitness", "Seconds": "seconds"}
    measures |= {
        title: MEASURES[it] for title, it in costs.items() if of_searches or it != "fitness"
    }
    scores = "Held-out scores and costs" if manifest.holds_out else "Scores and costs"
    heading = _heading("overview", f"{scores}, as means over all runs and data sets,", runs)
    table = overall_table(*heading, runs, measures)
    return replace(table, key=[*table.key, *_metric_notes(manifest)])


def _held_out_measures(runs: pd.DataFrame) -> dict[str, Measure]:
    """Those that these runs have."""
    return {
        sentence(metric.title.replace("balanced", "bal.").replace("average", "av.")): MEASURES[key]
        for name, metric in METRICS.items()
        if (key := f"test_{name}") in runs and runs[key].notna().any()
    }


def _metric_notes(manifest: Manifest) -> list[str]:
    if manifest.metric.task == "regression":
        return []
    positives = [
        f"{list(facts.classes)[facts.positive]} on {name}"
        for name, facts in manifest.datasets.items()
        if facts.positive is not None
    ]
    notes = ["Shares are in %."]
    if positives and manifest.holds_out:
        notes.append(f"The positive class is {listed(positives, 4)}.")
    if len(positives) < len(manifest.datasets) and manifest.holds_out:
        notes.append("Without a positive class, figures are averages over the classes.")
    return notes


def _side_by_side(
    heading: tuple[str, str], runs: pd.DataFrame, measures: Mapping[str, Measure], key: str
) -> Table:
    """A row for each series and each data set's floor, and a column for each measure."""
    data = means_with_floors(runs, list(measures.values()), FLOOR)
    columns = {
        title: [amount(measure, mean) for mean in data[measure.name]]
        for title, measure in measures.items()
    }
    return Table.of(*heading, _series_labels(data) | columns, key=[key], labels=2, data=data)


def fitness_table(runs: pd.DataFrame, manifest: Manifest) -> Table:
    """As the field's papers print it: four lines for each data set."""
    data, measure = final_fitness(runs), MEASURES["fitness"]
    selectors, rows = list(data["selector"].unique()), []
    alike = runs.groupby("dataset")["goal"].nunique() == 1
    for (dataset,), rivals in grouped(data, ["dataset"]):
        figures = rivals.set_index("selector").reindex(selectors)
        for name, title in {"best": "Best", "mean": "Mean", "worst": "Worst", "sd": "SD"}.items():
            values = figures[name].round(10)
            least = values.min() if name != "sd" and alike[dataset] else None
            cells = [Cell(amount(measure, value), best=value == least) for value in values]
            rows.append([Cell(dataset), Cell(title), *cells])
    key = [fitness_note(manifest), "It is measured on the searched rows; lower is better."]
    heading = _heading("fitness", "Final fitness of the runs", runs)
    return Table(*heading, ["Data set", "", *selectors], rows, key, labels=2, data=data)


def run_time_table(runs: pd.DataFrame) -> Table:
    data, unit = run_times(runs), find_measure(runs, "seconds")
    is_split, columns = data["scoring"].notna().all(), ["mean", "sd", "own", "scoring"]

    def cell(mean: float, sd: float, own: float, scoring: float) -> Cell:
        if is_split:
            return Cell(amount(unit, own), f"+ {amount(unit, scoring)}")
        return Cell(amount(unit, mean), plus_minus(amount(unit, sd)))

    cells = [cell(*row) for row in data[columns].to_numpy()]
    totals = data.groupby("selector", sort=False)["total"].sum()
    shown = "Mean ± standard deviation of a whole run's {}"
    if is_split:
        shown = "A run's mean {}: the selector's own + those spent scoring its subsets"
    key = [
        f"{shown.format(unit.title)}. Its set-up and any trials count, and compilation does not."
    ]
    sums = ", ".join(f"{label} {rounded(total)}" for label, total in totals.items())
    heading = _heading("run-time", "Run time", runs)
    notes = [f"The seconds of all runs together: {sums}."]
    closing = mean_line(data.assign(sd=float("nan")), columns, cell)
    return grid(*heading, data, cells, key, notes, closing=closing)


def effort_table(runs: pd.DataFrame) -> Table:
    data = time_to_best(runs)
    units = {effort: find_measure(runs, effort) for effort in EFFORTS}

    def means(kind: str, effort: str) -> list[str]:
        return [rounded(units[effort].scale * mean) for mean in data[f"{kind}_{effort}"]]

    columns = {
        **_series_labels(data),
        "Reached": data["success"].map(percent),
        **{sentence(unit.title): means("mean", each) for each, unit in units.items()},
        **{f"Own {unit.title}": means("own", each) for each, unit in units.items()},
    }
    key = (
        "The first three means are of the runs that reached the common target, so read them with "
        "the share that did. Those marked own are of all runs, each to its own final best."
    )
    heading = _heading("effort", "Mean effort to best", runs)
    return Table.of(*heading, columns, key=[key], labels=2, data=data)


def savings_table(runs: pd.DataFrame, control: str) -> Table:
    data = savings(runs, control)
    saved = {sentence(each): (100 * data[f"{each}_saved"]).map(fixed) for each in EFFORTS}
    key = (
        f"In %: 1 - the selector's expected effort to best / that of {control}. There is no figure "
        f"where either never reached the target, or {control} needed none."
    )
    heading = _heading("savings", f"Effort saved against {control}", runs)
    return Table.of(*heading, _series_labels(data) | saved, key=[key], labels=2, data=data)


def published_tables(runs: pd.DataFrame, manifest: Manifest) -> list[Table]:
    tables = []
    for name, data in beside_published(runs, manifest).groupby("measure", sort=False):
        measure = SAVED if name == SAVED.name else MEASURES[str(name)]
        cells = [
            Cell(amount(measure, ours), f"({amount(measure, published)})")
            for ours, published in data[["ours", "published"]].to_numpy()
        ]
        title = f"Measured and published {measure.title}"
        key = (
            f"Our mean{', in %' if measure.percent else ''}, and in brackets the published figure."
        )
        if data["ours"].isna().any() and measure is SAVED:
            key += f" Ours is {ABSENT} where the selector or the control never reached the target."
        stem = f"published-{measure.name.replace('_', '-')}"
        tables.append(grid(*_heading(stem, title, runs), data, cells, [key]))
    return tables


def subsets_table(runs: pd.DataFrame, manifest: Manifest) -> Table:
    data = representative_subsets(runs, manifest)
    features = [listed(map(str, subset), 3 * MOST_NAMES) or "none" for subset in data["features"]]
    kind = "most typical" if manifest.holds_out else "best"
    key = [f"The {kind} subset of each selector's runs, with features numbered from 1."]
    sizes = [f"{len(subset):,}" for subset in data["features"]]
    columns = {**_series_labels(data), "Size": sizes, "Features": features}
    flat = data.drop(columns="frequency").assign(
        features=[" ".join(map(str, subset)) for subset in data["features"]],
        names=["; ".join(names) for names in data["names"]],
    )
    heading = _heading("subsets", "Each selector's subset", runs)
    return Table.of(*heading, columns, key=key, labels=2, prose=True, data=flat)


def frequency_table(runs: pd.DataFrame, manifest: Manifest) -> Table:
    data = selection_frequency(runs, manifest)
    favourites = {
        dataset: ", ".join(f"{name} ({percent(share)})" for name, share in top.mean().items())
        for (dataset,), rows in grouped(data, ["dataset"])
        for top in [most_chosen(rows, MOST_NAMES)]
    }
    key = "In brackets, the share of runs that chose the feature, averaged over the selectors."
    columns = {"Data set": list(favourites), "Features": list(favourites.values())}
    heading = _heading("frequency", "The features chosen most often", runs)
    return Table.of(*heading, columns, key=[key], prose=True, data=data)


def _series_labels(data: pd.DataFrame) -> dict[str, Iterable[str]]:
    return {"Data set": data["dataset"], "Selector": data["selector"]}


def _heading(stem: str, title: str, runs: pd.DataFrame) -> tuple[str, str]:
    classifier = runs["classifier"].iloc[0]
    return f"{stem}-{slug(classifier)}", f"{title} with {classifier}"
