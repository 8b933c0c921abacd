"""CSV that a spreadsheet will not run as formulas. Light to import."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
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
        yield writer.writerow(map(_as_text, row))


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
