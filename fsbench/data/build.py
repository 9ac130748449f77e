"""From a reader's table and the user's options to a Dataset that is fit to search.

Test rows are typed with the others, but every choice that rests on values is made without them.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fsbench.arrays import Masks
from fsbench.data import roles, stacking
from fsbench.data.cells import Interpreter, tidy
from fsbench.data.dataset import Dataset, RowKey
from fsbench.data.groups import recognised_groups, stated_groups
from fsbench.data.leaks import is_recoding
from fsbench.data.limits import MIN_ROWS, check_shape
from fsbench.data.numerals import decimal_mark
from fsbench.data.options import ColumnKey, ReadOptions, find
from fsbench.data.review import review_feature, review_target
from fsbench.data.table import Column, Notes, Table, assemble, some
from fsbench.data.target import guess_task, positive_class
from fsbench.data.times import recognised_order, stated_order
from fsbench.errors import FsbenchError
from fsbench.metrics import Task


@np.errstate(over="ignore")  # A difference of huge numbers still has the right sign.
def build(table: Table, options: ReadOptions, name: str, test: Table | None = None) -> Dataset:
    """Choose the target, group and time, type the columns and leave out those of no use."""
    if (rows := len(table.places)) < MIN_ROWS:
        raise FsbenchError(f"too few rows: {rows}. Ten folds and a held-out part need {MIN_ROWS}.")
    table = uniquely_named(table)
    named = _Named(table, options)
    if test:
        test = stacking.respelt(uniquely_named(test), table)
        stacking.check_columns([named.target], test, "A score needs their true values.")
        table = stacking.stacked(table, test)
    used = [column for column in table.columns if column.name not in named.unread]
    check_shape(len(table.places), len(used) - 1)

    mark = options.decimal or decimal_mark(replace(table, columns=used))
    target = _target(named, used, Interpreter(table, mark, options.missing), options.task)
    # Rows without a target go first, so that a row of units among them cannot spoil a column.
    labelled = _labelled(target, table)
    table, target = table.take(labelled), target.take(labelled)
    searched, notes = table.searched, table.notes
    review_target(target, table)

    read = Interpreter(table, mark, options.missing)
    others = {column.name: column for column in table.columns if column.name != target.name}
    typed = {
        key: _finite(named.typer(key, read)(column), notes)
        for key, column in others.items()
        if key not in named.unread
    }
    groups, order = _row_keys(others, typed, target.take(searched), named, options, read)
    keys = {key.column for key in (groups, order) if key}
    features = _features(list(typed.values()), target, named, keys, table)
    if test:
        stacking.check_columns([each.name for each in features], test, "Add it, or use --drop.")
        stacking.review_unseen(target, features, searched, notes)

    data = assemble(name, features, target)
    training = data.take(np.flatnonzero(searched)) if test else data
    return replace(
        data,
        positive=positive_class(training, options.positive),
        groups=groups,
        order=order,
        gap=options.gap,
        test_rows=table.test_rows,
    )


class _Named:
    """The columns that the options name, and the target."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        names = [column.name for column in table.columns]
        drop, self.keep, self.nominal, self.numeric = (
            {find("column", key, names) for key in keys}
            for keys in (options.drop, options.keep, options.nominal, options.numeric)
        )
        if both := self.nominal & self.numeric:
            raise FsbenchError(f"{some(sorted(both))} cannot be both --nominal and --numeric.")
        self.group, self.time = (
            None if key is None or key is False else find("column", key, names)
            for key in (options.group, options.time)
        )
        self.wanted = self.keep | self.nominal | self.numeric
        keys = {name for name in (self.group, self.time) if name}
        index = {column.name for column in table.columns if column.is_index}
        self.unread = drop | ((keys | index) - self.keep)
        """Columns that are no features, whatever they hold."""
        self.target = self._target(table, options.target)
        if self.target in keys:
            raise FsbenchError(f"{self.target!r} is the target, so it cannot be the group or time.")
        if self.target in self.unread:
            raise FsbenchError(
                f"{self.target!r} is the target. To drop it, name another with --target."
            )

    def _target(self, table: Table, stated: ColumnKey | None) -> str:
        kept = [column for column in table.columns if column.name not in self.unread]
        if len(kept) < 2:
            raise FsbenchError("a class column and at least one feature are needed.")
        if stated is not None:
            return find("column", stated, [column.name for column in table.columns])
        if table.target is not None:
            return table.columns[table.target].name
        return roles.guess_target(kept, table.notes, by_custom=table.target_is_last).name

    def typer(self, name: str, read: Interpreter) -> Callable[[Column], Column]:
        if name in self.nominal:
            return read.nominal
        return read.numeric if name in self.numeric else read.infer


