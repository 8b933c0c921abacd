"""CSV, XLSX or JSON records, with a row for each output or a column for each system."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from evalplatform.core.errors import Cure
from evalplatform.files.file import File
from evalplatform.files.notations import is_json
from evalplatform.files.roles import ColumnsError
from evalplatform.files.sheets import is_named_csv
from evalplatform.files.tables import Table, column_name
from generation.outputs.columns import (
    OUTPUTS_ROLES,
    REFERENCE_NAMES,
    OutputsColumns,
    match_columns,
    open_sheets,
)
from generation.outputs.footers import count_rows_above_footer
from generation.outputs.formats.interface import OutputRow
from generation.outputs.options import Reading
from generation.outputs.steps import parse_step_lists


def is_mine(file: File) -> bool:
    if file.is_zip or is_json(file) or is_named_csv(file):
        return True
    # Excel's "Unicode text" is a table in a .txt file, which only its header gives away.
    for line in file.text[:4096].splitlines()[:5]:
        names = {column_name(cell) for cell in re.split("[\t,;]", line)}
        if len(names & OUTPUTS_ROLES.known_names) > 1:
            return True
    return False


def read(files: Mapping[int, File], reading: Reading, notes: list[str]) -> Iterator[OutputRow]:
    for number, file in files.items():
        for table in open_sheets(file, reading, notes):
            columns = match_columns(table, reading)
            _require_columns(table, columns)
            for line, values in _outputs(table, columns, notes, system=table.sheet or file.stem):
                place, source = f"{table.name}, line {line}", f"{table.name} (file {number})"
                yield OutputRow(place, source, values)


def _require_columns(table: Table, columns: OutputsColumns) -> None:
    if columns.of_systems:
        return
    if "output" not in columns.by_role:
        raise ColumnsError(
            f"{table.name} has the columns {table.list_titles(table.columns)}. "
            "Say which holds the outputs",
            Cure("reading", "columns", "output"),
            ", or which are systems",
            Cure("reading", "system_columns"),
            ".",
        )
    if "system" in columns.by_role and not {"item", "input"} & columns.by_role.keys():
        raise ColumnsError(f"{table.name} needs an item or an input column to line systems up.")


def _outputs(
    table: Table, columns: OutputsColumns, notes: list[str], *, system: str
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Give each output's line and values. `system` wrote those that the table credits to none."""
    by_role, of_systems = columns
    explained = {*by_role.values(), *of_systems, *OUTPUTS_ROLES.names}
    others = [column for column in table.columns if column not in explained]
    reference = next((name for name in REFERENCE_NAMES if name in others), None)
    row_count = len(table.lines)
    if table.has_header:  # JSON has no footer, and its lists are lists already
        output_columns = of_systems or [by_role["output"]]
        row_count = count_rows_above_footer(
            table, notes, input_column=by_role.get("input"), output_columns=output_columns
        )
        for column in filter(None, {*output_columns, reference}):
            cells = table.columns[column]
            table.columns[column] = parse_step_lists(cells, source=table.name, lines=table.lines)

    row_is_item = "item" not in by_role and (bool(of_systems) or "input" not in by_role)
    for row, line in enumerate(table.lines[:row_count]):
        values = {"system": system, "input": ""}
        values |= {column: table.columns[column][row] for column in others}
        values |= {role: table.columns[column][row] for role, column in by_role.items()}
        if reference:
            values["references"] = values.pop(reference)
        if row_is_item:
            values["item"] = str(row + 1)
        if not of_systems:
            yield line, values
        for column in of_systems:
            own_values = {"system": table.title(column), "output": table.columns[column][row]}
            yield line, values | own_values
