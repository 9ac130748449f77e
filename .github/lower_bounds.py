"""Print, as constraints for pip, the oldest version of each library that pyproject.toml allows."""

import re
import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
for requirement in chain(project["dependencies"], *project["optional-dependencies"].values()):
    if bound := re.match(r"([\w.-]+)[^;]*>=\s*([\w.]+)", requirement):
        print(*bound.groups(), sep="==")
