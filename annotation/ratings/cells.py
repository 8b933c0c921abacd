"""Cells as text and as numbers."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from evalplatform.core.errors import Cure, UserError

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "<na>"}
MISSING_NUMBER = MISSING | {"none", "-", "–", "—", "."}
NUMBER = re.compile(r"[+\-−]?(\d{1,15}([.,]\d*)?|[.,]\d+)([eE](-\d\d?|\+?0?\d))?")
MAY_GROUP_THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")
ORIGIN = ["_file", "_line", "_column"]  # where each row of a table read from files came from


def as_text(
    cells: Iterable[Any], change: Callable[[str], str] = str, *, strip: bool = True
) -> pd.Categorical:
    """Give cells as texts, after any `change`, which is called once for each distinct one.

    The categories are sorted, so that a code does not depend on the order of the rows.
    """
    codes, distinct = pd.factorize(cells if isinstance(cells, pd.Series) else pd.Series(cells))
    texts = [change(_cell_text(cell, strip=strip)) for cell in distinct.tolist()]
    if (codes < 0).any():
        texts.append("")  # a missing cell has the code -1, which picks the last text
    places, names = pd.factorize(np.array(texts, object), sort=True)
    return pd.Categorical.from_codes(places[codes], pd.Index(names, dtype=object))


def number(text: str) -> float | None:
    """Read a number with either decimal mark, or give None."""
    return float(text.replace(",", ".").replace("−", "-")) if NUMBER.fullmatch(text) else None


def number_text(value: float) -> str:
    return str(int(value)) if value.is_integer() else repr(value)


def unclear_number(texts: list[str], decimal: str | None) -> str | None:
    """Find a number whose mark may group thousands, unless others show that it is decimal."""
    doubtful = [text for text in texts if MAY_GROUP_THOUSANDS.fullmatch(text)]
    if decimal:
        decimal_marks = {decimal}
    else:
        clear = set(texts).difference(doubtful)
        decimal_marks = {mark for mark in ",." for text in clear if mark in text} or {"."}
    return next((text for text in doubtful if text[-4] not in decimal_marks), None)


def origin(table: pd.DataFrame, row: int) -> str:
    """Say where a row came from, for a message."""
    if "_file" not in table:
        return f"row {row + 1}"
    return f"{table['_file'].iloc[row]}, line {table['_line'].iloc[row]}"


def cell_error(table: pd.DataFrame, row: int, *problem: str | Cure) -> UserError:
    column = table["_column"].iloc[row] if "_column" in table else "value"
    return UserError(f"{origin(table, row)}, column “{column}”: ", *problem)


def _cell_text(cell: Any, *, strip: bool) -> str:
    text = number_text(cell) if isinstance(cell, float) else str(cell)
    return text.strip() if strip else text
