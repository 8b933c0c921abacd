"""How long a cycle takes for 200 simulated raters who each submit every 5 seconds.

    python -m benchmarks.rating_load [--generating]

DATABASE_URL and REDIS_URL choose PostgreSQL and Redis. The raters run on the same machine.
"""

import argparse
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import quantiles

from benchmarks.installation import Installation, Rater

RATERS, PAUSE, SECONDS = 200, 5, 60
QUEUE = """
from evalplatform.files.file import File
from generation.batches import queue_batch
inputs = "".join(f"How to do job {number}?\\n" for number in range(10_000))
queue_batch(["zero-shot"], File("inputs.txt", inputs.encode()))
"""
COUNT = """
from generation.models import Output
print(Output.objects.filter(run__system="zero-shot").count())
"""


def waits(rater: Rater, first: float) -> list[float]:
    """From when each cycle was due, so that a slow one cannot hide the delay of the next."""
    found = []
    for due in (first + second for second in range(0, SECONDS, PAUSE)):
        time.sleep(max(0, due - time.monotonic()))
        rater.cycle()
        found.append(1000 * (time.monotonic() - due))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generating", action="store_true", help="keep the embedded worker busy")
    generating = parser.parse_args().generating
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(Path(folder))
        site.create_study(2_000)
        links = site.invite(RATERS)
        with site.serving(), ThreadPoolExecutor(RATERS) as pool:
            if generating:
                site.python(QUEUE)
            while (before := int(site.python(COUNT))) == 0 and generating:
                time.sleep(5)
            time.sleep(10)  # for the worker to finish starting
            raters, lot = [*map(Rater, links)], random.Random(0)
            firsts = [time.monotonic() + lot.uniform(0, PAUSE) for _ in raters]
            times = [each for found in pool.map(waits, raters, firsts) for each in found]
            made = int(site.python(COUNT)) - before
    cuts = quantiles(times, n=100)
    print(
        f"{len(times):,} cycles: median {cuts[49]:.0f} ms, p95 {cuts[94]:.0f} ms, "
        f"longest {max(times):.0f} ms; outputs generated meanwhile: {made}"
    )


if __name__ == "__main__":
    main()
