"""DiP: sample triggers, write a clause for each, then re-rank and filter."""

import math
import re
from itertools import islice

import numpy as np

from generation.systems.dip.markup import window
from generation.systems.dip.options import WIDTHS, DipSettings
from generation.systems.dip.prompts import control_code, sampler_prompt, spell
from generation.systems.dip.protocols import Ranker, Writer
from generation.systems.dip.selection import post_process, screen
from generation.systems.interface import Result

WORD = re.compile(r" [^\W\d_]+(-[^\W\d_]+)*")
MAX_PIECES = 4
# Some first tokens lead to no word, or to an unlikely one.
SPARE = 1.5


def dip(
    sentence: str, sampler: Writer, generator: Writer, ranker: Ranker, settings: DipSettings
) -> Result:
    width = WIDTHS[settings.context]
    triggers = top_triggers(sampler, sampler_prompt(sentence, width), settings.candidates)
    codes = [control_code(trigger) for trigger in triggers]
    candidates = screen(sentence, generator.complete(spell(sentence), codes, settings.max_tokens))
    for candidate, (trigger, probability) in zip(candidates, triggers.items(), strict=True):
        candidate.trigger, candidate.trigger_probability = trigger, probability
    return post_process(
        sentence,
        candidates,
        ranker,
        settings,
        sampler_weight=settings.sampler_weight,
        context=window(sentence, width),
    )


def top_triggers(sampler: Writer, prompt: str, count: int) -> dict[str, float]:
    """The likeliest whole words and their probabilities: first tokens, each completed greedily."""
    logits = sampler.next_logits(prompt, [""])[0]
    first = np.exp(logits - logits.max())
    first /= first.sum()
    openers = (token for token in np.argsort(-first) if WORD.fullmatch(sampler.piece(token)))
    tokens = list(islice(openers, math.ceil(count * SPARE)))
    starts = [sampler.piece(token) for token in tokens]
    words = [
        (float(first[token]) * math.exp(rest.log_probability), start + rest.text)
        for token, start, rest in zip(
            tokens, starts, sampler.complete(prompt, starts, MAX_PIECES, scored=True), strict=True
        )
        if rest.ended and WORD.fullmatch(start + rest.text)
    ]
    distinct: dict[str, tuple[str, float]] = {}
    for probability, word in sorted(words, reverse=True):
        distinct.setdefault(word.casefold(), (word.strip(), probability))
    return dict(islice(distinct.values(), count))
