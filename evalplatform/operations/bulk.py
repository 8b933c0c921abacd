"""Storing many rows while raters go on working."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model

ROWS_AT_A_TIME = 500


def insert(model: type[Model], columns: Sequence[str], rows: Iterable[tuple]) -> None:
    """Insert rows of plain values, with JSON as text, several times faster than model instances.

    Call it outside a transaction, with a generator: SQLite has one writer at a time, and the
    others get their turn while the next rows are being made.
    """
    remaining = iter(rows)
    while block := list(islice(remaining, ROWS_AT_A_TIME)):
        with transaction.atomic():
            write_rows(connections[DEFAULT_DB_ALIAS], model, columns, block)


def write_rows(
    database: BaseDatabaseWrapper, model: type[Model], columns: Sequence[str], rows: Any
) -> None:
    """Write the rows in one statement, within the caller's transaction."""
    quoted = database.ops.quote_name
    into = f"{quoted(model._meta.db_table)} ({', '.join(map(quoted, columns))})"
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            places = ", ".join(["%s"] * len(columns))
            cursor.executemany(f"INSERT INTO {into} VALUES ({places})", rows)
            return
        with database.wrap_database_errors, cursor.copy(f"COPY {into} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
