"""Server CPU for one cycle: submitting 18 answers and getting the next task.

    python -m benchmarks.rating_cycle [--pearmut ITS_ENVIRONMENT/bin]

The servers run side by side and take turns, so that all meet the same state of the machine.
"""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import pearmut
from benchmarks.installation import Installation, Rater

RATERS = 20
ROUNDS = 7
CYCLES = 12  # for each rater in a round
TASKS = 2_000
CASES = {
    "2,000 tasks": (TASKS, 0),
    "20,000 tasks": (10 * TASKS, 0),
    "20,000 tasks, a million ratings stored": (10 * TASKS, 1_000_000),
}
PEER_CASES = {"Pearmut, 2,000 tasks dealt out": True, "Pearmut, 2,000 tasks in one pool": False}


def milliseconds_a_cycle(server: Any, raters: list[Any]) -> float:
    before = sum(server.cpu_times()[:2])
    for _ in range(CYCLES):
        for rater in raters:
            rater.cycle()
    return 1000 * (sum(server.cpu_times()[:2]) - before) / (CYCLES * len(raters))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pearmut", type=Path, help="the folder with its pearmut and uvicorn")
    programs = parser.parse_args().pearmut
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        servers: dict[str, tuple[Any, list[Any]]] = {}
        for name, (tasks, ratings) in CASES.items():
            site = Installation(Path(folder, str(len(servers))))
            site.create_study(tasks)
            links = site.invite(RATERS)
            if ratings:
                site.store_ratings(ratings)
            servers[name] = stack.enter_context(site.serving("--no-worker")), [*map(Rater, links)]
        for name, is_dealt in PEER_CASES.items() if programs else []:
            peer = pearmut.Campaign(programs, Path(folder, name), TASKS, RATERS, is_dealt)
            servers[name] = stack.enter_context(peer.serving()), peer.raters()
        rounds = [[milliseconds_a_cycle(*each) for each in servers.values()] for _ in range(ROUNDS)]
    for name, times in zip(servers, zip(*rounds, strict=True), strict=True):
        print(f"{name}: {median(times):.1f} ms ({min(times):.1f} to {max(times):.1f})")


if __name__ == "__main__":
    main()
