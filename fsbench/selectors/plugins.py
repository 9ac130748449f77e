"""Selectors that users write: loading them, and saying what went wrong in them."""

import hashlib
import inspect
import pkgutil
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from fsbench.errors import FsbenchError, unknown
from fsbench.files import is_library
from fsbench.search.selector import Selector
from fsbench.selectors.adapter import is_estimator


def load_class(reference: str, folder: Path) -> type[Any]:
    """The class that `file.py:Class` or `module:Class` names."""
    place, _, name = reference.rpartition(":")
    file = folder / f"{place.removesuffix('.py')}.py"
    try:
        is_file = place.endswith(".py") or file.is_file()
        module = _run_file(file) if is_file else pkgutil.resolve_name(place)
    except Exception as error:
        raise FsbenchError(f"Cannot load the selector {reference}: {describe(error)}") from error
    if not hasattr(module, name):
        classes = [each for each, value in vars(module).items() if inspect.isclass(value)]
        raise unknown(f"class in {place}:", name, classes)
    found: type[Any] = getattr(module, name)
    is_selector = inspect.isclass(found) and (issubclass(found, Selector) or is_estimator(found))
    if not is_selector or inspect.isabstract(found):
        raise FsbenchError(
            f"{reference} must subclass fsbench.Selector and define search(self, objective, rng)."
        )
    return found


def _run_file(path: Path) -> ModuleType:
    source = path.read_bytes()
    module = ModuleType(f"fsbench_plugin_{hashlib.sha256(source).hexdigest()[:16]}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module
    # From the source, since cached bytecode misses an edit made within the same second.
    exec(compile(source, module.__file__, "exec"), vars(module))
    cloudpickle.register_pickle_by_value(module)  # Workers need not see the file.
    return module


def describe(error: BaseException) -> str:
    """An exception in one line, with the last place in the user's own code that it passed."""
    if isinstance(error, FsbenchError):
        return str(error)
    # Code that has travelled to a worker has lost its file name, but its globals have not.
    places = [
        (Path(frame.f_globals["__file__"]), line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__file__")
    ]
    own = [place for place in places if not is_library(place[0])]
    where = "".join(f" ({file.name}, line {line})" for file, line in own[-1:])
    return f"{type(error).__name__}: {error}{where}"
