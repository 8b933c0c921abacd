"""Storing a study's tasks and their slots, without holding up raters for long."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from filelock import FileLock

from annotation.models import Slot, Study, Task
from annotation.studies.planning import Plan
from evalplatform.core.tokens import new_token
from evalplatform.operations import bulk
from evalplatform.operations.home import make_home

COLUMNS = [
    "study_id", "kind", "key", "item", "input",
    "columns", "texts", "credits", "right_answers", "reasons",
]  # fmt: skip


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
        keyed = {new_token(): plan for plan in some}
        rows = [_row(study, key, plan) for key, plan in keyed.items()]
        with transaction.atomic():
            bulk.insert(Task, COLUMNS, rows)
            ids = Task.objects.filter(key__in=keyed).values_list("pk", "key")
            slots = [(study.pk, pk, False) for pk, key in ids for _ in range(keyed[key].raters)]
            bulk.insert(Slot, ["study_id", "task_id", "is_done"], slots)


def _row(study: Study, key: str, plan: Plan) -> tuple:
    parts = map(json.dumps, (plan.input.columns, plan.texts, plan.credits, {}, {}))
    return study.pk, Task.Kind.REAL.value, key, plan.input.item, plan.input.text, *parts


def _whole_inputs(plans: list[Plan]) -> Iterator[list[Plan]]:
    """Short runs that split no input, so that a crash cannot leave one system's outputs out."""
    last = {plan.input.item: index for index, plan in enumerate(plans)}
    start = end = 0
    for index, plan in enumerate(plans):
        end = max(end, last[plan.input.item])
        if index == end and (index - start >= bulk.ROWS_AT_A_TIME or index == len(plans) - 1):
            yield plans[start : index + 1]
            start = index + 1
