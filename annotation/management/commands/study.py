import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from annotation.management.terminal import add_report_arguments, write_report
from annotation.models import Study
from annotation.ratings.typed import split
from annotation.results.exports import export_lines, study_report
from annotation.rubrics import BUILT_IN, load_rubric
from annotation.rubrics.design import Design
from annotation.studies import drafts, lifecycle, monitoring, more_inputs, raters
from annotation.studies.forecast import forecast
from annotation.studies.planning import gaps
from evalplatform.core.errors import UserError, listed, validate
from evalplatform.files.file import File
from evalplatform.operations.database import DatabaseCommand
from evalplatform.operations.home import ADDRESS_FILE
from generation.jobs.status import duration
from generation.management.terminal import name_and_value, whole_number
from generation.models import Batch
from generation.outputs.options import Reading

SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


class Command(DatabaseCommand):
    help = "Design and run a study, and export its ratings or its report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, help: str) -> ArgumentParser:
            found = actions.add_parser(name, help=help, description=help)
            found.add_argument("name", metavar="NAME")
            return found

        create = action("create", "make a study, and open it")
        create.add_argument("--rubric", required=True, help=f"{', '.join(BUILT_IN)} or a TOML file")
        _add_source(create)
        create.add_argument("--inputs", metavar="FILE", help="for text files aligned by line")
        create.add_argument(
            "--column", type=name_and_value, action="append", default=[],
            metavar="ROLE=NAME", help="the column for item, input, system or output",
        )  # fmt: skip
        create.add_argument(
            "--system-columns", metavar="NAME", help="one for each system", **SEVERAL
        )
        create.add_argument("--preview", action="store_true", help="describe it, and store nothing")
        _add_design(create)
        clone = action("clone", "open a new study with the same outputs, rubric and design")
        clone.add_argument("new", metavar="NEW")
        _add_design(clone)
        add = action("add", "add inputs: from files, batches, or what the sample left out")
        _add_source(add)
        add.add_argument("--count", type=whole_number(1), help="drawn at random; default: all")
        action("open", "open a draft, or reopen")
        action("pause", "hand out no more tasks for now")
        action("close", "take no more ratings")
        invite = action("invite", "print personal links, one a line")
        invite.add_argument("--count", type=int, default=1)
        invite.add_argument("--shared", action="store_true", help="one link for all, for Prolific")
        invite.add_argument("--url", help="default: the address at which it was last served")
        exclude = action("exclude", "take a rater's ratings out of the figures, for good")
        exclude.add_argument("rater", metavar="RATER", help="such as r2")
        exclude.add_argument("--reason", required=True, metavar="TEXT")
        export = action("export", "write the ratings to standard output")
        for table, text in {"late": "the late ratings", "comments": "what raters wrote"}.items():
            export.add_argument(
                f"--{table}", dest="table", action="store_const", const=table, help=text
            )
        add_report_arguments(action("report", "write the report"))
        actions.add_parser("list", help="list the studies")

    def handle(self, *, action: str, name: str = "", **options: Any) -> None:
        if action == "list":
            for each in monitoring.with_progress(Study.objects.all()):
                self.stdout.write(f"{each}\t{each.state}\t{each.done} of {each.wanted} rated")
        elif action == "create":
            self.create(name, options)
        elif action in lifecycle.STATE_BY_VERB:
            study = lifecycle.set_state(lifecycle.study_named(name), action, None)
            self.stdout.write(f"“{study}” is {study.state}.")
        else:
            getattr(self, action)(lifecycle.study_named(name), options)

    def create(self, name: str, options: dict[str, Any]) -> None:
        rubric, source = load_rubric(options["rubric"]), _source(options)
        design = _design(Design(raters=rubric.raters), options)
        values = {
            "columns": dict(options["column"]),
            "system_columns": split(*options["system_columns"]),
        }
        if options["inputs"]:
            source["files"].append(File.open(options["inputs"]))
            values["inputs_file"] = source["files"][-1].name
        source["reading"] = validate(Reading, values, "--column")
        outputs = drafts.source_outputs(**source)
        for remark in outputs.remarks:
            print(remark, file=sys.stderr)
        if not options["preview"]:
            self.opened(drafts.create_study(name, rubric, design, outputs=outputs, **source))
            return
        rubric = drafts.adapt_rubric(rubric, outputs)
        chosen, plans = drafts.plan_sample(outputs, rubric, design)
        _warn_of(gaps(chosen))
        found, first = forecast(plans, rubric, design), next(iter(chosen.inputs.values()))
        lines = [
            f"Systems: {', '.join(chosen.recipes)}",
            f"Inputs: {found.inputs:,}. The first is item {first.item}: {first.text[:200]}",
            *(
                f"  {s.system}: {str(s.outputs[0])[:200]}"
                for s in chosen.only([first.item]).system_outputs
                if s.outputs
            ),
            f"Screens to rate: {found.screens:,}, in about {duration(found.seconds)}",
            f"Raters needed: at least {found.fewest_raters}",
            *(f"Smallest detectable difference on {d.criterion}: {d}" for d in found.detectable),
        ]
        self.stdout.write("\n".join(lines))

    def clone(self, study: Study, options: dict[str, Any]) -> None:
        design = _design(study.design, options)
        self.opened(
            drafts.create_study(options["new"], study.rubric, design, **drafts.source_of(study))
        )

    def opened(self, study: Study) -> None:
        _warn_of(study.gaps)
        systems, screens = ", ".join(study.recipes), study.slots.count()
        self.stdout.write(f"“{study}” is open. Systems: {systems}. Screens to rate: {screens:,}.")

    def add(self, study: Study, options: dict[str, Any]) -> None:
        added = more_inputs.add_inputs(study, count=options["count"], **_source(options))
        _warn_of(lifecycle.study_named(study.name).gaps)
        self.stdout.write(f"Inputs added: {added:,}.")

    def invite(self, study: Study, options: dict[str, Any]) -> None:
        if options["shared"]:
            paths = [raters.renew_shared_link(study) + raters.PROLIFIC_QUERY]
        else:
            paths = [path for _, path in raters.invite(study, options["count"])]
        last = ADDRESS_FILE.read_text() if ADDRESS_FILE.exists() else "http://127.0.0.1:8000"
        for path in paths:
            self.stdout.write((options["url"] or settings.PUBLIC_URL or last).rstrip("/") + path)
        if study.state != Study.State.OPEN:
            print(f"Warning: “{study}” is {study.state}, so it hands out no work.", file=sys.stderr)

    def exclude(self, study: Study, options: dict[str, Any]) -> None:
        named = {str(rater): rater for rater in study.raters.all()}
        if options["rater"] not in named:
            raise UserError(f"“{study}” has no rater “{options['rater']}”. Name one such as r1.")
        effects = raters.exclude(named[options["rater"]], options["reason"])
        self.stdout.write(f"Excluded {options['rater']} ({effects}).")

    def export(self, study: Study, options: dict[str, Any]) -> None:
        lines = export_lines(study, options["table"] or "ratings")
        sys.stdout.buffer.writelines(line.encode() for line in lines)

    def report(self, study: Study, options: dict[str, Any]) -> None:
        write_report(lambda: study_report(study, options["resample"] or "input"), options)


