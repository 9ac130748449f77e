"""Calls in other threads: to use more cores, and to answer Ctrl-C during a long native call.

Python handles signals only on the main thread, and only between two of its own instructions. So
the call goes to another thread, for which the main one waits. Native code that holds on to the
interpreter's lock is beyond help; that of NumPy, scikit-learn and our kernels lets go of it.
"""

import ctypes
import math
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, suppress
from contextvars import copy_context
from functools import lru_cache, partial
from queue import SimpleQueue
from time import monotonic
from typing import Any

from threadpoolctl import ThreadpoolController

POLL_SECONDS = 0.2
"""On Windows, Ctrl-C does not cut a wait short."""
UNWIND_SECONDS = 1.0
"""How long an interrupted call gets to clean up, before it is left behind."""


def interruptibly[**Arguments, Result](
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call a library's function on one core, so that Ctrl-C is answered within about a second.

    Native code that was interrupted runs on until it returns, so the function must not write to
    anything that a later call reads. It does not see the caller's thread-local settings.
    """

    def call() -> Result:
        # OpenMP's limit is each thread's own, so one that was set elsewhere does not hold here.
        with thread_pools().select(user_api="openmp").limit(limits=1):
            return function(*args, **kwargs)

    return off_main_thread(call)


def off_main_thread[Result](function: Callable[..., Result], *args: Any) -> Result:
    is_main = threading.current_thread() is threading.main_thread()
    return in_threads([partial(function, *args)], 1)[0] if is_main else function(*args)


def thread_pools() -> Any:
    return _thread_pools(len(sys.modules))


@lru_cache(1)
def _thread_pools(n_modules: int) -> Any:
    """Finding them takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def in_threads[Result](
    calls: Sequence[Callable[[], Result]],
    count: int,
    deadline: float = math.inf,
    on_done: Callable[[], object] = lambda: None,
) -> dict[int, Result]:
    """By their place, the results of the calls that end in time. They start in their order."""
    results: dict[int, Result] = {}
    unwind_seconds = UNWIND_SECONDS if math.isinf(deadline) else 0
    with closing(Threads(min(count, len(calls)), unwind_seconds)) as threads:
        places = {threads.submit(call): place for place, call in enumerate(calls)}
        while places and (left := deadline - monotonic()) > 0:
            for future in wait(places, min(left, POLL_SECONDS), FIRST_COMPLETED).done:
                results[places.pop(future)] = future.result()
                on_done()
    return dict(sorted(results.items()))


class Threads:
    """They make calls in turn. Unlike an executor's, they never hold up the exit."""

    def __init__(self, count: int = 1, unwind_seconds: float = UNWIND_SECONDS) -> None:
        self._unwind_seconds, self._is_closed = unwind_seconds, False
        self._calls: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._busy: set[int] = set()
        self._threads = [
            threading.Thread(target=self._serve, name="fsbench", daemon=True) for _ in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def submit[Result](self, call: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        self._calls.put((future, partial(copy_context().run, call)))
        return future

    def close(self) -> None:
        """Drop the calls that wait, and interrupt the others as soon as they are in Python."""
        self._is_closed, deadline = True, monotonic() + self._unwind_seconds
        for thread in map(ctypes.c_ulong, self._busy.copy()):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(KeyboardInterrupt))
        for _ in self._threads:
            self._calls.put(None)
        for each in self._threads:
            each.join(max(0, deadline - monotonic()))

    def _serve(self) -> None:
        with suppress(KeyboardInterrupt):  # It may arrive just after its call has ended.
            while (work := self._calls.get()) and not self._is_closed:
                future, call = work
                try:
                    future.set_result(self._make(call))
                except BaseException as error:
                    if not future.done():
                        future.set_exception(error)

    def _make[Result](self, call: Callable[[], Result]) -> Result:
        self._busy.add(threading.get_ident())
        try:
            return call()
        finally:
            self._busy.discard(threading.get_ident())
