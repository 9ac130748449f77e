"""Vectors of float32 or float64 behind pointers, padded with zeros to whole blocks of lanes."""

from typing import Any

import numpy as np

from fsbench.arrays import Reals
from fsbench.jit.lanes import WIDTH, fill, load, store, total, where
from fsbench.jit.parts import inlined_part, part


@inlined_part
def zeros_like(a: Reals) -> Any:
    """Lanes of 0 in the precision of `a`. The compiler drops the load."""
    return where(fill(0) < 0, load(a, 0), 0.0)


@part
def dot(a: Reals, b: Reals, length: int) -> float:
    sums = zeros_like(a)
    for at in range(0, length, WIDTH):
        sums += load(a, at) * load(b, at)
    return np.float64(total(sums))


@part
def add_multiple(out: Reals, a: Reals, factor: float, b: Reals, length: int) -> None:
    """out = a + factor * b"""
    for at in range(0, length, WIDTH):
        store(out, at, load(a, at) + load(b, at) * factor)
