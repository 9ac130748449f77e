"""CSV, TSV and UCI's .data."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from fsbench.errors import FsbenchError
from fsbench.reading.formats.grid import Grid, find_table
from fsbench.reading.limits import check_shape
from fsbench.reading.options import ReadOptions
from fsbench.reading.table import RawTable

_DELIMITERS = "\t;|,"  # On a tie the comma loses, because it is also a decimal mark.
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?=\n)', re.IGNORECASE)


def read_delimited(text: str, options: ReadOptions) -> RawTable:
    delimiter = "\t" if options.delimiter == "tab" else options.delimiter
    if announced := _SEP_LINE.match(text):
        delimiter, text = delimiter or announced[1], text[announced.end() :]
    n_lines = text.count("\n")
    check_shape(n_lines - 1, 0)
    if options.skip:  # Blanked, not cut, so that the other lines keep their numbers.
        *above, rest = text.split("\n", options.skip)
        text = "\n" * len(above) + rest
    delimiter = delimiter or _sniff(text)
    if delimiter == " ":
        text = text.replace("\t", " ")
    else:
        check_shape(n_lines - 1, text.count(delimiter) // (n_lines + 1))
    table = find_table(_grid(text, delimiter), options)
    # Semicolons are how spreadsheets save tables where 1.234 is above a thousand.
    table.decimal = None if delimiter == ";" else "."
    return table


def _sniff(text: str) -> str:
    """The delimiter that splits most of the first lines into equally many fields."""
    lines = [found[0][:5_000_000] for found in islice(re.finditer(r".*\S.*", text), 60)]
    # Neither quoted text nor tabs that only align the values after commas count.
    unquoted = [re.sub(r'(?<=,)\t+|"[^"]*"', "", line) for line in lines]

    def regularity(delimiter: str) -> int:
        counts = Counter(line.count(delimiter) for line in unquoted if delimiter in line)
        return max(counts.values(), default=0)

    best = max(_DELIMITERS, key=regularity)
    return best if sum(best in line for line in unquoted) * 3 >= len(lines) else " "


def _grid(text: str, delimiter: str) -> Grid:
    lines = text.split("\n")
    if '"' in text or delimiter == " ":
        return Grid.of(_parsed(lines if lines[-1] else lines[:-1], delimiter), "line")
    # Without quotes, splitting does the same in half the time.
    return Grid.of(
        ((at, line.split(delimiter)) for at, line in enumerate(lines, 1) if line), "line"
    )


def _parsed(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line and its fields. pandas would pad short rows without a word."""
    ended = (line + "\n" for line in [*lines, ""])  # Only an open quote runs into the extra line.
    records = csv.reader(ended, delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for record in records:
            spanned = lines[start - 1 : records.line_num]
            widths = {line.count(delimiter) + 1 for line in spanned} if spanned[1:] else None
            # Whole rows, swallowed between two stray quotes; or all the rest, after one.
            if widths == {len(record)} or (record and records.line_num > len(lines)):
                raise _open_quote(start)
            if record:
                yield start, record
            start = records.line_num + 1
    except csv.Error as error:
        raise _open_quote(start) from error


def _open_quote(line: int) -> FsbenchError:
    return FsbenchError(
        f'line {line}: a cell runs on past the end of its row. Close its quote ("), or remove it.'
    )
