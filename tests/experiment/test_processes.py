"""Real processes, killed for real. Whatever happens, the same command ends with the same rows."""

import os
import random
import signal
import socket
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest
from helpers import rows, toml, until

import fsbench

resource = pytest.importorskip("resource", reason="needs POSIX signals, sessions and limits")

SLOW = """
import time
from fsbench.selectors.ga import Genetic

class Slow(Genetic):
    def search(self, objective, rng):
        time.sleep(0.04)
        super().search(objective, rng)
"""
STUDY = {
    "datasets": ["iris", "labor"],
    "classifiers": ["nb"],
    "selectors": ["slow.py:Slow", "bami"],
    "baselines": False,
    "runs": 40,
    "budget": 60,
}
RUN = ("run", "--config", "study.toml", "--out", "o")


def write_study(folder):
    (folder / "slow.py").write_text(SLOW)
    (folder / "study.toml").write_text(toml(STUDY))


def stored_rows(folder):
    return rows(pd.read_csv(folder / "o/runs.csv"))


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    write_study(folder)
    fsbench.run(folder / "study.toml", folder / "o", jobs=1)
    return stored_rows(folder)


@pytest.fixture(autouse=True)
def study(tmp_path):
    write_study(tmp_path)


@pytest.fixture
def started(tmp_path, launcher):
    """Starts the study."""
    return lambda *options: launcher.started(["-m", "fsbench", *RUN, *map(str, options)], tmp_path)


def stored(folder):
    journal = folder / "o/runs.jsonl"
    return journal.read_bytes().count(b"\n") if journal.exists() else 0


def workers_of(process):
    return [
        child
        for child in psutil.Process(process.pid).children()
        if "popen_loky" in " ".join(child.cmdline())
    ]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_kill_9_at_seeded_moments_loses_no_run_and_leaves_no_worker(
    tmp_path, started, unbroken, fsbench_command
):
    for moment in sorted(random.Random(0).sample(range(1, 120), 3)):
        with started("--jobs", 2) as process:
            until(lambda: stored(tmp_path) >= moment and workers_of(process))  # noqa: B023
            children = psutil.Process(process.pid).children(recursive=True)
            process.kill()
            until(lambda: all(map(is_gone, children)))  # noqa: B023
    kept = (tmp_path / "o/runs.jsonl").read_bytes().rpartition(b"\n")[0]
    assert stored(tmp_path) < len(unbroken)
    fsbench_command(*RUN, "--jobs", 1)
    assert (tmp_path / "o/runs.jsonl").read_bytes().startswith(kept)
    assert stored(tmp_path) == len(unbroken) and stored_rows(tmp_path).equals(unbroken)


@pytest.mark.parametrize(
    ("number", "jobs", "moment"),
    [
        (signal.SIGINT, 2, 20),
        (signal.SIGINT, 2, 0),
        (signal.SIGINT, 1, 20),
        (signal.SIGTERM, 2, 20),
    ],
)
def test_a_signal_stops_the_study_and_says_how_to_resume(
    tmp_path, started, unbroken, fsbench_command, number, jobs, moment
):
    with started("--jobs", jobs) as process:
        until(lambda: stored(tmp_path) >= moment and (jobs == 1 or workers_of(process)))
        time.sleep(0.1)
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, number)  # As a terminal does, to the workers too.
        process.wait(20)
        until(lambda: all(map(is_gone, children)))
    assert process.returncode == 130 and stored(tmp_path) < len(unbroken)
    errors = process.stderr
    assert "same command" in errors and "Traceback" not in errors and "Warning" not in errors
    fsbench_command(*RUN)
    assert stored_rows(tmp_path).equals(unbroken)


def test_a_dead_worker_is_replaced(tmp_path, started, unbroken):
    with started("--jobs", 2) as process:
        for moment in (10, 60):
            until(lambda: stored(tmp_path) >= moment)  # noqa: B023
            workers_of(process)[0].kill()
        process.wait(120)
    assert process.returncode == 0 and "Traceback" not in process.stderr, process.stderr
    assert stored_rows(tmp_path).equals(unbroken)


def test_a_run_that_always_kills_its_worker_fails_alone(tmp_path, fsbench_command):
    (tmp_path / "crash.py").write_text(
        "import os, fsbench\nclass Crash(fsbench.Selector):\n"
        "    def search(self, objective, rng):\n        os._exit(1)\n"
    )
    options = (
        "--data",
        "iris",
        "--selector",
        "crash.py:Crash",
        "--runs",
        1,
        "--jobs",
        2,
        "--out",
        "o",
    )
    done = fsbench_command("run", *options, status=1)
    assert "Crash on iris with svm, run 0: its worker died" in done.stderr
    assert set(stored_rows(tmp_path).selector) == {"all", "random", "sfs", "mrmr"}


