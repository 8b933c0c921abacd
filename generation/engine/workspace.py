"""Where a training writes its files, and how it tells how far it has come."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple


class Progress(NamedTuple):
    """One moment of a piece of work. `done` runs from 0 to 1 over the whole of it."""

    done: float
    stage: str
    loss: float | None = None
    dev_loss: float | None = None


@dataclass(frozen=True)
class Workspace:
    """What one model's training is given, beside its data and options."""

    folder: Path  # empty; becomes the checkpoint
    scratch: Path  # outlives a killed worker, so that training can resume
    earlier: Mapping[str, Path]  # checkpoints of the models that were trained before it, by name
    recipe: Mapping[str, Any]
    seed: int
    progress: Callable[[Progress], None]  # raises once the training is cancelled

    def within(self, start: float, end: float) -> "Workspace":
        """Give the workspace of a stage that takes this stretch of the progress."""

        def report(moment: Progress) -> None:
            self.progress(moment._replace(done=start + moment.done * (end - start)))

        return replace(self, progress=report)
