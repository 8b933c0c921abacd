import sys
import time
from argparse import ArgumentParser
from typing import Any

from django.db import Error, connection

from annotation.demo.examples import DEMOS, add_simulated, remove_examples
from evalplatform.core.errors import UserError, describe
from evalplatform.management.commands import start
from generation.jobs import devices
from generation.jobs.chunks import State
from generation.jobs.status import with_status
from generation.management.terminal import LOG_EVERY_SECONDS, progress_line, require_models
from generation.models import Batch


class Command(start.Command):
    help = "Start with example studies, and meanwhile train and run both systems on small samples."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--exit", action="store_true", help="stop once all has been generated")
        parser.add_argument("--remove", action="store_true", help="only remove the examples")

    def handle(self, **options: Any) -> None:
        if options["remove"]:
            self.stdout.write(remove_examples())
            return
        if options["exit"]:
            require_models()
        super().handle(**options)

    def begin(self, url: str) -> list[str]:
        add_simulated()
        lines = []
        for example in DEMOS:
            lines += _announced(example.recorded_name, url, example.open_recorded())
        self.pending = {example.queue(): example for example in DEMOS}
        self.reported: set[str] = set()
        self.logged = time.monotonic()
        if not devices.has_models():
            return [*lines, f"Training and generating wait for a worker. {devices.INSTALL}"]
        if any(status.active for _, status in with_status(self.pending)):
            lines.append("Meanwhile, both systems are being trained and run. Sign in to watch.")
        return lines

    def tick(self, url: str, options: dict[str, Any]) -> bool:
        try:
            return self.follow(url, options) or not options["exit"]
        except (UserError, Error) as error:
            if options["exit"]:
                raise
            # Raters may be at work, so the server goes on.
            self.report(describe(error))
            connection.close()
            return True

    def report(self, problem: str) -> None:
        if problem not in self.reported:
            self.reported.add(problem)
            print(problem, file=sys.stderr)

    def follow(self, url: str, options: dict[str, Any]) -> bool:
        """Open the studies whose batches are done. False once there are no more."""
        # An admin may have removed the examples.
        statuses = with_status(Batch.objects.filter(pk__in=[each.pk for each in self.pending]))
        for batch, status in statuses:
            if status.state == State.DONE:
                example = self.pending.pop(batch)
                lines = _announced(example.name, url, example.open_generated(batch))
                ready = [] if self.pending else [f"The demo is ready, at {url}/"]
                for line in lines + ready:
                    print(line, flush=True)
            elif not status.active:
                problem = " ".join(status.errors) or f"“{batch}” was cancelled."
                if options["exit"]:
                    raise UserError(problem)
                self.report(f"{problem} Retry at {url}{batch.get_absolute_url()}")
        if time.monotonic() - self.logged > LOG_EVERY_SECONDS:
            self.logged = time.monotonic()
            awaited = [job for _, status in statuses for job in status.awaits]
            for job, status in with_status(awaited) + statuses:
                if status.state == State.RUNNING:
                    print(progress_line(job, status), file=sys.stderr)
        return bool(statuses)


def _announced(name: str, url: str, paths: list[str]) -> list[str]:
    return (
        [f"The study “{name}” is open.", *(f"  A rater's link: {url}{path}" for path in paths)]
        if paths
        else []
    )
