"""A worker's hold on a chunk: it sends progress, and learns when to stop."""

import logging
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from django.db import Error, connection

from evalplatform.core.errors import UserError, describe
from generation.engine.workspace import Progress
from generation.jobs import chunks
from generation.jobs.queues import LEASE
from generation.models import Chunk

HEARTBEAT_SECONDS = min(1, LEASE.total_seconds() / 10)
logger = logging.getLogger(__name__)


class LeaseLost(BaseException):
    """The chunk was cancelled or given away. Not an Exception, so no system can swallow it."""


class Unable(UserError):
    """This worker lacks a checkpoint, a model or the memory for it. Another may not."""


@dataclass(frozen=True)
class Outcome:
    """What to store if the lease still holds, and what went wrong, if anything."""

    store: Callable[[], object]
    error: str = ""
    done: float = 1  # the share that succeeded


class Lease:
    def __init__(self, chunk: Chunk) -> None:
        self.chunk = chunk
        self.started = time.monotonic()
        self.latest = Progress(0, "")
        self.first: tuple[float, float] | None = None  # when progress began, and from where
        self.curve: list[Progress] = []
        self.lost = False
        self.ended = threading.Event()
        self.heartbeat = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> Self:
        self.heartbeat.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.ended.set()
        self.heartbeat.join()

    def report(self, progress: Progress) -> None:
        if self.lost:
            raise LeaseLost
        if progress.done > 0:
            self.first = self.first or (time.monotonic(), progress.done)
        self.latest = progress
        losses = [loss for loss in (progress.loss, progress.dev_loss) if loss is not None]
        if not all(map(math.isfinite, losses)):
            raise UserError("The loss is no longer a number. Try a lower learning rate.")
        if losses:
            self.curve.append(progress)

    def progress(self) -> dict[str, Any]:
        """The chunk's progress fields, as of now."""
        now, done = time.monotonic(), self.latest.done
        since, start = self.first or (now, done)
        # An earlier attempt's curve stands up to where this one took over.
        resumed = self.curve[0].done if self.curve else float("inf")
        return {
            "done": done,
            "stage": self.latest.stage[:200],
            "curve": [point for point in self.chunk.curve if point[0] < resumed] + self.curve,
            "seconds": self.chunk.seconds + now - self.started,
            "seconds_left": (now - since) * (1 - done) / (done - start) if done > start else None,
        }

    def _beat(self) -> None:
        while not (self.ended.wait(HEARTBEAT_SECONDS) or self.lost):
            try:
                self.lost = not chunks.renew(self.chunk, **self.progress())
            except Error as error:
                logger.warning("Could not renew the lease on %s: %s", self.chunk, describe(error))
                connection.close()
        connection.close()
