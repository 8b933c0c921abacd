import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from annotation.ratings.options import Options
from annotation.ratings.typed import by_name, split, typed_scales
from annotation.reports.formats import FORMATS
from annotation.rubrics import load_rubric
from evalplatform.errors import UserError, validate
from evalplatform.files import File


class Command(BaseCommand):
    help = "Report on ratings files, or on a report's zip. It needs no server and no database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("files", nargs="+", metavar="FILE", help="CSV, TSV, XLSX, JSON or JSON lines")
        add("--format", choices=FORMATS, help="by default as --output ends, or text")
        add("--output", type=Path, metavar="FILE", help="write here, not to standard output")
        add("--title")
        add("--rubric", metavar="NAME|FILE", help="by default, a built-in one if the ratings fit")
        add("--resample", choices=["input", "rating"], help="rating is the DiP paper's method")
        add("--seed", type=int)
        add("--decimal", choices=[".", ","], metavar="MARK", help="for numbers such as 1,234")
        add("--keep-names", action="store_true", help="do not give raters pseudonyms")
        add("--difference", type=float, action="append", help="say how many inputs this needs")
        for option, metavar, text in (
            ("--level", "[CRITERION=]LEVEL", "nominal, ordinal or interval"),
            ("--order", "[CRITERION=]LOW,...,HIGH", "all the labels, from lowest to highest"),
            ("--lower-is-better", "CRITERION,...", "criteria such as a count of errors"),
            ("--column", "ROLE=NAME", "the column for item, system, rater, criterion, value..."),
            ("--rater-columns", "NAME,...", "a wide file's columns, one for each rater"),
            ("--criterion-columns", "NAME,...", "a wide file's columns, one for each criterion"),
            ("--metric-columns", "NAME,...", "automatic scores to correlate with the ratings"),
        ):
            add(option, action="append", default=[], metavar=metavar, help=text)

    def handle(self, *args: Any, **given: Any) -> None:
        output = given["output"]
        by_suffix = (name for name, f in FORMATS.items() if output and f.suffix == output.suffix)
        given["format"] = given["format"] or next(by_suffix, "text")
        form = FORMATS[given["format"]]
        if form.binary and not output and sys.stdout.isatty():
            raise UserError(f"{given['format']} is not text. Give --output FILE{form.suffix}.")
        files, options = [File.open(path) for path in given["files"]], _options(given)
        settings = {name: given[name] for name in ("title", "resample", "seed")}
        settings["differences"] = given["difference"]
        settings["rubric"] = given["rubric"] and load_rubric(given["rubric"])

        from annotation.reports.build import report_files  # slow, and --help does not need it

        report = report_files(
            files, options, **{k: v for k, v in settings.items() if v is not None}
        )
        rendered = form.render(report)
        if output:
            try:
                output.write_bytes(rendered)
            except OSError as error:
                raise UserError(f"Cannot write {output}: {error.strerror}.") from None
        else:
            sys.stdout.buffer.write(rendered)
            sys.stdout.buffer.flush()
        if output or given["format"] != "text":
            for warning in report.warnings:
                self.stderr.write(f"Warning: {warning.message}", style_func=self.style.WARNING)


def _options(given: dict[str, Any]) -> Options:
    columns = by_name(given["column"])
    if "" in columns:
        raise UserError("--column takes ROLE=NAME, such as --column rater=worker.")
    values = typed_scales(given["level"], given["order"], given["lower_is_better"])
    values |= {"columns": columns, "decimal": given["decimal"], "keep_names": given["keep_names"]}
    lists = ("rater_columns", "criterion_columns", "metric_columns")
    return validate(Options, values | {name: split(*given[name]) for name in lists}, "Options")
