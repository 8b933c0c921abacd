"""CPU time and peak memory, from a CSV of simulated ratings to the HTML report.

    python -m benchmarks.report_speed [--ratings 50000] [--top 100] [--systems 10] [--raters 200]

Start-up (Python and the imports) is timed apart. Run one size a process, as peak memory only rises.
"""

import argparse
import resource
import time

import numpy as np

PANEL = 3


def simulated_file(ratings: int, top: int, systems: int, criteria: int, raters: int) -> bytes:
    random = np.random.default_rng(0)
    inputs = -(-ratings // (systems * criteria * PANEL))
    item, system, criterion, seat = np.indices((inputs, systems, criteria, PANEL)).reshape(4, -1)
    rater = (random.integers(raters, size=inputs)[item] + seat) % raters
    quality = random.normal(0, 0.15, (inputs, systems))[item, system] + 0.2 * system / systems
    value = np.rint(top * (0.45 + quality + random.normal(0, 0.15, len(item)))).clip(0, top)
    rows = zip(item, system, rater, criterion, value.astype(int), strict=True)
    lines = ("doc{},system{},r{},criterion{},{}\n".format(*row) for row in rows)
    return ("item,system,rater,criterion,value\n" + "".join(lines)).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"ratings": 50_000, "top": 4, "systems": 10, "criteria": 4, "raters": 200}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = vars(parser.parse_args())

    from annotation.reports.build import report_files
    from annotation.reports.html import render
    from evalplatform.files import File

    start_up = time.process_time()
    file = File("simulated.csv", simulated_file(**options))
    start = time.process_time()
    report = report_files([file])
    built = time.process_time()
    render(report)
    done = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{report.counts.ratings:,} ratings: {done - start:.2f} CPU-seconds ({built - start:.2f} "
        f"to read and compute, {done - built:.2f} for HTML) after {start_up:.2f} to start; "
        f"{peak:,.0f} MiB at most"
    )


if __name__ == "__main__":
    main()
