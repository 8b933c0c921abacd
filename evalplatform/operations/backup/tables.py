"""Copying every table from one database to another, whatever the models and the engines."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import DataError, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.base import DatabaseWrapper

from evalplatform.core.errors import UserError
from evalplatform.operations.bulk import write_rows
from evalplatform.operations.database import first_line

# Django's aliases for the installation's database, and for the one inside a backup.
LIVE = "default"
ARCHIVED = "archived"


@contextmanager
def archived_database(path: Path) -> Iterator[None]:
    """Make an SQLite file the database called ARCHIVED."""
    # A scratch file, thrown away if anything fails, so it need not survive a crash.
    options = {"init_command": "PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF"}
    settings = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path), "OPTIONS": options}
    settings = connections.configure_settings({"default": settings})["default"]
    connections[ARCHIVED] = DatabaseWrapper(settings, ARCHIVED)
    try:
        yield
    finally:
        connections[ARCHIVED].close()
        del connections[ARCHIVED]


@contextmanager
def archived_as_default() -> Iterator[None]:
    """Make ARCHIVED the default, so that no data migration of it can reach the live database."""
    live = connections[LIVE]
    connections[LIVE] = connections[ARCHIVED]
    try:
        yield
    finally:
        connections[LIVE] = live


def models_with_tables(apps: Apps) -> list[type[models.Model]]:
    all_models = apps.get_models(include_auto_created=True)
    return [model for model in all_models if model._meta.managed and not model._meta.proxy]


def replace_rows(apps: Apps, *, source: str, target: str) -> int:
    """Replace all of the target's rows with the source's in one transaction, and count them."""
    database = connections[target]
    all_models = models_with_tables(apps)
    names = [model._meta.db_table for model in all_models]
    with transaction.atomic(target), database.cursor() as cursor:
        # setval alone would outlast a rollback. After a restart in the same transaction it doesn't.
        for statement in database.ops.sql_flush(no_style(), names, reset_sequences=True):
            cursor.execute(statement)
        count = sum(_copy_rows(model, source, database) for model in all_models)
        for statement in database.ops.sequence_reset_sql(no_style(), all_models):
            cursor.execute(statement)
    return count


def _copy_rows(model: type[models.Model], source: str, target: BaseDatabaseWrapper) -> int:
    fields = [field for field in model._meta.local_concrete_fields if not field.generated]
    stored = model._base_manager.using(source).order_by("pk")
    holds_files = any(isinstance(field, models.BinaryField) for field in fields)
    # Not through instances, whose saving would give auto_now_add fields a new time.
    columns = stored.values_list(*(field.attname for field in fields))
    values: Any = columns.iterator(chunk_size=1 if holds_files else 200)
    rows = (
        [field.get_db_prep_save(value, target) for field, value in zip(fields, row, strict=True)]
        for row in values
    )
    try:
        write_rows(target, model, [str(field.column) for field in fields], rows)
    except DataError as error:  # SQLite takes any length and any character
        problem = first_line(error)
        raise UserError(f"A row of {model._meta.db_table} does not fit: {problem}") from None
    finally:
        values.close()
    return stored.count()
