"""Starting a study, and the page of a draft: its preview, its design and its forecast."""

import json
from contextlib import suppress
from typing import Any, get_args

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.models import Study
from annotation.rating.blinding import Screen, build_screen
from annotation.rubrics import BUILT_IN, Rubric, load_rubric, read_rubric
from annotation.rubrics.design import Design
from annotation.studies import drafts
from annotation.studies.forecast import forecast
from annotation.studies.planning import Plan, gaps
from evalplatform.core.errors import UserError, validate
from evalplatform.core.tokens import digest
from evalplatform.files.file import File
from evalplatform.files.roles import ColumnsError
from evalplatform.models import User
from evalplatform.web.forms import (
    FilesField,
    UploadingForm,
    as_file,
    showing_errors,
    worded_for_form,
)
from evalplatform.web.pages import Request
from evalplatform.web.repeats import is_repeat, once
from generation.batches import visible_batches
from generation.outputs.columns import match_columns, open_sheets
from generation.outputs.formats.catalog import format_name
from generation.outputs.options import OutputsRole, Reading
from generation.views.forms import BatchesField

NONE = "(none)"
PREVIEWED = 3
DRAFT_ACTIONS = ("preview", "save", "rubric", "open")


class SourceForm(UploadingForm):
    outputs = FilesField(
        label="Outputs files",
        required=False,
        help_text="JSON lines, CSV or XLSX, with a row for each output or a column for each "
        "system. Or a text file for each system, aligned by line, with the inputs in inputs.txt.",
    )

    def __init__(self, user: User, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["batches"] = BatchesField(user, label="Or batches", required=False)


class StudyForm(SourceForm):
    name = forms.CharField(max_length=200, help_text="Raters never see it.")
    rubric = forms.ChoiceField(
        label="Start from",
        choices=[(name, load_rubric(name).title) for name in BUILT_IN],
        widget=forms.RadioSelect,
        initial="likert",
        help_text="You can change its questions next.",
    )
    rubric_file = forms.FileField(label="Or upload a rubric", required=False, help_text="TOML.")

    def draft(self, owner: User) -> Study:
        given, upload = self.cleaned_data, self.cleaned_data["rubric_file"]
        rubric = read_rubric(as_file(upload)) if upload else load_rubric(given["rubric"])
        return drafts.draft_study(
            given["name"],
            rubric,
            Design(raters=rubric.raters),
            batches=given["batches"],
            files=given["outputs"],
            owner=owner,
        )


class DraftForm(forms.Form):
    """The design, and how to read the files."""

    fields_by_setting = {f"columns.{role}": f"column_{role}" for role in get_args(OutputsRole)}

    def __init__(self, study: Study, files: list[File], data: Any) -> None:
        reading = Reading(**study.reading)
        columns = {f"column_{role}": name or NONE for role, name in reading.columns.items()}
        super().__init__(data, initial=dict(study.design) | dict(reading) | columns)
        for name, info in Design.model_fields.items():
            kinds: dict[Any, Any] = {bool: forms.BooleanField, str: forms.CharField}
            self.fields[name] = kinds.get(info.annotation, forms.IntegerField)(
                label=info.title, help_text=info.description, required=False
            )
        self.fields["consent"].widget = forms.Textarea({"rows": 3})
        file_format = format_name(files[0]) if files else None
        if file_format == "table":
            self._ask_for_columns(files[0], reading)
        elif file_format == "text":
            names = [(file.name, file.name) for file in files]
            self.fields["inputs_file"] = forms.ChoiceField(
                label="The inputs are in", choices=[("", "By name"), *names], required=False
            )

    def _ask_for_columns(self, file: File, reading: Reading) -> None:
        table = open_sheets(file, reading, notes=[])[0]
        with suppress(ColumnsError):  # a name from the API, which the page then reports
            self.initial["system_columns"] = match_columns(table, reading).of_systems
        columns = [(name, table.titles.get(name, name)) for name in table.columns]
        for role in get_args(OutputsRole):
            self.fields[f"column_{role}"] = forms.ChoiceField(
                label=role.title(),
                choices=[("", "By name"), (NONE, "None"), *columns],
                required=False,
            )
        self.fields["system_columns"] = forms.MultipleChoiceField(
            label="Or, one column for each system",
            choices=columns,
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )

    def reading_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in Design.model_fields]

    def parts(self) -> tuple[Design, Reading]:
        if not self.is_valid():
            raise UserError("Correct the marked fields.")
        given = {
            name: value for name, value in self.cleaned_data.items() if value not in (None, "")
        }
        columns = {
            name.removeprefix("column_"): "" if value == NONE else value
            for name, value in given.items()
            if name.startswith("column_")
        }

        def part(kind: Any, where: str) -> Any:
            values = (given | {"columns": columns}).items()
            return validate(kind, {k: v for k, v in values if k in kind.model_fields}, where)

        return part(Design, "The design"), part(Reading, "The columns")


