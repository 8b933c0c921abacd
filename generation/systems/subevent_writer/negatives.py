"""Incoherent processes for the controller to learn from."""

import random
from collections.abc import Sequence
from typing import Literal, NamedTuple

from generation.systems.subevent_writer.processes import Process

Kind = Literal["coherent", "local", "global", "reworded"]


class Example(NamedTuple):
    process: Process
    kind: Kind
    intruder: int | None = None  # where the added step is


def examples(
    processes: Sequence[Process], count: int, seed: int, *, reworded: bool = False
) -> list[Example]:
    """Each process as it is, then `count` times with one step too many, for each kind.

    As in the paper, a local negative copies one of its own steps and a global one takes a step of
    another process. A reworded one is a copy that a generator might write: changed a little.
    """
    chance, made = random.Random(seed), []
    kinds: list[Kind] = ["local", "global", "reworded"] if reworded else ["local", "global"]
    for process in processes:
        made.append(Example(process, "coherent"))
        for kind in kinds * count:
            other = chance.choice(processes)
            while other.title == process.title:
                other = chance.choice(processes)
            own, foreign = chance.choice(process.steps), chance.choice(other.steps)
            step = {"local": own, "global": foreign}.get(kind) or _reword(own, foreign, chance)
            place = chance.randint(0, len(process.steps))
            steps = (*process.steps[:place], step, *process.steps[place:])
            made.append(Example(Process(process.title, steps), kind, place))
    return made


def _reword(step: str, foreign: str, chance: random.Random) -> str:
    """The step with another first word, and at times without its last words."""
    words = step.split()
    if len(words) > 4 and chance.random() < 0.5:
        words = words[: chance.randint(max(4, len(words) // 2), len(words) - 1)]
    return " ".join([foreign.split()[0], *words[1:]])


def balanced_accuracy(made: Sequence[Example], scores: Sequence[float], kind: Kind) -> float:
    """The mean of the shares of coherent processes accepted, and of this kind rejected."""
    accepted = [s >= 0.5 for e, s in zip(made, scores, strict=True) if e.kind == "coherent"]
    rejected = [s < 0.5 for e, s in zip(made, scores, strict=True) if e.kind == kind]
    return (sum(accepted) / len(accepted) + sum(rejected) / len(rejected)) / 2
