"""A worker's hold on a chunk: it sends progress, and learns when to stop."""

import logging
import threading
import time
from collections.abc import Sequence
from typing import Any, Self

from django.db import Error, connection

from evalplatform.core.errors import describe
from generation.jobs import chunks
from generation.jobs.queues import LEASE
from generation.models import Chunk

HEARTBEAT_SECONDS = min(1, LEASE.total_seconds() / 10)
logger = logging.getLogger(__name__)


class LeaseLost(BaseException):
    """The chunk was cancelled or given away. It is no Exception, so that nothing swallows it."""


class Lease:
    """While it is entered, a thread renews the chunk's lease and writes its progress."""

    def __init__(self, chunk: Chunk) -> None:
        self.chunk = chunk
        self.started = time.monotonic()
        self.latest = (0.0, "")  # the share done, and the stage
        self.first_progress: tuple[float, float] | None = None  # when it came, and the share done
        self.curve: list[list[Any]] = []
        self.is_lost = False
        self.ended = threading.Event()
        self.heartbeat = threading.Thread(target=self._renew_until_ended, daemon=True)

    def __enter__(self) -> Self:
        self.heartbeat.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.ended.set()
        self.heartbeat.join()

    def report(self, done: float, stage: str, *, figures: Sequence[float | None] = ()) -> None:
        """Note progress for the next renewal. This is the `ReportProgress` that a kind is given."""
        if self.is_lost:
            raise LeaseLost
        if done > 0 and self.first_progress is None:
            self.first_progress = (time.monotonic(), done)
        self.latest = (done, stage)
        if any(figure is not None for figure in figures):
            self.curve.append([done, stage, *figures])

    def progress(self) -> dict[str, Any]:
        """Give the chunk's progress fields, as of now."""
        done, stage = self.latest
        # An earlier attempt's curve stands up to where this one took over.
        resumed_at = self.curve[0][0] if self.curve else float("inf")
        earlier_curve = [point for point in self.chunk.curve if point[0] < resumed_at]
        return {
            "done": done,
            "stage": stage[:200],
            "curve": earlier_curve + self.curve,
            "seconds": self.chunk.seconds + time.monotonic() - self.started,
            "seconds_left": self._seconds_left(done),
        }

    def _seconds_left(self, done: float) -> float | None:
        """Go by the pace since the first progress, which leaves out the loading of a model."""
        if self.first_progress is None:
            return None
        since, done_then = self.first_progress
        if done <= done_then:
            return None
        return (time.monotonic() - since) * (1 - done) / (done - done_then)

    def _renew_until_ended(self) -> None:
        while not (self.ended.wait(HEARTBEAT_SECONDS) or self.is_lost):
            try:
                self.is_lost = not chunks.renew(self.chunk, **self.progress())
            except Error as error:
                logger.warning("Could not renew the lease on %s: %s", self.chunk, describe(error))
                connection.close()
        connection.close()
