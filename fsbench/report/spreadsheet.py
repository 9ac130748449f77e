"""CSV text in which no name can act as a formula."""

import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@")


def csv_text(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would evaluate gets the apostrophe that keeps it text."""
    texts = frame.select_dtypes(exclude=["number", "bool"])
    guarded = {str(name): column.map(_as_text) for name, column in texts.items()}
    return frame.assign(**guarded).rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def unguarded(text: str) -> str:
    """A name as it was before `csv_text` wrote it."""
    return text[1:] if text[:1] == "'" and text[1:].lstrip().startswith(FORMULA_STARTS) else text


def _as_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    # A bare carriage return is not quoted, and would start a new row.
    text = value.replace("\r", " ")
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
