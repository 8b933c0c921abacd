"""Turning examples of unequal length into batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import torch

from generation.engine.backend.architectures import is_listed
from generation.engine.backend.runtime import device

ModelInputs = dict[str, Any]  # by argument name: lists for one example, tensors for a batch
IGNORED = -100  # a label that has no loss
MOST_PADDING = 0.15  # as a share of the real tokens, once a batch is half full
CPU_BATCH_TOKENS = 512  # so that a batch fits its cache
GPU_BATCH_TOKENS = 8192
Computed = TypeVar("Computed")


def collate(config: Any, examples: Sequence[ModelInputs]) -> ModelInputs:
    """Pad every list on the right, and add the attention mask."""
    # Some classifiers find a text's last token by looking for their own padding token.
    fills = {"input_ids": max(getattr(config, "pad_token_id", None) or 0, 0), "labels": IGNORED}
    rows = [{**example, "attention_mask": [1] * len(example["input_ids"])} for example in examples]
    batch = {}
    for key in rows[0]:
        values = [row[key] for row in rows]
        if isinstance(values[0], list):
            width, fill = max(map(len, values)), fills.get(key, 0)
            values = [value + [fill] * (width - len(value)) for value in values]
        batch[key] = torch.tensor(values)
    return batch


def encode(
    tokenizer: Any, texts: Sequence[str | tuple[str, str]], max_tokens: int
) -> list[ModelInputs]:
    """Give an unpadded example for each text, or for each pair of texts."""
    if not texts:
        return []
    encoded = tokenizer(list(texts), truncation=True, max_length=max_tokens)
    return [dict(zip(encoded, row, strict=True)) for row in zip(*encoded.values(), strict=True)]


@torch.inference_mode()
def run_by_length(
    model: Any, examples: Sequence[ModelInputs], run: Callable[[ModelInputs], Iterable[Computed]]
) -> list[Computed]:
    """Call `run` on batches of like length, and give its values in the order of the examples."""
    results: dict[int, Computed] = {}
    lengths = [len(example["input_ids"]) for example in examples]
    # Not every model hides padding, so one that we do not know gets none.
    for group in _groups(lengths, may_pad=is_listed(model.config)):
        batch = collate(model.config, [examples[index] for index in group])
        values = run({key: value.to(device()) for key, value in batch.items()})
        results.update(zip(group, values, strict=True))
    return [results[index] for index in range(len(examples))]


def _groups(lengths: list[int], may_pad: bool) -> Iterator[list[int]]:
    """Sort the examples by length, and give their indices a batch at a time."""
    most = CPU_BATCH_TOKENS if device().type == "cpu" else GPU_BATCH_TOKENS
    group: list[int] = []
    real = 0  # the group's tokens, without padding
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = len(group) * lengths[index]
        allowed = max(most / 2, real * (1 + MOST_PADDING)) if may_pad else real
        if padded > min(most, allowed):
            yield group
            group, real = [], 0
        group.append(index)
        real += lengths[index]
    if group:
        yield group
