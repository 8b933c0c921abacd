"""BLEURT (Sellam et al., 2020), from a checkpoint in transformers' format."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForSequenceClassification

from evalplatform.errors import UserError
from generation.engine.runtime import device, load_model, load_tokenizer

BATCH = 64
MAX_TOKENS = 128


class Bleurt:
    def __init__(self, checkpoint: str) -> None:
        self.tokenizer = load_tokenizer(checkpoint)
        self.model = load_model(AutoModelForSequenceClassification, checkpoint).float()
        if self.model.config.num_labels != 1:
            raise UserError(f"{checkpoint} is not a BLEURT checkpoint: it must give one score.")

    @torch.inference_mode()
    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """A score for each reference and candidate."""
        scores = []
        for start in range(0, len(pairs), BATCH):
            batch = self.tokenizer(
                list(pairs[start : start + BATCH]),
                padding=True,
                truncation=True,
                max_length=MAX_TOKENS,
                return_tensors="pt",
            )
            scores += self.model(**batch.to(device())).logits[:, 0].tolist()
        return scores
