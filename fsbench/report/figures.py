"""The figures of a report. Each function takes one classifier's runs, and yields its pages."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, LogLocator, NullLocator

from fsbench.analysis.comparison import Comparison
from fsbench.analysis.measures import MEASURES, Measure, measured
from fsbench.analysis.progress import progress_curves
from fsbench.analysis.runs import grouped
from fsbench.analysis.subsets import most_chosen, selection_frequency
from fsbench.analysis.summaries import summarise
from fsbench.arrays import Floats
from fsbench.experiment.records import Manifest
from fsbench.report.canvas import (
    OPEN_MARKER,
    WIDTH,
    Plot,
    Style,
    legible,
    line_key,
    multiples,
    pages,
    styles,
)
from fsbench.report.comparison_tables import subject
from fsbench.report.wording import fixed, quoted, sentence, slug

PANELS_PER_PAGE = 24
BARS_PER_ROW = 64
MOST_FEATURES = 14
MOST_STEPS = 50


def progress(runs: pd.DataFrame) -> Iterator[Plot]:
    curves = progress_curves(runs)
    if curves["criterion"].nunique() > 1:  # Different criteria share no axis.
        curves["dataset"] += ", " + curves["criterion"].str.replace("_", " ")

    def draw(axes: Axes, curve: pd.DataFrame, style: Style) -> None:
        x = curve["evaluations"].to_numpy()
        low, median, high = 100 * curve[["low", "median", "high"]].to_numpy().T
        axes.fill_between(x, low, high, color=style.colour, alpha=0.1, linewidth=0)
        _line(axes, x, median, style)

    caption = "Best quality so far: the median of the runs, with their quartiles as a band"
    labels = "Evaluations", "Search quality (%)"
    yield from _by_dataset(runs, curves, draw, "progress", caption, labels, logarithmic=True)


def arrivals(runs: pd.DataFrame, effort: str) -> Iterator[Plot]:
    """The distribution of the time to best. A curve that stops short of 100% has misses."""

    def draw(axes: Axes, series: pd.DataFrame, style: Style) -> None:
        times = np.sort(series["value"][np.isfinite(series["value"])])
        kept = np.unique(np.linspace(0, len(times) - 1, min(len(times), MOST_STEPS)).astype(int))
        end = series[effort].max()
        x = [times[0] if len(times) else end, *times[kept], end]
        y = 100 * np.array([0, *(kept + 1), len(times)]) / len(series)
        _line(axes, np.array(x), y, style, drawstyle="steps-post")
        axes.set_ylim(-5, 105)

    values = measured(runs, MEASURES[f"{effort}_to_best"])
    caption = f"Distribution of the {effort} to best: the share of runs that had reached the target"
    caption += _on_targets(values)
    labels = sentence(effort), "Runs at the target (%)"
    yield from _by_dataset(
        runs, values, draw, f"{effort}-to-best", caption, labels, logarithmic=True
    )


def trade_off(runs: pd.DataFrame, accuracy: Measure) -> Iterator[Plot]:
    sizes = summarise(runs, MEASURES["n_features"]).groupby("dataset")["mean"]
    is_wide = sizes.max() >= 100 * sizes.min()

    def draw(axes: Axes, series: pd.DataFrame, style: Style) -> None:
        size, score = series["n_features"].mean(), accuracy.scale * series[accuracy.name].mean()
        axes.plot(size, score, style.marker, color=style.colour, **OPEN_MARKER)
        axes.margins(0.08)
        if is_wide[series["dataset"].iloc[0]]:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")

    caption = f"Mean {accuracy.title} against mean subset size; "
    caption += f"{'up' if accuracy.higher_is_better else 'down'} and to the left is better"
    labels = "Features", sentence(accuracy.title) + ", %" * accuracy.percent
    yield from _by_dataset(runs, runs, draw, "trade-off", caption, labels, logarithmic=False)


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
    yield from _numbered(runs, "iterations-to-best", caption, figures)


def frequency_maps(runs: pd.DataFrame, manifest: Manifest) -> Iterator[Plot]:
    frequencies = selection_frequency(runs[runs["selects"]], manifest)
    maps = [
        (name, len(manifest.datasets[name].features), most_chosen(rows, MOST_FEATURES))
        for (name,), rows in grouped(frequencies, ["dataset"])
    ]
    caption = (
        f"How often each selector chose the features that were chosen most, up to {MOST_FEATURES}"
    )
    yield from _numbered(runs, "frequency", caption, [_heat_maps(page) for page in pages(maps, 6)])


def critical_difference(comparison: Comparison) -> Iterator[Plot]:
    if (ranking := comparison.ranking) is None:
        return
    ranks, count = ranking.mean_ranks, len(ranking.mean_ranks)
    cliques, half = [] if comparison.control else ranking.cliques(), (count + 1) // 2
    depth = len(cliques) * 0.5 + half + 0.8
    figure = Figure(figsize=(WIDTH, 0.45 + 0.16 * depth))
    axes = figure.add_axes((0.28, 0, 0.44, 1 - 0.45 / figure.get_figheight()))
    axes.set(
        xlim=(1, count), ylim=(depth, 0), yticks=[], xticks=range(1, count + 1, 1 + count // 20)
    )
    axes.xaxis.tick_top()
    axes.set_title("Mean rank", pad=15)
    for side, spine in axes.spines.items():
        spine.set_visible(side == "top")
    differing = set(ranking.pairs["a"][ranking.pairs["outcome"] != 0]) if comparison.control else ()
    for place, (label, rank) in enumerate(ranks.items()):
        left = place < half
        y = len(cliques) * 0.5 + 1.2 + (place if left else count - 1 - place)
        edge = 1 - 0.03 * count if left else 1.03 * count
        axes.plot([rank, rank, edge], [0, y, y], color="0.4", linewidth=0.6, clip_on=False)
        text = f"{legible(label, 20)}{'*' * (label in differing)} ({fixed(rank)})"
        axes.text(
            edge + (-0.01 if left else 0.01) * count,
            y,
            text,
            ha="right" if left else "left",
            va="center",
        )
    for level, clique in enumerate(cliques, 1):
        ends = ranks[clique[0]] - 0.006 * count, ranks[clique[-1]] + 0.006 * count
        axes.plot(ends, [level * 0.5] * 2, color="black", linewidth=2.2, clip_on=False)
    key = (
        f"a star marks a significant difference from {quoted(comparison.control)}"
        if comparison.control
        else "a bar joins selectors that were not shown to differ"
    )
    caption = f"Critical-difference diagram of {subject(comparison)}: {key} (Wilcoxon tests, Holm)"
    if not ranking.decidable:
        caption += f". {len(ranking.datasets)} data sets are too few to show any difference"
    yield Plot(f"ranks-{slug(comparison.classifier)}", caption, figure)


def _by_dataset(
    runs: pd.DataFrame,
    data: pd.DataFrame,
    draw: Callable[[Axes, pd.DataFrame, Style], None],
    name: str,
    caption: str,
    labels: tuple[str, str],
    logarithmic: bool,
) -> Iterator[Plot]:
    """A panel for each data set, on which `draw` puts each selector's rows of `data`."""
    look, figures = styles(runs), []
    keys: dict[str, Artist] = {
        label: line_key(look[label], joined=logarithmic) for label in data["selector"].unique()
    }
    for page in pages(list(grouped(data, ["dataset"])), PANELS_PER_PAGE):
        figure, panels = multiples([dataset for (dataset,), _ in page], *labels, keys)
        for axes, (_, rows) in zip(panels, page, strict=True):
            for (label,), series in grouped(rows, ["selector"]):
                draw(axes, series, look[label])
            if logarithmic:
                _logarithmic_x(axes, unit="s" if labels[0] == "Seconds" else "")
        figures.append(figure)
    yield from _numbered(runs, name, caption, figures)


