"""A causal language model, and a `search.Decoder` on it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoModelForCausalLM

from evalplatform.errors import UserError
from generation.engine.runtime import end_tokens, load_for_inference
from generation.engine.seq2seq import is_seq2seq
from generation.engine.tree import Tree


class CentredHead(nn.Module):
    """The output layer, giving fp32 logits.

    GPT-2's logits lie near -100, where bf16 has steps of 0.5. So the part that all tokens share
    is taken out of the large product and added in fp32.
    """

    def __init__(self, head: Any) -> None:
        super().__init__()
        weight = head.weight.detach()
        self.mean = weight.mean(0, dtype=torch.float32)
        self.centred = nn.Linear(weight.shape[1], len(weight), bias=False, device="meta")
        self.centred.weight = nn.Parameter((weight - self.mean).to(weight.dtype))
        self.centred.bias = head.bias

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        shared = (hidden.float() * self.mean).sum(-1, keepdim=True)
        return self.centred(hidden).float().add_(shared)


def _centre(model: Any) -> None:
    model.set_output_embeddings(CentredHead(model.get_output_embeddings()))


class Causal:
    def __init__(self, name: str | Path) -> None:
        if is_seq2seq(name):
            raise UserError(f"{name} is not a causal model. T5 and BART are fine-tuned instead.")
        self.model, self.tokenizer = load_for_inference(AutoModelForCausalLM, name, adapt=_centre)
        self.head = self.model.get_output_embeddings()
        self.model.set_attn_implementation("tree")

    def encode(self, text: str, chat: bool = False) -> list[int]:
        """A prompt's tokens. With `chat`, a model that was trained to chat gets a user's turn."""
        if not (chat and self.tokenizer.chat_template):
            return list(self.tokenizer.encode(text))
        # The template writes every special token that the model expects, so none is added to it.
        turn = [{"role": "user", "content": text}]
        return list(
            self.tokenizer.apply_chat_template(turn, add_generation_prompt=True)["input_ids"]
        )

    def first_token(self, text: str) -> int:
        """The token with which `text` starts when it starts a line."""
        before, after = self.tokenizer(["\n", f"\n{text}"], add_special_tokens=False)["input_ids"]
        return int(after[len(before)])


class CausalDecoder:
    """`room` is how many tokens may be written after a prompt. For `chat`, see `Causal.encode`."""

    def __init__(self, causal: Causal, room: int, chat: bool = False) -> None:
        self.causal, self.chat = causal, chat
        self.head, self.tokenizer, self.tree = causal.head, causal.tokenizer, Tree(causal.model)
        self.end_tokens = end_tokens(causal.model, self.tokenizer)
        self._prompt_tokens = causal.model.config.max_position_embeddings - room

    def text(self, tokens: Sequence[int]) -> str:
        words = [token for token in tokens if token not in self.end_tokens]
        return str(self.tokenizer.decode(words, skip_special_tokens=True))

    @torch.inference_mode()
    def start(self, prompts: Sequence[str]) -> torch.Tensor:
        encoded = [self.causal.encode(prompt, self.chat) for prompt in prompts]
        hidden = self.tree.start([tokens[-self._prompt_tokens :] for tokens in encoded])
        return self.head(hidden).log_softmax(-1)

    @torch.inference_mode()
    def extend(self, rows: list[int], tokens: list[int]) -> torch.Tensor:
        return self.head(self.tree.extend(rows, tokens)).log_softmax(-1)
