"""Where bundled files live, and how derived files are written."""

import os
from pathlib import Path


def bundled(folder: str) -> Path:
    """`datasets` or `configs`: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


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
