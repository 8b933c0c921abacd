"""The state of queued work. The database owns it; a Celery message only wakes a worker."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Now

from evalplatform.celery import app
from generation.models import Chunk, Job, Worker

State = Chunk.State
LEASE = timedelta(seconds=45)
MAX_LEASES_LOST = 3
STOPPED = [State.FAILED, State.CANCELLED]


def wake_worker() -> None:
    # If the broker is down nothing is lost: an idle worker looks for itself.
    transaction.on_commit(lambda: app.send_task("generation.work"), robust=True)


def ready() -> QuerySet[Chunk]:
    unmet = Chunk.objects.filter(needed_by=OuterRef("pk")).exclude(state=State.DONE)
    return Chunk.objects.filter(~Exists(unmet), state=State.WAITING)


def awaited(job: Job) -> QuerySet[Job]:
    """The other jobs whose results this one still needs."""
    unmet = Chunk.objects.filter(needed_by__job=job).exclude(state=State.DONE).exclude(job=job)
    return Job.objects.filter(pk__in=unmet.values("job")).order_by("pk")


def claim(worker: str, job: Job | None = None) -> Chunk | None:
    """Take the oldest chunk that can run: of any job, or of this one and those it awaits."""
    chunks = ready().filter(Q(job=job) | Q(job__in=awaited(job))) if job else ready()
    with transaction.atomic():
        chunk = chunks.select_for_update(skip_locked=True).first()
        if chunk:
            Chunk.objects.filter(pk=chunk.pk).update(
                state=State.RUNNING,
                attempt=F("attempt") + 1,
                worker=worker,
                lease_until=Now() + LEASE,
                stage="",
                seconds_left=None,
            )
            chunk.refresh_from_db()
    return chunk


def _held(chunk: Chunk) -> QuerySet[Chunk]:
    return Chunk.objects.filter(pk=chunk.pk, state=State.RUNNING, attempt=chunk.attempt)


def renew(chunk: Chunk, **progress: Any) -> bool:
    """Extend the lease. False if the chunk was cancelled or went to another worker."""
    return bool(_held(chunk).update(lease_until=Now() + LEASE, **progress))


def commit(chunk: Chunk, store: Callable[[], object], error: str = "", **progress: Any) -> bool:
    """End this attempt and store what it made, unless the chunk is no longer ours."""
    with transaction.atomic():
        state = State.FAILED if error else State.DONE
        held = _held(chunk).update(state=state, error=error, **progress)
        if held:
            store()
    return bool(held)


def release(worker: str) -> None:
    """Hand back the work of a worker that is stopping."""
    Chunk.objects.filter(worker=worker, state=State.RUNNING).update(state=State.WAITING)
    Worker.objects.filter(name=worker).delete()


def sweep() -> None:
    """Take back chunks from workers that died or froze."""
    expired = Chunk.objects.filter(state=State.RUNNING, lease_until__lt=Now())
    if not expired.exists():
        return
    expired.filter(leases_lost__gte=MAX_LEASES_LOST - 1).update(
        state=State.FAILED,
        error=f"The worker stopped {MAX_LEASES_LOST} times on this. It may be out of memory.",
    )
    expired.update(state=State.WAITING, leases_lost=F("leases_lost") + 1)


def cancel(job: Job) -> None:
    job.chunks.filter(state__in=[State.WAITING, State.RUNNING]).update(state=State.CANCELLED)


def retry(job: Job) -> None:
    """Queue again what failed or was cancelled, here and in the trainings that this awaits."""
    stopped = Chunk.objects.filter(job__in=[job, *awaited(job)], state__in=STOPPED)
    stopped.update(state=State.WAITING, error="", leases_lost=0)
    wake_worker()


CONTROLS = {"cancel": cancel, "retry": retry}


def report_alive(worker: str, device: str) -> None:
    Worker.objects.update_or_create(name=worker, defaults={"device": device, "seen": Now()})


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen__gt=Now() - LEASE).order_by("name")
