"""Automatic metrics as a job, since some of them need models."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from evalplatform.errors import UserError
from evalplatform.models import User
from generation import queues
from generation.lease import Lease, Outcome
from generation.models import Batch, Chunk, Job, Scoring
from generation.outputs import gather, require_ended
from generation.systems import catalog
from generation.systems.interface import Progress


def queue_scoring(
    batches: Sequence[Batch], options: Mapping[str, str] | None = None, owner: User | None = None
) -> Scoring:
    require_ended(batches)
    if len({batch.family for batch in batches}) > 1:
        raise UserError("These batches do not have the same kind of input.")
    with transaction.atomic():
        scoring = Scoring.objects.create(
            kind=Job.Kind.SCORING,
            name=f"Metrics of {'; '.join(batch.name for batch in batches)}"[:200],
            family=batches[0].family,
            owner=owner,
            options=dict(options or {}),
        )
        scoring.batches.set(batches)
        Chunk.objects.create(job=scoring)
        queues.wake_workers(scoring)
    return scoring


def perform(chunk: Chunk, lease: Lease) -> Outcome:
    from generation.metrics.summary import by_item, summarise

    scoring = chunk.job.scoring
    lease.report(Progress(0, "Scoring"))
    outputs = gather(list(scoring.batches.all()))
    measures = catalog.FAMILIES[scoring.family].measure(outputs.samples, scoring.options)
    scoring.scores, scoring.by_item = summarise(measures, outputs.recipes), by_item(measures)
    return Outcome(scoring.save)