FORKING = """
import ctypes, os, pathlib, time
from fsbench.selectors.ga import Genetic

class Forking(Genetic):
    def search(self, objective, rng):
        if not os.path.exists("child"):
            if not (child := {fork}()):
                time.sleep(600)
            pathlib.Path("child").write_text(str(child))
            os._exit(1)
        super().search(objective, rng)
"""


@pytest.mark.parametrize("fork", ["os.fork", "ctypes.PyDLL(None).fork"])
def test_a_death_is_noticed_even_if_the_worker_has_forked(tmp_path, started, fork):
    (tmp_path / "forking.py").write_text(FORKING.format(fork=fork))
    study = STUDY | {"datasets": ["iris"], "selectors": ["forking.py:Forking"], "runs": 1}
    (tmp_path / "study.toml").write_text(toml(study))
    with started("--jobs", 2) as process:
        assert process.wait(60) == 0 and stored(tmp_path) == 1
        if fork == "os.fork":  # Python hears nothing of a fork in C.
            with suppress(psutil.NoSuchProcess):
                child = psutil.Process(int((tmp_path / "child").read_text()))
                until(lambda: is_gone(child))


def test_a_full_disk_is_survived(tmp_path, unbroken, fsbench_command):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    done = fsbench_command(*RUN, "--jobs", 2, status=1, preexec_fn=fill_up)
    assert "same command" in done.stderr and 0 < stored(tmp_path) < len(unbroken)
    fsbench_command(*RUN)
    assert stored_rows(tmp_path).equals(unbroken)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def dask(launcher):
    def start(folder, kind, *arguments):
        folder.mkdir(exist_ok=True)
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        own = ("--nthreads", 1, "--no-nanny") if kind == "worker" else ()
        return launcher.started(["-m", "dask", kind, *map(str, [*arguments, *local, *own])], folder)

    return start


@pytest.fixture
def scheduler(tmp_path_factory, dask):
    port = free_port()
    with dask(tmp_path_factory.mktemp("scheduler"), "scheduler", "--port", port):
        yield f"tcp://127.0.0.1:{port}"


def wait_for_workers(address, count):
    from distributed import Client

    with Client(address, timeout=60) as client:
        client.wait_for_workers(count, timeout=60)


def test_a_cluster_that_loses_a_worker_gives_the_same_rows(
    tmp_path, started, dask, unbroken, scheduler
):
    with (
        dask(tmp_path / "a", "worker", scheduler) as doomed,
        dask(tmp_path / "b", "worker", scheduler),
    ):
        wait_for_workers(scheduler, 2)
        with started("--scheduler", scheduler) as process:
            until(lambda: stored(tmp_path) >= 40)
            (tmp_path / "slow.py").unlink()  # Workers never read the client's files.
            doomed.kill()
            assert stored(tmp_path) < len(unbroken)
            process.wait(120)
    assert process.returncode == 0 and "Traceback" not in process.stderr, process.stderr
    assert stored(tmp_path) == len(unbroken) and stored_rows(tmp_path).equals(unbroken)


def test_a_cluster_that_loses_every_worker_carries_on_with_the_next(
    tmp_path, started, dask, unbroken, scheduler
):
    with dask(tmp_path / "a", "worker", scheduler) as doomed:
        wait_for_workers(scheduler, 1)
        with started("--scheduler", scheduler) as process:
            until(lambda: stored(tmp_path) >= 100)
            doomed.kill()
            until(lambda: "Waiting for one" in process.stderr)
            with dask(tmp_path / "b", "worker", scheduler):
                process.wait(60)
    assert process.returncode == 0 and "Traceback" not in process.stderr, process.stderr
    assert stored(tmp_path) == len(unbroken) and stored_rows(tmp_path).equals(unbroken)


def test_a_lost_scheduler_is_named(tmp_path, started, dask):
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    with (
        dask(tmp_path / "s", "scheduler", "--port", port) as doomed,
        dask(tmp_path / "a", "worker", address),
    ):
        wait_for_workers(address, 1)
        with started("--scheduler", address) as process:
            until(lambda: stored(tmp_path) >= 10)
            doomed.kill()
            process.wait(60)
    assert process.returncode == 1 and "Traceback" not in process.stderr, process.stderr
    assert f"Lost the Dask scheduler at {address}" in process.stderr
    assert "resume" in process.stderr


def test_a_worker_with_another_version_is_named(tmp_path, dask, scheduler, fsbench_command):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/age.py").write_text("import fsbench\nfsbench.__version__ = '0.0.1'\n")
    with dask(tmp_path / "a", "worker", scheduler, "--preload", "age.py"):
        wait_for_workers(scheduler, 1)
        done = fsbench_command(*RUN, "--scheduler", scheduler, status=1)
    assert "has fsbench 0.0.1" in done.stderr and stored(tmp_path) == 0


def test_an_unreachable_scheduler_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("fsbench.experiment.workers.cluster.CONNECT_SECONDS", 1)
    address = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(fsbench.FsbenchError, match=f"Cannot reach a Dask scheduler at {address}"):
        fsbench.run(tmp_path / "study.toml", scheduler=address)
