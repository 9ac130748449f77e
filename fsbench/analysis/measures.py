"""What can be compared: each measure's name in print, its direction and its limits."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from fsbench.analysis.runs import EFFORTS, PAIRING, SERIES, TRAITS
from fsbench.errors import FsbenchError, unknown
from fsbench.metrics import METRICS, Metric
from fsbench.reading.rules import tidy

ROPE = 0.01
"""The half-width of the region of practical equivalence, unless the user has another."""


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    higher_is_better: bool
    scale: int = 1
    """Tables multiply by it: 100 for percent, 1000 for milliseconds."""
    basis: str = "classifier"
    """A column in which two runs of a case must agree for their values to compare."""
    of_search: bool = False
    """Whether it describes the course of a search, and so leaves out selectors that make none."""
    is_held_out: bool = False
    decimals: int = 0
    """How many tables show, unless that goes by the size of the figure."""
    span: int = 0
    """For a score, the value that stands for 100%. Other measures get no Bayesian test."""
    relative: bool = False
    """Whether it is in each data set's own unit, so that only ratios compare between them."""
    is_pseudo: bool = False
    """Whether only a series has it. Its runs then have pseudo-values, which give it its error."""
    rope: float = ROPE
    """As a share of `span` or, if `relative`, of the pair's mean."""

    @property
    def percent(self) -> bool:
        return self.scale == 100

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    @property
    def can_be_averaged(self) -> bool:
        """Over data sets, without one of them outweighing the others."""
        return not (self.relative or self.of_search)

    @property
    def effort(self) -> str | None:
        """For a time to best, the column that a miss is charged."""
        return next((each for each in EFFORTS if self.name == f"{each}_to_best"), None)


def _in_units_of(metric: Metric, name: str, title: str, basis: str = "classifier") -> Measure:
    scale = 100 if metric.unit == "share" else 1
    return Measure(
        name,
        title.format(metric.title),
        metric.higher_is_better,
        scale,
        basis,
        decimals=3 * (metric.unit == "signed"),
        span=1,
        relative=metric.unit == "error" and metric.task == "regression",
    )


def _of_study(metric: Metric) -> list[Measure]:
    """The measures that are in the units of a study's metric."""
    gap = (
        "search score less held-out {}"
        if metric.higher_is_better
        else "held-out {} less search score"
    )
    return [
        _in_units_of(metric, "search_accuracy", "search score ({})", "metric"),
        replace(_in_units_of(metric, "gap", gap, "metric"), higher_is_better=False),
    ]


