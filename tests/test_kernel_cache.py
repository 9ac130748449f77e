"""Whatever is wrong with the cache of machine code, it costs a compilation and no more."""

import importlib.util
import sys

import numba
import pytest

SOURCE = """
from fsbench.jit import kernel, routine

@routine
def twice(x):
    return 2 * x

@kernel
def odd(x):
    return twice(x) + 1
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Loads the module afresh, as a new process would."""
    (tmp_path / "small.py").write_text(SOURCE)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def load():
        spec = importlib.util.spec_from_file_location("small", tmp_path / "small.py")
        monkeypatch.setitem(sys.modules, "small", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return module

    return load


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_truncated_file_is_replaced(tmp_path, start, suffix, kept):
    assert start().odd(3) == 7
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert start().odd(3) == 7
    assert (odd := start().odd)(3) == 7 and odd.stats.cache_hits


def test_a_folder_that_can_no_longer_be_written_is_done_without(tmp_path, start):
    odd = start().odd
    (folder,) = (tmp_path / "cache").iterdir()
    folder.rmdir()
    folder.touch()
    assert odd(3) == 7


def test_a_full_disk_leaves_no_index_that_points_to_other_code(tmp_path, start):
    resource = pytest.importorskip("resource")
    assert start().odd(3) == 7
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    odd = start().odd
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))  # Room for the index alone.
    try:
        assert odd(0.25) == 1.5
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert start().odd(0.25) == 1.5


def test_python_can_call_a_routine_that_a_kernel_has_compiled(start):
    small = start()
    assert small.odd(3) == 7 and small.twice(3) == 6
