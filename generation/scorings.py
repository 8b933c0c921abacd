"""Automatic metrics as a job, since some of them need models."""

from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models import QuerySet

from evalplatform.core.errors import UserError
from evalplatform.models import User
from generation.engine.workspace import Progress
from generation.jobs import queues
from generation.jobs.lease import Lease, Outcome
from generation.metrics.tables import input_counts
from generation.models import Batch, Chunk, Job, Output, Scoring
from generation.outputs.stored import gather, require_ended
from generation.systems import catalog


def visible_scorings(user: User) -> QuerySet[Scoring]:
    return Scoring.objects.all() if user.is_admin else Scoring.objects.filter(owner=user)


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


def unscored_outputs(scoring: Scoring) -> int:
    """Count the outputs that came after the scores, as when a cancelled batch was retried."""
    if not scoring.scores or not scoring.batches.filter(imported=False).exists():
        return 0
    outputs = Output.objects.filter(run__batch__in=scoring.batches.all())
    return outputs.count() - sum(input_counts(scoring.scores).values())


def perform(chunk: Chunk, lease: Lease) -> Outcome:
    from generation.metrics.comparison import compare
    from generation.metrics.summary import by_item

    scoring = chunk.job.scoring
    lease.report(Progress(0, "Scoring"))
    outputs = gather(list(scoring.batches.all()))
    measures = catalog.measure_outputs(scoring.family, outputs.system_outputs, scoring.options)
    scoring.scores = compare(measures, outputs.system_outputs, outputs.recipes)
    scoring.by_item = by_item(measures)
    return Outcome(scoring.save)
