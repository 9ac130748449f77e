"""Whether two runs are alike. Resuming, verifying, pooling and common targets all ask here."""

import json
from collections.abc import Iterator, Mapping
from hashlib import blake2b
from typing import Any, Literal

from pydantic import BaseModel

from fsbench.experiment.store.records import Manifest, Series

type Part = Literal[
    "protocol",
    "folds",
    "data set",
    "design",
    "positive",
    "classifier",
    "selector",
    "code",
    "goal",
    "budget",
]
type Aspects = dict[str, Any]
_OPAQUE = {"checksum": "its contents have changed", "code": "its code has changed"}


class Identity:
    """Everything but the run's number and the libraries that decides what a series' runs find."""

    def __init__(self, manifest: Manifest, series: Series) -> None:
        facts, selector = manifest.datasets[series.dataset], manifest.selectors[series.selector]
        protocol, settings = manifest.protocol, flat(series.settings)
        budget = settings.pop("budget")
        self.parts: dict[Part, Aspects] = {
            "protocol": flat(protocol, {"metric", "seed"}),
            "folds": flat(protocol, {"validation", "folds", "fold_seed"}),
            "data set": flat(facts, {"checksum"}),
            "design": flat(facts.design, {"held_out", "group", "time", "gap"})
            | {"copies": facts.design.copies or None},
            "positive": {"positive": facts.positive},
            "classifier": flat(
                manifest.classifiers[series.classifier], {"name", "parameters", "code"}
            ),
            "selector": flat(selector, {"name", "parameters"}),
            "code": {"code": selector.code},
            "goal": settings,
            "budget": {"budget": None if "budget" in selector.traits.ignores else budget},
        }

    def key(self, *parts: Part) -> str:
        """Equal for two series if, and only if, they are alike in these parts.

        It is a digest, since tables repeat it for every run.
        """
        stated = [{k: v for k, v in self.parts[part].items() if v is not None} for part in parts]
        return blake2b(json.dumps(stated, sort_keys=True).encode(), digest_size=8).hexdigest()

    def changes_since(self, old: Identity, *parts: Part) -> Iterator[str]:
        for part in parts:
            yield from differences(old.parts[part], self.parts[part])


def differences(old: Aspects, new: Aspects) -> Iterator[str]:
    """In words. An aspect that one side lacks counts as None."""
    for key in old | new:
        if old.get(key) != new.get(key):
            name = key.rpartition(".")[2]
            yield _OPAQUE.get(key, f"{name} was {old.get(key)}, and is now {new.get(key)}")


def flat(stored: BaseModel, fields: set[str] | None = None) -> Aspects:
    return dict(_leaves(stored.model_dump(mode="json", include=fields)))


def _leaves(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
