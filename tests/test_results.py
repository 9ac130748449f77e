"""What is derived from the committed studies has not drifted from their records."""

import re
from pathlib import Path

import pytest

from fsbench.analysis.evidence import Evidence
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


def linked():
    """The files of the studies' reports that the README and the manual link to."""
    text = "".join(
        page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    )
    return set(re.findall(r"\((?:\.\./)?(results/[\w-]+/report/[^)]+)\)", text))


@pytest.mark.parametrize("name", sorted({link.split("/")[1] for link in linked() if ".md" in link}))
def test_the_linked_tables_follow_from_the_records(name):
    folder = ROOT / "results" / name
    evidence = Evidence({name: read_results(folder)})
    tables = {f"results/{name}/report/tables/{it.name}.md": it for it in compose(evidence).tables}
    for link in (each for each in linked() if each.startswith(f"results/{name}/report/tables/")):
        _, grid, *_ = markdown.render(tables[link]).split("\n\n")
        assert grid in (ROOT / link).read_text("utf-8"), "run `make results`"
