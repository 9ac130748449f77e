"""What `fsbench run` prints. Nothing slow is imported."""

import pandas as pd

from fsbench.analysis.floors import floors
from fsbench.analysis.measures import find_measure
from fsbench.analysis.runs import CASE, grouped
from fsbench.analysis.subsets import recommended_subsets
from fsbench.experiment.records import Manifest, Results
from fsbench.report import terminal
from fsbench.report.notes import NOTHING_RECOMMENDED, caveats, protocol_note, recommendation_note
from fsbench.report.table import Cell, Table
from fsbench.report.wording import FLOOR, amount, counted, fixed, listed, plus_minus, quoted

MOST_NAMES = 30


def summary_text(results: Results, runs: pd.DataFrame, full: bool = False) -> str:
    """Per data set and classifier: each selector's score and size, and the subset to use."""
    manifest, notes = results.manifest, caveats(results)
    if runs.empty:
        return terminal.page([terminal.paragraph("No run has finished.", *notes)])
    advice = recommended_subsets(runs, manifest).to_dict("records")
    tables = [
        terminal.render(_case_table(rivals, manifest, subset["selector"], subset["names"]))
        for (_, rivals), subset in zip(grouped(runs, CASE), advice, strict=True)
    ]
    unit = ", in percent" * (manifest.metric.unit == "share")
    closing = [
        f"Scores are {manifest.metric.title}{unit}: means over the runs, ± one deviation. "
        + protocol_note(manifest),
        recommendation_note(manifest),
        " ".join(notes),
    ]
    return terminal.page([*tables, *map(terminal.paragraph, closing)])


def _case_table(runs: pd.DataFrame, manifest: Manifest, leader: str, names: list[str]) -> Table:
    (dataset, classifier), name = runs[CASE].iloc[0], manifest.headline
    measure = find_measure(runs, name if runs[name].notna().any() else "search_accuracy")
    # Set against `all` split by split, so that a partial folder compares like with like.
    reference = runs[name][~runs["selects"]].groupby(runs["split"]).mean()
    gain = runs[name] - runs["split"].map(reference)
    selectors = runs.assign(gain=gain).groupby("selector", sort=False)

    def means(column: str, sign: str = "") -> list[Cell]:
        return [Cell(amount(measure, mean, sign)) for mean in selectors[column].mean()]

    score = "Held-out" if manifest.holds_out else "Search score"
    columns = {"Selector": [Cell(str(label)) for label in selectors.size().index]}
    columns[score] = [
        Cell(amount(measure, mean), plus_minus(amount(measure, deviation)))
        for mean, deviation in selectors[name].agg(["mean", "std"]).to_numpy()
    ]
    if manifest.holds_out:
        columns["Search score"] = means("search_accuracy")
    if len(reference):
        columns["Held-out vs all" if manifest.holds_out else "Score vs all"] = means("gain", "+")
    for label in manifest.protocol.assess_with:
        columns[f"With {label}"] = means(f"{name}_with_{label}")
    columns["Features"] = [Cell(fixed(mean, 1)) for mean in selectors["n_features"].mean()]
    columns["Runs"] = [Cell(str(count)) for count in selectors.size()]
    floor = {"Selector": FLOOR, score: amount(measure, floors(runs, measure)[dataset])}
    for heading, cells in columns.items():
        cells.append(Cell(floor.get(heading, "")))
    features = counted(len(manifest.datasets[dataset].features), "feature")
    advice = f"Recommended ({len(names):,}, from {quoted(leader)}): {listed(names, MOST_NAMES)}"
    notes = [advice if names else f"Recommended: {NOTHING_RECOMMENDED}"]
    return Table.of("summary", f"{dataset} ({features}) with {classifier}", columns, notes=notes)
