"""Whether a table writes 1,234.5 or 1.234,5."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from fsbench.arrays import Floats
from fsbench.errors import FsbenchError
from fsbench.reading.rules import OTHER_MARK, number, plain_numbers
from fsbench.reading.table import Column, RawTable, Texts

_DECISIVE_LEAD = 20_000
_BLOCK_ROWS = 1000
_MARKED = re.compile(r"^[^\w\n]{0,4}(\d[\d ]*[.,][\d.,]*)(?:[eE][-+]?\d+)?[^\d\n]{0,5}$", re.M)


def is_number(cell: str) -> bool:
    return number(cell, ".") is not None or number(cell, ",") is not None


def numbers(cells: Texts, mark: str) -> Floats | None:
    """`number` for a whole column; None if any cell is no number."""
    if (plain := plain_numbers(cells, mark)) is not None:
        return plain
    values = []
    for cell in cells:
        if (value := number(cell, mark)) is None:
            return None
        values.append(value)
    return np.array(values)


def decimal_mark(table: RawTable) -> str:
    """The mark that most of the table's unambiguous numbers use."""
    votes: Counter[str] = Counter()
    doubt = ""
    for column in table.columns:
        if abs(votes["."] - votes[","]) > _DECISIVE_LEAD:
            break
        for found in islice(_marked(column), 5 + 10_000 // len(table.columns)):
            marks = [mark for mark in OTHER_MARK if number(found[1], mark) is not None]
            if len(marks) == 1:
                votes[marks[0]] += 1
            elif marks and not doubt and ("," in found[1] or table.decimal is None):
                row = column.cells.tolist().index(found[0]) if found[0] in column.cells else 0
                doubt = f"{table.place(row)}, column {column.name!r}: {found[0]!r}"
    if doubt and not votes:
        raise FsbenchError(
            f"{doubt} may have a decimal mark or a thousands separator. "
            "Say which the file uses for decimals: --decimal . or --decimal ,"
        )
    return max(OTHER_MARK, key=votes.__getitem__)


def _marked(column: Column) -> Iterator[re.Match[str]]:
    """The numbers that have a mark. Block by block, since the first few are enough."""
    for start in range(0, len(column.cells) if column.is_text else 0, _BLOCK_ROWS):
        text = "\n".join(column.cells[start : start + _BLOCK_ROWS].tolist())
        if "," in text or "." in text:
            yield from _MARKED.finditer(text)
