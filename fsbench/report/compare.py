"""The output of `fsbench compare`: text, CSV or JSON."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from fsbench.analysis.comparison import Comparison, compare_selectors
from fsbench.analysis.measures import available_measures, check_units, direction, find_measure
from fsbench.analysis.pairs import PAIR_COLUMNS
from fsbench.analysis.pooling import pool
from fsbench.analysis.progress import at_budget
from fsbench.analysis.runs import grouped
from fsbench.analysis.significance import TestChoice
from fsbench.errors import FsbenchError, notice
from fsbench.experiment.records import Results
from fsbench.metrics import USUAL
from fsbench.report import terminal
from fsbench.report.comparison_tables import means_table, ranks_table, tests_table
from fsbench.report.findings import finding
from fsbench.report.notes import caveats, protocol_note
from fsbench.report.sources import column_key
from fsbench.report.spreadsheet import csv_text
from fsbench.report.table import Table
from fsbench.report.wording import listed

MOST_PAIRS_UNASKED = 12
UNPAIRED = (
    "A file does not say how its runs were split, so they count as independent. If run r of "
    "every selector held out the same rows, give their share, as in --held-out 0.1."
)


def compare_sources(
    sources: dict[str, Results | pd.DataFrame],
    metrics: Sequence[str] = (),
    control: str | None = None,
    test: TestChoice = "auto",
    higher_is_better: bool | None = None,
    budget: int | None = None,
) -> tuple[list[Comparison], list[str]]:
    """The comparisons, and the protocols behind them. Caveats go out as notices."""
    runs, notes = pool(sources)
    folders = {name: each for name, each in sources.items() if isinstance(each, Results)}
    files = [each for each in sources.values() if not isinstance(each, Results)]
    for name, results in folders.items():
        notes += [f"{name}: {each}" if len(sources) > 1 else each for each in caveats(results)]
    if files and not files[0]["held_out"].any():
        notes.append(UNPAIRED)
    for note in notes:
        notice(note)

    if budget is not None:
        if files or set(metrics) - {"quality"}:
            raise FsbenchError("--budget compares the quality in the traces of results folders.")
        runs, measure = at_budget(runs, budget)
        measures = [measure]
    else:
        names = dict.fromkeys(map(column_key, metrics)) or _usual_metrics(runs)
        measures = [find_measure(runs, name, higher_is_better) for name in names]
        for measure in measures:
            check_units(runs, measure)
    controls = {results.manifest.control for results in folders.values()}
    if control is None and len(controls) == 1 and controls <= set(runs["selector"]):
        control = controls.pop()
    comparisons = [each for one in measures for each in compare_selectors(runs, one, control, test)]
    protocols = [protocol_note(results.manifest) for results in folders.values()]
    return comparisons, list(dict.fromkeys(protocols))


def _usual_metrics(runs: pd.DataFrame) -> list[str]:
    """Accuracy, size and speed; or, from other tools, every column whose direction is known."""
    offered = [available_measures(part) for _, part in grouped(runs, ["source"])]
    shared = [name for name in offered[0] if all(name in each for each in offered)]
    if "search_accuracy" in shared:
        held_out = [f"test_{name}" for name in (*runs["metric"].unique(), *USUAL.values())]
        accuracy = next((name for name in held_out if name in shared), "search_accuracy")
        return [name for name in (accuracy, "n_features", "evaluations_to_best") if name in shared]
    if not shared:
        raise FsbenchError(
            "Found no metric: a column of numbers that every source has. To set a file beside a "
            "results folder, name its columns as in runs.csv, such as test_accuracy."
        )
    known = [name for name in shared if direction(name) is not None]
    if known and (others := [name for name in shared if name not in known]):
        notice(f"Left out {listed(others)}. To compare one, give --metric and --better.")
    return known or shared


def as_text(comparisons: list[Comparison], protocols: list[str], every_pair: bool) -> str:
    tables = [table for each in comparisons for table in _tables(each, every_pair)]
    # The keys explain the notation, which needs no repeating on the same screen.
    said: set[str] = set()
    for index, table in enumerate(tables):
        tables[index] = replace(table, key=[each for each in table.key if each not in said])
        said.update(table.key)
    verdicts = []
    for comparison in comparisons:
        found, is_main = finding(comparison), comparison.measure == comparisons[0].measure
        details = [terminal.item(detail) for detail in found.details if is_main]
        headline = terminal.paragraph(f"{found.topic}. {found.headline}")
        verdicts.append("\n".join([headline, *details]))
    opening = terminal.paragraph(*protocols, "A * marks the best figure.")
    return terminal.page([opening, *map(terminal.render, tables), *verdicts])


def _tables(comparison: Comparison, every_pair: bool) -> Iterator[Table]:
    yield means_table(comparison)
    pairs = comparison.pairs if every_pair else comparison.against_reference
    if len(pairs) and (every_pair or len(pairs) <= MOST_PAIRS_UNASKED):
        yield tests_table(comparison, pairs)
    if comparison.ranking:
        yield ranks_table(comparison, comparison.ranking)


def as_csv(comparisons: list[Comparison]) -> str:
    """One row for each pair, data set and metric."""
    pairs = [each.pairs for each in comparisons if len(each.pairs)]
    return csv_text(pd.concat(pairs) if pairs else pd.DataFrame(columns=PAIR_COLUMNS))


def as_json(comparisons: list[Comparison]) -> str:
    content = [
        {
            "metric": each.measure.name,
            "classifier": each.classifier,
            "higher_is_better": each.measure.higher_is_better,
            "control": each.control,
            "finding": finding(each).headline,
            "means": _records(each.summary.drop(columns="basis")),
            "floors": each.floors,
            "pairs": _records(each.pairs),
            "across": each.ranking
            and asdict(each.ranking) | {"pairs": _records(each.ranking.pairs)},
        }
        for each in comparisons
    ]
    return json.dumps(content, indent=1, allow_nan=False) + "\n"


def _records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return frame.astype(object).replace([np.inf, np.nan], None).to_dict("records")
