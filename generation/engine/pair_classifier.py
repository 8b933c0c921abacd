"""A classifier of two events in a sentence: their summed word pieces, into one linear layer."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from transformers import AutoModelForTokenClassification, set_seed

from generation.engine.batching import Batch, encode, run_by_length
from generation.engine.finetune import autocast, finetune, lighten, training_attention
from generation.engine.runtime import (
    device,
    load_config,
    load_for_inference,
    load_model,
    load_tokenizer,
)
from generation.systems.dip.options import RankerOptions
from generation.systems.dip.pairs import Pair, with_marks
from generation.systems.interface import Workspace

MAX_PIECES = 512


class PairClassifier:
    def __init__(self, folder: Path) -> None:
        int8 = getattr(load_config(folder), "run_in_int8", False)
        kind = AutoModelForTokenClassification
        self.model, self.tokenizer = load_for_inference(kind, folder, int8=int8)

    def probabilities(self, pairs: Sequence[Pair]) -> list[float]:
        return run_by_length(
            self.model,
            [_example(self.tokenizer, pair, self.model.config.mark_events) for pair in pairs],
            lambda batch: _logits(self.model, batch).softmax(-1)[:, 1].tolist(),
        )

    def embed(self, texts: Sequence[str]) -> NDArray:
        """Each text's [CLS] vector, at unit length."""

        def vectors(batch: Batch) -> NDArray:
            hidden = self.model.base_model(**batch).last_hidden_state
            return nn.functional.normalize(hidden[:, 0].float()).cpu().numpy()

        examples = encode(self.tokenizer, texts, MAX_PIECES)
        return np.stack(run_by_length(self.model, examples, vectors))


def train_classifier(
    train: Sequence[Pair], dev: Sequence[Pair], options: RankerOptions, workspace: Workspace
) -> None:
    set_seed(workspace.seed)  # for the new layer
    tokenizer = load_tokenizer(options.model)
    kind = AutoModelForTokenClassification
    model = load_model(kind, options.model, num_labels=4, attn_implementation=training_attention())
    model.config.mark_events, model.config.run_in_int8 = options.mark_events, options.int8
    lighten(model, options.dropout, options.freeze_embeddings)
    if options.frozen_layers:
        for name, parameter in model.base_model.named_parameters():
            layer = re.search(r"\.layers?\.(\d+)\.", name)
            parameter.requires_grad_(bool(layer and int(layer[1]) >= options.frozen_layers))
    positive = sum(pair.label for pair in train) / len(train)
    weights = torch.tensor([positive, 1 - positive], device=device())

    def loss(_: Any, batch: Batch) -> torch.Tensor:
        with autocast():
            return nn.functional.cross_entropy(_logits(model, batch), batch["labels"], weights)

    finetune(
        model,
        [_example(tokenizer, pair, options.mark_events) for pair in train],
        [_example(tokenizer, pair, options.mark_events) for pair in dev],
        loss,
        options,
        workspace,
    )
    model.save_pretrained(workspace.folder)
    tokenizer.save_pretrained(workspace.folder)


def _logits(model: Any, batch: Batch) -> torch.Tensor:
    output = model.base_model(batch["input_ids"], attention_mask=batch["attention_mask"])
    hidden = output.last_hidden_state.float()
    events = torch.cat([(hidden * batch[key][..., None]).sum(1) for key in ("source", "target")], 1)
    # A token classifier's four rows of weights hold the two rows of double width that we need,
    # which keeps the checkpoint a standard one.
    weight, bias = model.classifier.weight.view(2, -1), model.classifier.bias[:2]
    return nn.functional.linear(events, weight.float(), bias.float()).float()


def _example(tokenizer: Any, pair: Pair, mark_events: bool) -> Batch:
    words, source, target, label = with_marks(pair) if mark_events else pair
    encoded = tokenizer(words, is_split_into_words=True, truncation=True, max_length=MAX_PIECES)
    return {
        "input_ids": encoded["input_ids"],
        "source": [word in range(*source) for word in encoded.word_ids()],
        "target": [word in range(*target) for word in encoded.word_ids()],
        "labels": label,
    }
