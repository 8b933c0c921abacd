"""What researchers see of studies: the list, a study's live page, its comments and its log."""

from datetime import timedelta

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.db.models.functions import Now
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from annotation.demo import examples as demo
from annotation.models import Rater, Study, Task
from annotation.results import exports
from annotation.rubrics.answers import tidy_typing
from annotation.studies import drafts, erasure, lifecycle, monitoring, more_inputs, raters
from annotation.studies.access import visible_studies
from annotation.views.drafts import DRAFT_ACTIONS, SourceForm, draft_page, opened_already
from evalplatform.core.errors import UserError
from evalplatform.web.forms import showing_errors
from evalplatform.web.pages import Request, absolute_url, admin_only, page_of
from evalplatform.web.repeats import once
from generation.jobs import chunks
from generation.jobs.status import with_status
from generation.models import Chunk, Job

# The verb behind each. None is called "open", which a draft's page sends however old it is.
STATE_BUTTONS = {"reopen": "open", "resume": "resume", "pause": "pause", "close": "close"}


class InputsForm(SourceForm):
    count = forms.IntegerField(
        label="How many", min_value=1, required=False, help_text="Drawn at random. By default, all."
    )

    def clean(self) -> None:
        super().clean()
        has_outputs = self.cleaned_data.get("outputs") or self.cleaned_data.get("batches")
        if not (has_outputs or self.errors):
            self.add_error("outputs", "Choose outputs files or batches.")


class LeftOutForm(forms.Form):
    prefix = "left_out"
    count = forms.IntegerField(label="How many of them", min_value=1, help_text="Drawn at random.")


def find_study(request: Request, pk: int) -> Study:
    return get_object_or_404(visible_studies(request.user), pk=pk)


def home(request: Request) -> HttpResponse:
    page = page_of(request, monitoring.with_progress(visible_studies(request.user)))
    failed_lately = Q(state=chunks.State.FAILED, job__created__gt=Now() - timedelta(days=1))
    unfinished = Chunk.objects.filter(Q(state__in=chunks.ACTIVE) | failed_lately)
    under_way = Job.objects.filter(pk__in=unfinished.values("job"))[:8]
    listed = with_status(under_way) if request.user.is_admin else []
    context = {"page": page, "jobs": listed, "live": any(now.active for _, now in listed)}
    examples = visible_studies(request.user).filter(is_example=True)
    context["examples"] = examples.only("name", "state", "is_simulated").order_by("pk")[:3]
    return render(request, "annotation/home.html", context)


@admin_only
def remove_examples(request: Request) -> HttpResponse:
    if request.method == "POST":
        messages.success(request, demo.remove_examples())
    return redirect("home")


@never_cache
def detail(request: Request, pk: int) -> HttpResponse:
    if request.POST.get("action") == "discard":
        return _discard(request, pk)
    study = find_study(request, pk)
    if study.state == Study.State.DRAFT:
        return draft_page(request, study)
    if request.method == "POST":
        try:
            return _act(request, study)
        except UserError as error:
            messages.error(request, str(error))
            return redirect(study)
    return study_page(request, study)


def _discard(request: Request, pk: int) -> HttpResponse:
    try:
        once(request, lambda: drafts.discard(find_study(request, pk)))
    except UserError:
        messages.error(request, "This study has opened, so it was not discarded.")
        return redirect("study", pk)
    return redirect("home")


def _act(request: Request, study: Study) -> HttpResponse:
    action, user, given = request.POST.get("action", ""), request.user, request.POST
    name, username = tidy_typing(given.get("name", "")), tidy_typing(given.get("username", ""))
    if action in DRAFT_ACTIONS:
        return opened_already(request, study)
    if action == "invite":
        count = int(given["count"][:9]) if given.get("count", "").isdecimal() else 0
        return study_page(request, study, once(request, lambda: raters.invite(study, count, user)))
    if action in ("shared", "replace-shared"):
        replace = action == "replace-shared"
        path = once(request, lambda: raters.renew_shared_link(study, user, may_replace=replace))
        return study_page(request, study, shared=path)
    if action == "rate":
        return redirect(raters.own_link(study, user))
    if action == "clone":
        return redirect(once(request, lambda: lifecycle.clone(study, name, user)))
    if action == "revoke-shared":
        raters.revoke_shared_link(study, user)
    elif action == "unshare":
        lifecycle.unshare(study, username, user)
    elif action == "share":
        lifecycle.share(study, username, user)
    elif action in STATE_BUTTONS:
        lifecycle.set_state(study, STATE_BUTTONS[action], user)
    return redirect(study)


