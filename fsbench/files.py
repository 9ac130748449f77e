"""Where bundled files and libraries live, and how derived files are written."""

import os
import site
import sysconfig
from functools import cache
from pathlib import Path


def bundled(folder: str) -> Path:
    """`datasets` or `configs`: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def is_library(path: Path) -> bool:
    """Whether a file belongs to Python, an installed package or fsbench, and not to the user."""
    return any(map(path.resolve().is_relative_to, _library_folders()))


@cache
def _library_folders() -> list[Path]:
    folders = [sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")]
    # On Windows these include the environment's root, which may hold the user's files too.
    sites = [*site.getsitepackages(), site.getusersitepackages()]
    folders += [folder for folder in sites if folder.endswith("-packages")]
    return [Path(folder).resolve() for folder in folders] + [Path(__file__).parent.resolve()]


def replace_file(path: Path, content: str | bytes) -> None:
    """Write a file so that a reader, or a crash, sees all of the old or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    draft.unlink(missing_ok=True)  # A leftover might be a link, which `open` would follow.
    try:
        with draft.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
