"""The figure of how often each feature was chosen."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fsbench.analysis.runs import grouped
from fsbench.analysis.subsets import most_chosen, selection_frequency
from fsbench.experiment.store.records import Manifest
from fsbench.report.figures.canvas import (
    WIDTH,
    Plot,
    legible,
    pages,
)
from fsbench.report.figures.panels import numbered

MOST_FEATURES = 14


def frequency_maps(runs: pd.DataFrame, manifest: Manifest) -> Iterator[Plot]:
    frequencies = selection_frequency(runs, manifest)
    maps = [
        (name, len(manifest.datasets[name].features), most_chosen(rows, MOST_FEATURES))
        for (name,), rows in grouped(frequencies, ["dataset"])
    ]
    caption = (
        f"How often each selector chose the features that were chosen most, up to {MOST_FEATURES}"
    )
    yield from numbered(runs, "frequency", caption, [_heat_maps(page) for page in pages(maps, 6)])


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
