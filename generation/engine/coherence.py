"""The paper's coherence controller: an encoder fine-tuned to tell coherent texts from others."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification

from generation.engine.batching import Batch, encode, run_by_length
from generation.engine.finetune import finetune
from generation.engine.runtime import load_for_inference, load_model, load_tokenizer
from generation.systems.interface import Workspace
from generation.systems.subevent_writer.options import ControllerOptions

CUT_SIDE = "left"  # the candidate is at the end


def coherence_loss(
    logits: torch.Tensor, labels: torch.Tensor, negative_weight: float
) -> torch.Tensor:
    """The paper's equation 2, as a mean over the batch."""
    losses = torch.nn.functional.cross_entropy(logits.float(), labels, reduction="none")
    return (losses * torch.where(labels == 1, 1.0, negative_weight)).mean()


class Coherence:
    def __init__(self, folder: Path, max_tokens: int) -> None:
        kind = AutoModelForSequenceClassification
        self.model, self.tokenizer = load_for_inference(kind, folder)
        self.tokenizer.truncation_side, self.max_tokens = CUT_SIDE, max_tokens

    def score(self, texts: Sequence[str]) -> list[float]:
        return run_by_length(
            self.model,
            encode(self.tokenizer, texts, self.max_tokens),
            lambda batch: self.model(**batch).logits.float().softmax(-1)[:, 1].tolist(),
        )


def train_coherence(
    train: Sequence[tuple[str, bool]],
    dev: Sequence[tuple[str, bool]],
    options: ControllerOptions,
    workspace: Workspace,
) -> None:
    torch.manual_seed(workspace.seed)  # for the new layer
    model = load_model(AutoModelForSequenceClassification, options.model, num_labels=2)
    tokenizer = load_tokenizer(options.model)
    tokenizer.truncation_side = CUT_SIDE

    def examples(texts: Sequence[tuple[str, bool]]) -> list[Batch]:
        encoded = encode(tokenizer, [text for text, _ in texts], options.max_tokens)
        return [{**one, "labels": int(y)} for one, (_, y) in zip(encoded, texts, strict=True)]

    def loss(model: Any, batch: Batch) -> torch.Tensor:
        inputs = {name: value for name, value in batch.items() if name != "labels"}
        return coherence_loss(model(**inputs).logits, batch["labels"], 1 / (2 * options.negatives))

    finetune(model, examples(train), examples(dev), loss, options, workspace)
    model.save_pretrained(workspace.folder)
    tokenizer.save_pretrained(workspace.folder)
