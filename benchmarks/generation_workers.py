"""Real workers on a temporary data folder: what a second one adds, and whether memory grows.

    python -m benchmarks.generation_workers

Each worker has one thread, and runs `zero-shot`, which needs no training. Times are by the clock,
so it needs two idle cores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle, islice, product
from typing import NamedTuple

import django
import psutil

from benchmarks.installation import MANAGE

SETTINGS = {"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "max_tokens": 24, "int8": True}
VERBS = ("clean", "paint", "repair", "pack", "choose", "sell")
THINGS = ("a bicycle", "an old wooden chair", "a tent", "a kitchen table", "a kite")
POLL_SECONDS = 0.2
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Throughput(NamedTuple):
    inputs_a_second: float
    peak_mib: float  # of the first worker
    workers_used: int


def start_worker(stack: ExitStack) -> psutil.Process:
    from generation.jobs.queues import live_workers

    before = live_workers().count()
    worker = psutil.Popen([*MANAGE, "worker"], **QUIET)
    stack.callback(worker.wait)
    stack.callback(worker.terminate)
    while live_workers().count() == before:
        if worker.poll() is not None:
            sys.exit("The worker did not start. Try `evalplatform worker`.")
        time.sleep(POLL_SECONDS)
    return worker


def run_batch(count: int, workers: list[psutil.Process]) -> Throughput:
    """Run a batch of this many inputs to its end, on the workers that are running."""
    from evalplatform.files.file import File
    from generation.batches import queue_batch
    from generation.jobs.chunks import ACTIVE
    from generation.models import Output

    tasks = enumerate(islice(cycle(product(VERBS, THINGS)), count), 2)
    titles = "\n".join(f"How to {verb} {thing} in {n} minutes?" for n, (verb, thing) in tasks)
    start, peak = time.perf_counter(), 0
    file = File("titles.txt", titles.encode())
    batch = queue_batch(["zero-shot"], file, changes={"zero-shot": SETTINGS})
    while batch.chunks.filter(state__in=ACTIVE).exists():
        if any(worker.status() == psutil.STATUS_ZOMBIE for worker in workers):
            sys.exit("A worker died.")
        peak = max(peak, workers[0].memory_info().rss)
        time.sleep(POLL_SECONDS)
    seconds = time.perf_counter() - start
    if Output.objects.filter(run__batch=batch).count() != count:
        sys.exit(f"The batch failed: {max(batch.chunks.values_list('error', flat=True))}")
    workers_used = len(set(batch.chunks.values_list("worker")))
    return Throughput(count / seconds, peak / 2**20, workers_used)


def measure(small: int) -> None:
    with ExitStack() as stack:
        workers = [start_worker(stack)]
        run_batch(2, workers)  # loads the model
        for count in (small, 10 * small):
            alone, peak, _ = run_batch(count, workers)
            print(f"1 worker, {count} inputs: {alone:.2f} a second, at most {peak:.0f} MiB")
        workers.append(start_worker(stack))
        while run_batch(32, workers).workers_used < 2:  # until the second has loaded the model
            pass
        both = run_batch(10 * small, workers).inputs_a_second
        print(f"2 workers, {10 * small} inputs: {both:.2f} a second, {both / alone:.2f} times one")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=32, help="in the small batch")
    small = parser.parse_args().inputs
    with tempfile.TemporaryDirectory() as home:
        for name in ("DATABASE_URL", "REDIS_URL", "EVALPLATFORM_CHECKPOINTS"):
            os.environ.pop(name, None)
        os.environ.update(
            EVALPLATFORM_HOME=home,
            DJANGO_SETTINGS_MODULE="evalplatform.settings",
            OMP_NUM_THREADS="1",
        )
        django.setup()
        from evalplatform.operations.database import prepare_database

        prepare_database()
        measure(small)


if __name__ == "__main__":
    main()
