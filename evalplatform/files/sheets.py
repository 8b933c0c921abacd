"""Rows of cells, from CSV with any usual separator and from XLSX."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, Protocol

from evalplatform.core.errors import UserError
from evalplatform.core.limits import MAX_CELLS, MAX_ROWS, MAX_TEXT
from evalplatform.files.file import File, check_unpacked
from evalplatform.files.spacing import Cell, as_written, find_cells

csv.field_size_limit(MAX_TEXT)
# They are about styles and drawings, which we do not read.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")

LONG_CELL = f"a cell has at most {MAX_TEXT:,} characters."

Rows = Iterator[tuple[int, list[str]]]  # those that are not empty, each with its line


class Reader(Protocol):
    def __call__(self, header_line: int | None = None) -> Rows:
        """Give the rows. Cells are stripped, but those below a given header are as written."""


class OpenQuoteError(UserError):
    """The rest of the file would vanish into one cell."""


def sheets(file: File) -> dict[str, list[Reader]]:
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


def _csv_rows(file: File, separator: str, header_line: int | None = None) -> Rows:
    if header_line:
        yield from _written_csv_rows(file, separator, header_line)
        return
    for line, _, row in _parsed_rows(file, separator):
        if any(cells := [cell.strip() for cell in row]):
            yield line, cells


def _written_csv_rows(file: File, separator: str, header_line: int) -> Rows:
    """Give the rows below the header, whose spacing shows whether spaces are text or layout."""
    lines = file.raw_lines()
    header: list[Cell] = []
    for line, line_count, texts in _parsed_rows(file, separator):
        cells = find_cells("".join(islice(lines, line_count)), separator, texts)
        if line == header_line:
            header = cells
        elif line > header_line and any(map(str.strip, texts)):
            yield line, as_written(cells, header)


def _parsed_rows(file: File, separator: str) -> Iterator[tuple[int, int, list[str]]]:
    """Give every row with its first line and its number of lines."""
    # No text holds a NUL, so a cell that ends in this one has swallowed the end of the file.
    lines = chain(file.raw_lines(), ["\0"])
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for row in reader:
            if row and row[-1].endswith("\0"):
                if row == ["\0"]:
                    return
                raise OpenQuoteError(f"{file.name}, line {line}: a quotation mark is not closed.")
            yield line, reader.line_num + 1 - line, row
            line = reader.line_num + 1
    except csv.Error:
        problem = f"{LONG_CELL} Is a quotation mark not closed?"
        raise OpenQuoteError(f"{file.name}, line {line}: {problem}") from None


def _sheet_rows(file: File, sheet: Any, header_line: int | None = None) -> Rows:
    sheet.reset_dimensions()  # some programs declare too few rows, and openpyxl would stop there
    count = 0
    with _workbook_errors(file):
        for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
            # Empty rows and cells cost time too, and take no room in the file.
            if line > MAX_ROWS:
                raise file.too_many(MAX_ROWS, "rows")
            if (count := count + len(row)) > MAX_CELLS:
                raise file.too_many(MAX_CELLS, "cells")
            cells = ["" if cell is None else str(cell) for cell in row]
            if any(stripped := [cell.strip() for cell in cells]):
                if max(map(len, cells)) > MAX_TEXT:
                    raise file.error(line, LONG_CELL)
                yield line, cells if header_line and line > header_line else stripped


@contextmanager
def _workbook_errors(file: File) -> Iterator[None]:
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception:  # openpyxl has no error of its own for a damaged part
        raise UserError(f"{file.name} is not a readable XLSX workbook.") from None
