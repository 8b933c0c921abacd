"""Rows of cells, from CSV with any usual separator and from XLSX."""

import csv
import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

from evalplatform.errors import UserError
from evalplatform.files import File, check_unpacked
from evalplatform.limits import MAX_CELLS, MAX_ROWS, MAX_TEXT

csv.field_size_limit(MAX_TEXT)
# They are about styles and drawings, which we do not read.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")

LONG_CELL = f"a cell has at most {MAX_TEXT:,} characters."

Rows = Iterator[tuple[int, list[str]]]  # those that are not empty, each with its line


class OpenQuoteError(UserError):
    """The rest of the file would vanish into one cell."""


def sheets(file: File) -> dict[str, list[Callable[[], Rows]]]:
    """The ways to read each sheet. Text has one for each separator, the most used first."""
    if not file.is_zip:
        separators = sorted(",;\t|", key=file.text[:4096].count, reverse=True)
        return {"": [partial(_csv_rows, file, separator) for separator in separators]}
    from openpyxl import load_workbook

    with _workbook_errors(file):
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            check_unpacked(file.name, sum(entry.file_size for entry in archive.infolist()))
        found = load_workbook(io.BytesIO(file.content), read_only=True, data_only=True).worksheets
    return {
        sheet.title if len(found) > 1 else "": [partial(_sheet_rows, file, sheet)]
        for sheet in found
    }


def _csv_rows(file: File, separator: str) -> Rows:
    # No text holds a NUL, so a cell that ends in this one has swallowed the end of the file.
    lines = chain(file.raw_lines(), ["\0"])
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for row in reader:
            if row and row[-1].endswith("\0"):
                if row == ["\0"]:
                    return
                raise OpenQuoteError(f"{file.name}, line {line}: a quotation mark is not closed.")
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        problem = f"{LONG_CELL} Is a quotation mark not closed?"
        raise OpenQuoteError(f"{file.name}, line {line}: {problem}") from None


def _sheet_rows(file: File, sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some programs declare too few rows, and openpyxl would stop there
    count = 0
    with _workbook_errors(file):
        for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
            # Empty rows and cells cost time too, and take no room in the file.
            if line > MAX_ROWS:
                raise file.too_many(MAX_ROWS, "rows")
            if (count := count + len(row)) > MAX_CELLS:
                raise file.too_many(MAX_CELLS, "cells")
            if any(cells := ["" if cell is None else str(cell).strip() for cell in row]):
                if max(map(len, cells)) > MAX_TEXT:
                    raise file.error(line, LONG_CELL)
                yield line, cells


@contextmanager
def _workbook_errors(file: File) -> Iterator[None]:
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception:  # openpyxl has no error of its own for a damaged part
        raise UserError(f"{file.name} is not a readable XLSX workbook.") from None
