"""Storing a study's tasks and their slots, without holding up raters for long."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from filelock import FileLock

from annotation.layout import Plan
from annotation.models import Study, Task
from evalplatform.bulk import ROWS_AT_A_TIME
from evalplatform.home import make_home


@contextmanager
def changing_tasks(study: Study) -> Iterator[None]:
    """One change at a time. On SQLite it cannot be one transaction, which would stop all raters."""
    if connection.vendor == "sqlite":
        with FileLock(make_home() / "tasks.lock"):
            yield
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(1, %s::int)", [study.pk])
            yield


def add_tasks(study: Study, plans: list[Plan]) -> None:
    for some in _whole_inputs(plans):
        tasks = [
            Task(
                study_id=study.pk,
                item=plan.input.item,
                input=plan.input.text,
                columns=plan.input.columns,
                texts=plan.texts,
                credits=plan.credits,
            )
            for plan in some
        ]
        with transaction.atomic(), connection.cursor() as cursor:
            wanted = zip(Task.objects.bulk_create(tasks), some, strict=True)
            cursor.executemany(
                "INSERT INTO annotation_slot (study_id, task_id, is_done) VALUES (%s, %s, FALSE)",
                [(study.pk, task.pk) for task, plan in wanted for _ in range(plan.raters)],
            )


def _whole_inputs(plans: list[Plan]) -> Iterator[list[Plan]]:
    """Short runs that split no input, so that a crash cannot leave one system's outputs out."""
    last = {plan.input.item: index for index, plan in enumerate(plans)}
    start = end = 0
    for index, plan in enumerate(plans):
        end = max(end, last[plan.input.item])
        if index == end and (index - start >= ROWS_AT_A_TIME or index == len(plans) - 1):
            yield plans[start : index + 1]
            start = index + 1
