import os
import sys
import threading
import warnings
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from celery.exceptions import SecurityWarning
from celery.signals import worker_shutting_down

from evalplatform.celery import app
from evalplatform.database import DatabaseCommand
from generation import jobs, tasks, worker  # noqa: F401 (importing tasks registers them)


class Command(DatabaseCommand):
    help = "Run a Celery worker. Start one for each GPU, with CUDA_VISIBLE_DEVICES."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--embedded", action="store_true", help=SUPPRESS)

    def handle(self, *, embedded: bool, **options: Any) -> None:
        if embedded:
            threading.Thread(target=stop_with_server, daemon=True).start()
        else:
            print(f"Worker {worker.NAME} is running. Ctrl-C stops it.", file=sys.stderr)
        # About running as root, which is for the person who starts us to decide.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        worker_shutting_down.connect(lambda **_: worker.stopping.set(), weak=False)
        threading.Thread(target=watch_then_exit).start()
        try:
            # The solo pool, because CUDA cannot start again in a forked child.
            app.Worker(
                pool="solo",
                hostname=f"evalplatform@{worker.NAME}",
                quiet=True,
                without_heartbeat=True,
                without_gossip=True,
                without_mingle=True,
            ).start()
        finally:
            worker.stopping.set()


def stop_with_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    worker.stopping.set()


def watch_then_exit() -> None:
    # Celery would wait for the chunk, which can take an hour. Training resumes, so leave now.
    try:
        worker.watch()
        jobs.release(worker.NAME)
    finally:
        os._exit(0)
