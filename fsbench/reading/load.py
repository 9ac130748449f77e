"""From whatever the user has to a Dataset."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from fsbench.data.dataset import Dataset
from fsbench.errors import FsbenchError, unknown
from fsbench.parameters import validated
from fsbench.reading import catalogue, synthetic
from fsbench.reading.build import build
from fsbench.reading.formats import opened
from fsbench.reading.formats.memory import as_pandas, check_aligned, read_arrays
from fsbench.reading.formats.openml import read_openml
from fsbench.reading.options import ColumnKey, ReadOptions, find
from fsbench.reading.review import TELLING_GAPS
from fsbench.reading.rules import unique_names
from fsbench.reading.scales import on_scale
from fsbench.reading.table import RawTable
from fsbench.reading.weights import given_weights

type Source = str | os.PathLike[str] | pd.DataFrame | tuple[Any, Any]
type Markers = Callable[[Dataset], list[str]]
"""Names the columns that the caller will leave out itself, which need no warning."""


def load_dataset(
    source: Source,
    target: ColumnKey | None = None,
    *,
    drop: Sequence[ColumnKey] = (),
    nominal: Sequence[ColumnKey] = (),
    name: str | None = None,
    sample_weight: Any = None,
    **options: Any,
) -> Dataset:
    """Read a table of features and a target.

    Whatever is guessed or left out is said in a notice, through the `fsbench` logger.

    Parameters
    ----------
    source
        A bundled name, a path (ARFF, CSV, TSV, LIBSVM, Parquet, .xlsx or .mat, gzipped or not),
        `"openml:ID"`, `"synthetic:NAME"`, a table of pandas, polars or pyarrow, or `(X, y)`.
    target
        The column to predict, by name or by number from 1. By default the one with a name such as
        `class`, else the last.
    drop, nominal
        Columns to leave out, and columns to read as categories.
    name
        What tables call the data set; by default the file's name without its suffix.
    sample_weight
        How much each row of the source counts. For a column of weights, there is `weight`.
    **options
        The other fields of `ReadOptions`, such as `group`, `time`, `test` and `task`.

    Examples
    --------
    >>> load_dataset("sonar")
    <Dataset sonar: 208 rows, 60 features, 2 classes>
    """
    given = {"target": target, "drop": drop, "nominal": nominal, **options}
    return _load(source, None, name=name, sample_weight=sample_weight, **given)


def _load(
    source: Source,
    markers: Markers | None,
    /,
    name: str | None = None,
    sample_weight: Any = None,
    **given: Any,
) -> Dataset:
    settings = validated(ReadOptions, given, "Reading")
    if isinstance(source, str) and source.startswith(synthetic.PREFIX):
        return _our_own(source, synthetic.generate(source, settings), settings, name, sample_weight)
    synthetic.refuse_options(settings)
    if isinstance(source, str) and source in catalogue.names():
        return _our_own(source, catalogue.own_set(source), settings, name, sample_weight)
    origin = os.fspath(source) if isinstance(source, str | os.PathLike) else name or "data"
    try:
        data, table = _loaded(source, settings, name or _default_name(origin), sample_weight)
    except FsbenchError as error:
        raise FsbenchError(f"{origin}: {error}") from error.__cause__
    if markers and TELLING_GAPS in table.notes:
        table.notes.withdraw(TELLING_GAPS, markers(data))
    table.notes.say(Path(origin).name)
    return data


def as_dataset(
    source: Source | Dataset, options: dict[str, Any], markers: Markers | None = None
) -> Dataset:
    """`load_dataset`, unless that has been done."""
    if not isinstance(source, Dataset):
        return _load(source, markers, **options)
    if options:
        raise FsbenchError(
            f"{source.name} has been read already. Give {', '.join(options)} to load_dataset."
        )
    return source


def _loaded(
    source: Source, options: ReadOptions, name: str, sample_weight: Any
) -> tuple[Dataset, RawTable]:
    parse = _opened(source, options)
    table = parse()
    if sample_weight is not None:
        check_aligned(
            source[0] if isinstance(source, tuple) else source, sample_weight, "sample_weight"
        )
        if table.weights is not None:
            raise FsbenchError("the rows have weights already. Leave out sample_weight.")
        table.weights = given_weights(sample_weight, len(table.places))
    data = on_scale(build(table, options, name, _test_table(options)), options.target_scale)
    data = replace(data, relevant=_stated_relevant(options.relevant, table, data))
    return replace(data, origin=data.origin and replace(data.origin, table=parse)), table


def _opened(source: Source, options: ReadOptions) -> Callable[[], RawTable]:
    if isinstance(frame := as_pandas(source), pd.DataFrame):
        return partial(read_arrays, frame, with_index=True)
    if isinstance(source, tuple) and len(source) == 2:
        return partial(read_arrays, *source, with_index=True)
    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise FsbenchError(f"cannot read a {kind}. Give a name, a path, a DataFrame or (X, y).")
    if isinstance(source, str) and source.startswith("openml:"):
        return partial(read_openml, source.removeprefix("openml:"), options)
    path = Path(source).expanduser()
    try:
        return opened(path, options)
    except FileNotFoundError:
        if path.suffix:
            raise FsbenchError("no such file. Check the path.") from None
        hint = unknown("data set", path.name, catalogue.names())
        raise FsbenchError(f"no such file. {hint}") from None
    except OSError as error:
        raise FsbenchError(f"{error.strerror}. Give a file that can be read.") from error


def _test_table(options: ReadOptions) -> RawTable | None:
    if options.test is None:
        return None
    try:
        return _opened(options.test, options)()
    except FsbenchError as error:
        path = f" {os.fspath(options.test)}" if isinstance(options.test, str | os.PathLike) else ""
        raise FsbenchError(f"the test data{path}: {error}") from error.__cause__


def _default_name(origin: str) -> str:
    if origin.startswith("openml:"):
        return origin.replace(":", "-")
    return Path(Path(origin).name.removesuffix(".gz")).stem


def _stated_relevant(keys: Sequence[ColumnKey], table: RawTable, data: Dataset) -> tuple[int, ...]:
    columns = list(unique_names(column.name for column in table.columns))
    names = [find("column", key, columns) for key in keys]
    for name in set(names) - set(data.features):
        raise FsbenchError(
            f"{name!r} is not read as a feature, so it cannot be --relevant. If it was left out by "
            "mistake, name it with --keep."
        )
    return tuple(sorted(set(map(data.features.index, names))))


def _our_own(
    key: str, own: catalogue.OwnSet, options: ReadOptions, name: str | None, sample_weight: Any
) -> Dataset:
    """It is known to be sound, so with its own target and rows it has no notices."""
    unstated = {each: False for each in ("group", "time") if getattr(options, each) is None}
    options = options.model_copy(update=unstated)  # It keeps its published folds.
    try:
        data, table = _loaded(own.source, options, name or own.name, sample_weight)
    except FsbenchError as error:
        raise FsbenchError(f"{key}: {error}") from None
    if options.target is not None or options.test is not None:
        table.notes.say(key)
    known = [table.columns[number - 1].name for number in own.relevant]
    # The known answer holds only for the set's own class, with all of its features there.
    holds = data.target == table.columns[-1].name and set(known) <= set(data.features)
    relevant = tuple(map(data.features.index, known)) if holds else ()
    return replace(data, relevant=data.relevant or relevant, credit=own.credit)
