from typing import Any

from django.core.management.commands import migrate

from evalplatform.operations.database import copy_before_migrating
from evalplatform.operations.home import make_home


class Command(migrate.Command):
    """Makes Django's command copy the database first, as an upgrade by any other command does."""

    def execute(self, *args: Any, **options: Any) -> Any:
        make_home()
        return super().execute(*args, **options)

    def handle(self, *args: Any, **options: Any) -> None:
        if not (options["plan"] or options["check_unapplied"]):
            copy_before_migrating()
        super().handle(*args, **options)
