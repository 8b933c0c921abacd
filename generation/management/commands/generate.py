import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evalplatform.core.errors import UserError
from evalplatform.files.file import File
from evalplatform.operations.database import DatabaseCommand, explaining_errors
from generation.batches import queue_batch
from generation.jobs import worker
from generation.management import arguments, terminal
from generation.models import Batch, Output
from generation.outputs.stored import export_lines
from generation.systems import catalog


class Command(DatabaseCommand):
    help = "Run a system, as last trained, on a file of inputs, and write an outputs file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        arguments.add_job_arguments(parser)
        parser.add_argument("--inputs", required=True, metavar="FILE")
        parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")
        parser.add_argument("--name", default="", help="the system's name in the outputs file")
        arguments.add_set_option(
            parser, metavar="SETTING=VALUE", help="change a setting of the system"
        )

    def handle(self, *, system: str, output: Path | None, **options: Any) -> None:
        if output and (output.is_dir() or not output.parent.is_dir()):
            raise UserError(f"Cannot write {output}: give a file in a folder that exists.")
        terminal.require_models()
        me = worker.identify()
        settings = {name: catalog.parse_value(text) for name, text in options["changes"]}
        batch = queue_batch(
            [system],
            File.open(options["inputs"]),
            changes={system: settings},
            limit=options["limit"],
            seed=options["seed"],
            queue=options["queue"],
        )
        status = terminal.run_to_end(batch, me)
        # What did succeed is written even so, but a total failure leaves an older file alone.
        if batch.inputs.filter(outputs__isnull=False).exists():
            write_lines(export_lines(batch, system_name=options["name"]), output)
        warn_of_precision(batch)
        terminal.require_done(status)


def write_lines(lines: Iterable[str], path: Path | None) -> None:
    if path is None:
        sys.stdout.writelines(lines)
        return
    with explaining_errors("Cannot write the outputs"), path.open("w", encoding="utf-8") as file:
        file.writelines(lines)


def warn_of_precision(batch: Batch) -> None:
    """Warn if the outputs have several precisions, or another than was asked for.

    Workers that took part have their own devices and settings, and not every model has int8.
    """
    outputs = Output.objects.filter(run__batch=batch)
    used = set(outputs.values_list("precision", flat=True).distinct())
    asked = os.environ.get("EVALPLATFORM_PRECISION")
    if len(used) > 1 or (asked and used - {asked}):
        print(
            f"Warning: the outputs were made in {' and '.join(sorted(used))}. For one precision, "
            "give every worker the same EVALPLATFORM_PRECISION. Only some models have int8.",
            file=sys.stderr,
        )
