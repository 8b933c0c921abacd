"""Beam search, and a variant whose candidates all start differently, over any decoder."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import torch

BLOCK = 128


class Decoder(Protocol):
    """Rows of text being written. Both methods give fp32 log-probabilities, a row each."""

    end_tokens: set[int]

    def start(self, prompts: Sequence[str]) -> torch.Tensor: ...

    def extend(self, rows: list[int], tokens: list[int]) -> torch.Tensor:
        """Replace the rows by copies of `rows`, each with one more token."""

    def text(self, tokens: Sequence[int]) -> str: ...


class Hypothesis(NamedTuple):
    total: float  # log-probability
    tokens: tuple[int, ...]
    prompt: int
    row: int

    @property
    def mean(self) -> float:
        return self.total / len(self.tokens)


@torch.inference_mode()
def search(
    decoder: Decoder,
    first: torch.Tensor,
    *,
    width: int,
    max_tokens: int,
    varied: bool = False,
    patient: bool = True,
    done: Callable[[str], bool] | None = None,
) -> list[list[Hypothesis]]:
    """Each prompt's best hypotheses by mean log-probability, the likeliest first.

    `first` is what `decoder.start` gave. `varied` completes the likeliest first tokens greedily.
    A search that is not `patient` stops once `width` hypotheses have ended.
    Unlike transformers' `generate`, this drops a row as soon as it ends.
    """
    finished: list[list[Hypothesis]] = [[] for _ in first]
    live = [Hypothesis(0.0, (), prompt, prompt) for prompt in range(len(first))]
    log_probabilities = first.clone()
    log_probabilities[:, list(decoder.end_tokens)] = -torch.inf
    for length in range(1, max_tokens + 1):
        branches = (width if length == 1 else 1) if varied else 2 * width
        groups = _branch(live, log_probabilities, branches)
        live = []
        for prompt, group in groups.items():
            going: list[Hypothesis] = []
            for rank, hypothesis in enumerate(group):
                if len(going) == width:
                    break
                tokens = hypothesis.tokens
                ends = tokens[-1] in decoder.end_tokens or (done and done(decoder.text(tokens)))
                if not ends and length < max_tokens:
                    going.append(hypothesis)
                elif rank < width:
                    finished[prompt].append(hypothesis)
            # As in transformers: go on while the best beam is ahead of the worst result to be kept.
            kept = sorted(hypothesis.mean for hypothesis in finished[prompt])[-width:]
            if going and (len(kept) < width or (patient and going[0].mean > kept[0])):
                live += going
        if not live:
            break
        log_probabilities = decoder.extend([h.row for h in live], [h.tokens[-1] for h in live])
    return [sorted(own, key=lambda hypothesis: -hypothesis.mean)[:width] for own in finished]


def _branch(
    live: list[Hypothesis], log_probabilities: torch.Tensor, branches: int
) -> dict[int, list[Hypothesis]]:
    """Each prompt's longer hypotheses, best first."""
    values, tokens = (part.tolist() for part in _top(log_probabilities, branches))
    groups: dict[int, list[Hypothesis]] = defaultdict(list)
    for row, parent in enumerate(live):
        groups[parent.prompt] += [
            Hypothesis(parent.total + value, (*parent.tokens, token), parent.prompt, row)
            for value, token in zip(values[row], tokens[row], strict=True)
        ]
    return {prompt: sorted(group, reverse=True) for prompt, group in groups.items()}


def _top(scores: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Each row's `topk`, which is slow on a CPU, among the blocks with the highest peaks only."""
    size = scores.shape[1]
    whole = size // BLOCK * BLOCK
    peaks = scores[:, :whole].unflatten(1, (size // BLOCK, BLOCK)).amax(-1)
    blocks = peaks.topk(min(count, size // BLOCK)).indices
    within = blocks[..., None] * BLOCK + torch.arange(BLOCK, device=scores.device)
    rest = torch.arange(whole, size, device=scores.device).expand(len(scores), -1)
    tokens = torch.cat([within.flatten(1), rest], 1)
    values, places = scores.gather(1, tokens).topk(count)
    return values, tokens.gather(1, places)
