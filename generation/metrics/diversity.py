"""How alike the texts of one list are. Lower is more diverse."""

from collections.abc import Callable, Sequence
from itertools import permutations
from statistics import fmean

import numpy as np
import sacrebleu
from numpy.typing import NDArray

# Zhu et al.'s smoothing. The effective order lets a text of under four tokens match itself.
_BLEU = sacrebleu.BLEU(tokenize="none", smooth_method="floor", effective_order=True)
BLEU_SIGNATURE = f"BLEU-4|case:mixed|eff:yes|smooth:floor[0.10]|sacrebleu:{sacrebleu.__version__}"


def self_score(
    texts: Sequence[str], score: Callable[[Sequence[tuple[str, str]]], Sequence[float]]
) -> float:
    """Give the mean score over all ordered pairs of two or more texts."""
    return fmean(score(list(permutations(texts, 2))))


def bleu(pairs: Sequence[tuple[str, str]]) -> list[float]:
    """Give sentence BLEU from 0 to 1 for each reference and candidate, both already tokenised."""
    return [_BLEU.sentence_score(text, [reference]).score / 100 for reference, text in pairs]


def self_cosine(vectors: NDArray) -> float:
    """Give the mean cosine over all pairs of two or more unit vectors."""
    return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())
