import sys
import time
from argparse import ArgumentParser
from typing import Any

from annotation.demo import EXAMPLES
from evalplatform.errors import UserError
from evalplatform.management.commands import start
from generation.jobs import State
from generation.status import with_status
from generation.terminal import LOG_EVERY_SECONDS, progress_line


class Command(start.Command):
    help = "Start, train both systems and a baseline each on small samples, and open two studies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--exit", action="store_true", help="stop once both studies are open")

    def begin(self) -> None:
        self.pending = {example.queue(): example for example in EXAMPLES}
        self.reported: set[str] = set()
        self.logged = time.monotonic()
        print("Training and generating. Sign in to watch.", file=sys.stderr)

    def tick(self, url: str, options: dict[str, Any]) -> bool:
        statuses = with_status(self.pending)
        for batch, status in statuses:
            if status.state == State.DONE:
                example = self.pending.pop(batch)
                paths = example.open_study(batch)
                print(f"The study “{example.name}” is open.", flush=True)
                for path in paths:
                    print(f"  A rater's link: {url}{path}", flush=True)
            elif not status.active:
                problem = " ".join(status.errors) or f"“{batch}” was cancelled."
                if options["exit"]:
                    raise UserError(problem)
                if problem not in self.reported:
                    self.reported.add(problem)
                    print(f"{problem} Retry at {url}{batch.get_absolute_url()}", file=sys.stderr)
        if time.monotonic() - self.logged > LOG_EVERY_SECONDS:
            self.logged = time.monotonic()
            awaited = [job for _, status in statuses for job in status.awaits]
            for job, status in with_status(awaited) + statuses:
                if status.state == State.RUNNING:
                    print(progress_line(job, status), file=sys.stderr)
        return bool(self.pending) or not options["exit"]
