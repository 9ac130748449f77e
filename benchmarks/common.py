"""Clocks, inputs and output that the benchmarks share."""

import subprocess
import sys
import time

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_regression

import fsbench


def cpu_seconds(work, at_least=0.2):
    """The CPU time of one call, averaged over as many calls as fill `at_least` seconds."""
    calls, start = 0, time.process_time()
    while True:
        work()
        calls += 1
        if (spent := time.process_time() - start) >= at_least:
            return spent / calls


def wall_seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command_seconds(*arguments, **options):
    line = [sys.executable, "-m", "fsbench", *map(str, arguments)]
    return wall_seconds(lambda: subprocess.run(line, check=True, capture_output=True, **options))


def generated(rows, features, classes=2, levels=0):
    """With no classes the target is a number, and with `levels` the features are nominal."""
    shape = {"n_informative": max(4, min(20, features // 3)), "random_state": rows + features}
    if classes:
        X, y = make_classification(rows, features, n_classes=classes, **shape)
    else:
        X, y = make_regression(rows, features, noise=50, **shape)
    if levels:
        X = pd.DataFrame(X).apply(pd.qcut, q=levels, labels=False).astype("category")
    kind = f"{classes} classes" if classes else "regression"
    name = f"{rows:,} x {features:,}{' nominal' * bool(levels)}, {kind}"
    task = "classification" if classes else "regression"
    return fsbench.load_dataset((X, y), name=name, task=task)


def saved(data, folder):
    table = pd.DataFrame(data.X.round(4), columns=data.features).assign(label=data.y)
    table.to_csv(path := folder / "data.csv", index=False)
    return path


def random_subsets(n_features, count):
    """Up to `count` distinct subsets, in which each feature has an even chance."""
    rng = np.random.default_rng(2027)
    masks = np.unique(rng.random((count, n_features)) < 0.5, axis=0)
    return rng.permutation(masks[masks.any(axis=1)])


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def times(ratio):
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2g}x"


def heading(*names):
    row(*names)
    row("---", *["--:"] * (len(names) - 1))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