RECOVERY = {
    "recovery_precision": "recovery precision",
    "recovery_recall": "recovery recall",
    "recovery_fdr": "false discovery rate",
    "recovery_exact": "rate of exact recovery",
}
MEASURES = {
    each.name: each
    for each in [
        *(
            replace(_in_units_of(metric, f"test_{name}", "held-out {}"), is_held_out=True)
            for name, metric in METRICS.items()
        ),
        *_of_study(METRICS["accuracy"]),
        Measure("search_score", "search criterion", True, scale=100, basis="criterion", span=1),
        Measure("quality", "search quality", True, scale=100, basis="goal", span=1),
        Measure("fitness", "fitness", False, basis="goal", decimals=4, span=1),
        Measure("hypervolume", "hypervolume", True, basis="metric", decimals=3, span=1),
        Measure("n_features", "number of features", False, decimals=1),
        Measure("stability", "stability", True, decimals=2, is_pseudo=True),
        Measure("redundancy", "redundancy", False, decimals=3),
        *(
            Measure(name, title, name != "recovery_fdr", scale=100, span=1)
            for name, title in RECOVERY.items()
        ),
        Measure("evaluations", "evaluations", False, of_search=True),
        Measure("distinct_evaluations", "distinct evaluations", False, of_search=True),
        Measure("iterations", "iterations", False, of_search=True),
        Measure("seconds", "seconds", False, of_search=True),
        Measure("scoring_seconds", "seconds spent scoring", False, of_search=True),
        Measure("own_seconds", "seconds apart from scoring", False, of_search=True),
        Measure("reached_best", "success rate", True, scale=100, basis="goal", of_search=True),
        *(
            Measure(f"{effort}_to_{key}", f"{effort} to {end}", False, basis="goal", of_search=True)
            for key, end in [("best", "best"), ("own_best", "the run's own best")]
            for effort in EFFORTS
        ),
    ]
}
_ERRORS = ["rmse", "mae", "mse", "loss", "log_loss"]
_COSTS = [
    *["time", "runtime", "run_time", "cpu_time", "size", "subset_size", "features"],
    *["num_features", "number_of_features", "selected_features"],
]
_DIRECTIONS = {
    **{name: metric.higher_is_better for name, metric in METRICS.items()},
    **dict.fromkeys(["acc", "f1_score", "f1_macro", "roc_auc", "recall", "kappa"], True),
    **dict.fromkeys(["reduction", "reduction_rate"], True),
    **dict.fromkeys(["error", "error_rate", *_ERRORS, *_COSTS], False),
}
"""Whole names. A part of one says nothing: `neg_log_loss` and `accuracy_drop` are reversed."""
_OWN_COLUMNS = {name.replace("_", ""): name for name in [*SERIES, "run", *MEASURES]}
_NO_MEASURES = re.compile(
    rf"run|split|held_out|cut_short|best_seen|search_floor|{'|'.join(TRAITS)}"
    rf"|floor_({'|'.join(METRICS)})"
)
_FORM = re.compile(
    rf"(test_(?:{'|'.join(METRICS)})|recovery_recall)_(?:with_(.+)|at_(step)?(\d+)|by_size)"
)


def column_key(name: str) -> str:
    """Headings match in any case, and fsbench's own with any spacing, as in `Test accuracy`."""
    heading = tidy(name).lower()
    return _OWN_COLUMNS.get(re.sub(r"[ _-]", "", heading), heading)


def plain_name(name: str) -> str:
    """Without an ending such as `_with_svm`, `_at_5` or `_by_size`."""
    return found[1] if (found := _FORM.fullmatch(name)) else name


def known_measure(name: str) -> Measure | None:
    if not (found := _FORM.fullmatch(name)):
        return MEASURES.get(name)
    plain, (model, step, size) = MEASURES[found[1]], found.groups()[1:]
    if not (model or size):
        return replace(
            plain, name=name, title=f"area under the {plain.title} by size", basis="sizes"
        )
    ending = f"of {model}" if model else f"{'at step' if step else 'of the top'} {size}"
    return replace(plain, name=name, title=f"{plain.title} {ending}")


def takes_scores(name: str) -> bool:
    """Whether it may be derived from decision scores, as a name that is not ours may."""
    metric = METRICS.get(plain_name(name).removeprefix("test_"))
    return metric.needs_scores if metric else name not in MEASURES


def direction(name: str) -> bool | None:
    """Whether higher is better, if a column's name is one that settles it."""
    if name != "fitness" and (measure := known_measure(name)):  # Other tools may maximise theirs.
        return measure.higher_is_better
    return _DIRECTIONS.get(_plain(name))


def _plain(name: str) -> str:
    plain = "_".join(re.findall(r"[a-z0-9]+", re.sub(r"\((%|m?s|sec)\)$", "", name.lower())))
    return re.sub(r"^(test|train|val|cv|mean)_", "", plain)


