"""Simulated ratings, stored directly, so that a benchmark need not submit a million."""

import json

from django.db import connection
from django.db.models import F
from django.db.models.functions import Mod, Now
from django.utils import timezone

from annotation.models import Response, Study
from benchmarks.installation import STEPS
from evalplatform.operations.bulk import insert


def simulate(name: str, screens: int) -> None:
    """Store responses to the study's first slots, which its raters take in turn."""
    study = Study.objects.get(name=name)
    rater_ids = list(study.raters.values_list("pk", flat=True))
    done = study.slots.filter(pk__lte=study.slots.all()[screens - 1].pk)
    done.update(rater=rater_ids[0] + Mod(F("pk"), len(rater_ids)), taken=Now(), is_done=True)
    keys = [question.key for question in study.rubric.questions]
    alike_in_all = {
        "revision": 1,
        "order": "[0]",
        "comment": "",
        "seconds": 20,
        "is_late": False,
        "created": connection.ops.adapt_datetimefield_value(timezone.now()),
    }
    rows = (
        (task_id, rater_id, json.dumps(_answers(keys, slot_id)), *alike_in_all.values())
        for slot_id, task_id, rater_id in done.values_list("pk", "task", "rater")
    )
    insert(Response, ["task_id", "rater_id", "answers", *alike_in_all], rows)


def _answers(keys: list[str], slot_id: int) -> dict[str, dict[str, int]]:
    """Answer yes throughout, except that about one step in seven is not concise."""
    return {
        f"0.{step}": dict.fromkeys(keys, 1) | {"conciseness": int(slot_id * step % 7 > 0)}
        for step in range(1, STEPS + 1)
    }