def study_page(
    request: Request, study: Study, links: list[tuple[Rater, str]] | None = None, shared: str = ""
) -> HttpResponse:
    study = monitoring.with_progress(Study.objects.filter(pk=study.pk)).get()
    page = page_of(request, study.raters.all(), 50)
    context = {
        "study": study,
        "live": study.state == Study.State.OPEN,
        "live_url": f"{study.get_absolute_url()}?page={page.number}",
        "tasks": study.tasks.filter(kind=Task.Kind.REAL).count(),
        "late": study.current_responses(late=True).count(),
        "pace": monitoring.screens_lately(study),
        "so_far": monitoring.interim_figures(study),
        "short": monitoring.raters_to_invite(study),
        "page": page,
        "work": monitoring.work_of(page),
        "links": [(rater, absolute_url(request, path)) for rater, path in links or []],
        "shared": shared and absolute_url(request, shared) + raters.PROLIFIC_QUERY,
    }
    return render(request, "annotation/study.html", context)


@never_cache
def rater(request: Request, pk: int, number: int) -> HttpResponse:
    study, action, user = find_study(request, pk), request.POST.get("action"), request.user
    rater = get_object_or_404(study.raters, number=number)
    try:
        if action == "renew":
            path = once(request, lambda: raters.renew_link(rater, user))
            return study_page(request, study, [(rater, path)])
        if action == "revoke":
            raters.revoke(rater, user)
        elif action == "erase" and request.POST.get("sure"):
            erasure.erase(rater, user)
        elif action == "exclude":
            reason = tidy_typing(request.POST.get("reason", ""))
            effects = once(request, lambda: raters.exclude(rater, reason, user))
            messages.success(request, f"Excluded {rater} ({effects}).")
    except UserError as error:
        messages.error(request, str(error))
    if action:
        return redirect(rater)
    context = {
        "study": study,
        "rater": rater,
        "work": monitoring.work_of([rater])[0],
        "rulings": raters.rulings_on_votes_of(rater).count(),
    }
    return render(request, "annotation/rater.html", context)


def inputs(request: Request, pk: int) -> HttpResponse:
    study, user = find_study(request, pk), request.user
    outputs_form, left_out_form = InputsForm(user), LeftOutForm()
    sent: forms.Form = outputs_form
    if request.POST.get("action") == "left-out":
        sent = left_out_form = LeftOutForm(request.POST)
    elif request.method == "POST":
        sent = outputs_form = InputsForm(user, request.POST, request.FILES)

    def add() -> int:
        given = sent.cleaned_data
        batches, files = given.get("batches", []), given.get("outputs", [])
        return more_inputs.add_inputs(
            study, batches=batches, files=files, count=given["count"], user=user
        )

    if sent.is_valid():
        with showing_errors(sent):
            messages.success(request, f"Inputs added: {once(request, add):,}.")
            return redirect(study)
    context = {"study": study, "form": outputs_form, "left_out_form": left_out_form}
    return render(request, "annotation/inputs.html", context)


def comments(request: Request, pk: int) -> HttpResponse:
    study = find_study(request, pk)
    page = page_of(request, list(exports.comments(study)), 50)
    return render(request, "annotation/comments.html", {"study": study, "page": page})


def log(request: Request, pk: int) -> HttpResponse:
    study = find_study(request, pk)
    page = page_of(request, study.log.select_related("user"), 50)
    return render(request, "annotation/log.html", {"study": study, "page": page})
