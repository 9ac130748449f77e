"""Answering Ctrl-C during a long native call, such as libsvm's.

Python handles signals only on the main thread, and only between two of its own instructions. So
the call goes to another thread, for which the main one waits. Native code that holds on to the
interpreter's lock is beyond help; that of NumPy, scikit-learn and our kernels lets go of it.
"""

import ctypes
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

POLL_SECONDS = 0.2
"""On Windows, Ctrl-C does not cut a wait short."""
UNWIND_SECONDS = 1.0
"""How long an interrupted call gets to clean up, before it is left behind."""


def interruptibly(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call a function so that Ctrl-C is answered within about a second.

    Native code that was interrupted runs on until it returns, so the function must not write to
    anything that a later call reads. It does not see the caller's thread-local settings.
    """
    if threading.current_thread() is not threading.main_thread():
        return function(*args, **kwargs)
    with closing(Background()) as background:
        future = background.submit(partial(function, *args, **kwargs))
        while not future.done():
            wait([future], POLL_SECONDS)
        return future.result()


class Background:
    """A thread that makes calls in turn. Unlike an executor's, it never holds up the exit."""

    def __init__(self, unwind_seconds: float = UNWIND_SECONDS) -> None:
        self._unwind_seconds = unwind_seconds
        self._calls: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._is_busy = self._is_closed = False
        self._thread = threading.Thread(target=self._serve, name="fsbench", daemon=True)
        self._thread.start()

    def submit(self, call: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        self._calls.put((future, partial(copy_context().run, call)))
        return future

    def close(self) -> None:
        """Drop the calls that wait, and interrupt the present one as soon as it is in Python."""
        if self._is_busy:
            thread = ctypes.c_ulong(self._thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(KeyboardInterrupt))
        self._is_closed = True
        self._calls.put(None)
        self._thread.join(self._unwind_seconds)

    def _serve(self) -> None:
        with suppress(KeyboardInterrupt):  # It may arrive just after its call has ended.
            while (work := self._calls.get()) and not self._is_closed:
                future, call = work
                try:
                    future.set_result(self._make(call))
                except BaseException as error:
                    if not future.done():
                        future.set_exception(error)

    def _make(self, call: Callable[[], Result]) -> Result:
        self._is_busy = True
        try:
            return call()
        finally:
            self._is_busy = False
