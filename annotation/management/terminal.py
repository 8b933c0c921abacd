"""What the commands that write a report share."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotation.reports.formats import FORMATS
from evalplatform.core.errors import UserError

if TYPE_CHECKING:
    from annotation.reports.report import Report


def add_report_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, help="default: by --output's ending, or text")
    parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--resample",
        choices=["input", "rating"],
        help="rating: the DiP paper's intervals, which are too narrow",
    )


def write_report(build: Callable[[], "Report"], options: dict[str, Any]) -> None:
    output = options["output"]
    by_suffix = (name for name, each in FORMATS.items() if output and each.suffix == output.suffix)
    name = options["format"] or next(by_suffix, "text")
    if FORMATS[name].binary and not output and sys.stdout.isatty():
        raise UserError(f"{name} is not text. Give --output FILE{FORMATS[name].suffix}.")
    report = build()
    rendered = FORMATS[name].render(report)
    if output:
        try:
            output.write_bytes(rendered)
        except OSError as error:
            raise UserError(f"Cannot write {output}: {error.strerror}.") from None
    else:
        sys.stdout.buffer.write(rendered)
        sys.stdout.buffer.flush()
    if output or name != "text":
        for warning in report.warnings:
            print(f"Warning: {warning.message}", file=sys.stderr)
