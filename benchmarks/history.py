"""Simulated ratings, stored directly, so that a benchmark need not submit a million."""

import json
from itertools import starmap

from django.db import connection
from django.db.models import F
from django.db.models.functions import Mod, Now
from django.utils import timezone

from annotation.models import Response, Study
from benchmarks.installation import STEPS
from evalplatform.operations.bulk import insert


def simulate(name: str, screens: int) -> None:
    """The study's raters take its first slots in turn."""
    study = Study.objects.get(name=name)
    raters = list(study.raters.values_list("pk", flat=True))
    done = study.slots.filter(pk__lte=study.slots.all()[screens - 1].pk)
    done.update(rater=raters[0] + Mod(F("pk"), len(raters)), taken=Now(), is_done=True)
    keys = [question.key for question in study.rubric.questions]
    created = connection.ops.adapt_datetimefield_value(timezone.now())

    def row(slot: int, task: int, rater: int | None) -> tuple:
        answers = {
            f"0.{step}": dict.fromkeys(keys, 1) | {"conciseness": int(slot * step % 7 > 0)}
            for step in range(1, STEPS + 1)
        }
        return task, rater, 1, json.dumps(answers), "[0]", "", 20, False, created

    columns = "task_id rater_id revision answers order comment seconds is_late created"
    insert(Response, columns.split(), starmap(row, done.values_list("pk", "task", "rater")))
