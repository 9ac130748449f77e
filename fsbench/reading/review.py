"""What a user should know about the finished table before trusting results on it."""

import unicodedata

import numpy as np

from fsbench.arrays import Masks
from fsbench.errors import FsbenchError
from fsbench.reading.leaks import gaps_tell_class
from fsbench.reading.table import Column, Notes, RawTable
from fsbench.text import some

TELLING_GAPS = (
    "the gaps in {columns} give the class away. "
    "If a column is filled in only once the class is known, use --drop."
)
_USUAL_FOLDS = 10
_LARGEST_TARGET = 1e150


def review_feature(column: Column, target: Column, notes: Notes) -> None:
    values = column.present
    if not len(values):
        notes.add("found no values in {columns}.", column.name)
    elif values.min() == values.max():
        notes.add("found only one value in {columns}.", column.name)
    if gaps_tell_class(column, target):
        notes.add(TELLING_GAPS, column.name)
    if (np.abs(values) > 2**53).any():
        notes.add("only the first 15 digits of the numbers in {columns} count.", column.name)
    _review_spelling(column, notes)


def review_target(target: Column, table: RawTable) -> None:
    if target.categories:
        _review_classes(target, table.searched, table.notes)
    elif abs(target.cells[row := int(np.abs(target.cells).argmax())]) > _LARGEST_TARGET:
        raise FsbenchError(
            f"{table.place(row)}, column {target.name!r}: {target.cells[row]:g} is too large for "
            "its error to be squared. Correct it, or name it with --missing."
        )
    elif np.ptp(target.cells[table.searched]) == 0:
        raise FsbenchError(
            f"the target {target.name!r} has a single value. Name another column with --target."
        )


def _review_classes(target: Column, searched: Masks, notes: Notes) -> None:
    codes = target.cells.astype(int)
    counts = np.bincount(codes[searched], minlength=len(target.categories))
    rows = dict(zip(target.categories, counts.tolist(), strict=True))
    if np.count_nonzero(counts) < 2:
        raise FsbenchError(
            f"the target {target.name!r} has a single class, {max(rows, key=rows.__getitem__)!r}, "
            "and two are needed. Name another column with --target."
        )
    used = set(codes.tolist())
    if absent := [name for code, name in enumerate(target.categories) if code not in used]:
        notes.add(f"left out declared classes that have no rows: {some(absent)}.")
    if rare := [f"{name!r} ({count})" for name, count in rows.items() if 0 < count < _USUAL_FOLDS]:
        listed = ", ".join(rare[:8]) + (", ..." if len(rare) > 8 else "")
        notes.add(f"classes with under {_USUAL_FOLDS} rows miss some of the folds: {listed}.")
    _review_spelling(target, notes)


def _review_spelling(column: Column, notes: Notes) -> None:
    """`High`, `high` and `high.` may be one value, or three: only the user knows."""
    seen: dict[str, str] = {}
    for value in () if column.declared else column.categories:
        twin = seen.setdefault(unicodedata.normalize("NFKC", value).casefold().rstrip("."), value)
        if twin != value:
            notes.add(
                f"kept {twin!r} and {value!r} as different values in {{columns}}. "
                "If they are one, correct the spelling.",
                column.name,
            )
            return
