"""JSON that keeps its ratings in lists inside each record, as Label Studio and SummEval do."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from evalplatform.core.errors import UserError
from evalplatform.files.file import File
from evalplatform.files.tables import Record, Table, as_table, column_name

Row = dict[str, Any]
TASK = "label_studio_task"
RATER_KEYS = ("rater", "rater_id", "annotator", "annotator_id", "worker", "worker_id")


def flatten(file: File, table: Table, notes: list[str]) -> Table:
    """One row a rating if the table nests them; otherwise the table itself."""
    lists = [name for name, cells in table.columns.items() if any(map(_holds_objects, cells))]
    if not lists or "value" in table.columns:
        return table
    label_studio = "data" in table.columns and "annotations" in lists
    left_out: Counter[str] = Counter()

    def records() -> Iterator[Record]:
        for line, *cells in zip(table.lines, *table.columns.values(), strict=True):
            record, row = dict(zip(table.columns, cells, strict=True)), None
            try:
                for row in _task(record, left_out) if label_studio else _listed(record, lists):
                    yield Record(line, row)
            except (AttributeError, KeyError, TypeError):
                raise file.error(line, "the ratings in this record have an unknown form.") from None
            left_out["records with no rating"] += row is None

    flat = as_table(file, table.sheet, records())
    if not flat.lines:
        raise UserError(f"{table.name} has no choices, ratings or numbers in its records.")
    notes += [f"{table.name}: left out {what} ({n:,})." for what, n in left_out.items() if n]
    if not label_studio and any(str(rater).startswith("place ") for rater in flat.columns["rater"]):
        notes.append(f"{table.name} names no raters, so each place in a list is taken as one.")
    return flat


def _holds_objects(cell: Any) -> bool:
    return isinstance(cell, list) and bool(cell) and isinstance(cell[0], dict)


def _plain(record: Row) -> Row:
    return {column_name(k): v for k, v in record.items() if not isinstance(v, list | dict)}


def _task(task: Row, left_out: Counter[str]) -> Iterator[Row]:
    data = {f"input.{name}": value for name, value in _plain(task["data"]).items()}
    for annotation in task["annotations"] or ():
        if annotation.get("was_cancelled"):
            left_out["cancelled annotations"] += 1
            continue
        rater = annotation["completed_by"]
        for result in annotation["result"]:
            kind = result["type"]
            if kind not in ("choices", "rating", "number", "pairwise"):
                left_out[f"results of the type “{kind}”"] += 1
                continue
            value = result["value"]["selected" if kind == "pairwise" else kind]
            yield data | {
                TASK: task["id"],
                "rater": rater["id"] if isinstance(rater, dict) else rater,
                "criterion": result["from_name"],
                "value": " + ".join(sorted(value)) if isinstance(value, list) else value,
                "seconds": annotation.get("lead_time"),
            }


def _listed(record: Row, lists: list[str]) -> Iterator[Row]:
    plain = _plain({name: cell for name, cell in record.items() if name not in lists})
    for name in lists:
        # Two panels, such as experts and a crowd, must not be averaged together.
        panel = f"{name.removesuffix('_annotations')}_" if len(lists) > 1 else ""
        for place, entry in enumerate(record[name] or (), 1):
            answers = _plain(entry)
            named = [answers.pop(key) for key in RATER_KEYS if key in answers]
            rater = named[0] if named else f"place {panel}{place}"
            if {"criterion", "value"} <= answers.keys():
                answers = {answers["criterion"]: answers["value"]}
            for criterion, value in answers.items():
                yield plain | {"rater": rater, "criterion": f"{panel}{criterion}", "value": value}
