"""What researchers see of studies: the list, a study's live page, its comments and its log."""

from datetime import timedelta

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.db.models.functions import Now
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from annotation import demo, raters, results, studies, watch
from annotation.access import visible_studies
from annotation.blinding import tidy_typing
from annotation.models import Rater, Study, Task
from annotation.views.drafts import SourceForm, draft_page
from evalplatform.errors import UserError
from evalplatform.forms import showing_errors
from evalplatform.pages import Request, absolute_url, admin_only, page_of
from generation import jobs
from generation.models import Chunk, Job
from generation.status import with_status


class InputsForm(SourceForm):
    count = forms.IntegerField(
        label="How many", min_value=1, required=False, help_text="Drawn at random. By default, all."
    )


def find_study(request: Request, pk: int) -> Study:
    return get_object_or_404(visible_studies(request.user), pk=pk)


def home(request: Request) -> HttpResponse:
    page = page_of(request, watch.with_progress(visible_studies(request.user)))
    failed_lately = Q(state=jobs.State.FAILED, job__created__gt=Now() - timedelta(days=1))
    unfinished = Chunk.objects.filter(Q(state__in=jobs.ACTIVE) | failed_lately)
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


def _act(request: Request, study: Study) -> HttpResponse:
    action, user, given = request.POST.get("action", ""), request.user, request.POST
    if action == "invite":
        count = int(given["count"][:9]) if given.get("count", "").isdecimal() else 0
        return study_page(request, study, raters.invite(study, count, user))
    if action == "shared":
        return study_page(request, study, shared=raters.renew_shared_link(study, user))
    if action == "rate":
        return redirect(raters.own_link(study, user))
    if action == "clone":
        return redirect(studies.clone(study, tidy_typing(given.get("name", "")), user))
    if action == "revoke-shared":
        raters.revoke_shared_link(study, user)
    elif action == "unshare":
        studies.unshare(study, tidy_typing(given.get("username", "")), user)
    elif action == "share":
        studies.share(study, tidy_typing(given.get("username", "")), user)
    elif action in studies.VERBS:
        studies.set_state(study, action, user)
    return redirect(study)


def study_page(
    request: Request, study: Study, links: list[tuple[Rater, str]] | None = None, shared: str = ""
) -> HttpResponse:
    study = watch.with_progress(Study.objects.filter(pk=study.pk)).get()
    page = page_of(request, study.raters.all(), 50)
    context = {
        "study": study,
        "live": study.state == Study.State.OPEN,
        "live_url": f"{study.get_absolute_url()}?page={page.number}",
        "tasks": study.tasks.filter(kind=Task.Kind.REAL).count(),
        "late": results.current_responses(study, late=True).count(),
        "pace": watch.screens_lately(study),
        "so_far": watch.so_far(study),
        "short": watch.raters_short(study),
        "page": page,
        "work": watch.work_of(page),
        "links": [(rater, absolute_url(request, path)) for rater, path in links or []],
        "shared": shared and absolute_url(request, shared) + raters.PROLIFIC_QUERY,
    }
    return render(request, "annotation/study.html", context)


@never_cache
def rater(request: Request, pk: int, number: int) -> HttpResponse:
    study, action = find_study(request, pk), request.POST.get("action")
    found = get_object_or_404(study.raters, number=number)
    try:
        if action == "renew":
            return study_page(request, study, [(found, raters.renew_link(found, request.user))])
        if action == "revoke":
            raters.revoke(found, request.user)
        elif action == "erase" and request.POST.get("sure"):
            raters.erase(found, request.user)
        elif action == "exclude":
            raters.exclude(found, tidy_typing(request.POST.get("reason", "")), request.user)
    except UserError as error:
        messages.error(request, str(error))
    if action:
        return redirect(found)
    context = {"study": study, "rater": found, "work": watch.work_of([found])[0]}
    return render(request, "annotation/rater.html", context)


def inputs(request: Request, pk: int) -> HttpResponse:
    study = find_study(request, pk)
    form = InputsForm(request.user, request.POST or None, request.FILES or None)
    if form.is_valid():
        given = form.cleaned_data
        with showing_errors(form):
            added = studies.add_inputs(
                study,
                batches=given["batches"],
                files=given["outputs"],
                count=given["count"],
                user=request.user,
            )
            messages.success(request, f"Inputs added: {added:,}.")
            return redirect(study)
    return render(request, "annotation/inputs.html", {"study": study, "form": form})


def comments(request: Request, pk: int) -> HttpResponse:
    study = find_study(request, pk)
    page = page_of(request, list(results.comments(study)), 50)
    return render(request, "annotation/comments.html", {"study": study, "page": page})


def log(request: Request, pk: int) -> HttpResponse:
    study = find_study(request, pk)
    page = page_of(request, study.log.select_related("user"), 50)
    return render(request, "annotation/log.html", {"study": study, "page": page})
