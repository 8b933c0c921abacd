"""Erasing what says who a rater was."""

from django.db import connection, transaction

from annotation.models import Rater
from annotation.studies.raters import revoke
from evalplatform.models import User

ERASED = "(erased)"


@transaction.atomic
def erase(rater: Rater, user: User | None = None) -> None:
    """Forget who they were, and all that they or we wrote in passing. Their answers stay."""
    row, log = Rater.objects.filter(pk=rater.pk), rater.study.log
    reason = row.get().excluded_for
    is_new = row.filter(is_erased=False).update(participant="", user=None, is_erased=True)
    row.exclude(excluded_for="").update(excluded_for=ERASED)
    rater.responses.exclude(comment="").update(comment=ERASED)
    rater.skips.update(reason=ERASED)
    for entry in log.filter(text__startswith=f"Excluded {rater}: "):
        entry.text = entry.text.replace(f": {reason}", f": {ERASED}", 1)
        entry.save()
    log.filter(text=f"Joined as {rater}.").delete()
    revoke(rater, user)  # which also drops the link's hash, that a participant id could match
    if is_new:
        log.create(user=user, text=f"Erased the personal details of {rater}.")
    transaction.on_commit(_empty_sqlites_log)


def _empty_sqlites_log() -> None:
    """It holds old copies of rows. An export under way prevents this, and is not waited for."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            [(usual,)] = cursor.execute("PRAGMA busy_timeout")
            cursor.execute("PRAGMA busy_timeout = 500")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
