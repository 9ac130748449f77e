"""What the compiled kernels are built with."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.registry import CPUDispatcher

from fsbench.interrupts import off_main_thread
from fsbench.jit.pipeline import Pipeline

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a function on first use, and keep the machine code on disk.

    There is no `fastmath`: with strict IEEE arithmetic, every CPU computes the same bits.
    """
    # Numba watches only the function's own file, and would miss an edit to a routine that it calls.
    function.__qualname__ += f"_{_digest(Path(function.__code__.co_filename).parent):x}"
    compiled = numba.njit(nogil=True, pipeline_class=Pipeline, **_OPTIONS)(function)
    # LLVM calls back into Python, where Ctrl-C would be printed and then ignored.
    compiled._compile_for_args = partial(off_main_thread, compiled._compile_for_args)
    with suppress(RuntimeError):  # Neither the package's folder nor the user's can be written.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def routine[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a function that kernels call, and that allocates nothing.

    It then needs no reference counts, with which the trees take 4.2 s to compile instead of 3.6.
    """
    return cast(Function, _Routine(function))


def inlined[Function: Callable[..., object]](function: Function) -> Function:
    """A routine small enough to be compiled into each of its callers."""
    return cast(Function, _Routine(function, forceinline=True))


class _Routine(CPUDispatcher):  # type: ignore[misc]
    """Saves compiling the wrapper that unpacks Python's arguments, until Python calls it.

    With the wrappers, the trees take 5.1 s to compile instead of 3.6. They run no slower.
    """

    def __init__(self, function: Callable[..., object], **options: bool) -> None:
        ours = {"nopython": True, "_nrt": False, "no_cpython_wrapper": True}
        super().__init__(function, targetoptions=_OPTIONS | ours | options, pipeline_class=Pipeline)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._with_wrapper(*args, **kwargs)

    @cached_property
    def _with_wrapper(self) -> Any:
        return numba.njit(**_OPTIONS)(self.py_func)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, except that a damaged file or a full disk costs only a compilation.

    It saves no time. With Numba's own, a torn file fails every call until somebody deletes it.
    """

    def load_overload(self, *key: Any) -> Any:
        with suppress(Exception):  # Unpickling a torn file can raise almost anything.
            return super().load_overload(*key)
        return None

    def save_overload(self, *entry: Any) -> None:
        for _ in range(2):  # Saving reads the index, which may be what is damaged.
            with suppress(Exception):
                super().save_overload(*entry)
                return
            # The index is written first, and may now point to the code for other types.
            with suppress(OSError):
                for file in Path(self.cache_path).iterdir():
                    if file.name.startswith(f"{self._impl.filename_base}."):
                        file.unlink()


@cache
def _digest(folder: Path) -> int:
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return zlib.crc32(b"".join(file.read_bytes() for file in files))
