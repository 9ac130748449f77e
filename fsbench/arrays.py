"""Names for the array types that signatures use, and what every layer does with arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Singles = NDArray[np.float32]
type Reals = NDArray[np.floating[Any]]
type Ints = NDArray[np.int64]
type Masks = NDArray[np.bool_]
"""Subsets of features: one, of shape (features,), or many, of shape (subsets, features)."""


def assign_blocks(moment: Ints | Floats, blocks: int) -> Ints:
    """Each row's block of consecutive moments. Ties stay together, so there may be fewer blocks."""
    _, rank, sizes = np.unique(moment, return_inverse=True, return_counts=True)
    block = (2 * sizes.cumsum() - sizes) * blocks // (2 * len(moment))
    numbered: Ints = np.unique(block, return_inverse=True)[1]
    return numbered[rank]


def effective_count(weights: Floats) -> float:
    """Kish's effective size of a weighted sample."""
    return round(float(weights.sum() ** 2 / np.square(weights).sum()), 9)


def descending(merit: NDArray[Any]) -> Ints:
    """Ties go to the lower index, and what is undefined comes last."""
    return np.argsort(-merit, kind="stable")
