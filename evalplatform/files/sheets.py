"""Rows of cells, from CSV with any usual separator and from XLSX."""

import csv
import io
import re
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
from evalplatform.files.spacing import (
    TypedCell,
    as_written,
    find_cells,
    had_spaces_skipped,
    has_spaces,
)

csv.field_size_limit(MAX_TEXT)
# openpyxl's warnings are about styles and drawings, which we do not read.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")

LONG_CELL = f"a cell has at most {MAX_TEXT:,} characters."

SheetRows = Iterator[tuple[int, list[str]]]  # those that are not empty, each with its line


class SheetReader(Protocol):
    def __call__(self, header_line: int | None = None) -> SheetRows:
        """Give the rows. Cells are stripped, but those below a given header are as written."""


class OpenQuoteError(UserError):
    """The rest of the file would vanish into one cell."""


def is_named_csv(file: File) -> bool:
    return bool(re.search(r"(?i)\.[ct]sv(\.gz)?$", file.name))


def sheet_readers(file: File) -> dict[str, list[SheetReader]]:
    """Give the ways to read each sheet. Text has one for each separator, the most used first."""
    if not file.is_zip:
        separators = sorted(",;\t|", key=file.text[:4096].count, reverse=True)
        return {"": [partial(_csv_rows, file, separator) for separator in separators]}
    from openpyxl import load_workbook

    with _workbook_errors(file):
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            check_unpacked(file.name, sum(entry.file_size for entry in archive.infolist()))
        workbook = load_workbook(io.BytesIO(file.content), read_only=True, data_only=True)
        sheets = workbook.worksheets
    return {
        sheet.title if len(sheets) > 1 else "": [partial(_workbook_rows, file, sheet)]
        for sheet in sheets
    }


def _csv_rows(file: File, separator: str, header_line: int | None = None) -> SheetRows:
    if header_line:
        yield from _written_csv_rows(file, separator, header_line)
        return
    for line, _, row in _parsed_rows(file, separator):
        if any(cells := [cell.strip() for cell in row]):
            yield line, cells


def _written_csv_rows(file: File, separator: str, header_line: int) -> SheetRows:
    """Give the rows below the header, whose spacing shows whether spaces are text or layout."""
    lines = file.raw_lines()
    header: list[TypedCell] = []
    is_header_spaced = False
    for line, line_count, texts in _parsed_rows(file, separator):
        row = "".join(islice(lines, line_count))
        if line == header_line:
            header = find_cells(row, separator, texts)
            is_header_spaced = has_spaces(header)
        elif line > header_line and any(map(str.strip, texts)):
            # Most rows have no space for the parser to skip, and looking for it is slow.
            if is_header_spaced or had_spaces_skipped(row, separator, texts):
                texts = as_written(find_cells(row, separator, texts), header)
            yield line, texts


def _parsed_rows(file: File, separator: str) -> Iterator[tuple[int, int, list[str]]]:
    """Give every row with its first line and its number of lines."""
    # No text holds a NUL, so a cell that ends in this one has swallowed the end of the file.
    lines = chain(file.raw_lines(), ["\0"])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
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


def _workbook_rows(file: File, sheet: Any, header_line: int | None = None) -> SheetRows:
    sheet.reset_dimensions()  # some programs declare too few rows, and openpyxl would stop there
    cell_count = 0
    with _workbook_errors(file):
        for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
            # Empty rows and cells cost time too, and take no room in the file.
            if line > MAX_ROWS:
                raise file.too_many(MAX_ROWS, "rows")
            cell_count += len(row)
            if cell_count > MAX_CELLS:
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
