"""Everything around the searches, through the command and through Python."""

import contextlib
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import fsbench
from benchmarks.common import (
    command_seconds,
    duration,
    generated,
    heading,
    row,
    saved,
    wall_seconds,
)
from fsbench.cli import main
from fsbench.data.information import Information

RESULTS = Path(__file__).parents[1] / "results"


def cores():
    """Two cores against one"""
    studies = {
        "quick": ["--config", "quick"],
        "spambase alone, one split": [
            *("--data", "spambase", "--classifier", "svm", "--validation", "none"),
            *("--selector", "pso", "--no-baselines", "--runs", 20, "--budget", 200),
        ],
        "bami-2015-fair": ["--config", "bami-2015-fair"],
    }
    heading("Study", "`--jobs 1`", "`--jobs 2`", "Ratio")
    for name, options in studies.items():
        with tempfile.TemporaryDirectory() as folder:
            one, two = (
                command_seconds("run", *options, "--jobs", jobs, "--out", Path(folder, str(jobs)))
                for jobs in (1, 2)
            )
        row(name, duration(one), duration(two), f"{one / two:.2f}x")


def first_run():
    """A small file, before and after compilation"""
    heading("Command", "First time", "Again")
    cases = Path(__file__).parents[1] / "tests/validation/cases"
    commands = {
        "`run --data`, balanced classes": ["run", "--data", "wine"],
        "`run --data`, imbalanced classes": ["run", "--data", cases / "rare-positives.csv"],
        "`run --data`, a numeric target": ["run", "--data", "progression"],
        "`select`": ["select", "wine"],
    }
    for name, arguments in commands.items():
        with tempfile.TemporaryDirectory() as cache:
            seconds, env = [], os.environ | {"NUMBA_CACHE_DIR": cache}
            for _ in range(2):
                with tempfile.TemporaryDirectory() as folder:
                    seconds.append(command_seconds(*arguments, env=env, cwd=folder))
        row(name, *map(duration, seconds))


def select():
    """`select` on a CSV file, on two cores"""
    heading("Data", "Time", "Peak memory", "Model", "Features kept")
    script = (
        "import re, sys, fsbench; it = fsbench.select(sys.argv[1]);"
        "peak = re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1];"
        "print(peak, it.model, len(it.features))"
    )
    for shape in [(1000, 50), (1000, 50, 0), (6000, 85), (100, 20_000), (100_000, 100)]:
        with tempfile.TemporaryDirectory() as folder:
            line = [sys.executable, "-c", script, saved(data := generated(*shape), Path(folder))]
            for _ in range(2 if shape[0] == 1000 else 1):  # The first may compile.
                start = time.perf_counter()
                kilobytes, *found = subprocess.check_output(
                    line, stderr=subprocess.DEVNULL, text=True
                ).split()
                seconds = time.perf_counter() - start
        row(data.name, duration(seconds), f"{int(kilobytes) / 2**20:.1f} GB", *found)


def _both(name, *arguments, api=None):
    """Python's figure is a second call in a live process, so it has no imports in it."""

    def in_process():
        with contextlib.redirect_stdout(io.StringIO()):
            main(list(map(str, arguments)), standalone_mode=False)

    work = api or in_process
    work()
    row(name, duration(command_seconds(*arguments)), duration(wall_seconds(work)))


def tools():
    """Loading, mRMR, run, compare and report"""
    heading("Job", "Command", "Python")
    row("`--help`", duration(command_seconds("--help")), "")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _both("Load sonar", "datasets", "sonar", api=lambda: fsbench.load_dataset("sonar"))
        for shape in ((10_000, 100), (100_000, 100), (200, 2000), (200, 20_000)):
            path = saved(data := generated(*shape), folder)
            size = f"{shape[0]:,} x {shape[1]:,}"
            _both(
                f"Load a CSV of {size}", "datasets", path, api=partial(fsbench.load_dataset, path)
            )
            Information(data).mrmr(2)  # Loads the kernels.
            ranking = wall_seconds(lambda data=data: Information(data).mrmr(data.n_features // 2))
            row(f"mRMR, top half of {size}", "", duration(ranking))
        for study in ("abc-2013-fair", "bami-2015-fair"):
            shutil.copytree(
                RESULTS / study, folder / study, ignore=shutil.ignore_patterns("report")
            )
            for command in ("compare", "report"):
                _both(f"`{command}`, {study}", command, folder / study)
        for runs in (30, 1000, 10_000):
            out = folder / str(runs)
            study = ["run", "--data", "iris", "--classifier", "nb", "--budget", 30, "--runs", runs]
            for selector in ("abc", "ba", "bami", "pso", "aco", "ga"):
                study += ["--selector", selector]
            first, count = command_seconds(*study, "--out", out), f"{10 * runs:,} runs"
            config = {"datasets": ["iris"], "classifiers": ["nb"], "budget": 30, "runs": runs}
            row(
                f"Run {count} on iris",
                duration(first),
                duration(wall_seconds(partial(fsbench.run, config))),
            )
            _both(
                f"Resume {count}, all done",
                *study,
                "--out",
                out,
                api=partial(fsbench.run, config, out),
            )
            _both(f"`compare`, {count}", "compare", out)
            _both(f"`report`, {count}", "report", out)
