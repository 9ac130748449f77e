"""What every reader returns: columns, before any is chosen as the target or left out."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from fsbench.arrays import Floats, Ints, Masks
from fsbench.data.dataset import Dataset
from fsbench.data.target import Target
from fsbench.errors import notice
from fsbench.reading.rules import Rule, label
from fsbench.text import some

type Texts = NDArray[np.object_]
"""Cells as strings; an empty one is missing."""


@dataclass(frozen=True, eq=False)
class Column:
    """Cells are text that is yet to be typed, or floats as in `Dataset.X`."""

    name: str
    cells: NDArray[Any]
    categories: tuple[str, ...] = ()
    declared: bool = False
    """Whether the source lists the categories."""
    unfit: str = ""
    """What the column holds, if that is no feature: "dates", for one."""
    date_pattern: str = ""
    """How the source says that its dates are written, in Java's letters: dd/MM/yyyy, for one."""
    nameless: bool = False
    """Whether the header left the name blank, as pandas and R do above row labels."""
    is_index: bool = False
    """Whether this is a DataFrame's index, which can be the group or the time."""
    rule: Rule = Rule()  # noqa: RUF009

    @property
    def is_text(self) -> bool:
        return bool(self.cells.dtype == object)

    @property
    def is_empty(self) -> bool:
        return not any(self.cells) if self.is_text else not len(self.present)

    @cached_property
    def present(self) -> Floats:
        gaps = np.isnan(self.cells)
        return self.cells[~gaps] if gaps.any() else self.cells

    @cached_property
    def has_fractions(self) -> bool:
        return bool((self.present != self.present.round()).any())

    def take(self, rows: Masks) -> Column:
        return self if rows.all() else replace(self, cells=self.cells[rows])

    def at(self, rows: Ints) -> Column:
        return replace(self, cells=self.cells[rows])

    def decoded(self, values: ArrayLike, gap: object) -> NDArray[Any]:
        """Each cell's entry in `values`, which has one for each category."""
        entries = np.append(np.asarray(values, object if isinstance(gap, str) else float), [gap])
        return np.asarray(entries[np.nan_to_num(self.cells, nan=-1).astype(int)])

    def as_text(self) -> Column:
        if self.is_text:
            return self
        nominal = self.as_nominal()
        cells = nominal.decoded(nominal.categories, "")
        return replace(self, cells=cells, categories=(), declared=False)

    def as_nominal(self) -> Column:
        """Each distinct cell becomes a category, in an order that the rows do not decide."""
        if self.categories:
            return self
        codes, found = pd.factorize(self.cells)
        labels = [label(value) for value in found]
        categories = _in_order(set(labels) - {""})
        position = {category: index for index, category in enumerate(categories)}
        # pandas codes NaN as -1, which picks the last entry.
        recoded = np.array([position.get(each, np.nan) for each in [*labels, ""]], dtype=float)
        return replace(self, cells=recoded[codes], categories=categories)

    def without_unused(self) -> Column:
        used = np.unique(self.present)
        cells = np.where(np.isnan(self.cells), np.nan, np.searchsorted(used, self.cells))
        return replace(self, cells=cells, categories=tuple(self.categories[int(i)] for i in used))


class Notes:
    """Notices, held back until the table has loaded, and said once for all their columns."""

    def __init__(self) -> None:
        self._columns: dict[str, list[str]] = {}
        self.left_out: dict[str, str] = {}
        """Why a column is no feature, where its cells are the reason."""

    def add(self, message: str, *columns: str) -> None:
        """`{columns}` in the message stands for all the columns that it is added for."""
        self._columns.setdefault(message, []).extend(columns)

    def __contains__(self, message: str) -> bool:
        return message in self._columns

    def withdraw(self, message: str, columns: Container[str]) -> None:
        self._columns[message] = [it for it in self._columns[message] if it not in columns]
        if not self._columns[message]:
            del self._columns[message]

    def messages(self) -> list[str]:
        return [text.replace("{columns}", some(names)) for text, names in self._columns.items()]

    def say(self, source: str) -> None:
        for message in self.messages():
            notice("%s: %s", source, message)


@dataclass(eq=False)
class RawTable:
    columns: list[Column]
    places: Ints
    """Where the user finds each row: its line in a text file, else its number."""
    unit: str = "row"
    target: int | None = None
    """The position of the target, if the source says it."""
    target_is_last: bool = False
    """Whether that is the format's custom, which only a column called `class` overrides."""
    omits_zeros: bool = False
    """Whether a column that the source lacks is one of zeros."""
    decimal: str | None = "."
    """How to read 1.234 if no other number settles it; None where either way is usual."""
    notes: Notes = field(default_factory=Notes)
    test_rows: Masks | None = None
    test_unit: str = "row"
    weights: Floats | None = None
    frame: pd.DataFrame | None = None
    """The same columns with their own types, if the source is one DataFrame."""

    @property
    def searched(self) -> Masks:
        """The rows that are not from a test file."""
        return np.ones(len(self.places), bool) if self.test_rows is None else ~self.test_rows

    def take(self, rows: Masks) -> RawTable:
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            places=self.places[rows],
            test_rows=None if self.test_rows is None else self.test_rows[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def place(self, row: int) -> str:
        if self.test_rows is not None and self.test_rows[row]:
            return f"{self.test_unit} {self.places[row]} of the test data"
        return f"{self.unit} {self.places[row]}"


def assemble(name: str, features: Sequence[Column], target: Column) -> Dataset:
    """The Dataset of typed features and a typed target that has no gaps."""
    target = target.without_unused() if target.categories else target
    y = target.cells.astype(Target.of(target.categories).dtype)
    return Dataset(
        name=name,
        X=np.ascontiguousarray(np.array([column.cells for column in features], dtype=float).T),
        y=y,
        features=tuple(column.name for column in features),
        categories=tuple(column.categories for column in features),
        classes=target.categories,
        target=target.name,
    )


def _in_order(labels: Iterable[str]) -> tuple[str, ...]:
    alphabetical = sorted(labels)
    try:
        return tuple(sorted(alphabetical, key=float))
    except ValueError:
        return tuple(alphabetical)
