"""The workers, each with its device and its work."""

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render

from evalplatform.web.pages import Request, admin_only, page_of
from generation.jobs import chunks, queues
from generation.jobs.status import with_status
from generation.models import Chunk, Job
from generation.systems import catalog

MAX_JOBS = 25


@admin_only
def index(request: Request) -> HttpResponse:
    page = page_of(request, queues.known_workers())
    active = Chunk.objects.filter(state__in=chunks.ACTIVE).values("job")
    oldest = with_status(Job.objects.filter(pk__in=active).order_by("pk")[:MAX_JOBS])
    workers = queues.with_work(page)
    for worker in workers:
        if chunk := worker.chunk:
            part = catalog.PARTS.get(chunk.work)
            worker.work = part.title if part else chunk.work
    context = {
        "page": page,
        "workers": workers,
        "jobs": [(job, now) for job, now in oldest if now.active],
        "shared": not settings.DATABASES["default"]["ENGINE"].endswith("sqlite3"),
        "live": True,
    }
    return render(request, "generation/workers.html", context)
