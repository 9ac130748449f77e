"""What a report holds, and in which order, whatever its format."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from fsbench.analysis.comparison import Comparison, compare_selectors
from fsbench.analysis.measures import MEASURES, find_measure, measured
from fsbench.analysis.progress import at_budget
from fsbench.analysis.runs import EFFORTS, grouped, measure_runs
from fsbench.errors import FsbenchError
from fsbench.experiment.records import Manifest, Results
from fsbench.report import figures, study_tables
from fsbench.report.canvas import Plot, theme
from fsbench.report.comparison_tables import means_table, ranks_table, tests_table
from fsbench.report.findings import Finding, finding
from fsbench.report.methods import Prose, methods
from fsbench.report.notes import caveats, protocol_note
from fsbench.report.table import Table
from fsbench.report.wording import slug


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    parts: list[Table | Plot]
    appendix: bool = False


@dataclass(frozen=True)
class Document:
    title: str
    protocol: str
    caveats: list[str]
    verdicts: list[Finding]
    """On accuracy, for each classifier."""
    findings: list[Finding]
    """On size and speed."""
    methods: Prose
    sections: list[Section]
    comparisons: list[Comparison]

    @property
    def tables(self) -> list[Table]:
        return [part for each in self.sections for part in each.parts if isinstance(part, Table)]

    @property
    def plots(self) -> list[Plot]:
        return [part for each in self.sections for part in each.parts if isinstance(part, Plot)]


def compose(results: Results) -> Document:
    manifest, runs = results.manifest, measure_runs(results)
    if runs.empty:
        raise FsbenchError("No run has finished yet, so there is nothing to report.")
    accuracy = manifest.headline
    sections: list[Section] = []
    comparisons: list[Comparison] = []
    for _, own in grouped(runs, ["classifier"]):
        compared = _comparisons(own, manifest, accuracy)
        with theme():
            sections += _sections(own, manifest, compared)
        comparisons += compared.values()
    sections.append(Section("data", "Data", [study_tables.datasets_table(manifest)]))

    def findings(*names: str) -> list[Finding]:
        return [finding(each) for each in comparisons if each.measure.name in names]

    return Document(
        title=manifest.name,
        protocol=protocol_note(manifest),
        caveats=caveats(results),
        verdicts=findings(accuracy),
        findings=findings("n_features", "evaluations_to_best"),
        methods=methods(manifest),
        sections=sorted(sections, key=lambda section: section.appendix),
        comparisons=comparisons,
    )


def _comparisons(runs: pd.DataFrame, manifest: Manifest, accuracy: str) -> dict[str, Comparison]:
    """By measure, accuracy first. A partial folder may lack some."""
    control = _control(runs, manifest)
    names = [accuracy, "n_features", *(f"{effort}_to_best" for effort in EFFORTS)]
    measures = [find_measure(runs, name) for name in names]
    found = [each for measure in measures for each in compare_selectors(runs, measure, control)]
    searches = measured(runs, MEASURES["evaluations"])
    if len(searches):
        early, quality = at_budget(runs, max(1, searches["evaluations"].max() // 10))
        found += compare_selectors(early, quality, _control(early, manifest))
    return {each.measure.name: each for each in found}


def _control(runs: pd.DataFrame, manifest: Manifest) -> str | None:
    """A partial folder may have no run of it yet."""
    return manifest.control if manifest.control in set(runs["selector"]) else None


def _sections(
    runs: pd.DataFrame, manifest: Manifest, compared: dict[str, Comparison]
) -> list[Section]:
    accuracy, size, *speed = compared.values()
    held_out = manifest.holds_out
    protocol = "held-out validation" if held_out else "nothing held out"

    def section(
        name: str, title: str, parts: Iterable[Table | Plot], appendix: bool = False
    ) -> Section:
        captioned = [
            replace(part, title=f"{part.title}; {protocol}")
            for part in parts
            if isinstance(part, Plot) or part.rows
        ]
        name, title = f"{name}-{slug(accuracy.classifier)}", f"{title} with {accuracy.classifier}"
        return Section(name, title, captioned, appendix)

    def ranks(comparison: Comparison) -> list[Table]:
        return [ranks_table(comparison, comparison.ranking)] if comparison.ranking else []

    sections = [
        section(
            "accuracy",
            "Accuracy and size",
            [
                means_table(accuracy),
                *ranks(accuracy),
                *figures.critical_difference(accuracy),
                *([study_tables.gap_table(runs, manifest)] if held_out else []),
                *([study_tables.metrics_table(runs, manifest)] if held_out else []),
                study_tables.transfer_table(runs, manifest),
                means_table(size),
                *figures.trade_off(runs, accuracy.measure),
                *study_tables.published_tables(runs, manifest),
            ],
        ),
        section(
            "features",
            "Features",
            [
                study_tables.recommended_table(runs, manifest),
                *figures.frequency_maps(runs, manifest),
                study_tables.stability_table(runs, manifest),
                study_tables.recovery_table(runs, manifest),
            ],
        ),
        section(
            "speed",
            "Speed",
            [
                *map(means_table, speed),
                *([study_tables.savings_table(runs, manifest.control)] if manifest.control else []),
                *figures.progress(runs),
                *figures.arrivals(runs, "evaluations"),
                *figures.arrivals(runs, "seconds"),
                *figures.iteration_bars(runs),
            ],
        ),
        section(
            "details",
            "Details",
            [
                study_tables.subsets_table(runs, manifest),
                study_tables.frequency_table(runs, manifest),
                study_tables.effort_table(runs),
                *(table for each in [size, *speed] for table in ranks(each)),
                *(tests_table(each, each.against_reference) for each in compared.values()),
            ],
            appendix=True,
        ),
    ]
    return [each for each in sections if each.parts]
