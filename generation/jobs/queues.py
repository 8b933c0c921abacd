"""Which workers are running, which of them can take a job, and the messages that wake them."""

import logging
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from evalplatform.core.errors import describe
from generation.models import Chunk, Job, Queue, Refusal, Worker

LEASE = timedelta(seconds=settings.LEASE_SECONDS)
FORGET_AFTER = timedelta(hours=1)
TASK = "generation.work"
NOBODY = {
    Queue.ANY.value: "No worker is running. Start one with “evalplatform worker”.",
    Queue.GPU.value: "No GPU worker is running. Start “evalplatform worker” where there is a GPU.",
    Queue.CPU.value: "No CPU worker is running. Start “CUDA_VISIBLE_DEVICES= evalplatform worker”.",
}
logger = logging.getLogger(__name__)


def report_alive(me: Worker) -> None:
    fields = {name: getattr(me, name) for name in ("device", "queue", "problem", "only_job")}
    # Not update_or_create, whose transaction would keep its lock if this worker froze.
    if not Worker.objects.filter(name=me.name).update(seen=Now(), **fields):
        Worker.objects.filter(seen__lt=Now() - FORGET_AFTER).delete()
        Worker.objects.create(name=me.name, seen=Now(), **fields)


def known_workers() -> QuerySet[Any]:
    """With those that fell silent lately, which an admin will want to know of."""
    recent = Worker.objects.filter(seen__gt=Now() - FORGET_AFTER)
    return recent.annotate(alive=Q(seen__gt=Now() - LEASE)).order_by("-alive", "name")


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen__gt=Now() - LEASE)


def with_work(workers: Iterable[Any]) -> list[Any]:
    """Gives each worker its running `chunk`, or None."""
    running = Chunk.objects.filter(state=Chunk.State.RUNNING).defer("curve")
    chunks = {each.worker: each for each in running.select_related("job", "run", "checkpoint")}
    workers = list(workers)
    for worker in workers:
        worker.chunk = chunks.get(worker.name)
    return workers


def has_gpu() -> bool:
    return live_workers().filter(queue=Queue.GPU, problem="", only_job=None).exists()


def obstacle(
    job: Job, runs: Iterable[int | None], workers: Iterable[Worker], refusals: Sequence[Refusal]
) -> str:
    """Why none of the workers can take any of these runs of the job. Empty if one can."""
    causes = {(each.worker, each.job_id, each.run_id): each.cause for each in refusals}
    reasons = [
        (worker, worker.problem or causes.get((worker.name, job.pk, run), ""))
        for run in runs
        for worker in workers
        if worker.serves(job)
    ]
    if not reasons:
        return NOBODY[job.queue]
    worker, reason = reasons[0]
    return f"The worker {worker} cannot do it. {reason}" if all(r for _, r in reasons) else ""


def obstacle_to_all() -> str:
    """Why no new job would run. Empty if one could."""
    return obstacle(Job(), [None], live_workers().filter(only_job=None), [])


def broker_queue(queue: str) -> str:
    """Named after the moment when the database was made, so installations can share a Redis."""
    made = MigrationRecorder.Migration.objects.earliest("pk").applied
    return f"evalplatform.{made:%Y%m%d%H%M%S%f}.{queue}"


def send(queue: str) -> str:
    """Wake one worker of the queue. Gives what went wrong, if anything."""
    from evalplatform.celery import app  # only now, which keeps the web process small

    name = broker_queue(queue)
    try:
        app.send_task(TASK, queue=name)
    except Exception as error:
        return describe(error)
    return ""


def wake_workers(job: Job) -> None:
    """One message for each idle worker that suits, and so none to a queue that nobody serves."""

    def wake() -> None:
        busy = Chunk.objects.filter(state=Chunk.State.RUNNING).values("worker")
        for worker in live_workers().filter(problem="", only_job=None).exclude(name__in=busy):
            if worker.serves(job) and (failure := send(worker.queue)):
                # Nothing is lost: an idle worker also looks for itself.
                logger.warning("Cannot reach the broker to wake a worker: %s", failure)
                return

    transaction.on_commit(wake, robust=True)
