"""Which sheets of a file hold outputs, and which of their columns is which."""

import re
from typing import Any, NamedTuple

from evalplatform.files.file import File
from evalplatform.files.roles import (
    COMMENT_NAMES,
    INPUT_TEXT_NAMES,
    OUTPUT_TEXT_NAMES,
    ROW_NUMBER_NAMES,
    Roles,
)
from evalplatform.files.table_reading import read_tables
from evalplatform.files.tables import Table, column_name
from generation.outputs.options import OutputsRole, Reading

# A "text" is the input beside another output, and otherwise the output.
OUTPUTS_ROLES: Roles[OutputsRole] = Roles({
    "item": ("item", "item_id", "id", "input_id", "example_id", "doc_id", *ROW_NUMBER_NAMES),
    "system": ("system", "system_name", "system_id", "model", "model_name", "model_id"),
    "output": (
        "output", "prediction", "decoded", "hypothesis", "generation", "summary", "translation",
        "response", *OUTPUT_TEXT_NAMES,
    ),
    "input": (
        "input", "source", "src", "prompt", "question", "article", "document", "sentence",
        *INPUT_TEXT_NAMES, "title", "text",
    ),
})  # fmt: skip
REFERENCE_NAMES = ["references", "reference", "ref", "target", "gold"] + [
    f"{kind}_{text}"
    for kind in ("reference", "gold", "target")
    for text in ("text", "summary", "translation", "answer")
]
SPACE = re.compile(r"\s")
LETTER = re.compile(r"[^\W\d]")


class OutputsColumns(NamedTuple):
    by_role: dict[OutputsRole, str]
    of_systems: list[str]  # where each system has a column of its own


def open_sheets(file: File, reading: Reading, notes: list[str]) -> list[Table]:
    """Give the file's sheets, less those that plainly hold no outputs."""
    titles = [*reading.columns.values(), *reading.system_columns]
    known_names = OUTPUTS_ROLES.known_names | {column_name(title) for title in titles if title}
    tables = read_tables(file, known_names)

    def merit(table: Table) -> tuple[int, int, int]:
        return len(known_names & table.columns.keys()), len(table.columns), len(table.lines)

    best = max(tables, key=merit)
    # A list of the systems, or of their scores, has a system column too.
    on_any_sheet = {*COMMENT_NAMES, *OUTPUTS_ROLES.names["system"]}
    signs_of_outputs = (known_names | best.columns.keys()) - on_any_sheet
    kept = []
    for table in tables:
        if table is best or signs_of_outputs & table.columns.keys() or _is_shaped_like(table, best):
            kept.append(table)
        else:
            notes.append(f"{table.name} holds no outputs, and is left out.")
    return kept


def match_columns(table: Table, reading: Reading) -> OutputsColumns:
    """Match columns as the person chose, then by their names, and last by what they hold."""
    of_systems = [OUTPUTS_ROLES.find(table, title) for title in reading.system_columns]
    without: dict[OutputsRole, str] = {"system": "", "output": ""} if of_systems else {}
    by_role = OUTPUTS_ROLES.match(table, without | reading.columns, taken=of_systems)
    if "item" not in reading.columns and _item_counts_outputs(table, by_role):
        del by_role["item"]
    if of_systems or "output" in reading.columns:
        return OutputsColumns(by_role, of_systems)
    return _find_outputs(table, by_role)


def _item_counts_outputs(table: Table, by_role: dict[OutputsRole, str]) -> bool:
    """Tell whether the item column only numbers the rows, of which an input has several."""
    if by_role.get("item") not in ROW_NUMBER_NAMES:
        return False
    repeats_inputs = "input" in by_role and not table.is_unique(by_role["input"])
    return ("system" in by_role or repeats_inputs) and table.is_unique(by_role["item"])


def _find_outputs(table: Table, by_role: dict[OutputsRole, str]) -> OutputsColumns:
    """Settle where the outputs are. If that is in doubt, name no column, so that we ask."""
    explained = {*by_role.values(), *REFERENCE_NAMES, *COMMENT_NAMES}
    others = [column for column in table.columns if column not in explained]
    prose = [column for column in others if _mostly_varies(table.columns[column], SPACE)]
    text_is_input = by_role.get("input") == "text" and bool(prose)
    if "output" not in by_role and "text" in table.columns and not text_is_input:
        by_role = {role: column for role, column in by_role.items() if column != "text"}
        by_role["output"] = "text"
    if "system" in by_role:
        return OutputsColumns(by_role, [])
    if "output" in by_role:
        if set(prose) - {by_role["output"]}:  # which may be another system's outputs
            del by_role["output"]
        return OutputsColumns(by_role, [])
    # A column of single words may be a terse system or a fact about the input.
    has_single_words = any(
        _mostly_varies(table.columns[column], LETTER) for column in others if column not in prose
    )
    if "input" in by_role and len(prose) > 1 and not has_single_words:
        return OutputsColumns(by_role, of_systems=prose)
    return OutputsColumns(by_role, [])


def _is_shaped_like(table: Table, outputs: Table) -> bool:
    """Tell whether a sheet has the shape of the outputs, whatever its columns are called."""
    if len(table.columns) == 1:  # with a header or without
        return len(outputs.lines) - len(table.lines) in (0, 1)
    has_prose = any(_mostly_varies(cells, SPACE) for cells in table.columns.values())
    return has_prose and 2 * len(table.lines) >= len(outputs.lines)


def _mostly_varies(cells: list[Any], pattern: re.Pattern[str]) -> bool:
    """Tell whether most cells differ and hold the pattern. Outputs do; a topic or score not."""
    texts = [text for cell in cells if cell and (text := str(cell).strip())]
    return 2 * len({text for text in texts if pattern.search(text)}) > len(texts)
