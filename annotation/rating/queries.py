"""The statements behind every rating.

They are SQL because the ORM takes ten times longer to build one than the database to run it.
Rare cases are left to the ORM, in assignment.py.
"""

import json
from datetime import UTC, datetime
from typing import Any

from django.db import connection
from django.utils import timezone

from annotation.models import Rater, Response, Study, Task

RATER = [
    "id", "study_id", "number", "user_id", "is_revoked", "is_erased",
    "consented", "practice_score", "excluded_for",
]  # fmt: skip
TASK = 'annotation_task.id, kind, "key", input, texts'


def rater_with(token_digest: str) -> Rater | None:
    """With its study, of which only what rating needs is loaded."""
    for *rater, state, salt in _run(
        f"""SELECT r.{", ".join(RATER)}, state, salt
           FROM annotation_rater r JOIN annotation_study s ON s.id = study_id
           WHERE token_digest = %s AND NOT is_revoked""",
        token_digest,
    ):
        found = Rater.from_db("default", RATER, rater)
        found.study = Study.from_db("default", ["id", "state", "salt"], [rater[1], state, salt])
        return found
    return None


def lock(rater: Rater) -> None:
    """Two tabs of one rater take turns, and an exclusion or a closing cannot pass unseen."""
    [(rater.study.state, *own)] = _run(
        """SELECT state, is_revoked, is_erased, excluded_for, practice_score
           FROM annotation_rater r JOIN annotation_study s ON s.id = study_id WHERE r.id = %s""",
        rater.pk,
        lock="FOR NO KEY UPDATE OF r",
    )
    rater.is_revoked, rater.is_erased, rater.excluded_for, rater.practice_score = own


def task_with(rater: Rater, key: str) -> Task | None:
    statement = f'SELECT {TASK} FROM annotation_task WHERE "key" = %s AND study_id = %s'
    return next((_task(*row) for row in _run(statement, key, rater.study_id)), None)


def held_task(rater: Rater) -> tuple[Task, datetime] | None:
    """The task in the rater's hands, and since when."""
    for taken, *task in _run(
        f"""SELECT taken, {TASK}
            FROM annotation_slot JOIN annotation_task ON annotation_task.id = task_id
            WHERE rater_id = %s AND NOT is_done""",
        rater.pk,
        lock="FOR UPDATE OF annotation_slot",
    ):
        return _task(*task), _aware(taken)
    return None


def furthest(rater: Rater) -> int:
    """The last task that the rater has had. Every task after it is new to them."""
    [ids] = _run(
        """SELECT (SELECT MAX(task_id) FROM annotation_slot WHERE rater_id = %s),
                  (SELECT MAX(task_id) FROM annotation_skip WHERE rater_id = %s)""",
        rater.pk,
        rater.pk,
    )
    return max(each or 0 for each in ids)


def free_slot_after(rater: Rater, task: int) -> tuple[int, Task] | None:
    for slot, *found in _run(
        f"""SELECT slot.id, {TASK}
            FROM annotation_slot slot JOIN annotation_task ON annotation_task.id = task_id
            WHERE slot.study_id = %s AND NOT is_done AND task_id > %s AND rater_id IS NULL
            ORDER BY task_id LIMIT 1""",
        rater.study_id,
        task,
        lock="FOR UPDATE OF slot SKIP LOCKED",
    ):
        return slot, _task(*found)
    return None


def take_slot(rater: Rater, slot: int) -> None:
    statement = "UPDATE annotation_slot SET rater_id = %s, taken = %s WHERE id = %s"
    _run(statement, rater.pk, _now(), slot)


def finish_slot(rater: Rater, task: Task) -> datetime | None:
    """When the rater took it, or None if they have no slot on this task."""
    statement = "SELECT id, taken FROM annotation_slot WHERE rater_id = %s AND task_id = %s"
    for slot, taken in _run(statement, rater.pk, task.pk, lock="FOR UPDATE"):
        _run("UPDATE annotation_slot SET is_done = TRUE WHERE id = %s", slot)
        return _aware(taken)
    return None


def open_tasks_after(rater: Rater, task: int, at_most: int) -> int:
    [(count,)] = _run(
        """SELECT COUNT(*) FROM (
               SELECT DISTINCT task_id FROM annotation_slot
               WHERE study_id = %s AND NOT is_done AND task_id > %s ORDER BY task_id LIMIT %s
           ) tasks""",
        rater.study_id,
        task,
        at_most,
    )
    return count


def open_tasks_up_to(rater: Rater, task: int) -> int:
    """Those that the rater has neither done nor skipped. It passes over their own work, so this
    one is for the end of a study."""
    [(count,)] = _run(
        """SELECT COUNT(DISTINCT task_id) FROM annotation_slot
           WHERE study_id = %s AND NOT is_done AND task_id <= %s
           AND task_id NOT IN (SELECT task_id FROM annotation_skip WHERE rater_id = %s)
           AND NOT EXISTS (
               SELECT 1 FROM annotation_slot own
               WHERE own.rater_id = %s AND own.task_id = annotation_slot.task_id AND own.is_done
           )""",
        *(rater.study_id, task, rater.pk, rater.pk),
    )
    return count


def has_response(rater: Rater, task: Task) -> bool:
    statement = "SELECT 1 FROM annotation_response WHERE task_id = %s AND rater_id = %s"
    return bool(_run(statement, task.pk, rater.pk))


def store(response: Response) -> None:
    _run(
        """INSERT INTO annotation_response
               (task_id, rater_id, revision, answers, "order", comment, seconds, is_late, created)
           VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s)""",
        *(response.task_id, response.rater_id, response.revision),
        *(json.dumps(response.answers), json.dumps(response.order)),
        *(response.comment, response.seconds, response.is_late, _now()),
    )


def has_rulings(task: Task) -> bool:
    return bool(_run("SELECT 1 FROM annotation_ruling WHERE task_id = %s", task.pk))


def screens_rated(rater: Rater) -> int:
    """With practice and checks."""
    statement = "SELECT COUNT(*) FROM annotation_response WHERE rater_id = %s AND revision = 1"
    return _run(statement, rater.pk)[0][0]


def latest_screens(rater: Rater, count: int) -> list[tuple[str, float | None]]:
    """Their keys and the seconds that they took, newest first, without practice."""
    return _run(
        """SELECT "key", seconds
           FROM annotation_response r JOIN annotation_task ON annotation_task.id = task_id
           WHERE rater_id = %s AND revision = 1 AND kind <> 'practice'
           ORDER BY r.id DESC LIMIT %s""",
        rater.pk,
        count,
    )


def _run(statement: str, *values: Any, lock: str = "") -> list[Any]:
    # SQLite has no row locks: there, a transaction holds the whole database.
    if lock and connection.features.has_select_for_update:
        statement = f"{statement} {lock}"
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall() if cursor.description else []


def _task(pk: int, kind: str, key: str, input: str, texts: str) -> Task:
    names = ["id", "kind", "key", "input", "texts"]
    return Task.from_db("default", names, [pk, kind, key, input, json.loads(texts)])


def _now() -> Any:
    return connection.ops.adapt_datetimefield_value(timezone.now())


def _aware(time: datetime) -> datetime:
    return time.replace(tzinfo=UTC)  # which SQLite leaves out
