"""What the pages of trainings, batches and scorings share."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evalplatform.web.forms import showing_errors
from evalplatform.web.pages import Request, page_of
from evalplatform.web.repeats import once
from generation.jobs import chunks, queues
from generation.jobs.access import controllable_jobs
from generation.jobs.status import status, with_status
from generation.models import Job
from generation.systems import catalog
from generation.views.forms import JobForm


def list_context(request: Request, rows: QuerySet) -> dict[str, Any]:
    page = page_of(request, rows)
    listed = with_status(page)
    return {"page": page, "jobs": listed, "live": any(now.active for _, now in listed)}


def job_context(request: Request, job: Job) -> dict[str, Any]:
    now = status(job)
    return {
        "job": job,
        "status": now,
        "live": now.active,
        "can_control": controllable_jobs(request.user).filter(pk=job.pk).exists(),
    }


def queue_page(request: Request, form_class: type[JobForm], template: str) -> HttpResponse:
    family = catalog.FAMILIES.get(request.GET.get("family", next(iter(catalog.FAMILIES))))
    if family is None:
        raise Http404
    form = form_class(family, request.POST or None, request.FILES or None)
    if form.is_valid():
        with showing_errors(form):
            return redirect(once(request, lambda: form.save(request.user)))
    context = {"families": catalog.FAMILIES.values(), "obstacle": queues.obstacle_to_all()}
    return render(request, template, context | {"form": form})


@require_POST
def control(request: Request, pk: int, verb: str) -> HttpResponse:
    job = get_object_or_404(controllable_jobs(request.user), pk=pk)
    chunks.CONTROLS[verb](job)
    return redirect(job)