def new(request: Request) -> HttpResponse:
    initial = {}
    wanted = request.GET.get("batch", "")[:18]
    if wanted.isdecimal() and (batch := visible_batches(request.user).filter(pk=wanted).first()):
        initial = {"batches": [batch], "rubric": "likert" if batch.imported else batch.family}
    form = StudyForm(request.user, request.POST or None, request.FILES or None, initial=initial)
    if form.is_valid():
        with showing_errors(form):
            return redirect(once(request, lambda: form.draft(request.user)))
    return render(request, "annotation/study_form.html", {"form": form})


def draft_page(request: Request, study: Study) -> HttpResponse:
    action, files = request.POST.get("action"), drafts.draft_files(study)
    form = DraftForm(study, files, request.POST or None)
    context: dict[str, Any] = {"study": study, "form": form, "rubric": study.rubric}
    context["rubric_seen"] = version = digest(json.dumps(study.stored_rubric))
    try:
        design, reading = form.parts() if action else (study.design, Reading(**study.reading))
        if action == "open" and request.POST.get("rubric_seen", version) != version:
            context["problem"] = "The rubric has changed since you loaded the page. Check it first."
        elif action == "open":
            return redirect(once(request, lambda: _open(study, design, reading, request.user)))
        elif action in ("save", "rubric"):
            drafts.change_draft(study, design=design, reading=reading)
            return redirect("rubric", study.pk) if action == "rubric" else redirect(study)
        outputs = drafts.source_outputs(
            batches=list(study.batches.all()), files=files, reading=reading
        )
        context["outputs"] = outputs
        context["first"] = [
            (input, [each for each in outputs.system_outputs if each.item == input.item][:6])
            for input in list(outputs.inputs.values())[:PREVIEWED]
        ]
        chosen, plans = drafts.plan_sample(outputs, study.rubric, design)
        context["gaps"], context["forecast"] = gaps(chosen), forecast(plans, study.rubric, design)
        context["screen"] = first_screen(plans, study.rubric)
    except UserError as error:
        context["problem"] = worded_for_form(error, form)
    return render(request, "annotation/draft.html", context)


def _open(study: Study, design: Design, reading: Reading, user: User) -> Study:
    return drafts.open_draft(drafts.change_draft(study, design=design, reading=reading), user)


def opened_already(request: Request, study: Study) -> HttpResponse:
    """Answer a page that was loaded while the study was a draft."""
    if request.POST.get("action") == "preview":  # asked for by the page's script, as somebody types
        return HttpResponse(status=409)
    if not is_repeat(request):  # the second click on “Open the study” is no mistake
        problem = f"That page was out of date, and changed nothing: the study is {study.state}."
        messages.error(request, problem)
    return redirect(study)


def first_screen(plans: list[Plan], rubric: Rubric) -> Screen:
    """The same one each time, so that a preview does not jump about."""
    plan = min(plans, key=lambda plan: (plan.input.item, sorted(plan.credits)))
    return build_screen(rubric, plan.input.text, sorted(plan.texts, key=str), "preview")
