"""An encoder's vector for each token of a text."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModel

from evalplatform.core.errors import UserError
from generation.engine.backend.batching import ModelInputs, encode, run_by_length
from generation.engine.backend.runtime import load_config, load_for_inference

MAX_TOKENS = 512


class TokenEncoder:
    def __init__(self, name: str, layer: int) -> None:
        layers = load_config(name).num_hidden_layers
        if layer > layers:
            raise UserError(f"{name} has only {layers} layers.")
        self.model, self.tokenizer = load_for_inference(
            AutoModel, name, exact=True, num_hidden_layers=layer
        )

    def encode(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Give each text a unit-length row for each token, with a special token at each end."""
        spaced = [f" {text}" for text in texts]  # a byte-level tokenizer marks words by the space
        return run_by_length(self.model, encode(self.tokenizer, spaced, MAX_TOKENS), self._vectors)

    def _vectors(self, batch: ModelInputs) -> list[np.ndarray]:
        states = torch.nn.functional.normalize(self.model(**batch).last_hidden_state, dim=-1)
        masks = batch["attention_mask"].bool()
        return [rows[mask].cpu().numpy() for rows, mask in zip(states, masks, strict=True)]
