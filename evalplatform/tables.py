"""The one table reader: CSV with any usual separator, XLSX, JSON lines and JSON arrays."""

import csv
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from evalplatform.errors import UserError
from evalplatform.files import MAX_BYTES, File

HEADER_WITHIN = 30
csv.field_size_limit(MAX_BYTES)

Rows = Iterator[tuple[int, list[str]]]


class Record(NamedTuple):
    line: int
    values: dict[str, Any]


class NoHeaderError(UserError):
    """The file is not a table with the wanted columns, though it may be a plain list."""


def read_records(
    file: File, required: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Iterator[Record]:
    """The rows that are not empty, keyed by lower_case column names.

    The header is the first row that holds every required column, which settles the separator
    and skips any title. `aliases` maps other spellings to our names. Cells of CSV and XLSX are
    stripped strings; JSON values keep their types.
    """
    aliases = aliases or {}
    if re.match(r'\s*(\[\s*)?\{\s*"', "" if is_workbook(file) else file.text):
        return _json_records(file, required, aliases)
    for rows in _sheets(file) if is_workbook(file) else _separated(file):
        for line, cells in islice(rows, HEADER_WITHIN):
            header = _names(cells, aliases)
            if set(required) <= set(header):
                return _records(file, line, header, rows)
    raise NoHeaderError(f"{file.name} needs a header row with: {', '.join(required)}.")


def is_workbook(file: File) -> bool:
    return file.content.startswith(b"PK\x03\x04")


def _names(cells: Sequence[str], aliases: Mapping[str, str]) -> list[str]:
    names = [re.sub(r"[\s_-]+", "_", cell.strip().casefold()) for cell in cells]
    for index, name in enumerate(names):
        if name in aliases and aliases[name] not in names:
            names[index] = aliases[name]
    return names


def _records(file: File, header_line: int, header: list[str], rows: Rows) -> Iterator[Record]:
    for name, count in Counter(header).items():
        if name and count > 1:
            raise file.error(header_line, f"the column “{name}” appears twice.")
    width = max(index for index, name in enumerate(header, 1) if name)
    for line, cells in rows:
        if any(cells[width:]):
            raise file.error(
                line, "more cells than the header has. Quote any text that holds the separator."
            )
        cells += [""] * (len(header) - len(cells))
        yield Record(line, {name: cell for name, cell in zip(header, cells, strict=False) if name})


def _separated(file: File) -> Iterator[Rows]:
    """The file's rows under each separator, the one that its first lines use most first."""
    start = file.text[:4096]
    for separator in sorted(",;\t|", key=start.count, reverse=True):
        yield _csv_rows(file, separator)


def _csv_rows(file: File, separator: str) -> Rows:
    reader = csv.reader(
        io.StringIO(file.text, newline=""), delimiter=separator, skipinitialspace=True
    )
    line = 1
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield line, cells
        line = reader.line_num + 1


def _sheets(file: File) -> Iterator[Rows]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > 4 * MAX_BYTES:
                raise UserError(f"{file.name} unpacks to more than {MAX_BYTES >> 18} MiB.")
        book = load_workbook(io.BytesIO(file.content), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError):
        raise UserError(f"{file.name} is not a readable XLSX workbook.") from None
    for sheet in book.worksheets:
        rows = (
            ["" if cell is None else str(cell).strip() for cell in row]
            for row in sheet.iter_rows(values_only=True)
        )
        yield ((line, cells) for line, cells in enumerate(rows, 1) if any(cells))


def _json_records(
    file: File, required: Sequence[str], aliases: Mapping[str, str]
) -> Iterator[Record]:
    decoder, text = json.JSONDecoder(), file.text
    between = re.compile(r"[^\s,\[\]]")
    position, line = 0, 1
    while found := between.search(text, position):
        line += text.count("\n", position, found.start())
        try:
            value, position = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError):
            raise file.error(line, "this is not valid JSON.") from None
        if not isinstance(value, dict):
            raise file.error(line, "expected a JSON object.")
        values = dict(zip(_names(list(value), aliases), value.values(), strict=True))
        if missing := [name for name in required if name not in values]:
            raise file.error(line, f"“{missing[0]}” is missing.")
        yield Record(line, values)
        line += text.count("\n", found.start(), position)
