"""Creating and upgrading the database, which every command that needs it does on first use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, call_command
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from evalplatform.core.errors import UserError
from evalplatform.operations.home import make_home, server_lock

SCHEMA_LOCK = int.from_bytes(b"evalplat")


def prepare_database() -> None:
    with explaining("Cannot open the database"), schema_lock():
        upgrade()


@contextmanager
def explaining(failure: str) -> Iterator[None]:
    """Turns an error of the database or of the disk into one line."""
    try:
        yield
    except Error as error:
        raise UserError(f"{failure}: {str(error).partition(chr(10))[0]}") from None
    except OSError as error:
        where = "" if str(error.filename or "") in failure else f" ({error.filename})"
        raise UserError(f"{failure}: {error.strerror or error}{where}.") from None


@contextmanager
def schema_lock() -> Iterator[None]:
    """One process at a time, of all the machines that share the database."""
    if connection.vendor == "sqlite":
        with FileLock(make_home() / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [SCHEMA_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [SCHEMA_LOCK])


def known_schema(what: str = "The database") -> MigrationExecutor:
    """Refuses a database that has a migration which this release lacks."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    squashed = {key for each in loader.disk_migrations.values() for key in each.replaces}
    if unknown := loader.applied_migrations.keys() - loader.disk_migrations.keys() - squashed:
        raise UserError(
            f"{what} is from a newer release of EvalPlatform, or from another program: it has "
            f"the migration {'.'.join(max(unknown))}. Install the release that made it."
        )
    return executor


def is_behind(schema: MigrationExecutor) -> bool:
    return bool(schema.migration_plan(schema.loader.graph.leaf_nodes()))


def upgrade() -> None:
    if not is_behind(known_schema()):
        return
    with server_lock("Stop it, so that this release can upgrade the database."):
        copy_before_migrating()
        with explaining("Cannot set up the database"):
            migrate()


def migrate() -> None:
    from django.core.management.commands.migrate import Command

    call_command(Command(), verbosity=0, skip_checks=True)


def copy_before_migrating() -> None:
    if connection.vendor == "sqlite" and connection.introspection.table_names():
        with explaining("Cannot copy the database before upgrading it"):
            path = copy_path("before-upgrade", "sqlite3")
            partial = path.with_name("partial")
            partial.unlink(missing_ok=True)
            try:
                copy_sqlite(partial)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        print(f"Upgrading the database. A copy of it as it was: {path}", file=sys.stderr)


def copy_path(occasion: str, suffix: str) -> Path:
    folder = make_home() / "copies"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder / f"{occasion}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.{suffix}"


def copy_sqlite(path: Path) -> None:
    """One moment's state, without holding up writers, and without the remains of deleted rows."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(path)])


class PlainCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color",
        "--force-color",
    }  # fmt: skip


class DatabaseCommand(PlainCommand):
    def execute(self, *args: Any, **options: Any) -> Any:
        prepare_database()
        return super().execute(*args, **options)
