"""Practice tasks and attention checks: when they come, and how they are marked."""

import random
from collections import defaultdict
from collections.abc import Iterable

from django.db.models import QuerySet

from annotation.models import Rater, Response, Skip, Task
from annotation.rating import queries
from annotation.rating.blinding import Screen
from annotation.rubrics.answers import Answers


def mark(task: Task, answers: Answers) -> list[bool]:
    return [
        answers[unit][question] == value
        for unit, right in task.right_answers.items()
        for question, value in right.items()
    ]


def explain(screen: Screen, task: Task) -> None:
    """Put the right answers and their reasons beside a rater's practice answers."""
    for row, field in screen.fields():
        row.note = task.reasons.get(row.unit, "")
        if (right := task.right_answers.get(row.unit, {}).get(field.question.key)) is not None:
            expected = field.turned(right)
            field.is_missing = field.value != expected
            field.note = (
                f"✗ Expected: {field.question.label(expected)}" if field.is_missing else "✓"
            )


def next_practice(rater: Rater) -> Task | None:
    if not rater.study.design.practice or rater.practice_score is not None:
        return None
    return _unseen(rater, Task.Kind.PRACTICE).first()


def score_practice(rater: Rater) -> None:
    if not _unseen(rater, Task.Kind.PRACTICE).exists():
        responses = rater.responses.filter(task__kind=Task.Kind.PRACTICE).select_related("task")
        marks = [each for response in responses for each in mark(response.task, response.answers)]
        Rater.objects.filter(pk=rater.pk).update(practice_score=100 * sum(marks) / len(marks))


def due_check(rater: Rater) -> Task | None:
    """Drawn anew for each screen from a secret, so a reload gives the same and nobody can tell."""
    study = rater.study
    if not study.design.checks:
        return None
    screens = queries.screens_rated(rater) + rater.skips.count()
    draw = random.Random(f"{study.salt}:{rater.number}:{screens}")
    if draw.random() * 100 >= study.design.checks:
        return None
    return draw.choice([*_unseen(rater, Task.Kind.CHECK)] or [None])


def check_results(raters: Iterable[Rater]) -> dict[int, list[bool]]:
    """For each rater's id, whether they passed each check that they met.

    A skip fails. A correction does not help, since a check can be recognised afterwards.
    """
    passed: dict[int, dict[int, bool]] = defaultdict(dict)
    met = {"rater__in": raters, "task__kind": Task.Kind.CHECK}
    for response in Response.objects.filter(**met, revision=1).select_related("task"):
        passed[response.rater_id][response.task_id] = all(mark(response.task, response.answers))
    for skip in Skip.objects.filter(**met):
        passed[skip.rater_id][skip.task_id] = False
    return {rater: list(checks.values()) for rater, checks in passed.items()}


def _unseen(rater: Rater, kind: str) -> QuerySet[Task]:
    tasks = Task.objects.filter(study=rater.study_id, kind=kind)
    return tasks.exclude(responses__rater=rater).exclude(skips__rater=rater)