def find_measure(runs: pd.DataFrame, name: str, higher_is_better: bool | None = None) -> Measure:
    """One of fsbench's measures, or a column that another tool wrote."""
    if name not in (available := available_measures(runs)):
        if (name in runs and name.startswith(("test_", "gap"))) or name == "hypervolume":
            raise FsbenchError(
                f"No run has a {name}. That takes held-out rows, and results that fsbench 0.2 or "
                f"later stored. Choose from: {', '.join(available)}."
            )
        if name in MEASURES or _FORM.fullmatch(name):
            raise FsbenchError(f"No run has a {name}. Choose from: {', '.join(available)}.")
        raise unknown("metric", name, available)
    measure = _known_in(runs, name)
    if higher_is_better is None:
        is_ours = measure and (name != "fitness" or "search_score" in runs)
        higher_is_better = measure.higher_is_better if measure and is_ours else direction(name)
    if higher_is_better is None:
        raise FsbenchError(f"Is a higher or a lower {name!r} better? Say which with --better.")
    measure = replace(measure or _foreign(name, runs[name]), higher_is_better=higher_is_better)
    if measure.percent and runs[name].max() > 1:  # Another tool's, in percent already.
        measure = replace(measure, scale=1, span=100, decimals=2)
    if measure.of_search and "seconds" in name and runs[name].median() < 0.1:
        measure = replace(measure, title=f"milli{measure.title}", scale=1000)
    return measure


def _foreign(name: str, values: pd.Series) -> Measure:
    """A score is a fraction or a percentage. What is neither is taken to be in the data's unit."""
    plain, largest = _plain(name), values.abs().max()
    if plain in _COSTS:
        return Measure(name, name, True)
    is_share = plain not in _ERRORS and largest <= (100 if plain in _DIRECTIONS else 1)
    span = 100 if is_share and largest > 1 else 1
    return Measure(name, name, True, span=span, relative=not is_share)


def _known_in(runs: pd.DataFrame, name: str) -> Measure | None:
    """Some measures take their units and direction from the runs' metric or criterion."""
    measure = known_measure(name)
    if measure is None or name not in ("search_accuracy", "gap", "search_score"):
        return measure
    metrics = [METRICS[each] for each in runs[measure.basis].unique() if each in METRICS]
    if len({metric.higher_is_better for metric in metrics}) > 1:
        raise FsbenchError(
            f"These runs do not go together: their {name} is an error in some and a score in "
            "others. Take their folders one at a time, or pick some with --data."
        )
    if measure.basis == "criterion" and metrics:
        return _in_units_of(metrics[0], name, measure.title, measure.basis)
    return next((it for each in metrics for it in _of_study(each) if it.name == name), measure)


def check_units(runs: pd.DataFrame, measure: Measure) -> None:
    """Refuse to set one source's percentages against another's fractions."""
    largest = runs.groupby("source", sort=False)[measure.name].max()
    if measure.span and direction(measure.name) and largest.min() <= 1 < largest.max():
        raise FsbenchError(
            f"{measure.name} goes up to {largest.max():g} in {largest.idxmax()}, but is a fraction "
            f"in {largest.idxmin()}. Give it as a fraction everywhere."
        )


def available_measures(runs: pd.DataFrame) -> list[str]:
    known = runs.select_dtypes(["number", "bool"]).notna().any()
    return [name for name in known.index[known] if not _NO_MEASURES.fullmatch(name)]


def measured(runs: pd.DataFrame, measure: Measure, *besides: str) -> pd.DataFrame:
    """The runs that have this measure, with it as `value`. A miss is infinite.

    Of their many other columns, they keep those that comparing it takes, and any `besides`.
    """
    value = runs[measure.name].astype(float)
    if measure.effort:
        value = value.fillna(float("inf"))
    takes_part = runs["searches"] | (not measure.of_search)
    if measure.name.endswith("seconds"):  # A ranking takes time too, though it makes no search.
        takes_part |= runs["selects"] & ~runs["certifies"]
    needed = {*SERIES, *TRAITS, *PAIRING, measure.name, measure.basis, measure.effort, *besides}
    runs = runs[[name for name in runs if name in needed]].assign(value=value)
    kept = value.notna() & takes_part
    return runs if kept.all() else runs[kept]
