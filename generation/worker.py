"""Doing chunks, in a Celery worker or in a command's own process."""

import logging
import os
import socket
import threading
from importlib.util import find_spec

from django.db import Error, connection

from evalplatform.errors import UserError, describe
from generation import batches, jobs, scorings, trainings
from generation.lease import Lease, LeaseLost
from generation.models import Chunk, Job

NAME = f"{socket.gethostname()[:150]}:{os.getpid()}"
WATCH_SECONDS = 3
PERFORM = {
    Job.Kind.TRAINING.value: trainings.perform,
    Job.Kind.BATCH.value: batches.perform,
    Job.Kind.SCORING.value: scorings.perform,
}
logger = logging.getLogger(__name__)
stopping = threading.Event()


def device() -> str:
    if not find_spec("torch"):
        raise UserError('Generation needs the models extra: pip install ".[models]" in a clone.')
    from generation.engine import runtime

    return runtime.device().type


def work(job: Job | None = None) -> bool:
    """Do one chunk. False if none was ready."""
    chunk = jobs.claim(NAME, job)
    if chunk is None:
        return False
    lease = Lease(chunk)
    try:
        with lease:
            device()
            outcome = PERFORM[chunk.job.kind](chunk, lease)
        jobs.commit(chunk, outcome.store, outcome.error, **lease.progress())
    except LeaseLost:
        pass
    except Exception as error:
        if not isinstance(error, UserError):
            logger.exception("%s of “%s” failed", chunk, chunk.job)
        jobs.commit(chunk, lambda: None, describe(error), **lease.progress())
    return True


def watch() -> None:
    """Beside a Celery worker: show that it is alive, sweep, and make up for lost messages."""
    try:
        name = device()
    except UserError:
        name = "no models"
    while True:
        try:
            jobs.report_alive(NAME, name)
            jobs.sweep()
            busy = Chunk.objects.filter(worker=NAME, state=Chunk.State.RUNNING).exists()
            if not busy and jobs.ready().exists():
                jobs.wake_worker()
        except Error as error:
            logger.warning("Cannot reach the database: %s", error)
            connection.close()
        if stopping.wait(WATCH_SECONDS):
            return
