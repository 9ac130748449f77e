"""A researcher's variant of the grey wolf optimiser, for examples/journal.toml."""

import numpy as np

import fsbench
from fsbench.selectors.transfer import Transfer, binarise


class PatientWolves(fsbench.Selector):
    """Grey wolves that explore for longer: `a` falls along a curve, not along a line."""

    title = "grey wolf optimiser with a curved schedule"
    citation = (
        "S. Mirjalili, S. M. Mirjalili and A. Lewis. Grey wolf optimizer. Advances in Engineering "
        "Software, 69, 46-61, 2014."
    )

    population: int = 10
    patience: float = 2.0  # With 1, this is the original schedule.
    transfer: Transfer = "s2"

    def search(self, objective, rng):
        shape = self.population, objective.n_features
        steps = self.iterations or objective.budget / self.population
        wolves = rng.random(shape) < 0.5
        seen, fitness = wolves, objective(wolves)
        for step in objective.iterations():
            top = np.argsort(-fitness)[:3]  # Alpha, beta and delta.
            leaders = seen[top, None]
            a = 2 * (1 - min(1, step / steps) ** self.patience)
            A = rng.uniform(-a, a, (len(top), *shape))
            C = rng.uniform(0, 2, (len(top), *shape))
            position = (leaders - A * np.abs(C * leaders - wolves)).mean(axis=0)
            # A V-shaped function takes a step, and an S-shaped one a position around zero.
            x = position - wolves if self.transfer.startswith("v") else 10 * (position - 0.5)
            wolves = binarise(self.transfer, x, rng, current=wolves)
            fitness = np.r_[fitness[top], objective(wolves)]
            seen = np.r_[seen[top], wolves]
