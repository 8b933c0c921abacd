"""Matching a file's columns to their roles by name, and previewing a file. Light to import."""

from collections.abc import Collection
from dataclasses import dataclass

from annotation.ratings.nested import flatten
from annotation.ratings.options import Options, Role
from evalplatform.core.errors import UserError, listed
from evalplatform.files.file import File
from evalplatform.files.tables import (
    NOTES,
    OUTPUT_NAMES,
    ROW_NUMBERS,
    SOURCE_NAMES,
    Table,
    column_name,
    read_tables,
)

# Earlier names win.
NAMES: dict[Role, str] = {
    "item": "item item_id itemid input_id doc_id document_id example_id sample_id segment_id "
    f"seg_id sentence_id source_id question_id prompt_id task_id id {ROW_NUMBERS}",
    "system": "system system_id system_name model model_id model_name model_type method",
    "unit": "unit",
    "rater": "rater rater_id raterid annotator annotator_id workerid worker_id worker judge "
    "judge_id coder evaluator participant participant_id prolific_pid user_id user",
    "criterion": "criterion criteria aspect dimension",
    "value": "value rating score label judgement judgment grade winner preference choice",
    "system_a": "system_a model_a",
    "system_b": "system_b model_b",
    "status": "status assignmentstatus",
    "shown": "shown",
    "screen": "screen",
    "seconds": "seconds worktimeinseconds lead_time",
    "input": f"input source prompt dialogue article context {SOURCE_NAMES}",
    "text": "text output summary decoded hypothesis translation generation candidate response "
    + OUTPUT_NAMES,
    "simulated": "simulated",
}
ROLES = list(NAMES)
PREVIEW_ROWS = 8


@dataclass(frozen=True)
class Preview:
    name: str
    columns: list[str]
    rows: list[list[str]]
    roles: dict[Role, str]  # as matched by name: a start for `Options.columns`


def preview(file: File) -> Preview:
    """The file's columns and first rows, as `read_ratings` will see them."""
    table = open_tables(file, Options(), [], PREVIEW_ROWS)[0]
    rows = [
        ["" if cell is None else str(cell) for cell in row]
        for row in zip(*table.columns.values(), strict=True)
    ]
    roles = match_roles(table, Options())
    return Preview(table.name, list(table.columns), rows[:PREVIEW_ROWS], roles)


def open_tables(
    file: File, options: Options, notes: list[str], limit: int | None = None
) -> list[Table]:
    """The sheets that have the columns of the one most like ratings."""
    named = [*options.columns.values(), *options.rater_columns, *options.criterion_columns]
    known = {*" ".join(NAMES.values()).split(), *map(column_name, filter(None, named))}
    tables = read_tables(file, known, limit)
    notes += file.notes

    def merit(table: Table) -> tuple[int, bool, int]:
        asked = sum(column_name(name) in table.columns for name in named)
        return asked, len(tables) > 1 and _is_rated(table), len(known.intersection(table.columns))

    best = max(tables, key=merit)
    kept = []
    for table in tables:
        differing = sorted((table.columns.keys() ^ best.columns.keys()) - NOTES)
        if not differing:
            kept.append(flatten(file, table, notes))
        elif limit is None and _is_like(table, best):
            titles = [table.titles.get(name) or best.title(name) for name in differing]
            raise UserError(
                f"{table.name} looks like ratings, but differs from the sheet “{best.sheet}” in "
                f"the columns {listed(titles)}. Give both the same columns, or remove one."
            )
        else:
            notes.append(
                f"{table.name} has other columns: its {len(table.lines):,} rows are not read."
            )
    return kept


def _is_rated(table: Table) -> bool:
    """Not so a list of the inputs, or of the systems' means."""
    roles = match_roles(table, Options())
    free = (cells for name, cells in table.columns.items() if name not in roles.values())
    numbers = (2 * sum(str(cell)[:1].isdigit() for cell in cells) > len(cells) for cells in free)
    about_inputs = bool(roles.keys() & {"item", "input", "text"})
    return about_inputs and bool(roles.keys() & {"value", "rater"} or any(numbers))


def _is_like(table: Table, best: Table) -> bool:
    shared = len(table.columns.keys() & best.columns.keys())
    return shared == len(best.columns) or (2 * shared >= len(best.columns) and _is_rated(table))


def match_roles(table: Table, options: Options) -> dict[Role, str]:
    chosen = {role: find(table, name) for role, name in options.columns.items() if name}
    wide = [*options.rater_columns, *options.criterion_columns, *options.metric_columns]
    free = set(table.columns) - {*chosen.values(), *(find(table, name) for name in wide)}
    roles: dict[Role, str] = {}
    if not _first(NAMES["input"], free) and _first(NAMES["text"], free - {"text"}):
        roles |= {"input": "text"} if "text" in free else {}  # beside a summary, it is the source
    for role, names in NAMES.items():
        if role not in options.columns and (name := _first(names, free - set(roles.values()))):
            roles[role] = name
    if roles.get("item") in ROW_NUMBERS.split():
        # Raters may have had the rows in different orders, so a text names an input more safely.
        named = "input" in roles or ("text" in roles and "system" not in roles)
        long = roles.keys() & {"system", "rater", "criterion"}
        if named or (long and table.is_unique(roles["item"])):
            del roles["item"]
    return roles | chosen


def find(table: Table, title: str) -> str:
    return table.find(title, ("input.", "answer."))  # Mechanical Turk's prefixes


def _first(names: str, columns: Collection[str]) -> str | None:
    spellings = (prefix + name for name in names.split() for prefix in ("", "input."))
    return next((name for name in spellings if name in columns), None)
