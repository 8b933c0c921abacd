"""The report for programs and spreadsheets: JSON, CSV and XLSX."""

import io
import json
from collections.abc import Iterator
from typing import Any

from annotation.ratings.coding import export_table
from annotation.reports.rendering.cells import Number, Table
from annotation.reports.rendering.tables import all_tables
from annotation.reports.report import Report
from annotation.reports.wording.phrases import headline
from evalplatform.files.csv_writing import csv_lines


def render_json(report: Report) -> str:
    def fields(part: Any) -> dict[str, Any]:
        return {name: v for name, v in vars(part).items() if name != "why" or v is not None}

    public = {name: v for name, v in vars(report).items() if name not in ("settings", "source")}
    return json.dumps(public, default=fields, ensure_ascii=False, allow_nan=False) + "\n"


def render_ratings(report: Report) -> str:
    table = export_table(report.source)
    return "".join(csv_lines(list(table.columns), table.itertuples(index=False, name=None)))


def render_csv(report: Report) -> str:
    """One figure a row, unrounded."""

    def figures(table: Table) -> Iterator[list[object]]:
        # A row is named by the texts that come before its first number.
        named = max(table.numeric.index(True) if any(table.numeric) else 0, 1)
        for row in table.rows:
            name = " / ".join(c if isinstance(c, str) else str(c.value) for c in row[:named])
            for column, cell in zip(table.header[named:], row[named:], strict=True):
                figure: list[object] = [cell, None, None, None]
                if isinstance(cell, Number):
                    figure = [cell.value, cell.low, cell.high, cell.why]
                yield [table.criterion, table.title, name, column, *figure]

    header = ["criterion", "table", "row", "column", "value", "low", "high", "why"]
    tables = [table for table in all_tables(report) if table.kind != "disputes"]
    return "".join(csv_lines(header, (row for table in tables for row in figures(table))))


def render_xlsx(report: Report) -> bytes:
    """A sheet for each kind of table."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.styles import Font

    book, bold = Workbook(write_only=True), Font(bold=True)
    sheets: dict[str, Any] = {}

    def add(name: str, row: list[tuple[Any, str]], strong: bool = False) -> None:
        if name not in sheets:
            sheets[name] = book.create_sheet(name.capitalize())
            for letter in "ABCDEFGHIJKLMNOP":
                sheets[name].column_dimensions[letter].width = 18
        cells = []
        for value, number_format in row:
            if isinstance(value, str):
                cell = WriteOnlyCell(sheets[name], ILLEGAL_CHARACTERS_RE.sub(" ", value))
                cell.data_type = "s"  # or "=1+1" would be a formula
            else:
                cell = WriteOnlyCell(sheets[name], value)
                cell.number_format = number_format
            if strong:
                cell.font = bold
            cells.append(cell)
        sheets[name].append(cells)

    add("summary", [(report.title, "")], strong=True)
    warnings = [warning.message for warning in report.warnings]
    facts = [f"{label}: {text}" for label, text in report.about.items()]
    for line in (
        headline(report),
        *report.summary,
        *warnings,
        *report.notes,
        *facts,
        report.signature,
    ):
        add("summary", [(line, "")])
    for table in all_tables(report):
        header, *rows = _spread(table)
        add(table.kind, [(table.caption, "")], strong=True)
        add(table.kind, header, strong=True)
        rows += [[(table.note, "")], []]
        for row in rows:
            add(table.kind, row)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def _spread(table: Table) -> Iterator[list[tuple[Any, str]]]:
    """The header and rows as values with number formats, an interval's ends in their own cells."""
    formats = {"count": "0", "share": "0.0%", "points": "0.0%", "time": "0.0"}
    ranged = [
        any(isinstance(cell, Number) and cell.interval for cell in column)
        for column in zip(*table.rows, strict=True)
    ]
    yield [
        (name, "")
        for title, ends in zip(table.header, ranged, strict=True)
        for name in (title, "low", "high")[: 3 if ends else 1]
    ]
    for row in table.rows:
        cells: list[tuple[Any, str]] = []
        for cell, ends in zip(row, ranged, strict=True):
            if isinstance(cell, str):
                cells.append((cell, ""))
            else:
                values = (cell.value, cell.low, cell.high)[: 3 if ends else 1]
                cells += [(value, formats.get(cell.style, "0.000")) for value in values]
        yield cells