def _on_targets(searches: pd.DataFrame) -> str:
    """A warning for the caption, where one panel shows the times to different targets."""
    if (searches.groupby("dataset")["goal"].nunique() > 1).any():
        return ". Selectors with different settings have different targets, and do not compare"
    return ""


def _numbered(runs: pd.DataFrame, name: str, caption: str, figures: list[Figure]) -> Iterator[Plot]:
    classifier = runs["classifier"].iloc[0]
    for number, figure in enumerate(figures, 1):
        part = f", part {number}" if len(figures) > 1 else ""
        yield Plot(f"{name}-{number}-{slug(classifier)}", f"{caption} ({classifier}{part})", figure)


def _line(axes: Axes, x: Floats, y: Floats, style: Style, drawstyle: str = "default") -> None:
    """The marker sits at the end, where the lines are furthest apart."""
    look = {"color": style.colour, "linestyle": style.dashes, "marker": style.marker}
    axes.plot(x, y, **look, markevery=[-1], markersize=3, drawstyle=drawstyle)


def _logarithmic_x(axes: Axes, unit: str) -> None:
    """Two decades at least, so that there are two ticks."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, high / 100), high)
    axes.xaxis.set_major_locator(LogLocator(numticks=5))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(EngFormatter(unit, sep=" " if unit else ""))


def _heat_maps(maps: Sequence[tuple[str, int, pd.DataFrame]]) -> Figure:
    """Features run down, where their names have room."""
    columns = min(2, len(maps))
    cell, names = 0.115, 1.35
    below = 0.3 + 0.04 * max(len(legible(label, 14)) for *_, each in maps for label in each.index)
    lines = [len(table.columns) for *_, table in maps]
    rows = [cell * max(lines[i : i + columns]) + below for i in range(0, len(maps), columns)]
    height = sum(rows) + 0.5
    figure = Figure(figsize=(WIDTH, height))
    for place, (dataset, features, table) in enumerate(maps):
        row, column = divmod(place, columns)
        tall = cell * len(table.columns)
        wide = min(WIDTH / columns - names - 0.1, 0.3 * len(table))
        left = (column + 0.5) * WIDTH / columns + (names - wide) / 2 - 0.05
        box = left / WIDTH, 1 - (0.6 + sum(rows[:row]) + tall) / height, wide / WIDTH, tall / height
        axes = figure.add_axes(box)
        mesh = axes.pcolormesh(100 * table.to_numpy().T, cmap="Blues", vmin=0, vmax=100)
        across = [legible(label, 14) for label in table.index]
        axes.set_xticks(
            np.arange(len(table)) + 0.5, across, rotation=45, ha="right", rotation_mode="anchor"
        )
        axes.set_yticks(
            np.arange(len(table.columns)) + 0.5, [legible(each, 22) for each in table.columns]
        )
        axes.tick_params(length=0)
        axes.invert_yaxis()
        axes.spines[:].set_visible(False)
        share = f" ({len(table.columns)} of {features:,})" if len(table.columns) < features else ""
        axes.set_title(legible(dataset) + share)
    scale = figure.add_axes((0.4, 1 - 0.16 / height, 0.3, 0.08 / height))
    figure.colorbar(
        mesh, scale, orientation="horizontal", boundaries=range(0, 101, 5), ticks=range(0, 101, 25)
    )
    scale.set_ylabel("Runs (%)", rotation=0, ha="right", va="center")
    return figure
