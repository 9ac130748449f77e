"""NiaPy's and mealpy's optimisers as selectors.

They minimise 1 - fitness over [0, 1] ** N, and a feature is selected where its coordinate
exceeds 0.5. The budget, the seeds and the result stay with the harness.
"""

import inspect
import math
from abc import abstractmethod
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from fsbench.arrays import Floats
from fsbench.errors import FsbenchError, unknown
from fsbench.parameters import validated
from fsbench.search.objective import Objective
from fsbench.search.selector import Selector
from fsbench.selectors.foreign import global_generators_seeded, require


class Session:
    """The objective in the terms of a continuous optimiser."""

    def __init__(self, objective: Objective, iterations: int | None) -> None:
        self.dimensions, self.budget = objective.n_features, objective.budget
        self.step = partial(next, objective.iterations(), None)
        """To be called before each iteration."""
        self.pace: float | None = None
        """Evaluations in an iteration, once that has been seen."""
        self._objective, self._iterations = objective, iterations

    def cost(self, x: Floats) -> float:
        return 1 - float(self._objective(x > 0.5)[0])

    def horizon(self, population: int) -> int:
        """The iterations over which the optimiser should plan its schedules."""
        return self._iterations or math.ceil((self.budget or 1) / (self.pace or population))


class Borrowed(Selector):
    """An optimiser of another library. Parameters that are not ours are passed on to it."""

    optimiser: type[Any] = Field(exclude=True)
    options: dict[str, Any] = Field(default_factory=dict)

    library: ClassVar[str]
    reserved: ClassVar[set[str]]

    @classmethod
    def named(cls, name: str, parameters: dict[str, Any]) -> Self:
        require(cls.library, f"{cls.library}:{name}")
        offered = cls.offered()
        if name not in offered:
            raise unknown(f"{cls.library} optimiser", name, offered)
        options = {key: value for key, value in parameters.items() if key != "iterations"}
        accepted = _keywords(offered[name]) - cls.reserved
        for key in options.keys() - accepted:  # Both libraries would ignore it in silence.
            raise unknown(f"parameter of {name}:", key, ["iterations", *sorted(accepted)])
        ours = {"optimiser": offered[name], "iterations": parameters.get("iterations")}
        return validated(cls, {**ours, "options": options}, f"Selector {name}")

    @staticmethod
    @abstractmethod
    def offered() -> dict[str, type[Any]]: ...

    @abstractmethod
    def minimise(self, session: Session, seed: int) -> None:
        """Run the optimiser once."""

    def search(self, objective: Objective, rng: Generator) -> None:
        session = Session(objective, self.iterations)
        with global_generators_seeded(int(rng.integers(2**32))), np.errstate(all="ignore"):
            self.minimise(session, int(rng.integers(2**32)))
            # One that scores less than its population in an iteration has budget left.
            while self.iterations is None and objective.evaluations and objective.remaining:
                session.pace = objective.evaluations / (objective.iteration + 1)
                self.minimise(session, int(rng.integers(2**32)))
        session.step()


class NiaPy(Borrowed):
    library = "niapy"
    reserved: ClassVar[set[str]] = {
        "seed",
        "callbacks",
        "individual_type",
        "initialization_function",
    }

    @staticmethod
    def offered() -> dict[str, type[Any]]:
        from niapy.algorithms import Algorithm, basic, modified, other

        return {
            name: kind
            for family in (basic, modified, other)
            for name, kind in inspect.getmembers(family, inspect.isclass)
            if issubclass(kind, Algorithm)
        }

    def minimise(self, session: Session, seed: int) -> None:
        from niapy.callbacks import Callback
        from niapy.problems import Problem
        from niapy.task import Task

        problem = type("Subsets", (Problem,), {"_evaluate": staticmethod(session.cost)})
        callback = Callback()
        callback.before_iteration = lambda *_, **__: session.step()
        algorithm = self.optimiser(seed=seed, **self.options)
        algorithm.callbacks.append(callback)
        population = algorithm.population_size or 1
        iterations = session.horizon(population)
        # One past the budget, so that it is the harness that ends the search.
        evaluations = (session.budget or population * (iterations + 1)) + 1
        dimensions = problem(session.dimensions, 0, 1)
        algorithm.run(Task(dimensions, max_evals=evaluations, max_iters=iterations))
        if algorithm.bad_run():  # Off the main thread, NiaPy keeps exceptions to itself.
            raise algorithm.exception


class Mealpy(Borrowed):
    library = "mealpy"
    reserved: ClassVar[set[str]] = {"epoch"}

    @staticmethod
    def offered() -> dict[str, type[Any]]:
        from mealpy import get_all_optimizers

        return dict(get_all_optimizers(verbose=False))

    def minimise(self, session: Session, seed: int) -> None:
        from mealpy import FloatVar

        optimiser = self.optimiser(**self.options)
        epochs = min(session.horizon(optimiser.pop_size), 100_000)  # mealpy's limit.
        try:
            optimiser = self.optimiser(epoch=epochs, **self.options)
        except ValueError:
            # A few bound a parameter, such as CHIO's max_age, by a share of the epochs, and so
            # refuse their own default in a short search. They run as well with it.
            optimiser.epoch = epochs
        evolve = optimiser.evolve
        optimiser.evolve = lambda epoch: (session.step(), evolve(epoch))
        bounds = FloatVar(lb=[0.0] * session.dimensions, ub=[1.0] * session.dimensions)
        problem = {"obj_func": session.cost, "bounds": bounds, "minmax": "min", "log_to": None}
        try:
            optimiser.solve(problem, seed=seed)
        except ZeroDivisionError as error:
            if epochs > 1:
                raise
            raise FsbenchError(
                f"mealpy's {self.optimiser.__name__} cannot plan a single iteration. Give it "
                "`iterations = 2` or more, or a larger budget."
            ) from error


LIBRARIES: dict[str, type[Borrowed]] = {"niapy": NiaPy, "mealpy": Mealpy}


def _keywords(kind: type) -> set[str]:
    return {
        name
        for ancestor in kind.__mro__[:-1]
        for name, parameter in inspect.signature(ancestor).parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
