"""BLEURT (Sellam et al., 2020), from a checkpoint in transformers' format."""

from collections.abc import Sequence

from transformers import AutoModelForSequenceClassification

from evalplatform.core.errors import UserError
from generation.engine.backend.batching import encode, run_by_length
from generation.engine.backend.runtime import load_for_inference

MAX_TOKENS = 128


class Bleurt:
    def __init__(self, checkpoint: str) -> None:
        self.model, self.tokenizer = load_for_inference(
            AutoModelForSequenceClassification, checkpoint, exact=True
        )
        if self.model.config.num_labels != 1:
            raise UserError(f"{checkpoint} is not a BLEURT checkpoint: it must give one score.")

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Score each pair of a reference and a candidate."""
        return run_by_length(
            self.model,
            encode(self.tokenizer, pairs, MAX_TOKENS),
            lambda batch: self.model(**batch).logits[:, 0].tolist(),
        )
