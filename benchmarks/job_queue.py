"""What the queue itself costs, with a system that takes no time.

python -m benchmarks.job_queue [--postgresql URL_OF_AN_EMPTY_DATABASE]
"""

import argparse
import dataclasses
import logging
import os
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import django
import psutil

CHUNK_SIZE = 8


def timed(action: Callable[[], Any]) -> tuple[Any, float]:
    """Give what the action gives, and the seconds that it took."""
    start = time.perf_counter()
    return action(), time.perf_counter() - start


def resident_mib() -> float:
    return psutil.Process().memory_info().rss / 2**20


def add_instant_system() -> None:
    from evalplatform.core.options import OptionGroup
    from generation.jobs import devices
    from generation.systems import catalog
    from generation.systems.interface import Result, System

    def generate(inputs: Any, seed: int) -> list[Result]:
        return [Result([[text] * 5], {"candidates": [text] * 50}) for text in inputs]

    system = System(
        name="instant",
        title="",
        summary="",
        parts=(),
        settings=OptionGroup,
        load=lambda *_: generate,
        chunk_size=CHUNK_SIZE,
    )
    family = catalog.FAMILIES["subevents"]
    catalog.FAMILIES[family.name] = dataclasses.replace(family, systems=(system,))
    catalog.SYSTEMS[system.name] = system
    devices.precision = lambda: "none"


def measure_batch(count: int) -> None:
    from evalplatform.files.file import File
    from generation.batches import queue_batch
    from generation.jobs import worker
    from generation.outputs.stored import export_lines

    file = File("inputs", "\n".join(f"How to do thing {n}?" for n in range(count)).encode())
    queued, queueing = timed(lambda: queue_batch(["instant"], file))
    mib_before, cpu_before = resident_mib(), time.process_time()
    _, working = timed(lambda: worker.drain(worker.identify()))
    cpu = time.process_time() - cpu_before
    grown = resident_mib() - mib_before
    chunks = queued.chunks.count()
    lines, exporting = timed(lambda: sum(1 for _ in export_lines(queued)))
    assert lines == count
    tracemalloc.start()
    sum(1 for _ in export_lines(queued))
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    print(
        f"{count:,} inputs: queued in {queueing:.2f} s; a chunk {1000 * working / chunks:.1f} ms "
        f"({1000 * cpu / chunks:.1f} of CPU), worker {grown:+.1f} MiB; "
        f"exported in {exporting:.2f} s and {peak:.1f} MiB"
    )


def measure_upload(count: int) -> None:
    from evalplatform.files.file import File
    from generation.outputs.reading import read_outputs
    from generation.outputs.stored import store_outputs

    rows = (f"{n},How to do thing {n}?,a,Do it well {n}." for n in range(count))
    text = "\n".join(["item,input,system,output", *rows])
    outputs = read_outputs([File("outputs.csv", text.encode())])
    cpu = time.process_time()
    _, seconds = timed(lambda: store_outputs(outputs, "upload", None))
    cpu = time.process_time() - cpu
    print(f"{count:,} uploaded outputs, one an input: stored in {seconds:.2f} s ({cpu:.2f} of CPU)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", default="", metavar="URL")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 50_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="evalplatform.settings",
            EVALPLATFORM_HOME=home,
            DATABASE_URL=options.postgresql,
        )
        django.setup()
        from evalplatform.operations.database import prepare_database

        prepare_database()
        logging.disable(logging.INFO)
        add_instant_system()
        measure_upload(10_000)
        for count in options.sizes:
            measure_batch(count)


if __name__ == "__main__":
    main()
