"""Simulated raters for the example report, on the rubric for the steps of a process."""

import random

from django.db import transaction

from annotation.models import Response, Study
from annotation.rating import assignment
from annotation.rating.blinding import build_screen
from annotation.studies import lifecycle, raters

SLIPS = (0.03, 0.06, 0.12)  # how often each rater goes against the truth
USUALLY = {"relevance": 0.85, "orderliness": 0.8}


@transaction.atomic
def simulate_ratings(study: Study) -> None:
    """A step is concise unless it repeats one word for word. The rest is drawn by lot, alike for
    all systems, so that the example makes up no winner."""
    for (rater, _), slips in zip(raters.invite(study, len(SLIPS)), SLIPS, strict=True):
        while task := assignment.next_task(rater):
            screen, form = build_screen(study.rubric, task.input, task.texts, ""), {}
            steps = [row.spans[0].text for row in screen.rows]
            for row, field in screen.fields():
                place, key = int(row.number) - 1, field.question.key
                lot = random.Random(f"{task.input} {place} {steps[place]} {key}")
                is_new = steps[place] not in steps[:place]
                truth = lot.random() < USUALLY[key] if key in USUALLY else is_new
                slipped = random.Random(f"{lot.random()} {rater}").random() < slips
                form[field.name] = [str(int(truth != slipped))]
            assignment.submit(rater, task, screen.read(form), screen.order)
    Response.objects.filter(task__study=study).update(seconds=None)
    lifecycle.set_state(study, "close", None)
    Study.objects.filter(pk=study.pk).update(is_simulated=True)
