"""What the generation commands share: their options, and running a job to its end."""

import sys
import threading
import time
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any

from django.db import connection
from rich.console import Console
from rich.text import Text

from evalplatform.errors import UserError
from generation import jobs, worker
from generation.models import Job
from generation.status import Status, status
from generation.systems import catalog

LOG_EVERY_SECONDS = 30


def whole_number(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) < 2**31:
            raise ArgumentTypeError(f"should be from {least} to {2**31 - 1}")
        return int(text)

    return number


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"“{text}” should look like NAME=VALUE")
    return name, value


def add_set(parser: ArgumentParser, metavar: str, help: str) -> None:
    options: dict[str, Any] = {"action": "append", "default": [], "type": assignment}
    parser.add_argument("--set", dest="changes", metavar=metavar, help=help, **options)


def add_job_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("system", choices=catalog.SYSTEMS)
    parser.add_argument("--limit", type=whole_number(1), metavar="N", help="use the first N only")
    parser.add_argument("--seed", type=whole_number(0), default=0)


def progress_line(job: Job, now: Status) -> str:
    return ", ".join(filter(None, [f"{job}: {now.percent}%", now.stage, now.time_left]))


def run_to_end(job: Job) -> Status:
    """Work on the job in this process, beside any workers. Ctrl-C cancels it."""
    ended = threading.Event()
    reporter = threading.Thread(target=_show_progress, args=(job, ended), daemon=True)
    reporter.start()
    try:
        while (now := status(job)).active:
            jobs.sweep()
            if not worker.work(job):
                time.sleep(1)
    except KeyboardInterrupt:
        jobs.cancel(job)
        raise
    finally:
        ended.set()
        reporter.join()
        jobs.release(worker.NAME)
    return now


def require_done(now: Status) -> None:
    if now.state != jobs.State.DONE:
        raise UserError(" ".join(now.errors) or "It was cancelled.")


def _show_progress(job: Job, ended: threading.Event) -> None:
    console = Console(stderr=True, markup=False)
    if console.is_terminal:
        with console.status(Text(str(job))) as spinner:
            while not ended.wait(1):
                spinner.update(Text(progress_line(job, status(job))))
    else:
        while not ended.wait(LOG_EVERY_SECONDS):
            print(progress_line(job, status(job)), file=sys.stderr)
    connection.close()
