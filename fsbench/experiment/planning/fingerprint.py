"""Describing users' code and parameters so that an edit shows on resuming.

A module counts as its source text. A script or notebook also holds the study's settings, so of it
only what is in use counts, and as Python holds it: its text may be gone, or edited since it began.
"""

import dis
import inspect
import os
import random
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from pickle import PicklingError
from types import CodeType, FunctionType, LazyImportType
from typing import Any
from uuid import uuid4

import cloudpickle
import numpy as np
from joblib.hashing import NumpyHasher
from pydantic import BaseModel

from fsbench.files import is_library

_UNREAD = {"", "__main__", "fsbench", "pydantic", "sklearn", *sys.stdlib_module_names}
"""A script counts by what it defines, and the others by their versions."""
_AMBIENT = set(map(id, [os.environ, vars(random)["_inst"], np.random.mtrand._rand]))
"""These belong to the process, though `from random import choice` brings one into a script."""


def code_digest(code: Any) -> str | None:
    """For a class, function or object, and the user's own code that it uses. None without any."""
    hasher = _Hasher()
    kind = code if inspect.isclass(code) or inspect.isfunction(code) else type(code)
    for ancestor in getattr(kind, "__mro__", [kind]):
        hasher.read(ancestor.__module__, even_installed=True)
    if isinstance(code, BaseModel):  # Its parameters are stored, but not the code in them.
        held = {name: it for name, it in vars(code).items() if name[0] == "_" or _has_code(it)}
        code = kind, code.__pydantic_private__, held
    digest = hasher.digest(code)
    return digest if hasher.found_code else None


