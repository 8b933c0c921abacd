"""Beam search, and a variant whose candidates all start differently, over any decoder."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import torch


class Decoder(Protocol):
    """Rows of text being written. Both methods give fp32 log-probabilities, a row each."""

    end_tokens: set[int]

    def start(self, prompts: Sequence[str]) -> torch.Tensor: ...

    def extend(self, rows: list[int], tokens: list[int]) -> torch.Tensor:
        """Replace the rows by copies of `rows`, each with one more token."""

    def text(self, tokens: Sequence[int]) -> str: ...


class _Hypothesis(NamedTuple):
    total: float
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
    done: Callable[[str], bool] = lambda text: False,
) -> list[list[tuple[str, float]]]:
    """Each prompt's best texts with their mean log-probabilities, the likeliest first.

    `first` is what `decoder.start` gave. `varied` completes the likeliest first tokens greedily.
    Unlike transformers' `generate`, this drops a row as soon as it ends.
    """
    finished: list[list[_Hypothesis]] = [[] for _ in first]
    live = [_Hypothesis(0.0, (), prompt, prompt) for prompt in range(len(first))]
    log_probabilities = first.clone()
    log_probabilities[:, list(decoder.end_tokens)] = -torch.inf
    for length in range(1, max_tokens + 1):
        branches = (width if length == 1 else 1) if varied else 2 * width
        groups = _branch(live, log_probabilities, branches)
        live = []
        for prompt, group in groups.items():
            going: list[_Hypothesis] = []
            for rank, hypothesis in enumerate(group):
                if len(going) == width:
                    break
                tokens = hypothesis.tokens
                ends = tokens[-1] in decoder.end_tokens or done(decoder.text(tokens))
                if not ends and length < max_tokens:
                    going.append(hypothesis)
                elif rank < width:
                    finished[prompt].append(hypothesis)
            # As in transformers: go on while the best beam is ahead of the worst result to be kept.
            kept = sorted(hypothesis.mean for hypothesis in finished[prompt])[-width:]
            if going and (len(kept) < width or going[0].mean > kept[0]):
                live += going
        if not live:
            break
        log_probabilities = decoder.extend([h.row for h in live], [h.tokens[-1] for h in live])
    texts = [[(decoder.text(h.tokens), h.mean) for h in own] for own in finished]
    return [sorted(own, key=lambda pair: -pair[1])[:width] for own in texts]


def _branch(
    live: list[_Hypothesis], log_probabilities: torch.Tensor, branches: int
) -> dict[int, list[_Hypothesis]]:
    """Each prompt's longer hypotheses, best first."""
    values, tokens = (part.tolist() for part in log_probabilities.topk(branches))
    groups: dict[int, list[_Hypothesis]] = defaultdict(list)
    for row, parent in enumerate(live):
        groups[parent.prompt] += [
            _Hypothesis(parent.total + value, (*parent.tokens, token), parent.prompt, row)
            for value, token in zip(values[row], tokens[row], strict=True)
        ]
    return {prompt: sorted(group, reverse=True) for prompt, group in groups.items()}
