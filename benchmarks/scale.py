"""Time and memory at the usual size and at ten times that, each in a process of its own."""

import re
from pathlib import Path

from joblib.externals.loky import ProcessPoolExecutor

import fsbench
from benchmarks.common import duration, generated, heading, row, wall_seconds

EVERY_SELECTOR = ["abc", "ba", "bami", "pso", "aco", "ga", "random", "sfs", "mrmr", "guided"]
CASES = [
    # rows, features, classes, classifier, selectors, budget
    (10_000, 100, 2, "nb", ["bami"], 1000),
    (100_000, 100, 2, "nb", ["bami"], 1000),
    (100_000, 100, 20, "nb", ["bami"], 1000),
    (200, 2000, 2, "nb", EVERY_SELECTOR, 1000),
    (200, 20_000, 2, "nb", EVERY_SELECTOR, 1000),
    (100_000, 100, 2, "logistic", ["guided"], 100),
    (100_000, 100, 0, "ridge", ["guided"], 1000),
    (50_000, 30, 2, "forest", ["ga"], 2),
    (2000, 20, 2, "svm", ["ga"], 10),
    (20_000, 20, 2, "svm", ["ga"], 10),
    (50_000, 20, 2, "svm", ["ga"], 2),
    (2000, 20, 2, "knn", ["ga"], 10),
    (20_000, 20, 2, "knn", ["ga"], 10),
]


def _one_run_each(rows, features, classes, classifier, selectors, budget):
    config = {"classifiers": [classifier], "selectors": selectors, "runs": 1, "baselines": False}
    fsbench.run(config, datasets=["iris" if classes else "progression"], budget=2, jobs=1)
    data = generated(rows, features, classes)
    seconds = wall_seconds(lambda: fsbench.run(config, datasets=[data], budget=budget, jobs=1))
    # getrusage would report the parent's peak, which a new process inherits.
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return data.name, seconds, int(kilobytes) / 2**20


def limits():
    """Scale"""
    heading("Data", "Classifier", "Selector", "Budget", "Time", "Peak memory")
    for case in CASES:
        with ProcessPoolExecutor(1) as executor:
            name, seconds, gigabytes = executor.submit(_one_run_each, *case).result()
        *_, classifier, selectors, budget = case
        which = selectors[0] if len(selectors) == 1 else f"{len(selectors)} of them"
        row(name, classifier, which, budget, duration(seconds), f"{gigabytes:.1f} GB")
