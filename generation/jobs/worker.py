"""Doing chunks, in a Celery worker or in a command's own process."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from django.db import Error, InterfaceError, InternalError, OperationalError, connection

from evalplatform.core.errors import UserError, describe
from generation import batches, scorings, trainings
from generation.jobs import chunks, devices, loaded, queues
from generation.jobs.lease import Lease, LeaseLost, Outcome, Unable
from generation.models import Chunk, Job, Queue, Worker

WATCH_SECONDS = queues.LEASE.total_seconds() / 15
UNLOAD_AFTER_SECONDS = 600
PERFORM = {
    Job.Kind.TRAINING.value: trainings.perform,
    Job.Kind.BATCH.value: batches.perform,
    Job.Kind.SCORING.value: scorings.perform,
}
# The database is away or busy, or ended our session. Other errors are the chunk's own.
OUTAGE = (OperationalError, InterfaceError, InternalError)
T = TypeVar("T")
logger = logging.getLogger(__name__)
chunk_logger = logging.getLogger("generation.chunks")
stopping = threading.Event()


@dataclass
class _Now:
    """What the working thread is at, for the watching one."""

    draining: bool = False
    drained: float = 0  # when
    chunk: Chunk | None = None


_now = _Now()


@cache
def identify() -> Worker:
    me = Worker(name=f"{socket.gethostname()[:150]}:{os.getpid()}", device="CPU", queue=Queue.CPU)
    if not devices.has_models():
        me.problem = devices.INSTALL
    elif name := devices.gpu():
        me.device, me.queue = name, Queue.GPU
    return me


def persist(action: Callable[[], T]) -> T:
    """Try until the database is back."""
    warned = False
    while True:
        try:
            return action()
        except OUTAGE as error:
            if not warned:
                logger.warning("Waiting for the database: %s", describe(error))
            warned = True
            connection.close()
            time.sleep(WATCH_SECONDS / 3)


def drain(me: Worker) -> None:
    """Work until nothing is ready, so that no chunk waits for a message of its own."""
    _now.draining = True
    try:
        while devices.has_models() and not stopping.is_set() and work(me):
            pass
    finally:
        _now.drained, _now.draining = time.monotonic(), False


def work(me: Worker) -> bool:
    """Do one chunk. False if none was ready."""
    chunk = persist(lambda: chunks.claim(me))
    if chunk is None:
        return False
    job = chunk.job
    title, started = f"{job.kind} {job.pk}", time.monotonic()
    try:
        what = f"{chunk} of {title} ({chunk.work})"
        if chunk.attempt > 1:
            logger.info("Retrying %s, attempt %d", what, chunk.attempt)
        else:
            if chunk.start == 0 and not job.chunks.filter(state=Chunk.State.DONE).exists():
                logger.info("Started %s, “%s”", title, job)
            chunk_logger.info("Started %s", what)
        end = _attempt(chunk)
        chunk_logger.info("Ended %s in %.1f s: %s", what, time.monotonic() - started, end)
        if not job.chunks.filter(state__in=chunks.ACTIVE).exists():
            whole = not job.chunks.filter(state__in=chunks.STOPPED).exists()
            logger.info("Ended %s, “%s”: %s", title, job, "done" if whole else "not all done")
    except OUTAGE as error:
        # If it is still running, its lease runs out and a sweep hands it on.
        logger.warning("Lost the database at %s of %s: %s", chunk, title, describe(error))
        connection.close()
    return True


def _attempt(chunk: Chunk) -> str:
    """Perform the chunk and commit it. Gives how that ended."""
    lease = Lease(chunk)

    def commit(outcome: Outcome) -> str:
        progress = lease.progress() | {"done": outcome.done}
        if not persist(lambda: chunks.commit(chunk, outcome.store, outcome.error, **progress)):
            return "dropped, since it is no longer ours"
        for line in outcome.error.splitlines():
            logger.warning("In %s %d: %s", chunk.job.kind, chunk.job_id, line)
        return "failed" if outcome.error else "done"

    try:
        return commit(_perform(chunk, lease))
    except LeaseLost:
        return "dropped, since it is no longer ours"
    except OUTAGE:
        raise
    except Unable as error:
        cause = str(error)
        logger.warning("Cannot do %s %d: %s", chunk.job.kind, chunk.job_id, cause)
        return "left to others" if persist(lambda: chunks.refuse(chunk, cause)) else "failed"
    except Exception as error:
        if not isinstance(error, UserError):
            logger.exception("An error in %s", chunk)
        return commit(Outcome(lambda: None, describe(error), done=0))
    finally:
        if not chunk.run:
            devices.free_memory()


def _perform(chunk: Chunk, lease: Lease) -> Outcome:
    _now.chunk = chunk
    try:
        with lease:
            if not chunk.run:
                loaded.unload()  # a training or a scoring may need all the memory
            return PERFORM[chunk.job.kind](chunk, lease)
    finally:
        _now.chunk = None


def watch(me: Worker, until: threading.Event) -> None:
    """Beside the work: show that we are alive, sweep, and make up for lost messages."""
    in_touch = True
    while True:
        if not _now.draining and time.monotonic() - _now.drained > UNLOAD_AFTER_SECONDS:
            loaded.unload()
        try:
            queues.report_alive(me)
            # Just after an outage every lease looks lost, so the workers get time to renew.
            # Nor is our own lost because this machine slept.
            if in_touch:
                chunks.sweep(spare=_now.chunk)
            if devices.has_models() and not (me.only_job or _now.draining):
                _wake_self(me)
            in_touch = True
        except Error as error:
            if in_touch:
                logger.warning("Cannot reach the database: %s", describe(error))
            in_touch = False
            connection.close()
        if until.wait(WATCH_SECONDS):
            return connection.close()


def _wake_self(me: Worker) -> None:
    failure = queues.send(me.queue) if chunks.ready(me).exists() else ""
    if failure and not me.problem:
        logger.warning("Cannot reach the broker: %s", failure)
    me.problem = "It cannot reach the broker. Check Redis and REDIS_URL." if failure else ""