def as_json(value: Any) -> Any:
    """A parameter's value in a form that is the same in every process."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {str(key): as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_json(each) for each in value]
    if isinstance(value, set | frozenset):
        return sorted(map(as_json, value), key=repr)
    if inspect.isfunction(value) or inspect.isclass(value):
        return " ".join(filter(None, [value.__qualname__, code_digest(value)]))
    if isinstance(value, str | int | None) or (isinstance(value, float) and np.isfinite(value)):
        return value
    text, addresses = re.subn(" at 0x[0-9A-Fa-f]+", "", repr(value))
    says_all = not (addresses or "..." in text or _has_code(value))
    return text if says_all else f"{text} {_Hasher().digest(value)}"


def _has_code(value: Any) -> bool:
    (hasher := _Hasher()).digest(value)
    return hasher.found_code


class _Hasher(NumpyHasher):  # type: ignore[misc]
    """`joblib.hash`, which knows a function or class only by its name, extended to their code."""

    dispatch_table = cloudpickle.Pickler.dispatch_table  # Properties, closures and the like.

    def __init__(self) -> None:
        super().__init__("sha256")
        self.found_code = False
        self._met: dict[int, tuple[int, Any]] = {}  # Holds each object, lest its id be reused.
        self._packages: set[tuple[str, bool]] = set()

    def digest(self, value: Any) -> str:
        try:
            return str(self.hash(value)[:16])
        except Exception:  # What cannot be compared counts as changed.
            self.found_code = True
            return uuid4().hex[:16]

    def read(self, module: str, even_installed: bool = False) -> None:
        """Add the text of a module's package, and of the user's packages that it imports."""
        package = str(module).partition(".")[0]
        if package in _UNREAD or (package, even_installed) in self._packages:
            return
        self._packages.add((package, even_installed))
        for place in _places(package):
            if (installed := is_library(place)) and not even_installed:
                continue
            for file in filter(Path.is_file, [place, *sorted(place.rglob("*.py"))]):
                self.found_code = True
                source = file.read_bytes().replace(b"\r\n", b"\n")
                self.save([file.relative_to(place).as_posix(), source])
                for imported in () if installed else _imports(source):
                    self.read(imported)

    def save(self, value: Any) -> None:
        if isinstance(value, LazyImportType):
            try:
                return self.save(value.resolve())
            except ImportError:  # Then it is not in use.
                return self.save(None)
        try:
            if id(value) in self._met:
                super().save(("met", self._met[id(value)][0]))
            elif parts := self._parts(value):
                self._met[id(value)] = len(self._met), value
                super().save(parts)
            else:
                super().save(value)
        except TypeError, PicklingError:  # Of a lock or an open file, only the type is known.
            self.save(type(value))

    def _parts(self, value: Any) -> list[Any]:
        """What stands for a value whose pickle says too little, or varies between processes."""
        if id(value) in _AMBIENT:
            return [type(value)]
        if type(value) in (set, frozenset):
            return [set, *sorted(value, key=repr)]
        if type(value) is dict:  # joblib would ignore their order.
            return [dict, *value.items()]
        if isinstance(value, CodeType):  # Without its file and lines.
            steps = pairwise(dis.get_instructions(value))
            kept = [
                (it.opname, it.argval) for it, then in steps if then.argval != "__firstlineno__"
            ]
            return [value.co_exceptiontable, *value.co_varnames, value.co_argcount, *kept]
        if inspect.ismodule(value):
            self.read(value.__name__)
            return [value.__name__]
        if inspect.isclass(value) or inspect.isfunction(value):
            if in_script := _is_script(value.__module__):
                self.found_code = True
            self.read(value.__module__)
            name = value.__qualname__ if inspect.isclass(value) else value.__code__.co_qualname
            if not in_script and "<" not in name:  # Not made by a call, so its files say all.
                spec = getattr(inspect.getmodule(value), "__spec__", None)
                return [spec and spec.name, name]
            return _members(value) if inspect.isclass(value) else self._definition(value)
        if not _is_script(type(value).__module__) and hasattr(value, "__wrapped__"):
            return [type(value), value.__wrapped__]  # A cached or compiled function.
        return []

    def _definition(self, function: FunctionType) -> list[Any]:
        code, names = function.__code__, function.__globals__
        used = [function.__defaults__, function.__kwdefaults__, function.__closure__]
        # A decorator's wrapper borrows `__module__`, but not the globals.
        self.read(module := names.get("__name__", "__main__"))
        if _is_script(module):
            for name in _operands(code, "IMPORT_NAME"):
                self.read(name)
            loaded = _operands(code, "LOAD_GLOBAL", "LOAD_NAME")
            used += [names.get(name) for name in loaded if not name.endswith("__")]
        return [code, vars(function), *used]


def _members(kind: type) -> list[Any]:
    """What the body of a class defines, without what Python and pydantic add to it."""
    members: list[Any] = [kind.__name__, kind.__bases__]
    for name, it in vars(kind).items():
        is_method = isinstance(it, FunctionType | classmethod | staticmethod)
        if not name.endswith("__") or (is_method and name != "__annotate_func__"):
            members += [name, it]
    if issubclass(kind, BaseModel):
        fields: dict[str, Any] = kind.model_fields | kind.__private_attributes__
        members += [(name, it.default, it.default_factory) for name, it in fields.items()]
    return members


def _is_script(module: str) -> bool:
    return module == "__main__" or str(module).partition(".")[0] not in sys.modules


def _places(package: str) -> list[Path]:
    """The folders or the file of a top-level module, found without running it."""
    if module := sys.modules.get(package):
        folders, file = getattr(module, "__path__", None), getattr(module, "__file__", None)
    elif spec := find_spec(package):
        folders, file = spec.submodule_search_locations, spec.origin
    else:
        return []
    return [Path(place) for place in folders or [file] if place]


@cache
def _imports(source: bytes) -> list[str]:
    with suppress(SyntaxError, ValueError):
        return list(_operands(compile(source, "", "exec"), "IMPORT_NAME"))
    return []


def _operands(code: CodeType, *operations: str) -> Iterator[str]:
    opcodes = {dis.opmap[name] for name in operations}
    if opcodes.intersection(code.co_code[::2]):  # Disassembling is slow, and few functions import.
        yield from (step.argval for step in dis.get_instructions(code) if step.opcode in opcodes)
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _operands(inner, *operations)
