"""Every pair of classes on every fold, and the vote.

All of them share one kernel matrix. Each pair is solved once on all rows, and each fold starts from
that solution. The work is cut into slices, between which Python can notice Ctrl-C.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fsbench.arrays import Floats
from fsbench.engines.svm.active_set import Basis, copy_basis, pivot, remove, restart
from fsbench.engines.svm.dual import (
    Dual,
    copy_dual,
    move,
    settle,
    spread,
    squares,
    steepest,
    survey,
)
from fsbench.engines.svm.rbf import FAR, choose
from fsbench.engines.svm.smo import STEPS, descend
from fsbench.engines.svm.votes import Ballot, keep, margin, vote
from fsbench.jit import kernel
from fsbench.jit.lanes import WIDTH, fill, load, store, where
from fsbench.jit.parts import inlined_part
from fsbench.jit.structs import Struct, pointer

UNFINISHED, DONE, FLAT, TIED, FAILED = range(5)
"""FLAT and TIED are done too, but with solutions that hardly vary, or with rows in doubt."""

ALL_ROWS = -1  # In place of a fold.

_MAX_ROUNDS = 300_000
_MAX_NOISE = 0.02
_ROUNDING = 2.0**-23


@dataclass(eq=False)
class Validation(Struct):
    dual: Dual
    basis: Basis
    whole: Dual  # The solution on all rows,
    whole_basis: Basis  # and its basis.
    ballot: Ballot
    mask: NDArray[np.int8]
    C: Floats  # (1 + fold, class), for all rows first; 0 for a class that is not trained on.
    folds: int
    first_fold: int  # ALL_ROWS, or 0 to start each fold afresh.
    tolerance: float
    # How far the work has come:
    fold: int = 0
    rounds: int = 0  # Of the present solve.
    inner_steps: int = 0  # Of SMO, that met no bound.
    whole_noise: float = 0.0


@kernel
def advance(run: Validation, gamma: float, scored: bool, work: int) -> int:
    """Do so much work. A gamma other than 0 starts anew, on the subset in `run.mask`."""
    dual, ballot, gram, classes = run.dual, run.ballot, run.dual.gram, run.dual.gram.points.classes
    if gamma:
        choose(gram, run.mask, gamma)
        for at in range(0, gram.points.length, WIDTH):
            store(ballot.wins, at, 0)
        dual.a, dual.b, run.fold = 0, 1, run.first_fold
        run.rounds = ballot.voted = ballot.doubts = ballot.flats = 0

    gram.work = 0
    while gram.work < work and dual.b < classes:
        if not run.rounds:
            _begin(run)
        solved = _improve(run, scored)
        if not solved and run.rounds % 64 and not math.isnan(dual.excess):
            continue
        # How far float32 may have moved a decision value. A large C can make that hopeless.
        noise = max(run.whole_noise, _ROUNDING * (4 + math.sqrt(squares(dual))))
        if noise > _MAX_NOISE or math.isnan(dual.excess) or run.rounds > _MAX_ROUNDS:
            return FAILED
        if not solved:
            continue
        if run.fold == ALL_ROWS:
            copy_dual(dual, run.whole)
            copy_basis(run.basis, run.whole_basis)
            run.whole_noise = noise
        else:
            # Such a solution would order the rows by where the solver happened to stop.
            is_flat = scored and spread(dual) < 10 * min(run.tolerance, 1e-3)
            keep(ballot, dual, run.fold, noise, is_flat and dual.C_a * dual.C_b > 0)
        run.fold, run.rounds = run.fold + 1, 0
        if run.fold == run.folds:
            run.fold, dual.b = run.first_fold, dual.b + 1
            if dual.b == classes:
                dual.a, dual.b = dual.a + 1, dual.a + 2

    while gram.work < work:
        if ballot.voted == ballot.edges[run.folds * classes]:
            return TIED if ballot.doubts > ballot.max_doubts else FLAT if ballot.flats else DONE
        vote(ballot, gram, scored)
    return UNFINISHED


@inlined_part
def _begin(run: Validation) -> None:
    """Set up a fold's problem: from the solution on all rows if there is one, or else from zero."""
    dual, basis, ballot, points = run.dual, run.basis, run.ballot, run.dual.gram.points
    C, whole_C = pointer(run.C, (run.fold + 1) * points.classes), run.C
    dual.C_a, dual.C_b, dual.split = C[dual.a], C[dual.b], points.starts[dual.b]
    dual.crumb = 1e-9 * min(min(dual.C_a, dual.C_b), 1.0)
    dual.excess = dual.moves = basis.inverse.size = run.inner_steps = 0
    is_warm = run.first_fold == ALL_ROWS and run.fold != ALL_ROWS
    if is_warm:
        copy_dual(run.whole, dual)
        copy_basis(run.whole_basis, basis)
    else:
        run.whole_noise = dual.n_blocks = 0

    for y in range(1, -2, -2):
        c = dual.a if y > 0 else dual.b
        start, end = points.starts[c], points.starts[c] + points.counts[c]
        if not is_warm:
            for at in range(start, end, WIDTH):
                dual.blocks[dual.n_blocks] = at
                dual.n_blocks += 1
                weightless = where(load(points.weights, at) > 0, fill(np.float32(0)), FAR)
                store(dual.alpha, at, 0)
                store(dual.gradient, at, y)
                store(dual.not_up if y > 0 else dual.not_low, at, weightless)
                store(dual.not_low if y > 0 else dual.not_up, at, FAR)
        elif C[c] != whole_C[c]:  # Balanced class weights differ a little from fold to fold.
            for row in range(start, end):
                move(dual, row, dual.alpha[row] * (C[c] / whole_C[c]))
        if run.fold != ALL_ROWS:
            group = run.fold * points.classes + c
            for k in range(ballot.edges[group], ballot.edges[group + 1]):
                row = ballot.members[k]
                move(dual, row, 0.0)
                dual.not_up[row] = dual.not_low[row] = FAR

    for place in range(basis.inverse.size - 1, 0, -1):
        if dual.not_up[basis.rows[place]] and dual.not_low[basis.rows[place]]:
            if basis.inverse.size == 2:
                basis.inverse.size = 0
            else:
                remove(basis, place)