def _add_source(parser: ArgumentParser) -> None:
    parser.add_argument("--outputs", metavar="FILE", **SEVERAL)
    parser.add_argument("--batches", type=whole_number(1), metavar="ID", **SEVERAL)


def _source(options: dict[str, Any]) -> dict[str, Any]:
    batches = Batch.objects.filter(partial=False).in_bulk(options["batches"])
    if unknown := set(options["batches"]) - batches.keys():
        raise UserError(f"There is no batch {min(unknown)}.")
    return {"batches": [*batches.values()], "files": [*map(File.open, options["outputs"])]}


def _add_design(parser: ArgumentParser) -> None:
    for name, info in Design.model_fields.items():
        kinds: dict[Any, Any] = {bool: {"action": "store_true"}, str: {"metavar": "TEXT"}}
        kind = kinds.get(info.annotation, {"type": int, "metavar": "N"})
        help = f"{info.title}. {info.description}"
        parser.add_argument(f"--{name.replace('_', '-')}", default=None, help=help, **kind)


def _design(start: Design, options: dict[str, Any]) -> Design:
    given = {name: options[name] for name in Design.model_fields if options[name] is not None}
    return validate(Design, dict(start) | given, "The design")


def _warn_of(gaps: dict[str, list[str]]) -> None:
    for system, items in gaps.items():
        print(f"Warning: {system} has no output for these items: {listed(items)}", file=sys.stderr)
