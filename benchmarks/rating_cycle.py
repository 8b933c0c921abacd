"""Server CPU for one cycle: submitting 18 answers and getting the next task.

    python -m benchmarks.rating_cycle [--pearmut ITS_ENVIRONMENT/bin]

The servers run side by side and take turns, so that all meet the same state of the machine.
"""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks import pearmut
from benchmarks.installation import Installation, Rater

RATERS = 20
ROUNDS = 100  # in each, every rater of every server does one cycle
TASKS = 2_000
CASES = {
    "2,000 tasks": (TASKS, 0),
    "20,000 tasks": (10 * TASKS, 0),
    "20,000 tasks, a million ratings stored": (10 * TASKS, 1_000_000),
}
PEER_CASES = {"Pearmut, 2,000 tasks dealt out": True, "Pearmut, 2,000 tasks in one pool": False}


def cpu_seconds(servers: dict[str, tuple[Any, list[Any]]]) -> dict[str, float]:
    return {name: sum(process.cpu_times()[:2]) for name, (process, _) in servers.items()}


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
        before = cpu_seconds(servers)
        for _ in range(ROUNDS):
            for _process, raters in servers.values():
                for rater in raters:
                    rater.cycle()
        for name, after in cpu_seconds(servers).items():
            print(f"{name}: {1000 * (after - before[name]) / (ROUNDS * RATERS):.1f} ms")


if __name__ == "__main__":
    main()
