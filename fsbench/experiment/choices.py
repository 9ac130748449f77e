"""Narrowing or widening a config from the command line."""

from pathlib import Path
from typing import Any

from fsbench.experiment.config import Config
from fsbench.experiment.entries import default_label, keys_of
from fsbench.search.settings import Settings
from fsbench.selectors.names import BASELINES

Keys = dict[str, Any]


def with_choices(
    config: Config, folder: Path, chosen: dict[str, tuple[str, ...]], reading: Keys, overrides: Keys
) -> Config:
    """Replace each list by the names `chosen` for it. One that it already has keeps its keys.

    `reading` applies to every data set, and a setting among `overrides` beats those of entries.
    """
    beaten = overrides.keys() & Settings.model_fields.keys()
    lists = {}
    for field, names in chosen.items():
        entries = [keys_of(each) for each in getattr(config, field) or ()]
        entries = [each for name in names for each in _named(name, entries, folder)] or entries
        lists[field] = [{key: each[key] for key in each if key not in beaten} for each in entries]
    lists["datasets"] = [each | reading for each in lists["datasets"]]
    labels = {*map(_label, lists["selectors"]), *(BASELINES if config.baselines else ())}
    control = None if chosen["selectors"] and config.control not in labels else config.control
    return config.model_copy(update={**lists, "control": control})


def _named(name: str, entries: list[Keys], folder: Path) -> list[Keys]:
    """The entries with this label, or else with this source; or else a new one."""
    source = _located(name, Path())
    return (
        [each for each in entries if _label(each) == name]
        or [each for each in entries if _located(_source(each), folder) == source]
        or [{"name": source}]
    )


def _source(entry: Keys) -> str:
    return str(entry.get("path", entry.get("name")))


def _label(entry: Keys) -> str:
    """That of a data file is of no use here, where the file is given by its path."""
    name = str(entry.get("name", entry.get("path")))
    return str(entry.get("label") or (default_label(name) if ":" in name else name))


def _located(name: str, folder: Path) -> str:
    """A file's name made absolute: on the command line it is not relative to the config."""
    file, colon, member = name.rpartition(":") if ".py:" in name else (name, "", "")
    path = folder / file
    return f"{path.resolve()}{colon}{member}" if path.is_file() else name
