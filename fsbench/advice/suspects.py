"""Columns about which only their owner knows the truth."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fsbench.advice.answer import Advice, Column, Suspect
from fsbench.data.dataset import Dataset
from fsbench.errors import worded
from fsbench.evaluation.estimate import Estimate
from fsbench.evaluation.pace import TimeRanOut
from fsbench.evaluation.procedure import Procedure
from fsbench.metrics import METRICS
from fsbench.reading.roles import words
from fsbench.scoring.outcomes import Outcomes
from fsbench.text import some

COVERAGE, STRAYS, LEAST_ROWS = 0.8, 0.02, 10
"""A marker is filled in for this share of a class, and for next to none of the other rows."""
LEAST_AMOUNTS = 5
MOST_ENDS, LEAST_LENGTHS, SHORTER = 3, 15, 0.15
"""A follow-up ends in few ways and after many lengths, whose mean ranks differ by this share."""
ALL_BUT_CERTAIN = {"classification": ("auc", 0.98), "regression": ("r2", 0.95)}

# The rows cannot tell a weight or a follow-up time from any other positive number.
_WEIGHT = re.compile(
    r"(.* )?(fnlwgt|finalwt|\w*(samp|pers?|hh|svy)w(g|gh)?t|[apd]weight|wt(mec|int|ss)\w*( .*)?"
    r"|(sampl\w+|survey|design|person|household|final|population) ?(weights?|wg?t))"
)
_FOLLOW_UP = re.compile(r"(.* )?(\w{0,4}time|follow ?up|fu|surv\w*|days|months|tenure)( .*)?")


def with_suspects(
    data: Dataset, procedure: Procedure, advise: Callable[[Dataset, Procedure], Advice]
) -> Advice:
    """The advice without any markers; and beside it, the other answer for each kind of suspect."""
    marked = markers(data, procedure.settings.include)
    advice, suspects, aside = advise(_without(data, marked) or data, procedure), [], []

    def other_answer(table: Dataset | None) -> tuple[list[str] | None, Estimate | None]:
        if table is not None:
            with suppress(TimeRanOut):
                other = advise(table, procedure)
                return other.features, other.selected
        return None, None

    if marked:
        reason = (
            f"Left out {some(marked)}, for giving {data.target!r} away by being filled in, or "
            "empty, for one class only. If a column is known before the outcome, use --include."
        )
        other = other_answer(data)
        suspects += [Suspect(name, reason, *other) for name in marked]
        aside = [Column(name, "left out", "It gives the target away.") for name in marked]
    if advice.features and advice.derivation.first_gives_away:
        first = advice.features[0]
        reason = (
            f"{first!r} alone all but gives {data.target!r} away. If it is known only after the "
            "outcome, leave it out with --drop."
        )
        suspects += [
            Suspect(first, reason, *other_answer(_without(advice.derivation.data, [first])))
        ]
    named = {each.name for each in suspects}
    suspects += [each for each in _misplaced(data) if each.name not in named]
    return replace(
        advice,
        suspects=[replace(each, reason=worded(each.reason)) for each in suspects],
        columns=advice.columns + aside,
    )


def _without(data: Dataset, names: list[str]) -> Dataset | None:
    """None if nothing would be left."""
    others = ~np.isin(data.features, names)
    return data.only(np.flatnonzero(others)) if others.any() else None


def markers(data: Dataset, included: str | Sequence[str]) -> list[str]:
    """Columns that are empty or 0 unless a row has one class, or only if it has.

    That is how a record looks that was made after the outcome, such as a refund or a cause of
    death. A flag that is simply 0 or 1 may as well define the class, and is no marker. Included
    columns are exempt, and so are all if no other would be left.
    """
    known = data.take(data.searchable) if data.test_rows is not None else data
    gaps, found = np.isnan(known.X), np.zeros(data.n_features, bool)
    amounts = ~gaps & (known.X != 0) & (data.n_categories == 0)
    for label in np.flatnonzero(np.array(list(known.class_counts.values())) >= LEAST_ROWS):
        own = known.y == label
        if (~own).sum() < LEAST_ROWS:
            continue
        for marked in (gaps, ~gaps, amounts):
            inside, outside = marked[own].mean(axis=0), marked[~own].mean(axis=0)
            fits = (inside >= COVERAGE) & (outside <= STRAYS * min(1, own.mean() / (~own).mean()))
            for f in np.flatnonzero(fits):
                found[f] |= (
                    marked is not amounts or len(np.unique(known.X[own, f])) >= LEAST_AMOUNTS
                )
    found &= ~np.isin(data.features, included)
    return [] if found.all() else [data.features[f] for f in np.flatnonzero(found)]


def gives_away(alone: Outcomes) -> bool:
    """From the held-out predictions of one feature."""
    metric, least = ALL_BUT_CERTAIN[alone.target.task]
    return alone.pooled(METRICS[metric]) >= least


def _misplaced(data: Dataset) -> Iterator[Suspect]:
    """Features that look as if they had another role."""
    for f in np.flatnonzero(data.n_categories == 0).tolist():
        name, cells = data.features[f], data.X[:, f]
        plain = " ".join(words(name))
        if data.weights is None and _WEIGHT.fullmatch(plain) and np.nanmin(cells, initial=0) >= 0:
            reason = f"{name!r} looks like a survey weight. If it is one, name it with --weight."
            yield Suspect(name, reason)
        elif 0 < len(data.classes) <= MOST_ENDS and _is_follow_up(data, f, plain):
            yield Suspect(
                name,
                f"{name!r} looks like the follow-up time, which the outcome itself cuts short. "
                "If it is, leave it out with --drop.",
            )


def _is_follow_up(data: Dataset, feature: int, name: str) -> bool:
    """A length of time by its name. Either one class is clearly the shorter, or it is R's pair.

    Where nearly all have the event, those who do not are followed no longer than the others.
    """
    if not _FOLLOW_UP.fullmatch(name):
        return False
    known = ~np.isnan(data.X[:, feature])
    lengths, y = data.X[known, feature], data.y[known]
    if len(np.unique(lengths)) < LEAST_LENGTHS or lengths.min() < 0:
        return False
    if name == "time" and data.target.lower() in ("status", "event"):
        return True
    ordered = np.sort(lengths)
    ranks = (ordered.searchsorted(lengths) + ordered.searchsorted(lengths, "right")) / (2 * len(y))
    means = [ranks[y == it].mean() for it in np.flatnonzero(np.bincount(y) >= LEAST_ROWS)]
    return len(means) > 1 and bool(np.ptp(means) > SHORTER)
