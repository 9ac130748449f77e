"""What is derived from the committed studies has not drifted from their records."""

from pathlib import Path

import pytest

from fsbench.analysis.runs import runs_table
from fsbench.experiment.config import load_config
from fsbench.experiment.planning import make_plan
from fsbench.experiment.store import read_results
from fsbench.report import markdown
from fsbench.report.document import compose
from fsbench.report.spreadsheet import csv_text
from results import derive

ROOT = Path(__file__).parents[1]


def test_the_reproduction_page_and_the_readme_follow_from_the_records():
    for path, text in derive.pages().items():
        assert path.read_text("utf-8") == text, "run `make results`"


@pytest.mark.parametrize("name", derive.NAMES)
def test_a_study_is_whole_and_is_the_one_that_its_config_describes(name):
    folder = ROOT / "results" / name
    results, planned = read_results(folder), make_plan(*load_config(name, {})).manifest
    assert results.manifest == planned.model_copy(
        update={"environments": results.manifest.environments}
    )
    assert len(results.records) == 30 * len(planned.series)
    assert (folder / "runs.csv").read_text("utf-8").splitlines() == csv_text(
        runs_table(results)
    ).splitlines()
    for table in compose(results).tables:
        _, grid, *_ = markdown.render(table).split("\n\n")
        assert grid in (folder / f"report/tables/{table.name}.md").read_text("utf-8")
