"""How fsbench speaks to its user: one kind of error, and notices through `logging`."""

import logging
from collections.abc import Iterable
from difflib import get_close_matches
from string import punctuation

notice = logging.getLogger("fsbench").warning


class FsbenchError(ValueError):
    """Something that the user can mend. The message names the cause and the way out."""


def unknown(kind: str, name: str, known: Iterable[str]) -> FsbenchError:
    """The error for a wrong name, with the nearest valid one and a list of the others."""
    names = list(known)
    lowered = {each.lower(): each for each in names}
    nearest = get_close_matches(name.lower(), lowered, n=1)
    hint = f" Did you mean {lowered[nearest[0]]!r}?" if nearest else ""
    shown = [each if each.strip(punctuation) else repr(each) for each in names[:40]]
    listed = ", ".join(shown) + (", ..." if len(names) > 40 else "")
    return FsbenchError(f"Unknown {kind} {name!r}.{hint} Choose from: {listed}.")
