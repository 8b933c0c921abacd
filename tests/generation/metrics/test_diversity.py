import math

import numpy as np
import pytest

from generation.metrics.diversity import bleu, self_cosine, self_score


def test_self_bleu_is_the_mean_over_pairs_not_the_best_match():
    assert self_score(["a b c d", "a b c d", "w x y z"], bleu) == pytest.approx(1 / 3)


def test_self_bleu_scores_each_pair_both_ways():
    longer = (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25
    shorter = math.exp(1 - 5 / 4)
    assert self_score(["a b c d", "a b c d e"], bleu) == pytest.approx((longer + shorter) / 2)


def test_short_copies_are_wholly_alike():
    assert self_score(["we paid", "we paid"], bleu) == pytest.approx(1)


def test_self_cosine_leaves_out_each_vector_with_itself():
    assert self_cosine(np.eye(2)[[0, 0, 1]]) == pytest.approx(1 / 3)
