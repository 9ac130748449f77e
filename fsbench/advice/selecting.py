"""`fsbench.select`: from a table to the features to keep."""

import inspect
import math
import os
import reprlib
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any

import joblib
import numpy as np
from pydantic import Field
from tqdm import tqdm

from fsbench.advice.answer import Advice
from fsbench.advice.conclusion import advice_from
from fsbench.advice.suspects import markers, with_suspects
from fsbench.compilation import COMPILING, announcing_compilation
from fsbench.data.dataset import Dataset
from fsbench.data.splits import Splitter
from fsbench.errors import collected_notices
from fsbench.evaluation.defaults import (
    BUDGET,
    SELECTOR,
    as_asked,
    keys_of,
    metric_for,
    suited_procedure,
    suited_scale,
)
from fsbench.evaluation.pace import Effort, Pace
from fsbench.evaluation.procedure import Procedure
from fsbench.evaluation.training import Training, checked_design
from fsbench.interrupts import thread_pools
from fsbench.parameters import Parameters, validated
from fsbench.reading.load import as_dataset
from fsbench.reading.scales import TargetScale, on_scale

CLOSING_SECONDS = 0.5
"""Kept back from a time limit, for working out the answer and printing it."""
TRIALS_SHARE = 0.6
"""Of a time limit. The rest is for the selection on all rows, and the comparisons."""

_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlist, _SHORT.maxdict = 500, 50, 50


class _Options(Parameters):
    time_limit: float | None = Field(gt=0)
    jobs: int | None = Field(ge=1)
    seed: int = Field(ge=0)
    target_scale: TargetScale | None


def select(
    data: Any,
    target: Any = None,
    *,
    selector: Any = SELECTOR,
    tolerance: float | None = None,
    model: Any = None,
    metric: str | None = None,
    target_scale: TargetScale | None = None,
    include: str | Sequence[str] = (),
    max_features: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
    **reading: Any,
) -> Advice:
    """Choose the features to keep, and say what they will score on new cases.

    Parameters
    ----------
    data : a Dataset, or whatever `load_dataset` takes, such as a path, a DataFrame or an array
    target : the column to predict, or its values
    selector : as in a config; by default `lean`
    tolerance : how much of the best score a shorter list may lose; by default 0.004
    model : a name, an import path, a dict with a name and parameters, or an estimator
        By default a linear model or `boost`, whichever does better.
    metric : by default the AUC of two classes, the accuracy of more (balanced, if they are not),
        or R²
    target_scale : "raw", "log" or "auto", which is the default unless the metric is an error
    include : features that the subset has to have
    max_features : the largest subset allowed
    time_limit : seconds, not counting compilation. Without it, the answer is repeatable.
    jobs : how many threads; by default one for each core
    progress : whether to show a progress bar
    **reading : the options of `load_dataset`, such as `group` and `time`

    Examples
    --------
    >>> advice = select("m-of-n", model="logistic")
    >>> sorted(advice.features, key=lambda name: int(name[4:])), advice.selected.score
    (['bit_1', 'bit_3', 'bit_5', 'bit_7', 'bit_9', 'bit_11'], 1.0)
    """
    arguments, began = dict(locals()), monotonic()
    command = _call({key: it for key, it in arguments.items() if key != "reading"} | reading)
    given = {"time_limit": time_limit, "jobs": jobs, "seed": seed, "target_scale": target_scale}
    validated(_Options, given, "select")
    model = reading.pop("classifier", model)
    with collected_notices() as notes:
        data = as_asked(_loaded(data, target, include, reading), metric, [model])
        data = on_scale(data, target_scale or suited_scale(data, metric))
        stated = {"include": include, "max_features": max_features}
        if metric is not None:
            stated["criterion"] = metric_for(data.task, metric)
        keys = keys_of(selector) | ({} if tolerance is None else {"tolerance": tolerance})
        procedure = suited_procedure(data, keys, model, stated, advising=True)
        metric_for(data.task, procedure.settings.criterion)  # A selector's table can state it too.
        with announcing_compilation() as compilation:
            procedure.warm_up(data)
        end = began + compilation.seconds + (time_limit or math.inf) - CLOSING_SECONDS
        hidden = None if progress else True  # None hides it unless stderr is a terminal.
        bar = tqdm(bar_format="{n} steps in {elapsed}", disable=hidden, leave=False)
        pace = Pace(jobs or joblib.cpu_count(), deadline=end, on_done=bar.update)
        # Threads that each silence warnings for a while can end out of turn, and leave them so.
        with thread_pools().limit(limits=1), warnings.catch_warnings(), bar:
            advice = with_suspects(data, procedure, partial(_advice, seed=seed, pace=pace))
    notes = [note for note in dict.fromkeys(notes) if note != COMPILING]
    return replace(advice, notes=notes, command=command, seed=seed)


def _advice(data: Dataset, procedure: Procedure, seed: int, pace: Pace) -> Advice:
    splitter = Splitter(data, folds=min(5, data.n_rows // 2), seed=1 + seed)
    design, training = checked_design(splitter, data.name), Training(splitter, data.searchable)
    for model in procedure.models:
        model.check_size(data, folds=1)
    left = pace.deadline - (now := monotonic())
    pace = replace(pace, hurry=now + TRIALS_SHARE * left)
    usual, effort = (
        Effort.of(training.data, procedure.models, it) for it in (math.inf, left * pace.threads)
    )
    if is_search := procedure.tolerance is None and procedure.settings.budget == BUDGET:
        budgeted = procedure.settings.model_copy(update={"budget": effort.budget})
        procedure = replace(procedure, settings=budgeted)
    contest = procedure.contest(training, seed, effort, pace)
    done, planned = len(contest.trials.done), len(effort.among(training.splits(effort.folds)))
    cut = [f"{done} of {planned} splits"] * (done < planned)
    cut += [f"{effort.rows:,} rows of {usual.rows:,} in each trial"] * (effort.rows < usual.rows)
    if is_search and effort.budget < usual.budget:
        cut.append(f"{effort.budget:,} evaluations of {usual.budget:,} in each search")
    return replace(advice_from(procedure, training, contest, design, seed, pace), cut=cut)


def _call(arguments: dict[str, Any]) -> str:
    """As it would be typed, with a word in place of each table or object."""
    defaults = {key: it.default for key, it in inspect.signature(select).parameters.items()}
    given = [
        f"{key}={_SHORT.repr(it)}"
        if isinstance(it, str | int | float | list | dict)
        else f"{key}=..."
        for key, value in arguments.items()
        if value is not defaults.get(key)
        for it in [os.fspath(value) if isinstance(value, os.PathLike) else value]
    ]
    return f"fsbench.select({', '.join(given)})"


def _loaded(
    data: Any, target: Any, include: str | Sequence[str], reading: dict[str, Any]
) -> Dataset:
    if np.ndim(target):
        data = data, target
    elif target is not None:
        reading = reading | {"target": target}
    return as_dataset(data, reading, partial(markers, included=include))
