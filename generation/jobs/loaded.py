"""The one model that a worker keeps in memory from chunk to chunk."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from evalplatform.core.errors import UserError, describe
from generation.jobs import devices
from generation.jobs.kinds import WorkerUnable

Kept = TypeVar("Kept")
logger = logging.getLogger(__name__)
_kept: dict[str, Any] = {}


def keep(name: str, load: Callable[[], Kept], *, made_from: object) -> Kept:
    """Give what `load` gives. Call it only if `name` or `made_from` differs from the last time.

    A worker takes one strand's chunks in a row, so that is seldom. If loading fails, the strand is
    left to other workers.
    """
    key = repr((name, made_from))
    if (model := _kept.get(key)) is None:
        unload()
        try:
            model = _kept[key] = load()
        except Exception as error:
            if not isinstance(error, UserError):
                logger.exception("Could not load %s", name)
            raise WorkerUnable(describe(error)) from None
    return model


def unload() -> None:
    if _kept:
        _kept.clear()
        devices.free_memory()
