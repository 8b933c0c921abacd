"""Beam search, and a variant whose candidates all start differently, over any decoder."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import torch

BLOCK = 128  # tokens in one of `_top`'s blocks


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
    prompt: int  # which prompt it continues
    row: int  # the decoder's row that has all its tokens but the last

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
    """Find each prompt's best hypotheses by mean log-probability, the likeliest first.

    `first` is what `decoder.start` gave. `varied` completes the likeliest first tokens greedily.
    A search that is not `patient` stops once `width` hypotheses have ended. `done` can end a
    hypothesis by its text.
    Unlike transformers' `generate`, this drops a row as soon as it ends.
    """
    finished: list[list[Hypothesis]] = [[] for _ in first]
    live = [Hypothesis(0.0, (), prompt, prompt) for prompt in range(len(first))]
    log_probabilities = first.clone()
    log_probabilities[:, list(decoder.end_tokens)] = -torch.inf
    for length in range(1, max_tokens + 1):
        if not varied:
            branches = 2 * width  # so that `width` can go on, even if as many end
        elif length == 1:
            branches = width
        else:
            branches = 1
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
        rows = [hypothesis.row for hypothesis in live]
        log_probabilities = decoder.extend(rows, [hypothesis.tokens[-1] for hypothesis in live])
    return [sorted(group, key=lambda hypothesis: -hypothesis.mean)[:width] for group in finished]


def _branch(
    live: list[Hypothesis], log_probabilities: torch.Tensor, branches: int
) -> dict[int, list[Hypothesis]]:
    """Lengthen each hypothesis by its likeliest tokens, and sort the results for each prompt."""
    values, tokens = (part.tolist() for part in _top(log_probabilities, branches))
    groups: dict[int, list[Hypothesis]] = defaultdict(list)
    for row, parent in enumerate(live):
        groups[parent.prompt] += [
            Hypothesis(parent.total + value, (*parent.tokens, token), parent.prompt, row)
            for value, token in zip(values[row], tokens[row], strict=True)
        ]
    return {prompt: sorted(group, reverse=True) for prompt, group in groups.items()}


def _top(scores: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Give each row's `topk`. That is slow on a CPU, so search only the highest blocks."""
    size = scores.shape[1]
    whole = size // BLOCK * BLOCK
    peaks = scores[:, :whole].unflatten(1, (size // BLOCK, BLOCK)).amax(-1)
    blocks = peaks.topk(min(count, size // BLOCK)).indices
    within = blocks[..., None] * BLOCK + torch.arange(BLOCK, device=scores.device)
    rest = torch.arange(whole, size, device=scores.device).expand(len(scores), -1)
    tokens = torch.cat([within.flatten(1), rest], 1)
    values, places = scores.gather(1, tokens).topk(count)
    return values, tokens.gather(1, places)
