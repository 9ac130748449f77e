"""Which selector beats which on each data set, by the test that fits how they were run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from fsbench.analysis.bayes import BAYES_COLUMNS, correlated_t, verdicts
from fsbench.analysis.measures import Measure, measured
from fsbench.analysis.runs import CASE, grouped
from fsbench.analysis.significance import ALPHA, Pairing, TestChoice, compare_samples, holm
from fsbench.arrays import Floats, Ints
from fsbench.evaluation.estimate import Jackknife

PAIR_COLUMNS = [
    *CASE,
    *["metric", "a", "b", "test", "p_value", "p_adjusted", "effect", "verdict"],
    *["difference", "low", "high", "n_a", "n_b", "outcome", "decidable"],
    *BAYES_COLUMNS,
]


@dataclass(frozen=True)
class _Sample:
    split: Ints
    values: Floats
    basis: str
    held_out: float
    splits: str
    jackknife: Floats | None

    @cached_property
    def by_split(self) -> tuple[Ints, Floats]:
        """Runs that repeat a split are no new evidence about new rows, so they count as one."""
        if not self.held_out or pd.Index(self.split).is_unique:
            return self.split, self.values
        splits = np.unique(self.split)
        centre = np.mean if np.isfinite(self.values).all() else np.median
        return splits, np.array([centre(self.values[self.split == each]) for each in splits])


def pairwise_tests(
    runs: pd.DataFrame, measure: Measure, control: str | None = None, test: TestChoice = "auto"
) -> pd.DataFrame:
    """One row of PAIR_COLUMNS per case and pair of selectors whose values compare.

    `difference` is a's mean less b's, with a 95% interval from `low` to `high`; `effect` has the
    sign of a - b too. `outcome` is 1 where a is significantly better, -1 where b is, or else 0.
    `bayes` says what a is beside b. With a control, b is always the control.
    """
    pairs: list[tuple[str | int, ...]] = []
    samples = []
    batches: dict[tuple[Pairing, int, int], list[int]] = defaultdict(list)
    for case, rivals in grouped(measured(runs, measure), CASE):
        series = dict(_samples(rivals, measure))
        for first, second in matches(series, control):
            if series[first].basis == series[second].basis:
                design, a, b = _aligned(series[first], series[second])
                batches[design, len(a), len(b)].append(len(pairs))
                pairs.append((*case, first, second, len(a), len(b)))
                samples.append((a, b))
    if not pairs:
        return pd.DataFrame(columns=PAIR_COLUMNS)
    tested = []
    for (design, _, _), rows in batches.items():
        a, b = (np.array([samples[row][side] for row in rows]) for side in (0, 1))
        tests = compare_samples(a, b, design, test)
        tested.append(tests.join(verdicts(_chances(tests, a, b, measure))).set_axis(rows))
    table = pd.DataFrame(pairs, columns=[*CASE, "a", "b", "n_a", "n_b"]).join(pd.concat(tested))
    return judged(table, measure, family=CASE)[PAIR_COLUMNS]


def _chances(tests: pd.DataFrame, a: Floats, b: Floats, measure: Measure) -> Floats:
    if not measure.span or "error" not in tests:
        return np.full((len(tests), 3), np.nan)
    whole = np.abs(a.mean(axis=1) + b.mean(axis=1)) / 2 if measure.relative else measure.span
    gap, error, freedom = tests[["difference", "error", "freedom"]].to_numpy(float).T
    error = np.where(tests["believed"], error, np.nan)
    return correlated_t(measure.sign * gap, error, freedom, measure.rope * whole)


def matches(selectors: Iterable[str], control: str | None) -> list[tuple[str, str]]:
    """Every pair, or each selector with the control."""
    labels = list(selectors)
    if control is None:
        return list(combinations(labels, 2))
    return [(label, control) for label in labels if label != control and control in labels]


def judged(
    tests: pd.DataFrame, measure: Measure, family: list[str], allowed: bool = True
) -> pd.DataFrame:
    """Add Holm's `p_adjusted`, `outcome`, `verdict`, and whether any verdict was `decidable`."""
    numbers = ["p_value", "smallest_p", "effect", "difference", "low", "high"]
    tests = tests.reindex(columns=tests.columns.union(numbers, sort=False))
    families = tests.dropna(subset="p_value").groupby(family, sort=False)
    tests["p_adjusted"] = families["p_value"].transform(lambda p: holm(p.to_numpy()))
    least = families["smallest_p"].transform("min") * families["p_value"].transform("size")
    outcome = tests["larger"] * measure.sign * ((tests["p_adjusted"] < ALPHA) & allowed)
    return tests.assign(
        metric=measure.name,
        outcome=outcome,
        verdict=np.select([outcome > 0, outcome < 0], [tests["a"], tests["b"]], "tie"),
        decidable=least.reindex(tests.index) < ALPHA,
    )


def seen_from_both_sides(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each pair twice, so that every selector is `a` against every other."""
    twins = {"a": "b", "n_a": "n_b", "low": "high", "wins": "losses", "p_better": "p_worse"}
    swapped = pairs.rename(columns=twins | {second: first for first, second in twins.items()})
    signed = ["effect", "difference", "low", "high", "outcome"]
    swapped[signed] = 0 - swapped[signed]
    swapped["bayes"] = swapped["bayes"].replace({"better": "worse", "worse": "better"})
    return pd.concat([pairs, swapped]).sort_index(kind="stable").reset_index(drop=True)


def _samples(rivals: pd.DataFrame, measure: Measure) -> Iterator[tuple[str, _Sample]]:
    codes, labels = rivals["selector"].factorize()
    names = "split", "value", measure.basis, "held_out", "splits", "jackknife"
    split, values, *designs = (rivals[name].array for name in names)
    for code, label in enumerate(labels):
        rows = np.flatnonzero(codes == code)
        basis, held_out, splits, jackknife = (column[rows[0]] for column in designs)
        own = np.asarray(split[rows]), np.asarray(values[rows])
        yield label, _Sample(*own, basis, held_out, splits, jackknife.get(measure.name))


def _aligned(a: _Sample, b: _Sample) -> tuple[Pairing, Floats, Floats]:
    """Runs are paired only where they held out the same rows."""
    if a.jackknife is not None and b.jackknife is not None:
        same_parts = a.splits == b.splits and len(a.jackknife) == len(b.jackknife)
        rests = [a.jackknife - b.jackknife] if same_parts else [a.jackknife, b.jackknife]
        variance = sum(Jackknife(0, each).error ** 2 for each in rests)
        return Pairing(False, row_variance=variance, parts=len(rests[0])), a.values, b.values
    (a_splits, a_values), (b_splits, b_values) = a.by_split, b.by_split
    if a.held_out and (a.held_out, a.splits) == (b.held_out, b.splits):
        _, in_a, in_b = np.intersect1d(a_splits, b_splits, assume_unique=True, return_indices=True)
        return Pairing(True, a.held_out), a_values[in_a], b_values[in_b]
    return Pairing(False, max(a.held_out, b.held_out)), a_values, b_values
