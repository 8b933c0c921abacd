import pytest

from evalplatform.core.errors import UserError
from generation.metrics.bertscore import BertScore


def test_scores_are_those_of_the_bert_score_package():
    scores = BertScore("distilbert/distilbert-base-uncased").against_best_reference(
        ["Boil the water. Add tea.", "Walk the dog.", ""],
        ["Heat some water. Steep the leaves.", "Buy a kettle."],
    )
    # From bert_score.score with layer 5.
    assert scores == pytest.approx([85.644, 81.046, 0], abs=0.002)


def test_a_model_with_no_known_layer_needs_one():
    with pytest.raises(UserError, match="bertscore_layer"):
        BertScore("sentence-transformers/all-MiniLM-L6-v2")
