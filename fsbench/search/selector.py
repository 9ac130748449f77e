"""The contract of a selector."""

from abc import abstractmethod
from typing import Any, ClassVar

from numpy.random import Generator
from pydantic import Field

from fsbench.data.dataset import Dataset
from fsbench.errors import FsbenchError
from fsbench.parameters import Parameters
from fsbench.scoring.model import Model
from fsbench.search.objective import Objective
from fsbench.search.settings import Settings

DECLARING = "Declare its parameters as annotated fields, as in `rate: float = 0.1`."


class Selector(Parameters):
    """A search algorithm: validated parameters, as annotated fields, and a `search` method."""

    iterations: int | None = Field(None, ge=1)
    """Where `objective.iterations()` ends. Without it, the budget ends the search."""

    once_per_split: ClassVar[bool] = False
    """Whether the result is certain, so that runs on the same rows can share one search."""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        for name in cls.model_fields.keys() & {"name", "label", *Settings.model_fields}:
            raise FsbenchError(
                f"{cls.__name__} cannot have a parameter {name!r}, which is a key of the config. "
                "Rename it, or read it from the objective."
            )
        if "__init__" in vars(cls):
            raise FsbenchError(f"{cls.__name__} needs no __init__. {DECLARING}")

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise FsbenchError(
                f"A selector is frozen, so self.{name} cannot be set. Use a local variable, or "
                f"self._{name}."
            )
        super().__setattr__(name, value)

    @abstractmethod
    def search(self, objective: Objective, rng: Generator) -> None:
        """Ask `objective` for the fitness of subsets, with `rng` as the only source of chance."""

    def adjust(self, settings: Settings) -> Settings:
        """The settings that this selector runs under, where it is exempt from some."""
        return settings

    def check_bounded(self, settings: Settings) -> None:
        if settings.budget is None and self.iterations is None:
            raise FsbenchError("Without a budget, a selector needs `iterations` to end it.")

    def obstacle(self, data: Dataset, classifier: Model, settings: Settings) -> str | None:
        """Why this selector has to be skipped on a problem, if it has."""
        return None
