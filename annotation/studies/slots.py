"""Storing a study's tasks and their slots, without holding up raters for long."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import Model
from filelock import FileLock

from annotation.models import Slot, Study, Task
from annotation.studies.planning import Plan
from evalplatform.core.tokens import new_token
from evalplatform.operations import bulk
from evalplatform.operations.home import make_home


@contextmanager
def changing_tasks(study: Study) -> Iterator[None]:
    """Let only one change to the study's tasks happen at a time.

    On SQLite the change cannot be one transaction, because that would stop all raters meanwhile.
    """
    if connection.vendor == "sqlite":
        with FileLock(make_home() / "tasks.lock"):
            yield
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(1, %s::int)", [study.pk])
            yield


def add_tasks(study: Study, plans: list[Plan]) -> None:
    """Store a task for each plan, with a slot for each of its raters, in short transactions."""
    for group in _groups_of_whole_inputs(plans):
        plans_by_key = {new_token(): plan for plan in group}
        tasks = [_task_row(study, key, plan) for key, plan in plans_by_key.items()]
        with transaction.atomic():
            _insert(Task, tasks)
            stored = Task.objects.filter(key__in=plans_by_key).values_list("pk", "key")
            slots = [
                {"study_id": study.pk, "task_id": task_id, "is_done": False}
                for task_id, key in stored
                for _ in range(plans_by_key[key].raters)
            ]
            _insert(Slot, slots)


def _task_row(study: Study, key: str, plan: Plan) -> dict[str, Any]:
    return {
        "study_id": study.pk,
        "kind": Task.Kind.REAL.value,
        "key": key,
        "item": plan.input.item,
        "input": plan.input.text,
        "columns": json.dumps(plan.input.columns),
        "texts": json.dumps(plan.texts),
        "credits": json.dumps(plan.credits),
        "right_answers": "{}",
        "reasons": "{}",
    }


def _insert(model: type[Model], rows: list[dict[str, Any]]) -> None:
    """Insert rows with the same columns. benchmarks/rating_sql.py compares it with bulk_create."""
    bulk.insert(model, list(rows[0]), [tuple(row.values()) for row in rows])


def _groups_of_whole_inputs(plans: list[Plan]) -> Iterator[list[Plan]]:
    """Cut the plans into short groups, each of which has all the tasks of its inputs.

    So a crash between two groups cannot leave an input without one system's outputs.
    """
    last_index_of_item = {plan.input.item: index for index, plan in enumerate(plans)}
    start = earliest_end = 0
    for index, plan in enumerate(plans):
        earliest_end = max(earliest_end, last_index_of_item[plan.input.item])
        is_long_enough = index - start >= bulk.ROWS_AT_A_TIME or index == len(plans) - 1
        if index == earliest_end and is_long_enough:
            yield plans[start : index + 1]
            start = index + 1
