"""The one system that a worker keeps in memory, and running it in spite of bad inputs."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalplatform.core.errors import UserError, describe
from evalplatform.core.options import OptionGroup
from generation.jobs import devices
from generation.jobs.lease import Unable
from generation.systems.interface import Generate, Result, System

logger = logging.getLogger(__name__)


@dataclass
class Loaded:
    call: Generate
    precision: str
    fits: int | None = None  # how many inputs at a time, once memory has run out

    def generate(self, inputs: Sequence[str], seed: int) -> list[Result | str]:
        """For each input its result, or why it has none."""
        results: list[Result | str] = []
        while rest := inputs[len(results) :]:
            results += self._isolating(rest[: self.fits], seed)
        return results

    def _isolating(self, inputs: Sequence[str], seed: int) -> list[Result | str]:
        """Halve the inputs on a failure, which finds a bad input and gets round a full GPU."""
        try:
            return [result for _, result in zip(inputs, self.call(inputs, seed), strict=True)]
        except Exception as error:
            cause, full = describe(error), devices.out_of_memory(error)
            if len(inputs) == 1 and not (full or isinstance(error, UserError)):
                logger.exception("Generation failed")
        # Only now, since the error held on to the tensors.
        if full:
            devices.free_memory()
        if len(inputs) == 1:
            return ["out of memory, even alone. Try smaller settings." if full else cause]
        half, before = (len(inputs) + 1) // 2, self.fits
        if full:
            logger.warning("Out of memory with %d inputs. Retrying with %d", len(inputs), half)
            self.fits = half
        results = self.generate(inputs[:half], seed) + self.generate(inputs[half:], seed)
        if full and not all(isinstance(result, Result) for result in results):
            self.fits = before  # an input was to blame, not their number
        return results


_kept: dict[str, Loaded] = {}


def load(system: System, folders: Mapping[str, Path], settings: OptionGroup) -> Loaded:
    """A worker takes one run's chunks in a row, so it keeps the last system that it loaded."""
    key = repr((system.name, folders, settings))
    if (found := _kept.get(key)) is None:
        unload()
        try:
            found = _kept[key] = Loaded(system.load(folders, settings), devices.precision())
        except Exception as error:
            if not isinstance(error, UserError):
                logger.exception("Could not load %s", system.name)
            raise Unable(describe(error)) from None
    return found


def unload() -> None:
    if _kept:
        _kept.clear()
        devices.free_memory()
