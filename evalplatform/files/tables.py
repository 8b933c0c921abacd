"""The one table reader. It finds the header of CSV and XLSX, and takes JSON's keys for one."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from evalplatform.core.errors import UserError, listed, quoted
from evalplatform.core.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from evalplatform.files.file import File
from evalplatform.files.notations import json_objects
from evalplatform.files.sheets import OpenQuoteError, Rows, sheets

HEADER_WITHIN = 30
# Column names that outputs files and ratings files have in common.
NOTES = {"note", "notes", "comment", "comments", "remark", "remarks"}
ROW_NUMBERS = "# no."
SOURCE_NAMES = " ".join(
    f"{kind}_{text}"
    for kind in ("input", "source", "original")
    for text in ("text", "sentence", "document", "article")
)
OUTPUT_NAMES = " ".join(
    f"{kind}_{text}"
    for kind in ("output", "generated", "predicted", "system", "model")
    for text in ("text", "output", "summary", "translation", "response", "answer", "sentence")
)

Row = TypeVar("Row")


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

    def find(self, title: str, prefixes: Sequence[str] = ()) -> str:
        """The name of a column that a person asked for."""
        for prefix in ("", *prefixes):
            if (name := prefix + column_name(title)) in self.columns:
                return name
        raise ColumnsError(
            f"{self.name} has no column {quoted(title)}. It has: {self.listed(self.columns)}."
        )

    def is_unique(self, name: str) -> bool:
        return len({str(cell).strip() for cell in self.columns[name]}) == len(self.lines)

    def title(self, name: str) -> str:
        return self.titles.get(name, name)

    def listed(self, names: Iterable[str]) -> str:
        return listed([*map(self.title, names)], 20)


class NoHeaderError(UserError):
    """The file is not a table with the wanted columns, though it may be a plain list."""


class ColumnsError(UserError):
    """The file is a table, and saying which column is which may make it readable."""


def read_records(
    file: File, required: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Iterator[Record]:
    """The rows that are not empty, keyed by lower_case column names.

    The header is the first row that holds every required column, which settles the separator
    and skips any title. `aliases` maps other spellings to our names, and earlier ones win.
    Cells of CSV and XLSX are strings, as written; JSON values keep their types.
    """
    aliases = aliases or {}
    if is_json(file):
        return _json_records(file, required, aliases)
    for readings in sheets(file).values():
        for rows in readings:
            for line, cells in _head(rows()):
                header = _names(cells, aliases)
                if set(required) <= set(header):
                    # One column has no separator, so its commas are text.
                    chosen = readings[-1] if len(header) == 1 else rows
                    return _records(file, line, header, chosen(line))
    raise NoHeaderError(f"{file.name} needs a header row with: {', '.join(required)}.")


def read_tables(
    file: File, known: Collection[str] = (), limit: int | None = None, *, as_written: bool = False
) -> list[Table]:
    """Every sheet that has rows, for when no column is sure to be there. At most `limit` rows each.

    The header is the row with the most `known` names or, failing that, the first full row.
    With `as_written`, cells keep their white space, and a key that a JSON record lacks is None.
    """
    if is_json(file):
        records = islice(_json_records(file, (), {}), limit)
        return [as_table(file, "", records, absent=None if as_written else "")]
    tables = []
    for sheet, readings in sheets(file).items():
        headers = [(*found, rows) for rows in readings if (found := _header(rows(), known))]
        if headers:
            _, line, titles, rows = max(headers, key=lambda header: header[0])
            body = rows(line if as_written else None)
            if sheet and sum(map(bool, titles)) == 1 and column_name("".join(titles)) not in known:
                # Notes beside the data, whose rows need not be of one width.
                titles = ["".join(titles)]
                body = ((number, [" ".join(filter(None, cells))]) for number, cells in body)
            names = _names(titles, {})
            tables.append(as_table(file, sheet, islice(_records(file, line, names, body), limit)))
            tables[-1].titles.update(zip(names, titles, strict=True))
    if not any(table.lines for table in tables):
        raise NoHeaderError(f"{file.name} needs a header row and at least one row under it.")
    return [table for table in tables if table.lines]


@lru_cache(maxsize=1024)
def column_name(title: str) -> str:
    """The form in which column names are compared: “Rater ID ” is rater_id."""
    return re.sub(r"[\s_-]+", "_", title.strip().casefold())


def is_json(file: File) -> bool:
    named = re.search(r"(?i)\.jsonl?(\.gz)?$", file.name)
    return not file.is_zip and bool(named or re.match(r'\s*+(\[\s*+)?\{\s*+"', file.text))


def is_named_csv(file: File) -> bool:
    return bool(re.search(r"(?i)\.[ct]sv(\.gz)?$", file.name))


def _names(cells: Iterable[str], aliases: Mapping[str, str]) -> list[str]:
    names = [column_name(cell) for cell in cells]
    for alias, name in aliases.items():
        if alias in names and name not in names:
            names[names.index(alias)] = name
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


def as_table(file: File, sheet: str, records: Iterable[Record], absent: str | None = "") -> Table:
    table = Table(file.name, sheet, [], {})
    texts: dict[str, str] = {}  # most cells repeat, and one copy of each saves most of the memory
    for count, (line, values) in enumerate(records):
        if values.keys() != table.columns.keys():
            table.columns.update({name: [] for name in values if name not in table.columns})
            if len(table.columns) > MAX_COLUMNS:
                raise file.too_many(MAX_COLUMNS, "columns")
        if (count + 1) * len(table.columns) > MAX_CELLS:
            raise file.too_many(MAX_CELLS, "cells")
        table.lines.append(line)
        for name, column in table.columns.items():
            if not column:
                column += [absent] * count
            cell = values.get(name, absent)
            column.append(texts.setdefault(cell, cell) if isinstance(cell, str) else cell)
    return table


def _records(file: File, header_line: int, header: list[str], rows: Rows) -> Iterator[Record]:
    _check_header(file, header_line, header)
    width = max(index for index, name in enumerate(header, 1) if name)
    for line, cells in _counted(file, (row for row in rows if row[0] > header_line)):
        if any(map(str.strip, cells[width:])):
            raise file.error(
                line, "more cells than the header has. Quote any text that holds the separator."
            )
        values = dict(zip(header, cells + [""] * (width - len(cells)), strict=False))
        values.pop("", None)
        yield Record(line, values)


def _json_records(
    file: File, required: Sequence[str], aliases: Mapping[str, str]
) -> Iterator[Record]:
    keys: list[str] = []
    names: list[str] = []
    for line, value in _counted(file, json_objects(file)):
        if list(value) != keys:
            keys, names = list(value), _names(value, aliases)
            _check_header(file, line, names)
        values = dict(zip(names, value.values(), strict=True))
        values.pop("", None)
        if missing := [name for name in required if name not in values]:
            raise file.error(line, f"“{missing[0]}” is missing.")
        yield Record(line, values)


def _check_header(file: File, line: int, names: list[str]) -> None:
    if any(names[MAX_COLUMNS:]):
        raise file.too_many(MAX_COLUMNS, "columns")
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise file.error(line, f"the column {quoted(twice[0])} appears twice.")


def _counted(file: File, rows: Iterator[Row]) -> Iterator[Row]:
    yield from islice(rows, MAX_ROWS)
    if next(rows, None):
        raise file.too_many(MAX_ROWS, "rows")
