"""Whole searches, with the selector, the books and the set-up of the split all counted."""

import time

import numpy as np
from niapy.algorithms.basic import ParticleSwarmOptimization
from niapy.problems import Problem
from niapy.task import Task
from sklearn.model_selection import cross_val_score

import fsbench
from benchmarks.common import cpu_seconds, duration, generated, heading, row, times
from benchmarks.scoring import ESTIMATORS
from fsbench.data.preprocessing import scaled
from fsbench.scoring.model import Model
from fsbench.search.landscape import Landscape
from fsbench.search.settings import Settings
from fsbench.search.single import search, warm_up
from fsbench.selectors.names import BUILT_IN


class Wrapper(Problem):
    """Feature selection as NiaPy's users write it."""

    def __init__(self, data, classifier):
        super().__init__(data.n_features, 0, 1)
        self.X, self.y = scaled(data, "zscore", np.ones(data.n_rows, bool)), data.y
        self.model, self.splits = ESTIMATORS[classifier], fsbench.Scorer(data, "nb").splits

    def _evaluate(self, x):
        if not (x > 0.5).any():
            return 1.0
        return 1 - cross_val_score(self.model, self.X[:, x > 0.5], self.y, cv=self.splits).mean()


def _niapy(data, classifier):
    task = Task(Wrapper(data, classifier), max_evals=30 if data.n_rows > 1000 else 150)
    algorithm = ParticleSwarmOptimization(population_size=10, seed=0)
    return cpu_seconds(lambda: algorithm.run(task), 0) / task.evals


def _search(data, classifier, name, budget):
    """CPU seconds and the outcome of one search, which shares no cache with any other."""
    settings, classifier = Settings(budget=budget), Model(classifier)
    selector = BUILT_IN[name]()
    warm_up(selector, classifier, settings, data.task)
    start = time.process_time()
    found = search(selector, Landscape(data, classifier, settings), settings, 0)
    return time.process_time() - start, found


def against_niapy():
    """A whole search, per evaluation"""
    cases = [
        (fsbench.load_dataset(name), classifier)
        for classifier in ("nb", "svm")
        for name in ("wdbc", "sonar", "spambase")
    ]
    theirs = [_niapy(*case) for case in cases]
    heading("Selector", *(f"{data.name}, {classifier}" for data, classifier in cases))
    row("NiaPy's PSO with scikit-learn", *map(duration, theirs))
    for name in (name for name in BUILT_IN if name not in ("all", "exhaustive")):
        cells = []
        for (data, classifier), baseline in zip(cases, theirs, strict=True):
            slow = classifier == "svm" and data.n_rows > 1000
            repeats = [
                _search(data, classifier, name, 300 if slow else 2000)
                for _ in range(1 if classifier == "svm" else 5)
            ]
            ours = np.median([seconds / found.evaluations for seconds, found in repeats])
            cells.append(times(baseline / ours))
        row(name, *cells)


def exhaustive():
    """Exhaustive search"""
    heading("Data", "Classifier", "Subsets", "Time")
    cases = [(fsbench.load_dataset(name), "nb") for name in ("credit", "mushroom", "led", "autos")]
    for data, classifier in [
        *cases,
        (generated(1000, 24), "nb"),
        (fsbench.load_dataset("heart-c"), "svm"),
    ]:
        seconds, found = _search(data, classifier, "exhaustive", None)
        row(data.name, classifier, f"{found.evaluations:,}", duration(seconds))
