"""What can be said of a series' subsets without a model: how steady, and how true they are."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from fsbench.arrays import Floats, Masks
from fsbench.experiment.store.held_out import mean_height
from fsbench.experiment.store.records import DatasetFacts, Record
from fsbench.metrics import ratio


def subset_figures(records: Sequence[Record], facts: DatasetFacts) -> dict[str, Floats]:
    """Each run's `stability` and, where the relevant features are known, its `recovery_*`."""
    masks = masks_of([each.features for each in records], facts)
    found = {"stability": nogueira(masks)}
    if not facts.relevant:
        return found
    relevant = np.array(facts.relevant)
    hits, sizes = masks[:, relevant - 1].sum(axis=1), masks.sum(axis=1)
    found |= {
        "recovery_precision": ratio(hits, sizes),
        "recovery_recall": hits / len(relevant),
        "recovery_fdr": ratio(sizes - hits, sizes),
        "recovery_exact": 1.0 * ((hits == len(relevant)) & (hits == sizes)),
    }
    if records[0].order:
        recall = np.isin([each.order or [] for each in records], relevant).cumsum(axis=1)
        curves = {size: recall[:, size - 1] / len(relevant) for size in facts.sizes.values()}
        found |= {f"recovery_recall_at_{key}": curves[size] for key, size in facts.sizes.items()}
        found["recovery_recall_by_size"] = mean_height(curves)
    return found


def nogueira(masks: Masks) -> Floats:
    """Values whose mean is the stability of Nogueira, Sechidis and Brown (2018), and whose
    standard error is its own.

    It is 1 for identical subsets and about 0 for random ones. It is undefined, so NaN, for one
    run and where every run keeps every feature.
    """
    m, d = masks.shape
    p, k = masks.mean(axis=0), masks.mean(axis=1)  # Shares: of runs, and of features.
    chance = k.mean() * (1 - k.mean())
    if m < 2 or chance == 0:
        return np.full(m, np.nan)
    phi = 1 - m / (m - 1) * (p * (1 - p)).mean() / chance
    influence = masks @ p / d - k * k.mean() + phi / 2 * (2 * k * k.mean() - k - k.mean() + 1)
    return np.asarray(phi + 2 * (influence - influence.mean()) / chance)


def masks_of(subsets: Sequence[list[int]], facts: DatasetFacts) -> Masks:
    """From 1-based features."""
    masks = np.zeros((len(subsets), len(facts.features)), dtype=bool)
    rows = np.repeat(np.arange(len(subsets)), list(map(len, subsets)))
    masks[rows, np.fromiter(chain.from_iterable(subsets), int) - 1] = True
    return masks
