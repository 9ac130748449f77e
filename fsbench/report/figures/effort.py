"""Figures of how the searches went. Each function takes one classifier's runs, and yields pages."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator

from fsbench.analysis.measures import MEASURES, measured
from fsbench.analysis.progress import convergence
from fsbench.analysis.runs import grouped
from fsbench.analysis.summaries import summarise
from fsbench.report.figures.canvas import (
    Plot,
    legible,
    multiples,
    pages,
    styles,
)
from fsbench.report.figures.panels import by_dataset, legend, line, numbered
from fsbench.report.prose.wording import sentence

BARS_PER_ROW = 64
MOST_STEPS = 50
OPENING = 0.05
"""The share of a search whose poor values may lie outside the picture."""


def progress(runs: pd.DataFrame, effort: str, name: str) -> Iterator[Plot]:
    """Convergence. A baseline's iterations are no generations, so it has none to show."""
    look, searches = styles(runs), measured(runs, MEASURES[effort], "criterion", "trace")
    if effort == "iterations" and not searches["reference"].all():
        searches = searches[~searches["reference"]]
    curves = convergence(searches, effort)
    references = searches["selector"][searches["reference"]].unique()
    curves["reference"] = curves["selector"].isin(references)
    if curves["criterion"].nunique() > 1:  # Different criteria share no axis.
        curves["dataset"] += ", " + curves["criterion"].str.replace("_", " ")

    def draw(axes: Axes, rows: pd.DataFrame) -> None:
        ends = rows.groupby("selector").last()
        # One selector with far more iterations than the others would squeeze them into a corner.
        last = max(1, min(ends["step"].max(), 3 * ends["step"].median()))
        for (label,), curve in grouped(rows, ["selector"]):
            steps = np.unique(np.minimum(curve["step"], last))
            line(axes, steps, np.interp(steps, curve["step"], curve["fitness"]), look[label])
        rivals = rows if rows["reference"].all() else rows[~rows["reference"]]
        shown = pd.concat([ends, rivals[rivals["step"] >= int(OPENING * last)]])["fitness"]
        margin = 0.06 * np.ptp(shown) or 0.001
        axes.set(xlim=(0, 1.04 * last), ylim=(shown.min() - margin, shown.max() + margin))
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))

    caption = f"Convergence on the searched rows: the mean best fitness so far, by {effort[:-1]}"
    figures = by_dataset(curves, draw, (sentence(effort), "Fitness"), legend(curves, look))
    yield from numbered(runs, name, caption, figures)


def arrivals(runs: pd.DataFrame, effort: str) -> Iterator[Plot]:
    """The distribution of the time to best. A curve that stops short of 100% has misses."""
    look, values = styles(runs), measured(runs, MEASURES[f"{effort}_to_best"])

    def draw(axes: Axes, rows: pd.DataFrame) -> None:
        for (label,), series in grouped(rows, ["selector"]):
            times = np.sort(series["value"][np.isfinite(series["value"])])
            places = np.linspace(0, len(times) - 1, min(len(times), MOST_STEPS))
            kept, end = np.unique(places.astype(int)), series[effort].max()
            x = [times[0] if len(times) else end, *times[kept], end]
            y = 100 * np.array([0, *(kept + 1), len(times)]) / len(series)
            line(axes, np.array(x), y, look[label], drawstyle="steps-post")
        axes.set_ylim(-5, 105)
        _logarithmic_x(axes, unit="s" if effort == "seconds" else "")

    caption = f"Distribution of the {effort} to best: the share of runs that had reached the target"
    labels = sentence(effort), "Runs at the target (%)"
    figures = by_dataset(values, draw, labels, legend(values, look))
    yield from numbered(runs, f"{effort}-to-best", caption + _on_targets(values), figures)


def iteration_bars(runs: pd.DataFrame) -> Iterator[Plot]:
    summary, look = summarise(runs, MEASURES["iterations_to_best"]), styles(runs)
    if summary.empty:
        return
    labels = list(summary["selector"].unique())
    expected = summary.pivot(index="dataset", columns="selector", values="mean")
    rows = pages(list(summary["dataset"].unique()), min(12, max(1, BARS_PER_ROW // len(labels))))
    fills: dict[str, dict[str, Any]] = {
        label: {"facecolor": style.colour, "hatch": style.hatch, "edgecolor": "white", "lw": 0}
        for label, style in look.items()
        if label in labels
    }
    keys: dict[str, Artist] = {label: Patch(**fill) for label, fill in fills.items()}
    figures = []
    for page in pages(rows, 5):
        figure, panels = multiples([""] * len(page), "", "Expected iterations to best", keys, 1)
        for axes, datasets in zip(panels, page, strict=True):
            for place, label in enumerate(labels):
                heights = expected[label].reindex(datasets).to_numpy()
                x = np.arange(len(datasets)) + 0.85 * ((place + 0.5) / len(labels) - 0.5)
                reached, missed = np.isfinite(heights), np.isinf(heights)
                axes.bar(x[reached], heights[reached], 0.85 / len(labels), **fills[label])
                axes.plot(x[missed], 0 * x[missed], "x", color=look[label].colour, clip_on=False)
            axes.set_xticks(
                range(len(datasets)), [legible(d, 110 // len(datasets)) for d in datasets]
            )
            if summary["mean"].between(100, np.inf, inclusive="neither").any():
                axes.set_yscale("symlog", linthresh=1, linscale=0.5)
                axes.yaxis.set_major_formatter("{x:g}")
            axes.set(xlim=(-0.5, len(datasets) - 0.5), ylim=(0, None))
        figures.append(figure)
    caption = (
        "Expected iterations to best, which is their mean where every run reached the target; "
        "a cross marks a selector that never did"
    )
    caption += _on_targets(measured(runs, MEASURES["iterations_to_best"]))
    yield from numbered(runs, "iterations-to-best", caption, figures)


def _on_targets(searches: pd.DataFrame) -> str:
    """A warning for the caption, where one panel shows the times to different targets."""
    if (searches.groupby("dataset")["goal"].nunique() > 1).any():
        return ". Selectors with different settings have different targets, and do not compare"
    return ""


def _logarithmic_x(axes: Axes, unit: str) -> None:
    """Two decades at least, so that there are two ticks."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, high / 100), high)
    axes.xaxis.set_major_locator(LogLocator(numticks=5))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(EngFormatter(unit, sep=" " if unit else ""))
