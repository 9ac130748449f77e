"""Random numbers that follow from a seed and a step alone, in whatever order they are asked for."""

from typing import Any

import numpy as np

from fsbench.jit import inlined


@inlined
def random(seed: int, step: int) -> Any:
    """The number at `step` of the stream that starts at `seed`, by SplitMix64."""
    z = np.uint64(seed) + np.uint64(step) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ z >> np.uint64(31))


@inlined
def between(start: int, end: int, seed: int, step: int) -> Any:
    return np.uint64(start + ((random(seed, step) & 0xFFFFFFFF) * (end - start) >> 32))
