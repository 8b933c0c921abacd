"""The paper's coherence controller: an encoder fine-tuned to tell coherent texts from others."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, DataCollatorWithPadding

from generation.engine.finetune import Batch, finetune
from generation.engine.runtime import device, load_model, load_tokenizer
from generation.systems.interface import Workspace
from generation.systems.schedule import Schedule

BATCH = 32


def coherence_loss(
    logits: torch.Tensor, labels: torch.Tensor, negative_weight: float
) -> torch.Tensor:
    """The paper's equation 2, as a mean over the batch."""
    losses = torch.nn.functional.cross_entropy(logits.float(), labels, reduction="none")
    return (losses * torch.where(labels == 1, 1.0, negative_weight)).mean()


class Coherence:
    def __init__(self, name: str | Path, max_tokens: int, *, new_seed: int | None = None) -> None:
        """A trained controller, or with `new_seed`, an encoder under a new random head."""
        if new_seed is not None:
            torch.manual_seed(new_seed)
        kind, training = AutoModelForSequenceClassification, new_seed is not None
        self.model = load_model(kind, name, training=training, num_labels=2)
        self.tokenizer = load_tokenizer(name)
        self.tokenizer.truncation_side = "left"  # the candidate is at the end
        self.max_tokens = max_tokens
        self.collate = DataCollatorWithPadding(self.tokenizer)

    def learn(
        self,
        texts: Sequence[tuple[str, bool]],
        dev: Sequence[tuple[str, bool]],
        *,
        negative_weight: float,
        schedule: Schedule,
        workspace: Workspace,
    ) -> None:
        def loss(model: Any, batch: Batch) -> torch.Tensor:
            inputs = {name: value for name, value in batch.items() if name != "labels"}
            return coherence_loss(model(**inputs).logits, batch["labels"], negative_weight)

        finetune(
            self.model,
            [{**self._encode(text), "labels": int(label)} for text, label in texts],
            [{**self._encode(text), "labels": int(label)} for text, label in dev],
            collate=self.collate,
            loss=loss,
            schedule=schedule,
            scratch=workspace.scratch,
            seed=workspace.seed,
            stage="Fine-tuning",
            progress=workspace.progress,
        )
        self.model.save_pretrained(workspace.folder)
        self.tokenizer.save_pretrained(workspace.folder)

    @torch.inference_mode()
    def score(self, texts: Sequence[str]) -> list[float]:
        scores: list[float] = []
        for start in range(0, len(texts), BATCH):
            batch = self.collate([self._encode(text) for text in texts[start : start + BATCH]])
            scores += self.model(**batch.to(device())).logits.float().softmax(-1)[:, 1].tolist()
        return scores

    def _encode(self, text: str) -> Batch:
        return dict(self.tokenizer(text, truncation=True, max_length=self.max_tokens))
