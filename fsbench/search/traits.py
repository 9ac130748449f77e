"""What a selector says of itself, so that no other code has to know it by name."""

from pydantic import BaseModel, ConfigDict


class Traits(BaseModel):
    model_config = ConfigDict(frozen=True)

    selects: bool = True
    """False if it keeps every feature."""
    searches: bool = True
    """Whether its effort is that of a search, and so has a place in tests of effort."""
    certifies: bool = False
    """Whether it is certain of the optimum. Runs on the same rows then share one search."""
    reference: bool = False
    """Whether it is there for others to be measured by. Figures draw it in grey."""
    ignores: tuple[str, ...] = ()
    """The settings that make no difference to it."""


REFERENCE = Traits(reference=True)
NO_SELECTION = Traits(
    selects=False,
    searches=False,
    reference=True,
    ignores=("budget", "criterion", "include", "max_features", "size_weight"),
)
EXHAUSTIVE = Traits(searches=False, certifies=True, reference=True, ignores=("budget",))


def traits_by_name(name: str) -> Traits:
    """For runs that come with a name alone: those of a CSV file, or in results format 1."""
    known = {"all": NO_SELECTION, "exhaustive": EXHAUSTIVE}
    return known.get(name, REFERENCE if name in ("random", "sfs", "mrmr") else Traits())
