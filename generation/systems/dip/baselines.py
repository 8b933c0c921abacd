"""Beam search and repetition-penalised sampling (RPS), both on the infiller."""

import hashlib
from functools import partial

import numpy as np
from numpy.typing import NDArray

from generation.engine.completion import Completion
from generation.systems.dip.options import BeamSettings, RpsPostSettings, RpsSettings
from generation.systems.dip.prompts import OPEN, infiller_prompt
from generation.systems.dip.protocols import Infiller, Ranker
from generation.systems.dip.selection import Candidate, conclude, post_process, screen, usable
from generation.systems.interface import Result

ROUNDS = 4


def beam(sentence: str, infiller: Infiller, settings: BeamSettings) -> Result:
    found = infiller.beams(infiller_prompt(sentence), settings.beams, settings.max_tokens)
    candidates = screen(sentence, found)
    return conclude(candidates, usable(candidates), settings.top)


def rps(sentence: str, seed: int, infiller: Infiller, settings: RpsSettings) -> Result:
    candidates = _sample(sentence, seed, infiller, settings, settings.top)
    return conclude(candidates, usable(candidates), settings.top)


def rps_post(
    sentence: str, seed: int, infiller: Infiller, ranker: Ranker, settings: RpsPostSettings
) -> Result:
    candidates = _sample(sentence, seed, infiller, settings, settings.candidates)
    return post_process(sentence, candidates, ranker, settings)


def _sample(
    sentence: str, seed: int, infiller: Infiller, settings: RpsSettings, count: int
) -> list[Candidate]:
    """Draw until `count` clauses are usable, or the rounds run out.

    The paper draws one clause after another. Only the trigger depends on earlier clauses, so
    the words before and after it are drawn in batches, from the same distribution.
    """
    random = np.random.default_rng(list(hashlib.sha256(f"{seed} {sentence}".encode()).digest()))
    choose = partial(nucleus, top_p=settings.top_p, random=random)
    prompt, limit = infiller_prompt(sentence), settings.max_tokens
    used: list[int] = []
    drawn: list[Completion] = []
    for _ in range(ROUNDS):
        if not (missing := count - len(usable(screen(sentence, drawn)))):
            break
        heads = infiller.complete(prompt, [""] * missing, limit, choose, until=OPEN)
        drawn += [head for head in heads if not head.text.endswith(OPEN)]
        if starts := [head.text for head in heads if head.text.endswith(OPEN)]:
            for index, logits in enumerate(infiller.next_logits(prompt, starts)):
                used.append(choose(penalise(logits, used, settings.penalty)))
                starts[index] += infiller.piece(used[-1])
            tails = infiller.complete(prompt, starts, limit, choose)
            drawn += [
                Completion(start + tail.text, tail.ended)
                for start, tail in zip(starts, tails, strict=True)
            ]
    return screen(sentence, drawn)


def penalise(logits: NDArray, used: list[int], penalty: float) -> NDArray:
    """Lower the used tokens. Dividing a negative logit, as the paper does, would raise it."""
    lowered = logits.copy()
    lowered[used] = np.minimum(logits[used] / penalty, logits[used] * penalty)
    return lowered


def nucleus(logits: NDArray, top_p: float, random: np.random.Generator) -> int:
    """A draw from the likeliest tokens that make up `top_p`. Rejection spares a sort."""
    weights = np.exp(logits - logits.max())
    cumulative = weights.cumsum(dtype=np.float64)
    while True:
        token = int(cumulative.searchsorted(random.random() * cumulative[-1], side="right"))
        if weights[weights > weights[token]].sum() < top_p * cumulative[-1]:
            return token
