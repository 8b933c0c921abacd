"""A causal model that continues one prompt in many rows, each from a start of its own."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from numpy.typing import NDArray

from generation.engine.backend.runtime import load_config
from generation.engine.completion import Completion
from generation.engine.decoding.causal import Causal, CausalDecoder
from generation.engine.decoding.search import search

# Leaves room for a start and its completion among GPT-2's 1,024 positions.
MAX_PROMPT = 512


class Completer:
    """Runs a model that `CausalLearner` saved."""

    def __init__(self, folder: str | Path) -> None:
        config = load_config(folder)
        causal = Causal(folder, int8=getattr(config, "run_in_int8", False))
        self.decoder = CausalDecoder(causal, room=0)
        self.tokenizer, self.rows = causal.tokenizer, self.decoder.rows
        self.notes: dict[str, str] = getattr(config, "notes", {})
        self.end: int = self.tokenizer.eos_token_id

    def piece(self, token: int) -> str:
        """Give one token's text."""
        return self._decode([token])

    @torch.inference_mode()
    def next_logits(self, prompt: str, starts: Sequence[str]) -> NDArray:
        """Give the logits of the token that follows each start."""
        return self._begin(prompt, starts).cpu().numpy()

    @torch.inference_mode()
    def complete(
        self,
        prompt: str,
        starts: Sequence[str],
        max_tokens: int,
        *,
        choose: Callable[[NDArray], int] | None = None,
        until: str | None = None,
        scored: bool = False,
    ) -> list[Completion]:
        """Continue each start, dropping a row from the batch as soon as it is done.

        `choose` picks a token from its logits, or else the likeliest is taken. A row also stops at
        the last token of `until`. With `scored`, the completions have their log-probabilities.
        """
        if not starts:
            return []
        stops = set(self.decoder.end_tokens)
        if until:
            stops.add(self._encode([until])[0][-1])
        written: list[list[int]] = [[] for _ in starts]
        totals = torch.zeros(len(starts))
        rows = list(range(len(starts)))  # the starts that are still being continued
        logits = self._begin(prompt, starts).cpu()
        for length in range(1, max_tokens + 1):
            # numpy's argmax is several times faster than torch's.
            tokens = [int(choose(row) if choose else row.argmax()) for row in logits.numpy()]
            if scored:
                totals[rows] += logits.log_softmax(-1)[range(len(rows)), tokens]
            for row, token in zip(rows, tokens, strict=True):
                written[row].append(token)
            going = [index for index, token in enumerate(tokens) if token not in stops]
            if not going or length == max_tokens:
                break
            rows = [rows[index] for index in going]
            logits = self.rows.extend(going, [tokens[index] for index in going]).cpu()
        return [self._completion(*row) for row in zip(written, totals.tolist(), strict=True)]

    @torch.inference_mode()
    def beams(self, prompt: str, count: int, max_tokens: int) -> list[Completion]:
        """Give the first `count` beams to end, the best first by log P over length."""
        first = self._begin(prompt, [""]).log_softmax(-1)
        [hypotheses] = search(
            self.decoder, first, width=count, max_tokens=max_tokens, patient=False
        )
        return [self._completion(list(hypothesis.tokens)) for hypothesis in hypotheses]

    def _begin(self, prompt: str, starts: Sequence[str]) -> torch.Tensor:
        prompt_tokens, *start_tokens = self._encode([prompt, *starts])
        shared = [self.end, *prompt_tokens[-MAX_PROMPT:]]
        return self.rows.fan_out([shared + tokens for tokens in start_tokens])

    def _completion(self, tokens: list[int], log_probability: float = 0.0) -> Completion:
        ended = tokens[-1] in self.decoder.end_tokens
        return Completion(self._decode(tokens[:-1] if ended else tokens), ended, log_probability)

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return self.tokenizer(texts, add_special_tokens=False)["input_ids"]

    def _decode(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
