from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evalplatform.operations.backup.saving import back_up
from evalplatform.operations.database import PlainCommand


class Command(PlainCommand):
    help = "Write everything stored to one file. The server can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="such as backup.zip")
        parser.add_argument("--no-checkpoints", action="store_true", help="without trained models")
        parser.add_argument("--replace", action="store_true", help="even if the file exists")

    def handle(self, *, file: Path, no_checkpoints: bool, replace: bool, **options: Any) -> None:
        files = back_up(file, checkpoints=not no_checkpoints, replace=replace)
        size = file.stat().st_size / 2**20
        self.stdout.write(f"Backed up to {file}: {size:,.1f} MiB. Checkpoint files: {files:,}.")
