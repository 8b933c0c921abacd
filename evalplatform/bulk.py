"""Storing many rows while raters go on working."""

from collections.abc import Iterable, Sequence
from itertools import islice

from django.db import connection, transaction
from django.db.models import Model

ROWS_AT_A_TIME = 500


def insert(model: type[Model], columns: Sequence[str], rows: Iterable[tuple]) -> None:
    """Plain values, with JSON as text, which go in several times faster than model instances.

    Call it outside a transaction, with a generator: SQLite has one writer at a time, and the
    others get their turn while the next rows are being made.
    """
    names, values = ", ".join(f'"{name}"' for name in columns), ", ".join(["%s"] * len(columns))
    table, rest = f"{model._meta.db_table} ({names})", iter(rows)
    while some := list(islice(rest, ROWS_AT_A_TIME)):
        with transaction.atomic(), connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.executemany(f"INSERT INTO {table} VALUES ({values})", some)
                continue
            with connection.wrap_database_errors, cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in some:
                    copy.write_row(row)
