"""Teaching a causal language model to follow a prompt with a target."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoModelForCausalLM

from generation.engine.architectures import fits_tree
from generation.engine.batching import IGNORED, Batch
from generation.engine.causal import require_causal
from generation.engine.clauses import MAX_PROMPT
from generation.engine.finetune import autocast, finetune, lighten, training_attention
from generation.engine.runtime import load_model, load_tokenizer, trains_in_bf16
from generation.systems.interface import Workspace
from generation.systems.schedule import Schedule

MAX_TARGET = 256


class ClauseLearner:
    def __init__(self, name: str, dropout: bool, freeze_embeddings: bool) -> None:
        require_causal(name)
        self.tokenizer = load_tokenizer(name)
        model = load_model(AutoModelForCausalLM, name, attn_implementation=training_attention())
        self.model = model
        lighten(model, dropout, freeze_embeddings)
        self.head = model.get_output_embeddings()
        is_frozen = fits_tree(model.config) and not self.head.weight.requires_grad
        self.frozen = _centre(self.head.weight) if is_frozen else None

    def learn(
        self,
        train: Sequence[tuple[str, str]],
        dev: Sequence[tuple[str, str]],
        schedule: Schedule,
        workspace: Workspace,
        stage: str,
    ) -> float | None:
        """Train on prompts and their targets, and return the dev loss."""
        examples, held = ([self._example(*lesson) for lesson in part] for part in (train, dev))
        return finetune(self.model, examples, held, self._loss, schedule, workspace, stage)

    def save(self, folder: Path, notes: Mapping[str, str], int8: bool) -> None:
        self.model.config.notes, self.model.config.run_in_int8 = dict(notes), int8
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
        logits = self._logits(batch["input_ids"], scored)
        return nn.functional.cross_entropy(logits.float(), batch["labels"][scored])

    def _logits(self, tokens: torch.Tensor, scored: torch.Tensor) -> torch.Tensor:
        # Padding is on the right, where causal attention hides it without a mask.
        with autocast():
            if not fits_tree(self.model.config):  # it may scale or cap its logits
                return self.model(tokens, use_cache=False).logits[scored]
            hidden = self.model.base_model(tokens, use_cache=False).last_hidden_state
        centred = _centre(self.head.weight) if self.frozen is None else self.frozen
        logits = nn.functional.linear(hidden[scored].to(centred.dtype), centred)
        return logits if self.head.bias is None else logits + self.head.bias


def _centre(weight: torch.Tensor) -> torch.Tensor:
    """See `causal.CentredHead`. The part that all logits share does not change the loss."""
    return (weight - weight.mean(0)).to(torch.bfloat16 if trains_in_bf16() else torch.float32)
