"""The state of queued work. The database owns it; a Celery message only wakes a worker."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Now

from generation.jobs import queues
from generation.jobs.queues import LEASE
from generation.models import Chunk, Job, Queue, Refusal, Worker
from generation.systems import catalog

State = Chunk.State
FIRST_CHUNK = 2  # small, so that outputs and an estimate of the time left come early
MAX_LEASES_LOST = 3
ACTIVE = [State.WAITING, State.RUNNING]
STOPPED = [State.FAILED, State.CANCELLED]
logger = logging.getLogger(__name__)


@contextmanager
def _transaction() -> Iterator[None]:
    """One that PostgreSQL ends if this worker freezes inside it, so that its locks come free."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                limit = int(LEASE.total_seconds() * 1000 / 3)
                cursor.execute(f"SET LOCAL idle_in_transaction_session_timeout = {limit}")
        yield


def awaited(job: Job) -> QuerySet[Job]:
    """The other jobs whose results this one still needs."""
    unmet = Chunk.objects.filter(needed_by__job=job).exclude(state=State.DONE).exclude(job=job)
    return Job.objects.filter(pk__in=unmet.values("job")).order_by("pk")


def ready(me: Worker) -> QuerySet[Chunk]:
    """What this worker could start now, oldest first."""
    unmet = Chunk.objects.filter(needed_by=OuterRef("pk")).exclude(state=State.DONE)
    refused = Refusal.objects.filter(
        Q(run=None) | Q(run=OuterRef("run")), job=OuterRef("job"), worker=me.name
    )
    chunks = Chunk.objects.filter(
        ~Exists(unmet), ~Exists(refused), state=State.WAITING, job__queue__in=[Queue.ANY, me.queue]
    )
    if job := me.only_job:
        awaits = Chunk.objects.filter(job=job, state=State.WAITING).values("needs__job")
        chunks = chunks.filter(Q(job=job) | Q(job__in=awaits))
    return chunks.order_by("job_id", "run_id", "start", "pk")


def claim(me: Worker) -> Chunk | None:
    # The search is outside the transaction, which on SQLite holds up every other writer.
    while found := ready(me).values_list("pk", flat=True).first():
        still = Chunk.objects.filter(pk=found, state=State.WAITING).select_related("job", "run")
        with _transaction():
            # Not SKIP LOCKED: every worker cuts from the same chunk, and must wait its turn.
            if chunk := still.select_for_update(of=["self"]).first():
                return _take(chunk, me)
    return None


def _take(chunk: Chunk, me: Worker) -> Chunk:
    if (size := _size(chunk, me)) < chunk.size:
        Chunk.objects.filter(pk=chunk.pk).update(start=chunk.start + size, size=chunk.size - size)
        same = {"job": chunk.job, "run": chunk.run, "leases_lost": chunk.leases_lost}
        chunk = Chunk(start=chunk.start, size=size, **same)
    chunk.state, chunk.worker, chunk.lease_until = State.RUNNING, me.name, Now() + LEASE
    chunk.attempt, chunk.done, chunk.stage, chunk.seconds_left = chunk.attempt + 1, 0, "", None
    chunk.save()
    return chunk


def _size(chunk: Chunk, me: Worker) -> int:
    """How many inputs to take."""
    system = catalog.SYSTEMS.get(chunk.run.system) if chunk.run else None
    # On its last chance, one at a time, so that an input which kills workers fails alone.
    if system is None or chunk.leases_lost == MAX_LEASES_LOST - 1:
        return 1
    if chunk.start == 0:
        return FIRST_CHUNK
    return system.gpu_chunk_size if me.queue == Queue.GPU else system.chunk_size


def _held(chunk: Chunk) -> QuerySet[Chunk]:
    return Chunk.objects.filter(pk=chunk.pk, state=State.RUNNING, attempt=chunk.attempt)


def renew(chunk: Chunk, **progress: Any) -> bool:
    """Extend the lease. False if the chunk was cancelled or went to another worker."""
    return bool(_held(chunk).update(lease_until=Now() + LEASE, **progress))


def commit(chunk: Chunk, store: Callable[[], object], error: str = "", **progress: Any) -> bool:
    """End this attempt and store what it made, unless the chunk is no longer ours."""
    with _transaction():
        state = State.FAILED if error else State.DONE
        held = _held(chunk).update(state=state, error=error, **progress)
        if held:
            store()
    return bool(held)


def refuse(chunk: Chunk, cause: str) -> bool:
    """Leave the chunk's run to other workers. If none can do it, the run fails: False."""
    # Stored first, so that of two workers which refuse at once, one sees both refusals.
    job = chunk.job
    Refusal.objects.create(worker=chunk.worker, job=job, run=chunk.run, cause=cause)
    others = queues.live_workers().exclude(name=chunk.worker)
    if queues.obstacle(job, [chunk.run_id], others, list(job.refusals.all())):
        rest = job.chunks.filter(run=chunk.run, state=State.WAITING).exclude(run=None)
        commit(chunk, lambda: rest.update(state=State.FAILED, error=cause), cause, done=0)
        return False
    _held(chunk).update(state=State.WAITING)
    queues.wake_workers(job)
    return True


def release(me: Worker) -> None:
    """Hand back the work of a worker that is stopping."""
    Chunk.objects.filter(worker=me.name, state=State.RUNNING).update(state=State.WAITING)
    Refusal.objects.filter(worker=me.name).delete()
    Worker.objects.filter(name=me.name).delete()


def sweep(spare: Chunk | None = None) -> None:
    """Take back chunks from workers that died or froze."""
    expired = Chunk.objects.filter(state=State.RUNNING, lease_until__lt=Now())
    for chunk in expired.exclude(pk=spare.pk if spare else 0).select_related("job", "run"):
        lost, state, error = chunk.leases_lost + 1, State.WAITING, ""
        if lost >= MAX_LEASES_LOST:
            state = State.FAILED
            error = f"A worker stopped {lost} times at {chunk.work}. It may be out of memory."
        same = expired.filter(pk=chunk.pk, attempt=chunk.attempt)
        if same.update(state=state, error=error, leases_lost=F("leases_lost") + 1):
            logger.warning(
                "Swept %s of %s %d (%s), since %s fell silent. %s",
                *(chunk, chunk.job.kind, chunk.job_id, chunk.work, chunk.worker),
                error or "It waits again",
            )


def cancel(job: Job) -> None:
    active = job.chunks.filter(state__in=ACTIVE)
    # Twice, since the first misses a chunk that a worker is cutting at that moment.
    if active.update(state=State.CANCELLED):
        active.update(state=State.CANCELLED)


def retry(job: Job) -> None:
    """Queue again what failed or was cancelled, here and in the trainings that this awaits."""
    for each in [*awaited(job), job]:
        each.refusals.all().delete()
        each.chunks.filter(state__in=STOPPED).update(state=State.WAITING, error="", leases_lost=0)
        queues.wake_workers(each)


def open_to_any(job: Job) -> None:
    """For a job whose queue has lost its workers."""
    job.queue = Queue.ANY
    job.save(update_fields=["queue"])
    queues.wake_workers(job)


CONTROLS = {"cancel": cancel, "retry": retry, "anywhere": open_to_any}
