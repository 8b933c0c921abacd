"""Beam search and repetition-penalised sampling (RPS), both on the infiller."""

import hashlib
from functools import partial

import numpy as np
from numpy.typing import NDArray

from generation.engine.completion import Completion
from generation.systems.dip.options import BeamSettings, RpsPostSettings, RpsSettings
from generation.systems.dip.prompts import OPEN, infiller_prompt
from generation.systems.dip.protocols import Infiller, Ranker
from generation.systems.dip.selection import (
    ClauseCandidate,
    check_clauses,
    choose_top,
    post_process,
    usable,
)
from generation.systems.interface import Result

ROUNDS = 4


def beam(sentence: str, infiller: Infiller, settings: BeamSettings) -> Result:
    """Rank the clauses that a beam search finds."""
    beams = infiller.beams(infiller_prompt(sentence), settings.beams, settings.max_tokens)
    candidates = check_clauses(sentence, beams)
    return choose_top(candidates, usable(candidates), settings.top)


def rps(sentence: str, seed: int, infiller: Infiller, settings: RpsSettings) -> Result:
    """Rank clauses in the order in which they are drawn."""
    candidates = _draw_clauses(sentence, seed, infiller, settings, settings.top)
    return choose_top(candidates, usable(candidates), settings.top)


def rps_post(
    sentence: str, seed: int, infiller: Infiller, ranker: Ranker, settings: RpsPostSettings
) -> Result:
    """Draw many clauses, and then re-rank and filter them as DiP does."""
    candidates = _draw_clauses(sentence, seed, infiller, settings, settings.candidates)
    return post_process(sentence, candidates, ranker, settings)


def _draw_clauses(
    sentence: str, seed: int, infiller: Infiller, settings: RpsSettings, count: int
) -> list[ClauseCandidate]:
    """Draw until `count` clauses are usable, or the rounds run out.

    The paper draws one clause after another. Only the trigger depends on earlier clauses, so
    the words before and after it are drawn in batches, from the same distribution.
    """
    random = np.random.default_rng(list(hashlib.sha256(f"{seed} {sentence}".encode()).digest()))
    choose = partial(nucleus, top_p=settings.top_p, random=random)
    prompt, limit = infiller_prompt(sentence), settings.max_tokens
    used: list[int] = []  # the first token of each trigger so far
    drawn: list[Completion] = []
    for _ in range(ROUNDS):
        missing = count - len(usable(check_clauses(sentence, drawn)))
        if not missing:
            break
        # A head is a clause up to its trigger. One that never gets there is malformed.
        heads = infiller.complete(prompt, [""] * missing, limit, choose=choose, until=OPEN)
        drawn += [head for head in heads if not head.text.endswith(OPEN)]
        if starts := [head.text for head in heads if head.text.endswith(OPEN)]:
            for index, logits in enumerate(infiller.next_logits(prompt, starts)):
                used.append(choose(penalise(logits, used, settings.penalty)))
                starts[index] += infiller.piece(used[-1])
            tails = infiller.complete(prompt, starts, limit, choose=choose)
            drawn += [
                Completion(start + tail.text, tail.ended)
                for start, tail in zip(starts, tails, strict=True)
            ]
    return check_clauses(sentence, drawn)


def penalise(logits: NDArray, used: list[int], penalty: float) -> NDArray:
    """Lower the used tokens. Dividing a negative logit, as the paper does, would raise it."""
    lowered = logits.copy()
    lowered[used] = np.minimum(logits[used] / penalty, logits[used] * penalty)
    return lowered


def nucleus(logits: NDArray, top_p: float, random: np.random.Generator) -> int:
    """Draw one of the likeliest tokens that make up `top_p`. Rejecting the rest spares a sort."""
    weights = np.exp(logits - logits.max())
    cumulative = weights.cumsum(dtype=np.float64)
    while True:
        token = int(cumulative.searchsorted(random.random() * cumulative[-1], side="right"))
        if weights[weights > weights[token]].sum() < top_p * cumulative[-1]:
            return token
