import warnings
from pathlib import Path

from fsbench.analysis.evidence import Evidence
from fsbench.experiment.store import read_results
from fsbench.report.document import compose


def test_folders_with_many_different_columns_pool_without_a_warning():
    folders = sorted((Path(__file__).parents[1] / "experiment").glob("format-*"))
    with warnings.catch_warnings(action="error"):
        evidence = Evidence({it.name: read_results(it) for it in folders})
        assert compose(evidence).tables
    assert evidence.names == [it.name for it in folders]
