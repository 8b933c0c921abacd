"""What formats share whose JSON keeps its ratings in lists inside each record."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from annotation.ratings.formats.interface import RatingsFile
from evalplatform.core.errors import UserError
from evalplatform.files.tables import Record, Table, as_table, column_name

JsonObject = dict[str, Any]
# It gives a row for each rating in a record, and counts what it leaves out by its description.
RecordReader = Callable[[JsonObject, Counter[str]], Iterable[JsonObject]]


def list_columns(source: RatingsFile) -> list[str]:
    """Give the columns that hold lists of objects, unless the ratings stand beside them."""
    table = source.tables[0]
    if table.has_header or "value" in table.columns:
        return []
    return [name for name, cells in table.columns.items() if any(map(_is_list_of_objects, cells))]


def flatten(source: RatingsFile, read_record: RecordReader) -> Table:
    """Make a table with a row for each rating, and note what was left out."""
    file, nested = source.file, source.tables[0]
    left_out: Counter[str] = Counter()

    def records() -> Iterator[Record]:
        for line, values in nested.records():
            try:
                rows = list(read_record(values, left_out))
            except (AttributeError, KeyError, TypeError):
                raise file.error(line, "the ratings in this record have an unknown form.") from None
            if not rows:
                left_out["records with no rating"] += 1
            for row in rows:
                yield Record(line, row)

    table = as_table(file, records())
    if not table.lines:
        raise UserError(f"{table.name} has no choices, ratings or numbers in its records.")
    for description, count in left_out.items():
        source.notes.append(f"{table.name}: left out {description} ({count:,}).")
    return table


def plain_values(record: JsonObject) -> JsonObject:
    """Give the values that are neither lists nor objects, by their column names."""
    return {
        column_name(key): value
        for key, value in record.items()
        if not isinstance(value, list | dict)
    }


def _is_list_of_objects(cell: Any) -> bool:
    return isinstance(cell, list) and bool(cell) and isinstance(cell[0], dict)