def uniquely_named(table: Table) -> Table:
    given = [(" ".join(tidy(column.name).split()), column) for column in table.columns]
    reserved = {name for name, _ in given}
    copies: dict[str, int] = {}
    renamed = []
    for position, (name, column) in enumerate(given, 1):
        unique = stem = name or f"column{position}"
        while unique in copies or (unique != name and unique in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            unique = f"{stem}_{copies[stem]}"
        if unique != stem:
            table.notes.add("renamed duplicate column names to {columns}.", unique)
        copies[unique] = 1
        renamed.append(replace(column, name=unique, nameless=not name))
    return replace(table, columns=renamed)


def _target(named: _Named, used: list[Column], read: Interpreter, task: Task | None) -> Column:
    """The target as classes, or as numbers."""
    others = list(used)
    target = others.pop([column.name for column in used].index(named.target))
    notes = read.table.notes
    if target.name in named.nominal and task == "regression":
        raise FsbenchError(f"{target.name!r} cannot be --nominal if the --task is regression.")
    if task == "regression":
        return _finite(read.numeric(target), notes)
    if target.name in named.nominal or target.declared:
        return read.nominal(target)
    typed = _finite(read.labels(target), notes)
    task = task or guess_task(typed.take(read.table.searched), others, notes)
    return typed if task == "regression" else typed.as_nominal()


def _labelled(target: Column, table: Table) -> Masks:
    labelled: Masks = ~np.isnan(target.cells)
    what = f"{'class' if target.categories or not labelled.any() else 'value'} in {target.name!r}"
    if (count := labelled[table.searched].sum()) < MIN_ROWS:
        raise FsbenchError(
            f"too few rows have a {what}: {count}, and {MIN_ROWS} are needed. "
            "If another column is the target, name it with --target."
        )
    if table.test_rows is not None and not labelled[table.test_rows].any():
        raise FsbenchError(f"no row of the test data has a {what}, and a score needs them.")
    if not labelled.all():
        table.notes.add(
            f"left out {(~labelled).sum():,} of {len(labelled):,} rows for having no {what}, "
            f"the first at {table.place(int(labelled.argmin()))}."
        )
    return labelled


def _row_keys(
    columns: dict[str, Column],
    typed: dict[str, Column],
    target: Column,
    named: _Named,
    options: ReadOptions,
    read: Interpreter,
) -> tuple[RowKey | None, RowKey | None]:
    """The group and the time. Dropped columns count too: their rows are related all the same."""
    table, searched = read.table, read.table.searched
    candidates = [read.key(typed.get(name, column)) for name, column in columns.items()]
    groups = order = None
    if named.time:
        order = stated_order(read.key(columns[named.time]), table)
    elif options.time is None:
        order = recognised_order([each for each in candidates if each.name != named.group], table)
    if options.gap and not order:
        raise FsbenchError("--gap counts time steps, and there is no time. Name it with --time.")
    if named.group:
        groups = stated_groups(read.key(read.nominal(columns[named.group])), searched, table.notes)
    elif options.group is None:
        candidates = [each for each in candidates if not order or each.name != order.column]
        groups = recognised_groups(candidates, target, searched, table.notes)
    return groups, order


def _features(
    columns: list[Column], target: Column, named: _Named, keys: set[str], table: Table
) -> list[Column]:
    searched, notes = table.searched, table.notes
    target = target.take(searched)
    features = []
    for column in columns:
        known, is_first = column.take(searched), column is columns[0]
        is_copy = is_recoding(known, target)
        if column.name in named.keep - keys and not (
            is_copy or roles.unfit(known, target, is_first=is_first)
        ):
            notes.add(
                "--keep changes nothing for {columns}, which would be read as a feature anyway. "
                "To have a feature in every subset, use --include.",
                column.name,
            )
        if is_copy and column.name not in named.keep:
            notes.add(
                "left out {columns}, for being a copy of the "
                f"{'class' if target.categories else 'target'}. To keep a column, use --keep.",
                column.name,
            )
            continue
        if column.name not in named.wanted:
            if column.name in keys:
                continue
            if held := roles.unfit(known, target, is_first=is_first):
                as_time = "; to hold out its latest rows, use --time" if held == "dates" else ""
                notes.add(
                    f"left out {{columns}}, for holding {held}. "
                    f"To keep a column, use --keep{as_time}.",
                    column.name,
                )
                continue
            if is_first and roles.may_be_identifier(known):
                notes.add(f"kept {column.name!r}, which may be an identifier. If so, use --drop.")
        review_feature(known, target, notes)
        features.append(column)
    if not features:
        raise FsbenchError(
            "no feature is left, with only identifiers, free text, dates or copies of the target "
            f"in {some([column.name for column in columns])}. To keep a column, use --keep."
        )
    return features


def _finite(column: Column, notes: Notes) -> Column:
    infinite = np.isinf(column.cells)
    if not infinite.any():
        return column
    notes.add("read infinite values as missing in {columns}.", column.name)
    return replace(column, cells=np.where(infinite, np.nan, column.cells))
