"""Matching a file's columns to their roles by name, and previewing a file. Light to import."""

from collections.abc import Collection
from dataclasses import dataclass

from annotation.ratings.nested import flatten
from annotation.ratings.options import Options, Role
from evalplatform.files import File
from evalplatform.tables import Table, column_name, read_tables

# Earlier names win.
NAMES: dict[Role, str] = {
    "item": "item item_id itemid input_id doc_id document_id example_id sample_id segment_id "
    "seg_id sentence_id source_id question_id prompt_id task_id id",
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
    "input": "input source prompt dialogue article context",
    "text": "text output summary decoded hypothesis translation generation candidate response",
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
    """The sheets that look like the one with the most known columns."""
    named = [*options.columns.values(), *options.rater_columns, *options.criterion_columns]
    known = {*" ".join(NAMES.values()).split(), *map(column_name, filter(None, named))}
    tables = read_tables(file, known, limit)
    notes += file.notes
    best = max(tables, key=lambda table: len(known.intersection(table.columns)))
    kept = []
    for table in tables:
        if table.columns.keys() == best.columns.keys():
            kept.append(flatten(file, table, notes))
        else:
            notes.append(
                f"{table.name} has other columns: its {len(table.lines):,} rows are not read."
            )
    return kept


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
    return roles | chosen


def find(table: Table, title: str) -> str:
    return table.find(title, ("input.", "answer."))  # Mechanical Turk's prefixes


def _first(names: str, columns: Collection[str]) -> str | None:
    spellings = (prefix + name for name in names.split() for prefix in ("", "input."))
    return next((name for name in spellings if name in columns), None)
