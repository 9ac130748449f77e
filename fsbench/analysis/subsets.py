"""Which features the runs chose: how often, and which subset is typical."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fsbench.analysis.recovery import masks_of
from fsbench.analysis.runs import SERIES, grouped
from fsbench.arrays import Masks
from fsbench.experiment.store.records import Manifest


def selection_frequency(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """Per series and feature that it ever chose: `feature` (1-based), `name`, `frequency`."""
    rows = [
        (*key, feature + 1, facts.features[feature], frequency)
        for key, series in _selecting(runs)
        for facts in [manifest.datasets[key[0]]]
        for feature, frequency in enumerate(masks_of(list(series["features"]), facts).mean(axis=0))
        if frequency
    ]
    return pd.DataFrame(rows, columns=[*SERIES, "feature", "name", "frequency"])


def most_chosen(frequencies: pd.DataFrame, count: int) -> pd.DataFrame:
    """One case of `selection_frequency` as selectors x the features chosen most, by name."""
    table = frequencies.pivot(index="selector", columns="name", values="frequency").fillna(0.0)
    top = table.mean().round(12).nlargest(count).index
    return table.reindex(index=frequencies["selector"].unique(), columns=top)


def representative_subsets(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """One subset per series: `features` (1-based), `names`, and each one's `frequency`.

    With nothing held out it is the best that a run found. Held-out runs searched different
    rows, so their scores do not compare, and it is the most typical one.
    """
    rows = []
    for key, series in _selecting(runs):
        facts = manifest.datasets[key[0]]
        masks = masks_of(list(series["features"]), facts)
        run = most_typical(masks) if manifest.holds_out else _best(series)
        chosen = np.flatnonzero(masks[run])
        names = [facts.features[feature] for feature in chosen]
        rows.append((*key, (chosen + 1).tolist(), names, masks[:, chosen].mean(axis=0).tolist()))
    return pd.DataFrame(rows, columns=[*SERIES, "features", "names", "frequency"])


def most_typical(masks: Masks) -> int:
    """Of the rows up to the median size, the nearest to the selection frequencies (by Dice).

    A vote on each feature would drop every one of several interchangeable features, as they
    split their votes. A subset that a search really found has one of them.
    """
    votes, sizes = masks.sum(axis=0), masks.sum(axis=1)
    overlap = masks @ votes / np.maximum(1, len(masks) * sizes + votes.sum())
    return int(np.argmax(overlap * (sizes <= np.median(sizes))))


def _selecting(runs: pd.DataFrame) -> Iterator[tuple[Any, pd.DataFrame]]:
    """The series that choose their features."""
    return grouped(runs[[*SERIES, "features", "n_features", "quality"]][runs["selects"]], SERIES)


def _best(entries: pd.DataFrame) -> int:
    """The position of the highest quality, and among equals the smallest subset."""
    return int(np.lexsort((entries["n_features"], -entries["quality"]))[0])
