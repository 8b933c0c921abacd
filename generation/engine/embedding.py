"""Sentence vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel

from generation.engine.runtime import device, load_model, load_tokenizer

BATCH = 64
MAX_TOKENS = 128


class Embedder:
    def __init__(self, model_name: str | Path) -> None:
        self.tokenizer = load_tokenizer(model_name)
        self.model = load_model(AutoModel, model_name)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A unit-length fp32 row for each text: the mean of its tokens' last states."""
        vectors = np.empty((len(texts), self.model.config.hidden_size), dtype=np.float32)
        by_length = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        for start in range(0, len(texts), BATCH):
            rows = by_length[start : start + BATCH]
            batch = self.tokenizer(
                [texts[row] for row in rows],
                padding=True,
                truncation=True,
                max_length=MAX_TOKENS,
                return_tensors="pt",
            ).to(device())
            states = self.model(**batch).last_hidden_state.float()
            sums = (states * batch["attention_mask"][..., None]).sum(1)
            vectors[rows] = torch.nn.functional.normalize(sums).cpu().numpy()
        return vectors
