"""Values that differ only by rounding error are made equal before any test sees them."""

import numpy as np

from fsbench.arrays import Floats

TOLERANCE = 1e-12


def settled(values: Floats, scale: Floats | None = None) -> Floats:
    """Each row, with near-equal values replaced by the lowest of them.

    Unlike rounding, this has no boundary that two neighbours could straddle.
    """
    scale = _magnitude(values) if scale is None else scale
    ascending = np.sort(values, axis=1)
    lower, upper = ascending[:, :-1], ascending[:, 1:]
    is_step = upper > lower + TOLERANCE * scale
    result = values.copy()
    for row in np.flatnonzero(((upper > lower) != is_step).any(axis=1)):
        levels = np.append(lower[row, 0], upper[row, is_step[row]])
        result[row] = levels[levels.searchsorted(values[row], "right") - 1]
    return result


def ranked(values: Floats) -> Floats:
    """Each row's ranks from 1, which ties share. SciPy's `rankdata` is slow to load and to run."""
    order = np.argsort(values, axis=1)
    ascending, is_first = np.take_along_axis(values, order, axis=1), np.ones(values.shape, bool)
    is_first[:, 1:] = ascending[:, 1:] > ascending[:, :-1]
    firsts = np.flatnonzero(is_first)
    ties = np.diff(firsts, append=values.size)
    shared, ranks = firsts % values.shape[1] + (ties + 1) / 2, np.empty(values.shape)
    np.put_along_axis(ranks, order, shared.repeat(ties).reshape(values.shape), axis=1)
    return ranks


def differences(a: Floats, b: Floats) -> Floats:
    """`a - b`, in which gaps that ought to be equal in size are so."""
    gaps = a - b
    return np.sign(gaps) * settled(np.abs(gaps), np.maximum(_magnitude(a), _magnitude(b)))


def _magnitude(values: Floats) -> Floats:
    sizes = np.abs(values)
    sizes[~np.isfinite(sizes)] = 0
    return np.asarray(sizes.max(axis=1, keepdims=True))
