"""Starts the command, or a script, by forking a process that has done the imports.

That saves a second or two. Each still has its own process, descriptors and exit status.
"""

import atexit
import ctypes
import gc
import importlib
import itertools
import json
import os
import pkgutil
import runpy
import signal
import subprocess
import sys
import threading
import traceback
import types
import warnings
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil

TIMEOUT = 600
LIBRARIES = """
fontTools.subset matplotlib.backends.backend_pdf matplotlib.backends.backend_svg scipy.stats
sklearn.ensemble statsmodels.stats.diagnostic
"""


class Launcher:
    def __init__(self, folder):
        self._folder, self._numbers = folder, itertools.count()
        self._server = subprocess.Popen(
            [sys.executable, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    @contextmanager
    def started(self, arguments, cwd, env=os.environ, errors="strict", **options):
        """Python with `-m` or `-c`, in a session that ends with the block.

        Options and variables that only a new interpreter would heed get one, by `subprocess.Popen`.
        """
        number = next(self._numbers)
        stdout, stderr = outputs = [self._folder / f"{number}.{it}" for it in ("out", "err")]
        changed = {name for name, _ in env.items() - os.environ.items()} - {"PYTHONIOENCODING"}
        with stdout.open("w") as out, stderr.open("w") as err:
            if options or changed or sys.platform != "linux":
                options |= {"stdout": out, "stderr": err, "start_new_session": True}
                child = subprocess.Popen([sys.executable, *arguments], cwd=cwd, env=env, **options)
                pid, wait = child.pid, child.wait
            else:
                pid = self._ask(start=[arguments, dict(env), *map(str, [cwd, *outputs])])
                wait = partial(self._wait, pid)
        process = Process(pid, wait, outputs, errors)
        try:
            yield process
        finally:
            if process.returncode is None:
                process.kill()
            if os.name == "posix":
                with suppress(ProcessLookupError, PermissionError):  # Nobody is left.
                    os.killpg(pid, signal.SIGKILL)
            process.wait()

    def run(self, arguments, cwd, **options):
        with self.started(arguments, cwd, **options) as process:
            process.wait()
        return process

    def close(self):
        self._server.communicate()

    def _wait(self, pid, timeout):
        if (status := self._ask(wait=[pid, timeout])) is None:
            raise subprocess.TimeoutExpired(pid, timeout)
        return status

    def _ask(self, **request):
        print(json.dumps(request), file=self._server.stdin, flush=True)
        return json.loads(self._server.stdout.readline())


class Process:
    """Its `stdout` and `stderr` are what it has written so far."""

    def __init__(self, pid, wait, outputs, errors):
        self.pid, self.returncode = pid, None
        self._wait, self._outputs, self._errors = wait, outputs, errors

    stdout = property(lambda self: self._outputs[0].read_text("utf-8", self._errors))
    stderr = property(lambda self: self._outputs[1].read_text("utf-8", self._errors))

    def wait(self, timeout=TIMEOUT):
        if self.returncode is None:
            self.returncode = self._wait(timeout)
        return self.returncode

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            psutil.Process(self.pid).kill()


def _import_everything():
    import numba

    import fsbench

    for module in pkgutil.walk_packages(fsbench.__path__, "fsbench."):
        if not module.name.endswith(("__main__", ".cluster")):
            importlib.import_module(module.name)
    for name in LIBRARIES.split():
        importlib.import_module(name)
    numba.njit(lambda: 0)()  # Numba's first call does imports of its own.
    gc.freeze()


def _serve():
    """Returns only in a child, with its request."""
    for count, line in enumerate(sys.stdin):
        if not count:
            _import_everything()
        match json.loads(line):
            case {"start": request}:
                with warnings.catch_warnings(action="ignore"):  # Other threads are idle pools.
                    answer = os.fork()
                if not answer:
                    return request
            case {"wait": [pid, timeout]}:
                answer = None
                with suppress(psutil.TimeoutExpired):
                    answer = psutil.Process(pid).wait(timeout)
        print(json.dumps(answer), flush=True)
    sys.exit()


def _status_of(flag, program, *arguments):
    sys.argv[1:] = arguments
    try:
        if flag == "-m":
            runpy.run_module(program, run_name="__main__", alter_sys=True)
        else:
            sys.modules["__main__"] = script = types.ModuleType("__main__")
            exec(program, vars(script))
    except SystemExit as end:
        return int(end.code or 0)
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def _exit(status):
    """As Python does, except for freeing every object, which would copy the parent's memory."""
    threading._shutdown()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.__stdout__, sys.stderr):
        stream.flush()
    ctypes.CDLL(None).fflush(None)
    os._exit(status)


if __name__ == "__main__":
    arguments, environment, sys.path[0], *outputs = _serve()
    os.setsid()
    os.chdir(sys.path[0])
    os.environ.clear()
    os.environ |= environment
    for descriptor, path in enumerate([os.devnull, *outputs]):
        with Path(path).open("w" if descriptor else "r") as file:
            os.dup2(file.fileno(), descriptor)
    if encoding := environment.get("PYTHONIOENCODING"):
        sys.stdout.reconfigure(encoding=encoding, errors="strict")
        sys.stderr.reconfigure(encoding=encoding, errors="backslashreplace")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.
    signal.alarm(TIMEOUT)
    sys.dont_write_bytecode = True  # An edit within the same second would go unnoticed.
    _exit(_status_of(*arguments))
