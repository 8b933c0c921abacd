"""The demo: train on the bundled samples, generate, and open a study, by the ordinary means."""

from dataclasses import dataclass

from annotation import drafts, raters
from annotation.design import Design
from annotation.models import Study
from annotation.rubrics import load_rubric
from evalplatform.files import File
from generation import jobs
from generation.batches import queue_batch
from generation.models import Batch
from generation.systems import catalog
from generation.systems.interface import Corpus, Family
from generation.trainings import queue_training

RATERS = 3


@dataclass(frozen=True)
class Example:
    family: Family
    systems: tuple[str, str]

    @property
    def name(self) -> str:
        return f"Demo: {' and '.join(catalog.SYSTEMS[name].title for name in self.systems)}"

    def queue(self) -> Batch:
        """The example's batch. One from an earlier demo is taken up again, not copied."""
        if batch := Batch.objects.filter(name=self.name, owner=None).first():
            jobs.retry(batch)
            return batch
        family = self.family
        recipe = "demo" if "demo" in catalog.recipe_paths(family) else family.cpu_recipe
        queue_training(
            self.systems,
            Corpus(catalog.sample_files(family)),
            catalog.built_in_recipe(family, recipe),
            name=f"{self.name}, training on a model-written sample",
        )
        inputs = File.open(family.folder / "sample" / "inputs.txt")
        return queue_batch(self.systems, inputs, name=self.name)

    def open_study(self, batch: Batch) -> list[str]:
        """The paths of the raters' links, if the study is new."""
        if Study.objects.filter(name=self.name).exists():
            return []
        rubric = load_rubric(self.family.name)
        study = drafts.create_study(self.name, rubric, Design(raters=RATERS), batches=[batch])
        return [path for _, path in raters.invite(study, RATERS)]


EXAMPLES = [
    Example(catalog.FAMILIES["subevents"], ("subevent-writer", "all-at-once")),
    Example(catalog.FAMILIES["preconditions"], ("dip", "rps")),
]
