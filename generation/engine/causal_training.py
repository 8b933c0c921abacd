"""Teaching a causal language model to follow a prompt with a target."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from generation.engine.causal import MAX_PROMPT, CentredHead, load_causal
from generation.engine.finetune import Batch, finetune
from generation.engine.runtime import device, load_tokenizer, precision

MAX_TARGET = 256
IGNORED = -100


def lighten(model: Any, dropout: bool, freeze_embeddings: bool) -> None:
    """Two savings that matter on a CPU, and cost little in a short run."""
    model.get_input_embeddings().requires_grad_(not freeze_embeddings)
    for module in model.modules():
        if isinstance(module, nn.Dropout) and not dropout:
            module.p = 0


def autocast() -> torch.autocast:
    """Trainer's mixed precision wraps only `forward`, which a loss on `base_model` bypasses."""
    return torch.autocast(device().type, torch.bfloat16, enabled=precision() == "bf16")


class CausalLearner:
    def __init__(self, name: str, dropout: bool, freeze_embeddings: bool) -> None:
        self.tokenizer, self.model = load_tokenizer(name), load_causal(name)
        lighten(self.model, dropout, freeze_embeddings)
        weight = self.model.get_output_embeddings().weight
        self.fixed_head = None if weight.requires_grad else CentredHead(weight)

    def learn(
        self, train: Sequence[tuple[str, str]], dev: Sequence[tuple[str, str]], **how: Any
    ) -> float | None:
        """Train on prompts and their targets. `how` and the result are those of `finetune`."""
        examples, held = ([self._example(*lesson) for lesson in part] for part in (train, dev))
        return finetune(self.model, examples, held, collate=_collate, loss=self._loss, **how)

    def save(self, folder: Path, notes: Mapping[str, str]) -> None:
        self.model.config.notes = dict(notes)
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _example(self, prompt: str, target: str) -> Batch:
        end = self.tokenizer.eos_token_id
        given, wanted = self.tokenizer([prompt, target], add_special_tokens=False)["input_ids"]
        given, wanted = given[-MAX_PROMPT:], wanted[:MAX_TARGET]
        return {
            "input_ids": [end, *given, *wanted],
            "labels": [*[IGNORED] * len(given), *wanted, end],
        }

    def _loss(self, model: Any, batch: Batch) -> torch.Tensor:
        scored = batch["labels"] != IGNORED
        with autocast():
            # Padding is on the right, where causal attention hides it without a mask.
            hidden = self.model.base_model(batch["input_ids"], use_cache=False).last_hidden_state
        head = self.fixed_head or CentredHead(self.model.get_output_embeddings().weight)
        return nn.functional.cross_entropy(head(hidden[scored]), batch["labels"][scored])


def _collate(examples: list[Batch]) -> Batch:
    return {
        key: pad_sequence([torch.tensor(one[key]) for one in examples], True, padding)
        for key, padding in (("input_ids", 0), ("labels", IGNORED))
    }
