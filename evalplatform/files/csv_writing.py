"""CSV that a spreadsheet will not run as formulas. Light to import."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

# Text that already starts with the mark gets another, so that reading can always remove one.
FORMULA = re.compile(r"'*\s*[=+\-@]")
NUMBER = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


class _Echo:
    def write(self, line: str) -> str:
        return line


def csv_lines(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """One line a row. Text that starts with = + - or @ gets an apostrophe; None is blank."""
    writer = csv.writer(_Echo())
    for row in chain([header], rows):
        yield writer.writerow([_as_text(cell) if isinstance(cell, str) else cell for cell in row])


@lru_cache(maxsize=256)  # a row repeats most of the one before
def _as_text(cell: str) -> str:
    return f"'{cell}" if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell
