"""The one table reader: CSV with any usual separator, XLSX, JSON lines and JSON arrays."""

import csv
import io
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

from evalplatform.errors import UserError
from evalplatform.files import MAX_BYTES, File

HEADER_WITHIN = 30
MAX_CELLS = 50_000_000
csv.field_size_limit(MAX_BYTES)

Rows = Iterator[tuple[int, list[str]]]


class Record(NamedTuple):
    line: int
    values: dict[str, Any]


@dataclass(frozen=True)
class Table:
    """A whole file or sheet, by column."""

    file: str
    sheet: str  # named only where the workbook has several
    lines: list[int]
    columns: dict[str, list[Any]]
    titles: dict[str, str] = field(default_factory=dict)  # the columns' names as they were typed

    @property
    def name(self) -> str:
        return f"{self.file}, sheet “{self.sheet}”" if self.sheet else self.file


class NoHeaderError(UserError):
    """The file is not a table with the wanted columns, though it may be a plain list."""


class OpenQuoteError(UserError):
    """The rest of the file would vanish into one cell."""


def read_records(
    file: File, required: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Iterator[Record]:
    """The rows that are not empty, keyed by lower_case column names.

    The header is the first row that holds every required column, which settles the separator
    and skips any title. `aliases` maps other spellings to our names. Cells of CSV and XLSX are
    stripped strings; JSON values keep their types.
    """
    aliases = aliases or {}
    if is_json(file):
        return _json_records(file, required, aliases)
    for rows in chain.from_iterable(_readings(file).values()):
        for line, cells in _head(rows()):
            header = _names(cells, aliases)
            if set(required) <= set(header):
                return _records(file, line, header, rows())
    raise NoHeaderError(f"{file.name} needs a header row with: {', '.join(required)}.")


def read_tables(file: File, known: Collection[str] = (), limit: int | None = None) -> list[Table]:
    """Every sheet that has rows, for when no column is sure to be there. At most `limit` rows each.

    The header is the row with the most `known` names or, failing that, the first full row.
    """
    if is_json(file):
        return [_table(file, "", islice(_json_records(file, (), {}), limit))]
    tables = []
    for sheet, readings in _readings(file).items():
        headers = [(*found, rows) for rows in readings if (found := _header(rows(), known))]
        if headers:
            _, line, titles, rows = max(headers, key=lambda header: header[0])
            names = _names(titles, {})
            tables.append(_table(file, sheet, islice(_records(file, line, names, rows()), limit)))
            tables[-1].titles.update(zip(names, titles, strict=True))
    if not any(table.lines for table in tables):
        raise NoHeaderError(f"{file.name} needs a header row and at least one row under it.")
    return [table for table in tables if table.lines]


def is_workbook(file: File) -> bool:
    return file.content.startswith(b"PK\x03\x04")


@lru_cache(maxsize=1024)
def column_name(title: str) -> str:
    """The form in which column names are compared: “Rater ID ” is rater_id."""
    return re.sub(r"[\s_-]+", "_", title.strip().casefold())


def is_json(file: File) -> bool:
    named = re.search(r"(?i)\.jsonl?(\.gz)?$", file.name)
    return not is_workbook(file) and bool(named or re.match(r'\s*(\[\s*)?\{\s*"', file.text))


def _names(cells: Iterable[str], aliases: Mapping[str, str]) -> list[str]:
    names = [column_name(cell) for cell in cells]
    for index, name in enumerate(names):
        if name in aliases and aliases[name] not in names:
            names[index] = aliases[name]
    return names


def _head(rows: Rows) -> Rows:
    with suppress(OpenQuoteError):  # under the wrong separator, or in a plain list
        yield from islice(rows, HEADER_WITHIN)


def _header(rows: Rows, known: Collection[str]) -> tuple[tuple[int, int], int, list[str]] | None:
    """How good the best header is, its line and its cells."""
    head = list(_head(rows))
    widths = [sum(map(bool, names)) for _, names in head]
    if not head:
        return None
    usual = Counter(reversed(widths)).most_common(1)[0][0]
    merits = [
        (len(set(_names(names, {})).intersection(known)) * (width > 1), min(width, usual))
        for (_, names), width in zip(head, widths, strict=True)
    ]
    return max(merits), *head[merits.index(max(merits))]


def _table(file: File, sheet: str, records: Iterable[Record]) -> Table:
    table = Table(file.name, sheet, [], {})
    texts: dict[str, str] = {}  # most cells repeat, and one copy of each saves most of the memory
    for count, (line, values) in enumerate(records):
        if values.keys() != table.columns.keys():
            table.columns.update({n: [""] * count for n in values if n not in table.columns})
        if count * len(table.columns) > MAX_CELLS:
            raise UserError(f"{file.name} has more than {MAX_CELLS:,} cells. Split it.")
        table.lines.append(line)
        for name, column in table.columns.items():
            cell = values.get(name, "")
            column.append(texts.setdefault(cell, cell) if isinstance(cell, str) else cell)
    return table


def _records(file: File, header_line: int, header: list[str], rows: Rows) -> Iterator[Record]:
    for name, count in Counter(header).items():
        if name and count > 1:
            raise file.error(header_line, f"the column “{name}” appears twice.")
    width = max(index for index, name in enumerate(header, 1) if name)
    for line, cells in rows:
        if line <= header_line:
            continue
        if any(cells[width:]):
            raise file.error(
                line, "more cells than the header has. Quote any text that holds the separator."
            )
        values = dict(zip(header, cells + [""] * (len(header) - len(cells)), strict=False))
        values.pop("", None)
        yield Record(line, values)


def _readings(file: File) -> dict[str, list[Callable[[], Rows]]]:
    """The ways to read each sheet. Text has one for each separator, the most used first."""
    if not is_workbook(file):
        separators = sorted(",;\t|", key=file.text[:4096].count, reverse=True)
        return {"": [partial(_csv_rows, file, separator) for separator in separators]}
    from openpyxl import load_workbook

    with _workbook_errors(file):
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > 4 * MAX_BYTES:
                raise UserError(f"{file.name} unpacks to more than {MAX_BYTES >> 18} MiB.")
        sheets = load_workbook(io.BytesIO(file.content), read_only=True, data_only=True).worksheets
    return {
        sheet.title if len(sheets) > 1 else "": [partial(_sheet_rows, file, sheet)]
        for sheet in sheets
    }


def _csv_rows(file: File, separator: str) -> Rows:
    lines = (found[0] for found in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", file.text))
    # No text holds a NUL, so a cell that ends in this one has swallowed the end of the file.
    reader = csv.reader(chain(lines, ["\0"]), delimiter=separator, skipinitialspace=True)
    line = 1
    for row in reader:
        if row and row[-1].endswith("\0"):
            if row != ["\0"]:
                raise OpenQuoteError(f"{file.name}, line {line}: a quotation mark is not closed.")
            return
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield line, cells
        line = reader.line_num + 1


def _sheet_rows(file: File, sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some programs declare too few rows, and openpyxl would stop there
    with _workbook_errors(file):
        for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
            cells = ["" if cell is None else str(cell).strip() for cell in row]
            if any(cells):
                yield line, cells


@contextmanager
def _workbook_errors(file: File) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError, ValueError):
        raise UserError(f"{file.name} is not a readable XLSX workbook.") from None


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
        values = dict(zip(_names(value, aliases), value.values(), strict=True))
        if missing := [name for name in required if name not in values]:
            raise file.error(line, f"“{missing[0]}” is missing.")
        yield Record(line, values)
        line += text.count("\n", found.start(), position)
