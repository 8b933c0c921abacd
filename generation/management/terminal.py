"""What the generation commands share: their options, and running a job to its end."""

import logging
import sys
import threading
import time
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any

from django.db import Error, connection

from evalplatform.core.errors import UserError
from evalplatform.core.limits import MAX_NUMBER
from generation.jobs import chunks, devices, queues, worker
from generation.jobs.status import Status, status
from generation.models import Job, Queue, Worker
from generation.systems import catalog

LOG_EVERY_SECONDS = 30
POLL_SECONDS = 0.5


def whole_number(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= MAX_NUMBER:
            raise ArgumentTypeError(f"should be from {least} to {MAX_NUMBER}")
        return int(text)

    return number


def name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"“{text}” should look like NAME=VALUE")
    return name, value


def add_set(parser: ArgumentParser, metavar: str, help: str) -> None:
    options: dict[str, Any] = {"action": "append", "default": [], "type": name_and_value}
    parser.add_argument("--set", dest="changes", metavar=metavar, help=help, **options)


def add_job_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("system", choices=catalog.SYSTEMS)
    parser.add_argument("--limit", type=whole_number(1), metavar="N", help="use the first N only")
    parser.add_argument("--seed", type=whole_number(0), default=0)
    parser.add_argument("--queue", choices=Queue.values, help="which workers may do it")


def progress_line(job: Job, now: Status) -> str:
    return ", ".join(filter(None, [f"{job}: {now.percent}%", now.stage, now.time_left]))


def require_models() -> None:
    """Without the models extra, a command can only wait for other workers."""
    if not devices.has_models() and queues.obstacle_to_all():
        raise UserError(f"Generation needs torch and transformers. {devices.INSTALL}")


def join_workers() -> Worker:
    require_models()
    return worker.identify()


def run_to_end(job: Job, me: Worker) -> Status:
    """Work on the job in this process, beside any workers. Ctrl-C cancels it."""
    me.only_job, told = job, ""
    logging.getLogger("generation").setLevel(logging.WARNING)  # the progress line says enough
    ended = threading.Event()
    threads = [
        threading.Thread(target=_show_progress, args=(job, ended), daemon=True),
        threading.Thread(target=worker.watch, args=(me, ended), daemon=True),
    ]
    queues.report_alive(me)
    try:
        for thread in threads:
            thread.start()
        while True:
            worker.drain(me)
            now = worker.persist(lambda: status(job))
            if not now.active:
                return now
            if now.obstacle not in ("", told):
                print(told := now.obstacle, file=sys.stderr)
            time.sleep(POLL_SECONDS)
    except KeyboardInterrupt:
        chunks.cancel(job)
        raise
    finally:
        ended.set()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
        chunks.release(me)


def require_done(now: Status) -> None:
    if now.state != chunks.State.DONE:
        raise UserError(" ".join(now.errors) or "It was cancelled.")


def _show_progress(job: Job, ended: threading.Event) -> None:
    from rich.console import Console
    from rich.text import Text

    def line() -> str:
        try:
            return progress_line(job, status(job))
        except Error:
            connection.close()
            return f"{job}: waiting for the database"

    console = Console(stderr=True, markup=False)
    if console.is_terminal:
        with console.status(Text(str(job))) as spinner:
            while not ended.wait(1):
                spinner.update(Text(line()))
    else:
        while not ended.wait(LOG_EVERY_SECONDS):
            print(line(), file=sys.stderr)
    connection.close()
