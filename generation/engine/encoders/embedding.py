"""Sentence vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel

from generation.engine.backend.batching import ModelInputs, encode, run_by_length
from generation.engine.backend.runtime import load_for_inference

MAX_TOKENS = 128


class Embedder:
    def __init__(self, model_name: str | Path) -> None:
        self.model, self.tokenizer = load_for_inference(AutoModel, model_name, exact=True)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Give a unit-length row for each text: the mean of its tokens' last states."""
        examples = encode(self.tokenizer, texts, MAX_TOKENS)
        return np.stack(run_by_length(self.model, examples, self._vectors))

    def _vectors(self, batch: ModelInputs) -> np.ndarray:
        sums = (self.model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
        return torch.nn.functional.normalize(sums).cpu().numpy()
