"""Before a study starts: compiling what it needs, and a guess at how long it will take."""

import math
from collections import Counter
from contextlib import suppress
from time import perf_counter

import numpy as np

from fsbench.compilation import announcing_compilation
from fsbench.data.dataset import Dataset
from fsbench.data.folds import shuffled
from fsbench.errors import FsbenchError, notice
from fsbench.experiment.plan import Plan, Task
from fsbench.experiment.records import Series
from fsbench.scoring.enumeration import count_subsets
from fsbench.scoring.model import Model
from fsbench.scoring.scorer import Scorer
from fsbench.search.settings import Settings
from fsbench.search.single import warm_up

LONG_SECONDS = 600
SECONDS_PER_REQUEST = 3e-6
SECONDS_PER_RUN = 1e-3
FIRST_SAMPLE = 500
"""Rows that are timed first. The sample doubles for as long as one score is quick."""
QUICK_SECONDS = 0.05


def compile_kernels(plan: Plan, groups: list[list[Task]]) -> None:
    """Here and once, so that workers only have to load them."""
    with announcing_compilation():
        for number in sorted({task.series for group in groups for task in group}):
            series = plan.manifest.series[number]
            selector, task = (
                plan.selectors[series.selector],
                plan.splitters[series.dataset].data.task,
            )
            for model in (plan.models[series.classifier], *plan.assessors.values()):
                warm_up(selector, model, series.settings, task)


def announce(plan: Plan, groups: list[list[Task]], jobs: int, always: bool) -> None:
    """Say how long the tasks will take, if that is long or if asked, and what would be quicker."""
    costs = _costs(plan, groups)
    seconds = 2 + costs.total() / jobs  # Workers need a moment to start.
    if seconds > LONG_SECONDS:
        (((dataset, label), cost),) = costs.most_common(1)
        ways = "; ".join(_cheaper(plan.models[label], plan.splitters[dataset].data))
        notice(
            f"This will take long: about {duration(seconds)}, {cost / costs.total():.0%} of it for "
            f"{label} on {dataset}. Cheaper: {ways}. Ctrl-C stops it, and keeps finished runs."
        )
    elif always:
        notice(f"Estimated time: about {duration(seconds)}.")


def duration(seconds: float) -> str:
    units = ("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1)
    unit, size = next((unit, size) for unit, size in units if seconds >= 2 * size or size == 1)
    return f"{seconds / size:,.0f} {unit}"


def seconds_per_score(data: Dataset, model: Model, settings: Settings, folds: int) -> float:
    """For a subset of middling size, extrapolated from a sample of the rows if they are slow."""
    size = min(settings.max_size(data.n_features), -(-data.n_features // 2))
    mask, order = shuffled(data.n_features, 0) < size, shuffled(data.n_rows, 0)
    timings: list[tuple[int, float]] = []
    while not timings or (timings[-1][0] < data.n_rows and timings[-1][1] < QUICK_SECONDS):
        rows = np.sort(order[: FIRST_SAMPLE * 2 ** len(timings)])
        cv = np.arange(len(rows)) % folds
        scorer = Scorer(data.take(rows), model, cv=cv, **settings.preprocessing)
        metric, masks = (
            "accuracy" if data.classes else "r2",
            np.tile(mask, (1 + 19 * scorer.engine.cheap, 1)),
        )
        began = perf_counter()
        scorer.score(metric, masks)
        timings.append((len(rows), (perf_counter() - began) / len(masks)))
        if scorer.engine.cheap and len(timings) == 3:  # Its tables take longer than its scores.
            break
    count, seconds = timings[-1]
    power = 1.0
    if len(timings) > 1 and count < data.n_rows and not model.kind.cheap:
        power = float(np.clip(math.log2(seconds / timings[-2][1]), 1, 2))
    return float(seconds * (data.n_rows / count) ** power)


def _costs(plan: Plan, groups: list[list[Task]]) -> Counter[tuple[str, str]]:
    """CPU seconds for each data set and model."""
    prices: dict[tuple[str, str], float] = {}
    costs: Counter[tuple[str, str]] = Counter()
    for group in groups:
        series = [plan.manifest.series[task.series] for task in group]
        case, data = series[0].key[:2], plan.splitters[series[0].dataset].data
        if case not in prices:
            prices[case] = 0.0
            with suppress(FsbenchError):  # The runs will report it.
                model, folds = plan.models[case[1]], plan.manifest.protocol.folds
                prices[case] = seconds_per_score(data, model, series[0].settings, folds)
        requests = sum(_requests(plan, each, data.n_features) for each in series)
        distinct = min(requests, count_subsets(data.n_features, data.n_features, requests))
        overhead = requests * SECONDS_PER_REQUEST + len(series) * SECONDS_PER_RUN
        costs[case] += distinct * prices[case] + overhead  # type: ignore[assignment]
    return costs


def _requests(plan: Plan, series: Series, n_features: int) -> float:
    selector, settings = plan.selectors[series.selector], series.settings
    if selector.traits.certifies:  # Beyond this many, an engine has a shortcut.
        return min(2**16, count_subsets(n_features, settings.max_size(n_features), 2**16))
    by_iterations = (selector.iterations or math.inf) * getattr(selector, "population", 30)
    return min(settings.budget or math.inf, by_iterations, selector.most_evaluations(n_features))


def _cheaper(model: Model, data: Dataset) -> list[str]:
    quick = "nb or logistic" if data.classes else "ridge"
    ways = ["fewer --runs", "a smaller --budget", "--no-baselines"]
    if model.uncompiled:
        return [f"{model.name} without {model.uncompiled}, which is compiled", *ways]
    return ways if model.kind.cheap else [f"--model {quick}", *ways]
