"""Editing a draft's rubric, by form or as TOML, beside a preview of the rater's screen."""

from contextlib import suppress
from textwrap import shorten
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from annotation.models import Study
from annotation.results import downloads
from annotation.rubrics import Rubric, editing, read_rubric
from annotation.rubrics.design import Design
from annotation.studies import drafts
from annotation.views.drafts import first_screen, opened_already
from annotation.views.studies import find_study
from evalplatform.core.errors import UserError
from evalplatform.files.file import File
from evalplatform.files.tables import ColumnsError
from evalplatform.web.pages import Request

SCREENS = {"single": "One output", "pair": "A pair of outputs", "pool": "All outputs for an input"}
TARGETS = {"output": "Each output", "step": "Each step", "pair": "The pair"}
TYPES = {
    "scale": "Labelled scale",
    "yes-no": "Yes or no",
    "slider": "0 to 100",
    "choice": "One of several",
    "preference": "Preference",
    "tags": "Tags",
    "text": "Free text",
}


class ExamplesForm(forms.Form):
    keep_examples = forms.BooleanField(
        label="The examples' answers are still right",
        required=False,
        help_text="Keeps the examples, practice tasks and checks of a changed question.",
    )


class RubricForm(ExamplesForm):
    title = forms.CharField(help_text="Raters see it, so name no system.")
    prompt = forms.CharField(required=False, help_text="One line on every screen.")
    instructions = forms.CharField(
        widget=forms.Textarea({"rows": 6}), required=False, help_text="Markdown."
    )
    screen = forms.ChoiceField(label="A screen shows", choices=SCREENS)
    top = forms.IntegerField(label="Outputs from each ranked list", min_value=1, max_value=50)
    cloze = forms.BooleanField(
        label="Fill each output into its input's [BLANK]",
        required=False,
        help_text="This also draws the event and pre tags as marks.",
    )
    all_good = forms.BooleanField(label="Report All-Good", required=False)


class QuestionForm(forms.Form):
    title = forms.CharField(label="Short name", required=False)
    wording = forms.CharField(label="Question", required=False)
    type = forms.ChoiceField(choices=TYPES, required=False)
    target = forms.ChoiceField(label="Asked about", choices=TARGETS, required=False)
    options = forms.CharField(
        widget=forms.Textarea({"rows": 5}),
        required=False,
        help_text="One a line. A scale runs from lowest to highest, and a preference from A to B.",
    )
    condition = forms.CharField(
        label="Ask only if",
        required=False,
        widget=forms.TextInput({"placeholder": "Name = option"}),
    )
    optional = forms.BooleanField(required=False)
    better = forms.ChoiceField(
        label="Better is",
        choices={"": "As usual for the type", "higher": "Higher", "lower": "Lower"},
        required=False,
    )
    majority = forms.BooleanField(label="Decided by majority", required=False)


class TomlForm(ExamplesForm):
    toml = forms.CharField(label="TOML", widget=forms.Textarea({"rows": 30, "spellcheck": "false"}))


Questions = forms.formset_factory(QuestionForm, extra=0, can_delete=True, max_num=30)


def edit(request: Request, pk: int) -> HttpResponse:
    study, as_toml = find_study(request, pk), "toml" in request.GET
    if study.state != Study.State.DRAFT:
        return opened_already(request, study) if request.POST else redirect(study)
    rubric, data, action = study.rubric, request.POST.copy() or None, request.POST.get("action")
    if data and action == "add":
        count = Questions(data).total_form_count()
        data["form-TOTAL_FORMS"], data[f"form-{count}-type"] = str(count + 1), "scale"
    form = (
        TomlForm(data, initial={"toml": rubric.as_toml()})
        if as_toml
        else RubricForm(data, initial=dict(rubric))
    )
    shown = [editing.question_fields(each, rubric) for each in rubric.questions]
    questions = Questions(data) if data else Questions(initial=shown)
    context: dict[str, Any] = {"study": study, "form": form, "questions": not as_toml and questions}
    try:
        if data:
            rubric, context["dropped"] = _read(rubric, form, questions)
        if action == "save":
            if dropped := context["dropped"]:
                text = "Examples, practice tasks and checks left out, as they no longer fit"
                messages.warning(request, f"{text}: {dropped}. Are the instructions still right?")
            return redirect(drafts.change_draft(study, rubric=rubric))
        context["rubric"] = rubric
        with suppress(ColumnsError):  # the draft's page asks about those
            _, plans = drafts.plan_sample(drafts.draft_outputs(study), rubric, Design(sample=20))
            context["screen"] = first_screen(plans, rubric)
    except UserError as error:
        context["problem"] = str(error)
    return render(request, "annotation/rubric.html", context)


def _read(original: Rubric, form: forms.Form, questions: Any) -> tuple[Rubric, int]:
    if not (form.is_valid() and ("toml" in form.fields or questions.is_valid())):
        raise UserError("Fill in the marked fields.")
    fields = dict(form.cleaned_data)
    keep_examples = fields.pop("keep_examples")
    if "toml" in fields:
        rubric = read_rubric(File("The rubric", fields["toml"].encode()))
        if not keep_examples:
            _refuse_outdated_examples(original, rubric)
        return rubric, 0
    kept = [
        each
        for each in questions.cleaned_data
        if (each.get("title") or each.get("wording")) and not each["DELETE"]
    ]
    return editing.edited(original, fields, kept, keep_examples=keep_examples)


def _refuse_outdated_examples(original: Rubric, rubric: Rubric) -> None:
    """In TOML they can be put right, so they are not dropped for the author."""
    for example in editing.outdated_examples(original, rubric):
        if example in rubric.all_examples:
            raise UserError(
                f"A question has changed, and the answers to “{shorten(example.input, 60)}” have "
                "not. Correct or remove them, or tick “The examples' answers are still right”."
            )


def toml(request: Request, pk: int) -> HttpResponseBase:
    return downloads.rubric(find_study(request, pk))