@inlined_part
def _improve(run: Validation, scored: bool) -> bool:
    """Improve alpha for one round, or say that it is optimal."""
    dual, basis, inverse = run.dual, run.basis, run.basis.inverse
    if not (dual.C_a and dual.C_b):
        dual.bias = math.inf if dual.C_a else -math.inf
        return True
    if dual.moves:
        settle(dual)
    survey(dual)
    run.rounds += 1
    dual.gram.work += STEPS * dual.n_blocks
    tolerance = run.tolerance if scored else _enough_to_predict(run)
    is_feasible = abs(dual.excess) <= 8 * dual.crumb
    if is_feasible and dual.top - dual.bottom < tolerance:
        return True

    if inverse.size == inverse.capacity or (
        inverse.size and run.rounds % 2000 == 0
    ):  # Full, or stuck.
        inverse.size = run.inner_steps = 0
    if is_feasible and not inverse.size and _is_crawling(run):
        restart(basis, steepest(dual, 1.0))
    if inverse.size > 2 - is_feasible:
        pivot(basis, dual, tolerance)
    elif is_feasible:
        # Overshooting saves steps, and the more so the more often they return to the same rows.
        stretch = 1.5 if run.inner_steps > 2 * dual.free + STEPS else 1.15
        run.inner_steps += descend(dual, tolerance, stretch)
    else:
        row = steepest(dual, -dual.excess)
        move(dual, row, dual.alpha[row] - dual.excess)
    return False


@inlined_part
def _is_crawling(run: Validation) -> bool:
    """Whether SMO keeps going over the same rows, at more cost than a basis of them would have."""
    size, blocks = run.dual.free + 8, run.dual.n_blocks
    spent, price = run.inner_steps * (blocks + 10), size * size * (size + blocks) // 80
    return run.inner_steps > 4 * size and spent > price and size < run.basis.inverse.capacity


@inlined_part
def _enough_to_predict(run: Validation) -> float:
    """The tolerance, which may be looser while no tested row is near the boundary.

    Decision values are off by about the tolerance, and by more at a large C. With several classes,
    a duel also bears on rows whose decision values are not at hand.
    """
    dual, ballot, nearest = run.dual, run.ballot, 0.25
    if dual.gram.points.classes > 2:
        return run.tolerance
    if run.fold != ALL_ROWS:
        for k in range(ballot.edges[2 * run.fold], ballot.edges[2 * run.fold + 2]):
            nearest = min(nearest, abs(margin(dual, ballot.members[k])))
    return max(run.tolerance, nearest / (3 * math.sqrt(max(max(dual.C_a, dual.C_b), 1.0))))
