"""A classifier of two spans in a sentence: their summed word pieces, into one linear layer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from transformers import AutoModelForTokenClassification

from generation.engine.backend.batching import ModelInputs, encode, run_by_length
from generation.engine.backend.runtime import load_config, load_for_inference
from generation.engine.span_pairs import SpanPair, with_marks

MAX_PIECES = 512


class PairClassifier:
    def __init__(self, folder: Path) -> None:
        int8 = getattr(load_config(folder), "run_in_int8", False)  # 0.1.0 did not store it
        self.model, self.tokenizer = load_for_inference(
            AutoModelForTokenClassification, folder, int8=int8
        )

    def probabilities(self, pairs: Sequence[SpanPair]) -> list[float]:
        """Give the probability that each pair's two spans are related."""
        return run_by_length(
            self.model,
            [encode_pair(self.model, self.tokenizer, pair) for pair in pairs],
            lambda batch: pair_logits(self.model, batch).softmax(-1)[:, 1].tolist(),
        )

    def embed(self, texts: Sequence[str]) -> NDArray:
        """Give each text's [CLS] vector, at unit length."""

        def vectors(batch: ModelInputs) -> NDArray:
            hidden = self.model.base_model(**batch).last_hidden_state
            return nn.functional.normalize(hidden[:, 0].float()).cpu().numpy()

        examples = encode(self.tokenizer, texts, MAX_PIECES)
        return np.stack(run_by_length(self.model, examples, vectors))


def encode_pair(model: Any, tokenizer: Any, pair: SpanPair) -> ModelInputs:
    """Give the pair's word pieces, and for each span a mask of the pieces that are in it."""
    words, source, target, label = with_marks(pair) if model.config.mark_events else pair
    encoded = tokenizer(words, is_split_into_words=True, truncation=True, max_length=MAX_PIECES)
    return {
        "input_ids": encoded["input_ids"],
        "source": [word in range(*source) for word in encoded.word_ids()],
        "target": [word in range(*target) for word in encoded.word_ids()],
        "labels": label,
    }


def pair_logits(model: Any, batch: ModelInputs) -> torch.Tensor:
    output = model.base_model(batch["input_ids"], attention_mask=batch["attention_mask"])
    hidden = output.last_hidden_state.float()
    sums = [(hidden * batch[span][..., None]).sum(1) for span in ("source", "target")]
    # A token classifier's four rows of weights hold the two rows of double width that we need,
    # which keeps the checkpoint a standard one.
    weight, bias = model.classifier.weight.view(2, -1), model.classifier.bias[:2]
    return nn.functional.linear(torch.cat(sums, 1), weight.float(), bias.float()).float()
