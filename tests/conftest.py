import gc
import os
from copy import deepcopy
from unittest.mock import patch

import pytest
from hypothesis import settings
from launcher import Launcher

from fsbench.reading import load
from fsbench.reading.options import ReadOptions

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

gc.set_threshold(200_000)  # Imports and compilation make millions of lasting objects.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # Workers take seconds to start. A test can ask for `jobs`.


def pytest_collection_modifyitems(items):
    """The longest tests come first, so that no worker is left alone with one at the end."""
    longest = "test_docs", "test_22_data_sets", "test_intervals_cover", "without_vector_units"
    longest += "test_package", "test_error_rates", "test_defaults"
    items.sort(key=lambda item: not any(name in item.nodeid for name in longest))


@pytest.fixture(scope="session", autouse=True)
def bundled_sets_are_read_once():
    """Each test gets its own copy. What has options or weights is read anew."""
    read, known = load._our_own, {}

    def our_own(key, own, options, name, sample_weight):
        if options != ReadOptions() or name or sample_weight is not None:
            return read(key, own, options, name, sample_weight)
        if key not in known:
            known[key] = read(key, own, options, name, sample_weight)
        return deepcopy(known[key])

    with patch.object(load, "_our_own", our_own):
        yield


@pytest.fixture
def without_extras(monkeypatch):
    """For thousands of runs: no fronts and no redundancy, which take a third of the time."""
    monkeypatch.setattr("fsbench.experiment.workers.split._front", lambda *_: [])
    monkeypatch.setattr("fsbench.experiment.workers.split.redundancy", lambda *_: 0.0)


@pytest.fixture(scope="session")
def launcher(tmp_path_factory):
    yield (launcher := Launcher(tmp_path_factory.mktemp("launcher")))
    launcher.close()


@pytest.fixture
def fsbench_command(tmp_path, launcher):
    """Runs the real command in `tmp_path`, and checks its exit status and for tracebacks."""

    def run(*arguments, status=0, **options):
        line = ["-m", "fsbench", *map(str, arguments)]
        done = launcher.run(line, **{"cwd": tmp_path, **options})
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def python_script(tmp_path, launcher):
    """Runs code as a script in `tmp_path`, and checks its exit status."""

    def run(code, status=0, **options):
        done = launcher.run(["-c", code], tmp_path, **options)
        assert done.returncode == status, done.stderr
        return done

    return run
