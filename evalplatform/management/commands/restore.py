from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evalplatform.operations.backup.restoring import restore
from evalplatform.operations.database import PlainCommand


class Command(PlainCommand):
    help = "Put a backup's data into this installation, on SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="made by backup")
        parser.add_argument(
            "--replace",
            action="store_true",
            help="replace the data that is here, after keeping a copy of it",
        )

    def handle(self, *, file: Path, replace: bool, **options: Any) -> None:
        rows, files = restore(file, replace=replace)
        self.stdout.write(f"Restored {file}. Rows: {rows:,}. Checkpoint files: {files:,}.")
