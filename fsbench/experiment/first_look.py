"""A study for somebody who has a file but no config."""

from typing import Any

from fsbench.data.dataset import Dataset
from fsbench.errors import notice
from fsbench.experiment.resolving import is_imbalanced, suited_metric, weighted

SVM_ROWS = 1500
"""Beyond this, an SVM study takes more than a minute or two, and Naive Bayes steps in."""


def suggested_config(
    datasets: list[Dataset], models: tuple[str, ...], metric: str | None
) -> dict[str, Any]:
    """Ten runs hold out every row once. The baselines come on top of these selectors."""
    deciding = max(datasets, key=is_imbalanced)
    if not models and deciding.task == "regression":
        models = ("ridge",)
    models = models or ("svm" if all(data.n_rows <= SVM_ROWS for data in datasets) else "nb",)
    if metric is None and is_imbalanced(deciding):
        notice(
            f"The classes of {deciding.name} are imbalanced, so the metric is balanced accuracy, "
            "and models weigh the classes equally. For plain accuracy, use --metric accuracy."
        )
    metric = metric or suited_metric(deciding)
    return {
        "name": datasets[0].name,
        "datasets": datasets,
        "classifiers": [weighted(model, deciding, metric) for model in models],
        "selectors": ["bami", "ga"],
        "metric": metric,
        "runs": 10,
        "budget": 1000,
    }
