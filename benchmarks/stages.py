"""Commands that a benchmark runs only once, and its Markdown tables."""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.installation import MANAGE


def run_once(result: Path, home: Path, *command: object) -> Path:
    """Keep what the command prints as `result`, if it succeeds and that is not there yet."""
    if not result.exists():
        print(f"Making {result}", file=sys.stderr)
        result.parent.mkdir(parents=True, exist_ok=True)
        own = {"EVALPLATFORM_HOME": str(home), "DATABASE_URL": "", "EVALPLATFORM_CHECKPOINTS": ""}
        arguments = [*MANAGE, *map(str, command)]
        result.write_bytes(subprocess.check_output(arguments, env=os.environ | own))
    return result


def print_row(cells: Sequence[object], header: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if header:
        print("|---" * len(cells) + "|")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print_row(header, header=True)
    for row in rows:
        print_row(row)
    print()
