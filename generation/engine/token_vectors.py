"""An encoder's vector for each token of a text."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModel

from evalplatform.errors import UserError
from generation.engine.runtime import device, load_config, load_model, load_tokenizer

BATCH = 16
MAX_TOKENS = 512


class TokenEncoder:
    def __init__(self, name: str, layer: int) -> None:
        if layer > (layers := load_config(name).num_hidden_layers):
            raise UserError(f"{name} has only {layers} layers.")
        self.model = load_model(AutoModel, name, num_hidden_layers=layer)
        self.tokenizer = load_tokenizer(name)

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """For each text, unit-length fp32 rows, between those of its two special tokens."""
        ordered, vectors = sorted(set(texts), key=lambda text: (len(text), text)), {}
        for start in range(0, len(ordered), BATCH):
            group = ordered[start : start + BATCH]
            batch = self.tokenizer(
                [f" {text}" for text in group],  # a byte-level tokenizer marks words by the space
                padding=True,
                truncation=True,
                max_length=MAX_TOKENS,
                return_tensors="pt",
            ).to(device())
            states = self.model(**batch).last_hidden_state.float()
            states = torch.nn.functional.normalize(states, dim=-1)
            for text, rows, mask in zip(group, states, batch["attention_mask"], strict=True):
                vectors[text] = rows[mask.bool()].cpu().numpy()
        return vectors
