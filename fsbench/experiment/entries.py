"""From the entries of a config's lists to the data sets, classifiers and selectors they name."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, TypeVar

from fsbench.data import catalogue
from fsbench.data.dataset import Dataset
from fsbench.data.load import load_dataset
from fsbench.data.options import ReadOptions
from fsbench.errors import FsbenchError
from fsbench.experiment.fingerprint import as_json, code_digest
from fsbench.experiment.records import Method
from fsbench.parameters import validated
from fsbench.scoring.model import Model
from fsbench.search.selector import Selector
from fsbench.search.settings import Settings
from fsbench.selectors import names
from fsbench.selectors.libraries import Borrowed

Thing = TypeVar("Thing")


@dataclass(frozen=True)
class Entry(Generic[Thing]):
    label: str
    thing: Thing
    settings: dict[str, Any]
    """Those that it sets for its own runs."""
    method: Method | None = None


def keys_of(entry: Any) -> dict[str, Any]:
    """A bare name is short for a table with only a name."""
    return dict(entry) if isinstance(entry, Mapping) else {"name": entry}


def resolve(
    kind: str, given: Iterable[Any], read: Callable[[dict[str, Any]], Entry[Thing]]
) -> dict[str, Entry[Thing]]:
    """The entries of one list, by label."""
    entries: dict[str, Entry[Thing]] = {}
    for each in given:
        keys = keys_of(each)
        if "name" not in keys and "path" not in keys:
            raise FsbenchError(f"The {kind} {keys} needs a name.")
        label = keys.pop("label", None)
        entry = read(keys)
        label = entry.label if label is None else label
        if not (isinstance(label, str) and label.strip() and label.isprintable()):
            raise FsbenchError(f"The {kind} label {label!r} has to be one line of text.")
        if label in entries:
            raise FsbenchError(
                f"More than one {kind} is called {label!r}. Give each its own label, as in "
                '{ name = "...", label = "..." }.'
            )
        entries[label] = replace(entry, label=label)
    return entries


def dataset_entry(keys: dict[str, Any], folder: Path) -> Entry[Dataset]:
    source = keys.pop("path") if "path" in keys else keys.pop("name")
    name = keys.pop("name", None)
    # `nominal` names columns to the reader, or an encoding to the classifier.
    encoding = keys.get("nominal", "onehot") in ("onehot", "ordinal")
    columns = {} if encoding else {"nominal": keys.pop("nominal")}
    owner = f"Data set {str(source)!r}" if isinstance(source, str | Path) else "Data set"
    settings = _take_settings(keys, owner)
    siblings = ["name", "path", "label", *Settings.model_fields]
    options = validated(ReadOptions, keys | columns, owner, siblings).model_dump(exclude_unset=True)
    if isinstance(source, str | Path):
        named = source in catalogue.names() or str(source).startswith("openml:")
        path = folder / Path(source).expanduser()
        if not named and (path.suffix or path.exists()):
            source = path
    if isinstance(source, Dataset) and options:
        raise FsbenchError(
            f"{source.name} has been read already. Give {', '.join(options)} to load_dataset."
        )
    data = source if isinstance(source, Dataset) else load_dataset(source, **options)
    return Entry(name or data.name, data, settings)


def classifier_entry(keys: dict[str, Any]) -> Entry[Model]:
    classifier = Model(keys.pop("name", None), keys)
    code = None if classifier.is_compiled else code_digest(type(classifier.estimator))
    method = Method(name=classifier.name, parameters=as_json(classifier.parameters), code=code)
    return Entry(re.split("[.:]", classifier.name)[-1], classifier, {}, method)


def selector_entry(keys: dict[str, Any], folder: Path) -> Entry[Selector]:
    source = keys.pop("name", None)
    settings = _take_settings(keys, f"Selector {source!r}")
    selector = names.build(source, keys, folder)
    name = source if isinstance(source, str) else names.name_of(selector)
    code: str | None
    if isinstance(selector, Borrowed):
        label, code = name, f"{selector.library} {version(selector.library)}"
    else:
        place, colon, label = name.rpartition(":")
        name, code = Path(place).name + colon + label, code_digest(type(selector))
    parameters = as_json(selector.model_dump())
    return Entry(label, selector, settings, Method(name=name, parameters=parameters, code=code))


def _take_settings(keys: dict[str, Any], owner: str) -> dict[str, Any]:
    """Remove the settings from an entry's keys."""
    taken = {key: keys.pop(key) for key in Settings.model_fields if key in keys}
    return validated(Settings, taken, owner).model_dump(exclude_unset=True)
