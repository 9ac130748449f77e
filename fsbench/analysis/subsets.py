"""Which features the runs chose: how often, how steadily, and which subset to use."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from fsbench.analysis.floors import beats_floor
from fsbench.analysis.measures import MEASURES
from fsbench.analysis.runs import CASE, SERIES, grouped
from fsbench.arrays import Masks
from fsbench.experiment.records import DatasetFacts, Manifest


def selection_frequency(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """Per series and feature that it ever chose: `feature` (1-based), `name`, `frequency`."""
    rows = [
        (*key, feature + 1, facts.features[feature], frequency)
        for key, facts, masks in _series_masks(runs, manifest)
        for feature, frequency in enumerate(masks.mean(axis=0).tolist())
        if frequency
    ]
    return pd.DataFrame(rows, columns=[*SERIES, "feature", "name", "frequency"])


def most_chosen(frequencies: pd.DataFrame, count: int) -> pd.DataFrame:
    """One case of `selection_frequency` as selectors x the features chosen most, by name."""
    table = frequencies.pivot(index="selector", columns="name", values="frequency").fillna(0.0)
    top = table.mean().round(12).nlargest(count).index
    return table.reindex(index=frequencies["selector"].unique(), columns=top)


def stability(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """Per series: Nogueira's `stability`, with the `low` and `high` end of its 95% interval."""
    rows = [(*key, *nogueira(masks)) for key, _, masks in _series_masks(runs, manifest)]
    return pd.DataFrame(rows, columns=[*SERIES, "stability", "low", "high"])


def nogueira(masks: Masks) -> tuple[float, float, float]:
    """Stability and its 95% interval (Nogueira, Sechidis and Brown 2018).

    It is 1 for identical subsets and about 0 for random ones. It is undefined, so NaN, for one
    run and where every run keeps every feature.
    """
    m, d = masks.shape
    p, k = masks.mean(axis=0), masks.mean(axis=1)  # Shares: of runs, and of features.
    chance = k.mean() * (1 - k.mean())
    if m < 2 or chance == 0:
        return np.nan, np.nan, np.nan
    phi = 1 - m / (m - 1) * (p * (1 - p)).mean() / chance
    influence = masks @ p / d - k * k.mean() + phi / 2 * (2 * k * k.mean() - k - k.mean() + 1)
    margin = NormalDist().inv_cdf(0.975) * 2 * (influence / chance).std() / np.sqrt(m)
    return phi, phi - margin, min(1.0, phi + margin)


def recovery(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """Per series on data whose relevant features are known.

    `found` is the mean share of them chosen, `extra` the mean number of other features, and
    `exact` the share of runs that chose them all and no other.
    """
    rows = []
    for key, facts, masks in _series_masks(runs, manifest):
        if facts.relevant:
            hits = masks[:, np.array(facts.relevant) - 1]
            extra = masks.sum(axis=1) - hits.sum(axis=1)
            rows.append((*key, hits.mean(), extra.mean(), (hits.all(axis=1) & (extra == 0)).mean()))
    return pd.DataFrame(rows, columns=[*SERIES, "found", "extra", "exact"])


def representative_subsets(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """One subset per series: `features` (1-based), `names`, and each one's `frequency`.

    With nothing held out it is the best that a run found. Held-out runs searched different
    rows, so their scores do not compare, and it is the most typical one.
    """
    rows = []
    for key, series in grouped(runs, SERIES):
        facts = manifest.datasets[key[0]]
        masks = _masks(series, facts)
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


def recommended_subsets(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """Per case, the representative subset of the selector that searched best.

    Held-out scores play no part in that choice, so they stay honest estimates. They can only veto
    it: a selector that is not shown to beat the floor gets no features. Neither do empty and
    constant columns count.
    """
    limits: dict[tuple[str, str], int] = {}
    for series in manifest.series:
        if manifest.selectors[series.selector].traits.selects:
            size = series.settings.max_size(len(manifest.datasets[series.dataset].features))
            limits[series.key[:2]] = max(size, limits.get(series.key[:2], 0))
    leaders, sign = [], 1 if manifest.metric.higher_is_better else -1
    for case, rivals in grouped(runs, CASE):
        # `all` keeps every feature, which may be more than any search is allowed.
        if (allowed := rivals["n_features"] <= limits.get(case, np.inf)).any():
            rivals = rivals[allowed]
        if rivals["goal"].nunique() > 1:  # Then accuracy is the only common scale.
            rivals = rivals.assign(quality=sign * rivals["search_accuracy"])
        entries = rivals[["selector", "quality", "n_features"]]
        if manifest.holds_out:
            entries = entries.groupby("selector", sort=False, as_index=False).mean().round(12)
        leader = rivals[rivals["selector"] == entries["selector"].iloc[_best(entries)]]
        measure = replace(MEASURES[manifest.headline], higher_is_better=sign > 0)
        useful, constant = beats_floor(leader, measure), set(manifest.datasets[case[0]].constant)
        subsets = [[f for f in each if useful and f not in constant] for each in leader["features"]]
        leaders.append(leader.assign(features=pd.Series(subsets, leader.index, object)))
    return representative_subsets(pd.concat(leaders) if leaders else runs, manifest)


def _best(entries: pd.DataFrame) -> int:
    """The position of the highest quality, and among equals the smallest subset."""
    return int(np.lexsort((entries["n_features"], -entries["quality"]))[0])


def _series_masks(
    runs: pd.DataFrame, manifest: Manifest
) -> Iterator[tuple[tuple[str, str, str], DatasetFacts, Masks]]:
    for key, series in grouped(runs[[*SERIES, "features"]], SERIES):
        facts = manifest.datasets[key[0]]
        yield key, facts, _masks(series, facts)


def _masks(series: pd.DataFrame, facts: DatasetFacts) -> Masks:
    subsets = series["features"].tolist()
    masks = np.zeros((len(subsets), len(facts.features)), dtype=bool)
    rows = np.repeat(np.arange(len(subsets)), [len(subset) for subset in subsets])
    masks[rows, np.concatenate(subsets).astype(int) - 1] = True
    return masks
