"""Storing many rows while raters go on working."""

from collections.abc import Iterable
from itertools import islice

from django.db.models import Model

ROWS_AT_A_TIME = 500


def insert(rows: Iterable[Model]) -> list[int]:
    """Gives the new ids. Call it outside a transaction, with a generator: SQLite has one writer
    at a time, and the others get their turn while the next rows are being made."""
    ids, rest = [], iter(rows)
    while some := list(islice(rest, ROWS_AT_A_TIME)):
        ids += [row.pk for row in type(some[0])._default_manager.bulk_create(some)]
    return ids
