"""How often the report's 95% intervals hold the truth, on simulated ratings.

    python -m benchmarks.coverage [--studies 2000] [--resample rating]

Inputs differ in difficulty and suit one system or the other. Raters differ in leniency and favour
one system or the other. With three raters the report speaks of those raters, so the truth is
theirs; with 24 it speaks of raters in general, so the truth is the population's. The systems are
equally good in both cases, and every difference that the report calls clear is a false positive.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from annotation.reports.build import build_report
from annotation.rubrics import Rubric, load_rubric
from evalplatform.stats.votes import Array

# Standard deviations of the parts of a rating, before it is rounded.
INPUT, INPUT_BY_SYSTEM, STEP, RATER, RATER_BY_SYSTEM, NOISE = 0.6, 0.4, 0.6, 0.4, 0.25, 0.7
PANEL, STEPS = 3, 4
SCALE_CUTS, YES_CUT = np.array([-1.9, -0.9, 0.1, 1.1]), -0.6
DESIGNS = {"3 raters, 50 inputs": (1, 50), "24 raters in 8 blocks, 96 inputs": (8, 96)}


@dataclass(frozen=True)
class Rates:
    figure_covered: float
    difference_covered: float
    false_positives: float


def simulate(
    random: np.random.Generator, blocks: int, inputs: int, majority: bool
) -> tuple[pd.DataFrame, float]:
    """A study in which each block of three raters has its own inputs, and each system's truth."""
    steps = STEPS if majority else 1
    item, system, step, seat = np.indices((inputs, 2, steps, PANEL)).reshape(4, -1)
    rater = item % blocks * PANEL + seat
    bias = random.normal(0, RATER, (blocks * PANEL, 1))
    bias = bias + random.normal(0, RATER_BY_SYSTEM, (blocks * PANEL, 2))
    if blocks == 1:  # each rater has a favourite, but the three together have none
        bias[:, 1] = np.roll(bias[:, 0], 1)
    quality = (
        random.normal(0, INPUT, inputs)[item]
        + random.normal(0, INPUT_BY_SYSTEM, (inputs, 2))[item, system]
        + random.normal(0, STEP * majority, (inputs, 2, steps))[item, system, step]
    )
    seen = quality + bias[rater, system] + random.normal(0, NOISE, len(item))
    value = (seen > YES_CUT).astype(int) if majority else 1 + np.searchsorted(SCALE_CUTS, seen)
    table = pd.DataFrame({"item": item, "system": system, "unit": step, "rater": rater})
    truth = _truth(bias[:, 0] if blocks == 1 else None, majority)
    return table.assign(criterion="relevance", value=value), truth


def _truth(panel: Array | None, majority: bool) -> float:
    """The expected figure, for one panel's biases or for raters in general."""
    biases = np.zeros(PANEL) if panel is None else panel
    noise = np.hypot(NOISE, np.hypot(RATER, RATER_BY_SYSTEM) * (panel is None))
    spread = np.hypot(np.hypot(INPUT, INPUT_BY_SYSTEM), STEP * majority)
    if not majority:
        return float(
            1 + ndtr((biases[:, None] - SCALE_CUTS) / np.hypot(noise, spread)).sum(1).mean()
        )
    points, weights = np.polynomial.hermite_e.hermegauss(60)
    a, b, c = ndtr((spread * points + biases[:, None] - YES_CUT) / noise)
    return float(weights @ (a * b + a * c + b * c - 2 * a * b * c) / weights.sum())


def measure(
    blocks: int, inputs: int, majority: bool, studies: int, resample: str = "input"
) -> Rates:
    random, rubric = np.random.default_rng([blocks, majority]), _relevance() if majority else None
    found = []
    for seed in range(studies):
        table, truth = simulate(random, blocks, inputs, majority)
        result = build_report(table, rubric, resample=resample, seed=seed).criteria["relevance"]
        (pair,), figures = result.pairs, result.systems.values()
        covered = np.mean([_holds(figure.low, figure.high, truth) for figure in figures])
        found.append((covered, _holds(pair.low, pair.high, 0), pair.better is not None))
    return Rates(*np.array(found).mean(axis=0).tolist())


def _holds(low: float | None, high: float | None, truth: float) -> bool:
    return low is not None and high is not None and low <= truth <= high


def _relevance() -> Rubric:
    rubric = load_rubric("subevents")
    return rubric.model_copy(
        update={"questions": rubric.questions[:1], "all_good": False, "examples": []}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    parser.add_argument("--resample", choices=["input", "rating"], default="input")
    options = parser.parse_args()
    print("| design | figure | holds a system's truth | holds the difference | false positives |")
    print("|---|---|---|---|---|")
    for name, (blocks, inputs) in DESIGNS.items():
        for figure, majority in (("mean, 1 to 5", False), ("majority share", True)):
            rates = measure(blocks, inputs, majority, options.studies, options.resample)
            cells = " | ".join(f"{rate:.1%}" for rate in vars(rates).values())
            print(f"| {name} | {figure} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
