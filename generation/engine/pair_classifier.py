"""A classifier of two events in a sentence: their summed word pieces, into one linear layer."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForTokenClassification, set_seed

from generation.engine.causal import attention
from generation.engine.causal_training import autocast, lighten
from generation.engine.finetune import Batch, finetune
from generation.engine.runtime import device, load_model, load_tokenizer
from generation.systems.dip.options import RankerOptions
from generation.systems.dip.pairs import Pair, with_marks
from generation.systems.interface import Workspace

MAX_PIECES = 512
BATCH = 32


class PairClassifier:
    def __init__(self, folder: Path) -> None:
        self.tokenizer = load_tokenizer(folder)
        self.model = _load(folder)

    @torch.inference_mode()
    def probabilities(self, pairs: Sequence[Pair]) -> list[float]:
        examples = [_example(self.tokenizer, pair, self.model.config.mark_events) for pair in pairs]
        order = sorted(range(len(pairs)), key=lambda index: len(examples[index]["input_ids"]))
        found = torch.zeros(len(pairs))
        for start in range(0, len(order), BATCH):
            rows = order[start : start + BATCH]
            batch = _collate([examples[row] for row in rows])
            logits = _logits(self.model, {key: value.to(device()) for key, value in batch.items()})
            found[rows] = logits.softmax(-1)[:, 1].cpu()
        return found.tolist()

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> NDArray:
        """Each text's [CLS] vector, at unit length."""
        batch = self.tokenizer(
            list(texts), padding=True, truncation=True, max_length=MAX_PIECES, return_tensors="pt"
        )
        hidden = self.model.base_model(**batch.to(device())).last_hidden_state
        return nn.functional.normalize(hidden[:, 0].float()).cpu().numpy()


def train_classifier(
    train: Sequence[Pair], dev: Sequence[Pair], options: RankerOptions, workspace: Workspace
) -> None:
    set_seed(workspace.seed)  # for the new layer
    tokenizer = load_tokenizer(options.model)
    model = _load(options.model, training=True, num_labels=4)
    model.config.mark_events = options.mark_events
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
        collate=_collate,
        loss=loss,
        schedule=options,
        scratch=workspace.scratch,
        seed=workspace.seed,
        stage="Fine-tuning",
        progress=workspace.progress,
    )
    model.save_pretrained(workspace.folder)
    tokenizer.save_pretrained(workspace.folder)


def _load(name: str | Path, **options: Any) -> Any:
    return load_model(
        AutoModelForTokenClassification, name, attn_implementation=attention(), **options
    )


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
        "attention_mask": encoded["attention_mask"],
        "source": [word in range(*source) for word in encoded.word_ids()],
        "target": [word in range(*target) for word in encoded.word_ids()],
        "labels": label,
    }


def _collate(examples: list[Batch]) -> Batch:
    padded = {
        key: pad_sequence([torch.tensor(one[key]) for one in examples], batch_first=True)
        for key in ("input_ids", "attention_mask", "source", "target")
    }
    return {**padded, "labels": torch.tensor([one["labels"] for one in examples])}
