import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest

from fsbench.interrupts import Threads, interruptibly

ENDLESS = """
import fsbench
from fsbench.interrupts import interruptibly
from sklearn.svm import SVC

class Endless(SVC):
    def fit(self, X, y):
        print("solving", flush=True)
        return super().fit(X, y)

endless, data = Endless(kernel="linear", C=1e12, tol=1e-12), fsbench.load_dataset("diabetes")
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize(
    "call",
    [
        "interruptibly(endless.fit, data.X, data.y)",
        "fsbench.run({'datasets': [data], 'classifiers': [endless]}, jobs=1)",
    ],
)
def test_ctrl_c_ends_a_script_that_is_inside_libsvm(call):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", ENDLESS + call], **pipes) as process:
        try:
            assert process.stdout.readline() == "solving\n"
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=20)
        finally:
            process.kill()
    assert process.returncode == -signal.SIGINT and errors.endswith("KeyboardInterrupt\n")


CALLED_BACK = """
import _thread, time
from numba.core.event import Listener, register
from fsbench.jit import kernel

class Callback(Listener):
    def on_start(self, event):
        Callback()

    def on_end(self, event): ...

    def __del__(self):  # As from a callback of LLVM's, no exception gets out of here.
        _thread.interrupt_main()
        time.sleep(1)

register("numba:compile", Callback())
try:
    kernel(lambda: 0)()
except KeyboardInterrupt:
    del Callback.__del__
    raise SystemExit(130)
"""


def test_ctrl_c_is_not_lost_in_the_compiler(python_script):
    python_script(CALLED_BACK, status=130)


def test_results_and_exceptions_come_back_and_no_thread_stays():
    before = set(threading.enumerate())
    assert interruptibly(int, "ff", base=16) == 255
    with pytest.raises(ZeroDivisionError):
        interruptibly(divmod, 1, 0)
    assert set(threading.enumerate()) <= before


def test_closing_stops_the_present_call_and_drops_the_next():
    began, made = threading.Event(), []

    def spin():
        began.set()
        while True:
            time.sleep(0.001)

    with closing(Threads()) as background:
        spinning = background.submit(spin)
        background.submit(lambda: made.append(1))
        began.wait()
    assert isinstance(spinning.exception(20), KeyboardInterrupt) and not made
