"""Incoherent processes for the controller to learn from."""

import random
from collections.abc import Sequence
from typing import Literal, NamedTuple

from generation.systems.subevent_writer.processes import Process

Kind = Literal["coherent", "local", "global", "reworded"]
PAPER_KINDS: tuple[Kind, ...] = ("local", "global")


class Example(NamedTuple):
    process: Process
    kind: Kind


def examples(
    processes: Sequence[Process],
    count: int,
    seed: int,
    kinds: Sequence[Kind] = PAPER_KINDS,
    *,
    unfinished: bool = False,
) -> list[Example]:
    """Each process as it is, then `count` times for each kind with a step that does not belong.

    As in the paper, a local negative copies one of its own steps and a global one takes a step of
    another process. A reworded one is a copy as a generator would write it: changed a little.
    `unfinished` cuts each process short, as the controller meets it while the steps are written.
    """
    chance, made = random.Random(seed), []
    for title, steps in processes:
        if unfinished:
            steps = steps[: chance.randint(1, len(steps))]
        made.append(Example(Process(title, steps), "coherent"))
        if unfinished:  # rival candidates give processes of one length
            steps = steps[:-1]
        for kind in [*kinds] * count:
            while (other := chance.choice(processes)).title == title:
                pass
            step = chance.choice(other.steps)
            if kind != "global":
                if not steps:
                    continue
                own = chance.choice(steps)
                step = own if kind == "local" else _reword(own, step, chance)
            place = chance.randint(0, len(steps))
            made.append(Example(Process(title, (*steps[:place], step, *steps[place:])), kind))
    return made


def _reword(step: str, foreign: str, chance: random.Random) -> str:
    """The step with another's first word, and at times without its last words."""
    words = step.split()
    if len(words) > 4 and chance.random() < 0.5:
        words = words[: chance.randint(max(4, len(words) // 2), len(words) - 1)]
    return " ".join([foreign.split()[0], *words[1:]])


def balanced_accuracy(made: Sequence[Example], scores: Sequence[float], kind: Kind) -> float:
    """The mean of the shares of coherent processes accepted, and of this kind rejected."""
    accepted = [s >= 0.5 for e, s in zip(made, scores, strict=True) if e.kind == "coherent"]
    rejected = [s < 0.5 for e, s in zip(made, scores, strict=True) if e.kind == kind]
    return (sum(accepted) / len(accepted) + sum(rejected) / len(rejected)) / 2
