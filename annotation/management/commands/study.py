import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from annotation import studies
from annotation.reports.formats import FORMATS
from annotation.results import ratings_csv, study_report
from annotation.rubrics import BUILT_IN, load_rubric
from evalplatform.database import DatabaseCommand
from evalplatform.files import File


class Command(DatabaseCommand):
    help = "Create a study, invite raters, or export its ratings or its report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, help: str) -> ArgumentParser:
            found = actions.add_parser(name, help=help, description=help)
            found.add_argument("name", metavar="NAME")
            return found

        create = action("create", "make a study of outputs files, and open it")
        create.add_argument("--rubric", required=True, help=f"{', '.join(BUILT_IN)} or a TOML file")
        create.add_argument("--outputs", required=True, nargs="+", action="extend", metavar="FILE")
        create.add_argument("--raters", type=int, help="for each task; default: the rubric's")
        invite = action("invite", "print personal links, one a line")
        invite.add_argument("--count", type=int, default=1)
        default_url = settings.PUBLIC_URL or "http://127.0.0.1:8000"
        invite.add_argument("--url", default=default_url, help=f"default: {default_url}")
        export = action("export", "write the ratings to standard output")
        export.add_argument("--late", action="store_true", help="those kept out of the report")
        report = action("report", "write the report to standard output")
        report.add_argument("--format", choices=FORMATS, default="text")
        report.add_argument("--resample", choices=["input", "rating"], default="input")

    def handle(self, *, action: str, **options: Any) -> None:
        getattr(self, action)(**options)

    def create(self, *, name: str, rubric: str, outputs: list[str], **options: Any) -> None:
        files = [File.open(path) for path in outputs]
        study = studies.create_study(
            name, load_rubric(rubric), files=files, raters=options["raters"]
        )
        for system, items in study.gaps.items():
            listed = ", ".join(items[:10]) + ", …" * (len(items) > 10)
            print(f"Warning: {system} has no output for these items: {listed}", file=sys.stderr)
        tasks, raters = study.tasks.count(), study.raters_per_task
        self.stdout.write(f"“{study}” is open. Tasks: {tasks}. Raters for each: {raters}.")

    def invite(self, *, name: str, count: int, url: str, **options: Any) -> None:
        names = [""] * min(count, studies.MAX_INVITATIONS + 1)
        for _, path in studies.invite(studies.find_study(name), names):
            self.stdout.write(url.rstrip("/") + path)

    def export(self, *, name: str, late: bool, **options: Any) -> None:
        lines = ratings_csv(studies.find_study(name), late)
        sys.stdout.buffer.writelines(line.encode() for line in lines)

    def report(self, *, name: str, format: str, resample: str, **options: Any) -> None:
        report = study_report(studies.find_study(name), resample)
        sys.stdout.buffer.write(FORMATS[format].render(report))
