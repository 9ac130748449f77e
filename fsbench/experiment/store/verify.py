"""Whether a rerun, of a whole study or a part of it, reproduces a reference."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean, pvariance
from typing import Any, NamedTuple

from fsbench.arrays import Floats
from fsbench.experiment.store.environment import LIBRARIES
from fsbench.experiment.store.held_out import Floors, figures
from fsbench.experiment.store.identity import Identity, Part
from fsbench.experiment.store.records import Manifest, Record, Results, Series
from fsbench.text import listed

STANDARD_ERRORS = 4
_CONFIGURED: tuple[Part, ...] = (
    *("protocol", "folds", "data set", "design", "classifier", "selector", "goal", "budget"),
)
"""A selector's code is on trial, so new code is no change."""


@dataclass
class Verification:
    exact: int = 0
    """Runs that had to be identical."""
    tolerant: int = 0
    """Runs whose means had to agree."""
    reasons: set[str] = field(default_factory=set)
    """Why those could not be held to more."""
    unmatched: int = 0
    """Runs that the reference lacks."""
    faults: list[str] = field(default_factory=list)


class _Runs(NamedTuple):
    """One series in one folder, with what is compared of each run, by its number."""

    manifest: Manifest
    series: Series
    facts: dict[int, dict[str, Any]]


def verify(rerun: Results, reference: Results) -> Verification:
    """The rerun's manifest states the part to check: every run that it plans must be there."""
    outcome, planned = Verification(), {series.key for series in rerun.manifest.series}
    runs = {record.run for record in rerun.records}
    stored = _by_series(reference.only(lambda series: series.key in planned), runs)
    for key, new in _by_series(rerun, runs).items():
        old = stored.get(key)
        shared = sorted(new.facts.keys() & old.facts.keys()) if old else []
        outcome.unmatched += len(new.facts) - len(shared)
        faults = []
        if len(new.facts) < new.series.runs:
            faults.append(f"only {len(new.facts)} of its {new.series.runs} runs are there")
        if old and shared:
            was, now = (Identity(each.manifest, each.series) for each in (old, new))
            if changes := list(now.changes_since(was, *_CONFIGURED)):
                faults += changes
            elif reasons := _why_inexact(old.manifest, new.manifest, new.series):
                outcome.tolerant += len(shared)
                outcome.reasons |= reasons
                faults += _drifts(old, new, shared)
            else:
                outcome.exact += len(shared)
                faults += [fault for run in shared for fault in _mismatch(old, new, run)]
        outcome.faults += [f"{key[2]} on {key[0]} with {key[1]}: {fault}" for fault in faults]
    if not (outcome.exact or outcome.tolerant or outcome.faults):
        outcome.faults.append("The two folders have no run in common.")
    return outcome


def _by_series(results: Results, compared: set[int]) -> dict[tuple[str, str, str], _Runs]:
    """Of the runs that are not `compared`, only the study's own metric is needed."""
    manifest = results.manifest
    found = {series.key: _Runs(manifest, series, {}) for series in manifest.series}
    floors: Floors = {}
    for key, runs in found.items():
        for record in results.by_series.get(key, []):
            # Run by run, since a run that lacks a class borrows it from whichever others there are.
            scored = record.run in compared or manifest.metric.needs_scores
            runs.facts[record.run] = _facts(record, figures([record], manifest, scored, floors))
    return found


def _facts(record: Record, derived: dict[str, Floats]) -> dict[str, Any]:
    """Everything but timings, with the predictions as their metrics."""
    unwanted: Any = dict.fromkeys(
        ["seconds", "scoring_seconds", "redundancy", "held_out", "test_accuracy"], True
    )
    return (
        record.model_dump(exclude=unwanted | {"trace": {"seconds"}}, exclude_none=True)
        | {"n_features": len(record.features)}
        | {
            name: round(float(value), 10)
            for name, (value,) in derived.items()
            if name.startswith("test_") and not math.isnan(value)
        }
    )


def _why_inexact(old: Manifest, new: Manifest, series: Series) -> set[str]:
    setups = old.environments + new.environments
    changed = [it for it in LIBRARIES if len({setup.libraries.get(it) for setup in setups}) > 1]
    portable = new.classifiers[series.classifier].portable
    if not portable and len({*old.versions, *new.versions}) > 1:
        changed.append("fsbench")
    reasons = {f"the versions of {listed(changed)} differ"} if changed else set()
    if not portable and len({setup.cpu_features for setup in setups}) > 1:
        reasons.add("the CPU features differ")
    return reasons


def _mismatch(old: _Runs, new: _Runs, run: int) -> list[str]:
    was, now = old.facts[run], new.facts[run]
    changed = [key for key in was if key in now and was[key] != now[key]]
    details = [f"{key} {now[key]}, not {was[key]}" for key in changed if key != "trace"]
    return [f"run {run} has {'; '.join(details[:3]) or 'another trace'}"] if changed else []


def _drifts(old: _Runs, new: _Runs, shared: list[int]) -> Iterator[str]:
    """Means that are further apart than chance would put them."""
    facts, metric = new.manifest.datasets[new.series.dataset], new.manifest.metric
    row = (facts.floor if metric.unit == "error" else 1) / facts.rows
    least = {"search_score": row, "n_features": 1, "distinct_evaluations": 1}
    if facts.design.holds_out:
        least[f"test_{metric.name}"] = row / facts.design.test_share / len(shared)
    for measure, step in least.items():
        before, after = (
            {run: each[measure] for run, each in runs.facts.items() if measure in each}
            for runs in (old, new)
        )
        if both := [run for run in shared if run in before and run in after]:
            was, now = (fmean(column[run] for run in both) for column in (before, after))
            usual, own = (pvariance(column.values()) for column in (before, after))
            # A few reruns may happen to agree, and a reference may lack a rare outcome.
            allowed = STANDARD_ERRORS * math.sqrt((usual + max(usual, own)) / len(both)) + step
            if abs(now - was) > allowed:
                yield f"mean {measure} is {now:.4g}, not within {allowed:.2g} of {was:.4g}"
