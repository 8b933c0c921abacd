"""Decoding with a causal language model, where many rows continue one prompt."""

import copy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import nn
from transformers import AutoModelForCausalLM, GenerationConfig
from transformers.activations import NewGELUActivation

from generation.engine.runtime import device, load_model, load_tokenizer, precision
from generation.systems.dip.protocols import Completion

# Leaves room for a control code and a clause among GPT-2's 1,024 positions.
MAX_PROMPT = 512


def load_causal(name: str | Path) -> Any:
    """The model in fp32, with GPT-2's activation as one kernel in place of eight."""
    model = load_model(AutoModelForCausalLM, name, training=True, attn_implementation=attention())
    for path, module in list(model.named_modules()):
        if isinstance(module, NewGELUActivation):
            model.set_submodule(path, nn.GELU("tanh"))
    return model


def attention() -> str:
    """On a CPU, the fused kernel is four times slower in bf16 at these short lengths."""
    return "eager" if device().type == "cpu" else "sdpa"


def compute_dtype() -> torch.dtype:
    return torch.bfloat16 if precision() == "bf16" else torch.float32


class CentredHead(nn.Module):
    """The output layer, giving fp32 logits.

    GPT-2's logits lie near -100, where bf16 has steps of 0.5. So the part that all tokens share
    is taken out of the large product and added in fp32.
    """

    def __init__(self, weight: torch.Tensor) -> None:
        super().__init__()
        self.mean = weight.mean(0)
        self.centred = (weight - self.mean).to(compute_dtype())

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        # On a slice of the positions, torch would copy the weights once for each row.
        rows = hidden.reshape(-1, hidden.shape[-1]).to(self.centred.dtype)
        logits = nn.functional.linear(rows, self.centred).view(*hidden.shape[:-1], -1)
        return logits.float() + (hidden.float() * self.mean).sum(-1, keepdim=True)


class CausalModel:
    def __init__(self, folder: str | Path) -> None:
        self.tokenizer = load_tokenizer(folder)
        self.model = load_causal(folder)
        self.model.set_output_embeddings(
            CentredHead(self.model.get_output_embeddings().weight.detach())
        )
        self.model.to(compute_dtype())
        self.notes: dict[str, str] = getattr(self.model.config, "notes", {})
        self.end: int = self.tokenizer.eos_token_id
        self._last: tuple[str, list[int], Any] | None = None

    def piece(self, token: int) -> str:
        return self._decode([token])

    @torch.inference_mode()
    def next_logits(self, prompt: str, starts: Sequence[str]) -> NDArray:
        return self._step(*self._begin(prompt, starts)).cpu().numpy()

    @torch.inference_mode()
    def complete(
        self,
        prompt: str,
        starts: Sequence[str],
        max_tokens: int,
        choose: Callable[[NDArray], int] | None = None,
        until: str | None = None,
    ) -> list[Completion]:
        """Continue each start, dropping a row from the batch as soon as it is done."""
        if not starts:
            return []
        ids, mask, cache = self._begin(prompt, starts)
        stops = {self.end, *(self._encode(until)[-1:] if until else [])}
        written: list[list[int]] = [[] for _ in starts]
        totals = torch.zeros(len(starts), device=device())
        rows = list(range(len(starts)))
        for _ in range(max_tokens):
            logits = self._step(ids, mask, cache)
            if choose:
                ids = torch.tensor([[choose(row)] for row in logits.cpu().numpy()], device=device())
            else:
                ids = logits.max(-1, keepdim=True).indices
            totals[rows] += logits.log_softmax(-1).gather(1, ids)[:, 0]
            for row, token in zip(rows, ids[:, 0].tolist(), strict=True):
                written[row].append(token)
            going = [index for index, row in enumerate(rows) if written[row][-1] not in stops]
            if not going:
                break
            if len(going) < len(rows):
                cache.batch_select_indices(torch.tensor(going, device=device()))
                ids, mask, rows = ids[going], mask[going], [rows[index] for index in going]
            mask = nn.functional.pad(mask, (0, 1), value=1)
        return [self._completion(*row) for row in zip(written, totals.tolist(), strict=True)]

    @torch.inference_mode()
    def beams(self, prompt: str, count: int, max_tokens: int) -> list[Completion]:
        """Every hypothesis of a beam search, best first by log P over length."""
        prompt_ids, cache = self._prefill(prompt, count)
        ids = torch.tensor([prompt_ids], device=device())
        config = GenerationConfig(
            do_sample=False,
            num_beams=count,
            num_return_sequences=count,
            length_penalty=1.0,
            early_stopping=True,
            max_new_tokens=max_tokens,
            eos_token_id=self.end,
            pad_token_id=self.end,
        )
        found = self.model.generate(ids, config, attention_mask=torch.ones_like(ids), cache=cache)
        return [self._completion(row) for row in found[:, len(prompt_ids) :].tolist()]

    def _prefill(self, prompt: str, rows: int) -> tuple[list[int], Any]:
        """The prompt's tokens, and a cache of all but the last, computed once for all rows."""
        if self._last is None or self._last[0] != prompt:
            ids = [self.end, *self._encode(prompt)[-MAX_PROMPT:]]
            output = self.model.base_model(
                torch.tensor([ids[:-1]], device=device()), use_cache=True
            )
            self._last = prompt, ids, output.cache
        cache = copy.deepcopy(self._last[2])
        cache.batch_repeat_interleave(rows)
        return self._last[1], cache

    def _begin(self, prompt: str, starts: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor, Any]:
        prompt_ids, cache = self._prefill(prompt, len(starts))
        rows = [prompt_ids[-1:] + self._encode(start) for start in starts]
        width = max(map(len, rows))
        # The padding goes between prompt and start, so that all rows end together.
        ids = [[self.end] * (width - len(row)) + row for row in rows]
        cached = [1] * (len(prompt_ids) - 1)
        mask = [cached + [0] * (width - len(row)) + [1] * len(row) for row in rows]
        return torch.tensor(ids, device=device()), torch.tensor(mask, device=device()), cache

    def _step(self, ids: torch.Tensor, mask: torch.Tensor, cache: Any) -> torch.Tensor:
        positions = (mask.cumsum(1) - 1)[:, -ids.shape[1] :]
        output = self.model(
            ids, attention_mask=mask, position_ids=positions, cache=cache, logits_to_keep=1
        )
        return output.logits[:, -1]

    def _completion(self, tokens: list[int], log_probability: float = 0.0) -> Completion:
        ended = self.end in tokens
        text = self._decode(tokens[: tokens.index(self.end)] if ended else tokens)
        return Completion(text, ended, log_probability)

    def _encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False)

    def _decode(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
