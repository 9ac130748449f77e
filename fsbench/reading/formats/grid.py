"""Finds the table among the cells of a text file or sheet: titles, header, repeats and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

import numpy as np

from fsbench.arrays import Ints, Masks
from fsbench.errors import FsbenchError
from fsbench.reading.limits import MIN_ROWS, check_shape
from fsbench.reading.numerals import is_number
from fsbench.reading.options import ReadOptions
from fsbench.reading.roles import CLASS_NAMES, LIKELY_NAMES, plain_name
from fsbench.reading.rules import GAPS, Rule, number
from fsbench.reading.table import Column, Notes, RawTable, Texts
from fsbench.text import some

_BLOCK_ROWS = 100
_MOST_HEADERS = 10
_SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|mean|average):?")


@dataclass(frozen=True)
class Grid:
    """Rows of stripped text, none of them blank, padded to one width."""

    cells: Texts
    filled: Masks
    places: Ints
    widths: Ints
    """How many fields each row had before padding."""
    unit: str

    @classmethod
    def of(cls, rows: Iterable[tuple[int, list[str]]], unit: str) -> Grid:
        """The grid of these rows, each given with its place."""
        places, widths, columns = _by_column(iter(rows))
        cells = np.empty((len(places), len(columns)), dtype=object, order="F")
        for position, text in enumerate(columns):
            cells[:, position] = list(map(str.strip, text.split("\0")))
        filled = cells.astype(bool)
        if not filled.any():
            raise FsbenchError("the table is empty.")
        return cls(cells, filled, places, widths, unit)[np.asarray(filled.any(axis=1))]

    def __getitem__(self, rows: slice | Masks) -> Grid:
        if not isinstance(rows, slice) and rows.all():
            return self
        cells, filled = self.cells[rows], self.filled[rows]
        return Grid(cells, filled, self.places[rows], self.widths[rows], self.unit)

    def __len__(self) -> int:
        return len(self.places)

    def transposed(self) -> Grid:
        height, width = self.cells.shape
        places = np.arange(1, width + 1)
        turned = Grid(self.cells.T, self.filled.T, places, np.full(width, height), "column")
        return turned[np.asarray(self.filled.any(axis=0))]

    def place(self, row: int) -> str:
        return f"{self.unit} {self.places[row]}"

    def texts(self, row: int) -> list[str]:
        return list(self.cells[row, self.filled[row]])

    def without(self, rows: Masks, what: str, notes: Notes) -> Grid:
        if rows.any():
            first = int(rows.argmax())
            more = f", and {rows.sum() - 1:,} more" if rows.sum() > 1 else ""
            text = some([", ".join(self.texts(first))])
            notes.add(f"skipped {what}: {self.place(first)}, {text}{more}.")
        return self[~rows]


def _by_column(rows: Iterator[tuple[int, list[str]]]) -> tuple[Ints, Ints, list[str]]:
    """Each row's place and width, and each column as one text with a null between its cells.

    Cells split from that text lie side by side in memory, which makes a tall table quicker to type.
    """
    places: list[int] = []
    widths: list[int] = []
    blocks: list[list[str]] = []
    heights = []
    width = 0
    while block := list(islice(rows, _BLOCK_ROWS)):
        places += [place for place, _ in block]
        widths += [len(row) for _, row in block]
        width = max(width, *widths[-len(block) :])
        check_shape(len(places) - 1, width - 1)
        columns = zip_longest(*(row for _, row in block), fillvalue="")
        blocks.append(list(map("\0".join, columns)))
        heights.append(len(block))
    for texts, height in zip(blocks, heights, strict=True):
        texts += ["\0" * (height - 1)] * (width - len(texts))
    return np.array(places), np.array(widths), list(map("\0".join, zip(*blocks, strict=True)))


def find_table(grid: Grid, options: ReadOptions) -> RawTable:
    notes = Notes()
    grid = grid.without(_remarks(grid, options), "text around the table", notes)
    grid = _trimmed(grid, notes)
    if options.transpose:
        grid = grid.transposed()
    elif options.transpose is None:
        _check_upright(grid, options)
    whole = grid
    if _has_header(grid) if options.header is None else options.header:
        header, grid = grid.cells[0], grid[1:]
        repeats = grid.cells[:, -1] == header[-1]
        repeats[repeats] = (grid.cells[repeats] == header).all(axis=1)
        grid = grid.without(repeats, "a repeat of the header", notes)
        if options.header is None:
            grid = grid.without(_further_headers(header, grid), "a further header", notes)
            _check_one_header(grid)
        names = [header[0].removeprefix("# "), *header[1:]]  # NumPy comments its header out.
        if options.header is None and all(map(is_number, filter(None, names))):
            notes.add("took the first row, of numbers, for a header. If not, use --no-header.")
    else:
        names = [f"column{position}" for position in range(1, grid.cells.shape[1] + 1)]
        if options.header is None:
            notes.add(
                f"found no header, so the columns are column1 to {names[-1]}. "
                "If the first row names them, use --header."
            )
    grid = grid.without(_summaries(grid), "a row of totals", notes)
    skipped = whole.cells[~np.isin(whole.places, grid.places)]
    columns = [
        Column(name, cells, rule=Rule("file", skipped=frozenset(others)))
        for name, cells, others in zip(names, grid.cells.T, skipped.T.tolist(), strict=True)
    ]
    return RawTable(columns, grid.places, grid.unit, notes=notes)


def _remarks(grid: Grid, options: ReadOptions) -> Masks:
    """Titles above the table, footnotes below it and comment lines within it."""
    counts = grid.filled.sum(axis=1)
    usual_count, usual_width = np.median(counts), np.median(grid.widths)
    is_comment = np.array([cell.startswith(("#", "%", "//")) for cell in grid.cells[:, 0]])
    remarks: Masks = is_comment & ((counts == 1) | (grid.widths < usual_width - 1))

    def is_title(row: int) -> bool:
        is_pair = counts[row] == 2 < usual_count and grid.filled[row, :2].all()
        is_short = counts[row] * 2 <= usual_count or grid.widths[row] < usual_width - 1
        texts = grid.texts(row)
        return bool(is_pair or is_short) and not is_number(texts[0]) and texts[0] not in GAPS

    for row in range(len(grid) - 1 if options.skip is None else 0):
        if not (remarks[row] or is_title(row)):
            break
        remarks[row] = True
    for row in range(len(grid) - 1, 0, -1):
        if not counts[row] == 1 < usual_count - 1 or is_number(grid.texts(row)[0]):
            break
        remarks[row] = True
    if remarks.all():
        raise FsbenchError("found only titles and comments, and no table.")
    return remarks


def _trimmed(grid: Grid, notes: Notes) -> Grid:
    """The grid without its empty margins, once every row is known to fit."""
    ends = grid.filled.shape[1] - grid.filled[:, ::-1].argmax(axis=1)
    width = int(max(ends[0], np.quantile(ends, 0.75, method="lower")))
    if width < 2:
        raise FsbenchError(
            "found a single column, and a class and a feature are needed. "
            "If there are more, give their --delimiter."
        )
    misfits = (ends > width) | (grid.widths < width)
    if grid.widths[0] == width - 1 and len(set(grid.cells[:, 0])) == len(grid) > 1:
        notes.add("took the first column for row names, since the header is one name short.")
        grid.cells[0], grid.filled[0] = np.roll(grid.cells[0], 1), np.roll(grid.filled[0], 1)
        misfits[0] = False
    if misfits.any():
        row = int(misfits.argmax())
        found = ends[row] if ends[row] > width else grid.widths[row]
        raise FsbenchError(
            f"{grid.place(row)} has {found} values where the table has {width} columns. Look for "
            "a stray delimiter or a row that was cut short; to pass over a title, use --skip."
        )
    start = grid.filled.any(axis=0).argmax()
    return replace(grid, cells=grid.cells[:, start:width], filled=grid.filled[:, start:width])


def _check_upright(grid: Grid, options: ReadOptions) -> None:
    """Gene expression often comes with a column for each sample, and the classes in a row."""
    wanted = (
        CLASS_NAMES + LIKELY_NAMES[1:]
        if options.target is None
        else (plain_name(str(options.target)),)
    )
    if not _has_named_rows(grid) or any(plain_name(name) in wanted for name in grid.cells[0, 1:]):
        return
    for row, name in enumerate(grid.cells[:, 0]):
        if plain_name(name) in wanted and _may_hold_classes(grid, row):
            raise FsbenchError(
                f"{grid.place(row)}, {name!r}, seems to hold each column's class. If the features "
                "are in rows, use --transpose; if not, use --no-transpose."
            )


def _further_headers(header: Texts, body: Grid) -> Masks:
    """Rows of units or questions right under the names: words above numbers, and nothing usual."""
    further = np.zeros(len(body), dtype=bool)
    for row in range(min(_MOST_HEADERS, len(body) - 1)):
        votes, texts = _votes(body[row:]), body.texts(row)
        if votes["number"] or votes["known word"] or not votes["word over numbers"]:
            break
        # Above a row with more names, the first only groups the columns.
        holds_names = len(set(texts)) > len(set(header) - {""}) + 1 or len(set(header)) == 1
        if holds_names or (_has_named_rows(body) and _may_hold_classes(body, row)):
            break
        further[row] = True
    return further


def _has_named_rows(grid: Grid) -> bool:
    """As a wide table has, if its features are in rows."""
    firsts = grid.cells[:, 0].tolist()
    is_wide = grid.cells.shape[1] > MIN_ROWS
    return is_wide and not is_number(firsts[-1]) and len(set(firsts)) >= 0.9 * len(firsts)


def _may_hold_classes(grid: Grid, row: int) -> bool:
    return 2 <= len(set(grid.cells[row, 1:])) <= int(grid.cells.shape[1]) / 4


def _check_one_header(body: Grid) -> None:
    """A second row of names would otherwise pass for data where all columns hold words."""
    if len(body) and body.filled[0].all():
        votes = _votes(body)
        if votes["word over numbers"] + votes["new word"] == votes.total() > 1:
            raise FsbenchError(
                f"{body.place(0)} looks like a second header: {some(body.texts(0))}. If it names "
                f"the columns, use --skip {body.places[0] - 1}; if it is data, use --header; "
                "if it holds each column's class, use --transpose; otherwise remove it."
            )


def _has_header(grid: Grid) -> bool:
    """Whether the first row stands out from the rows below it."""
    first, votes = grid.cells[0], _votes(grid)
    unlike = votes["word over numbers"] + votes["new word"]
    like = votes["number"] + votes["known word"]
    values = [number(cell) for cell in first if number(cell) is not None]
    steps = np.diff(np.array(values, dtype=float))
    if unlike > like or not like:
        return True
    if not unlike:  # pandas numbers the columns that have no names.
        return len(values) > 2 and values[0] in (0, 1) and bool((steps == 1).all())
    if any(plain_name(cell) in CLASS_NAMES + LIKELY_NAMES[1:] for cell in first):
        return True
    if votes["known word"] and not votes["word over numbers"]:
        return False
    if len(steps) > 3 and ((steps > 0).all() or (steps < 0).all()):  # Years, or wavelengths.
        return True
    raise FsbenchError(
        f"{grid.place(0)} may be a header or a row of data: {some(grid.texts(0))}. "
        "Say which, with --header or --no-header."
    )


def _votes(grid: Grid) -> Counter[str]:
    """How the first row's cells compare with their columns, judged on a sample."""
    columns = np.s_[:] if grid.cells.shape[1] <= 100 else np.r_[:50, -50:0]
    first, sample = grid.cells[0, columns], grid.cells[1 :: 1 + len(grid) // 500, columns]
    sample = sample[(sample != first).any(axis=1)]
    return Counter(filter(None, map(_vote, first, sample.T, strict=True)))


def _vote(cell: str, below: Texts) -> str:
    values = [value for value in below if value not in GAPS]
    if cell in GAPS or not values:
        return ""
    if is_number(cell):
        return "number"
    if cell in values:
        return "known word"
    if sum(map(is_number, values[:20])) * 2 > len(values[:20]):
        return "word over numbers"
    return "new word" if len(set(values)) * 2 <= len(values) else ""


def _summaries(grid: Grid) -> Masks:
    """Last rows that start with a word such as Total, which no other row has in that column."""
    summaries = np.zeros(len(grid), dtype=bool)
    for row in range(len(grid) - 1, 0, -1):
        column = grid.cells[:, grid.filled[row].argmax()]
        if not _SUMMARY.fullmatch(column[row]) or (column == column[row]).sum() > 1:
            break
        summaries[row] = True
    return summaries
