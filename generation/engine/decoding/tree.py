"""Running a causal model on many rows, with every shared prefix computed and stored once.

The new tokens of all rows go through the model as one sequence, so nothing is padded. The rows
of a prompt share a lane, which holds the prompt's states and then those of every token that they
wrote. A mask shows a token only its ancestors, so branching or dropping a row copies no state.
That is right only for the models that `architectures.fits_tree` admits.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AttentionInterface

LANE_ROWS = 16  # a row pays for the masked tokens of its lane, so many rows take several lanes
SPARE_SLOTS = 128


class _Lane:
    def __init__(self, prompt: list[int], states: torch.Tensor, size: int) -> None:
        self.prompt = prompt
        self.states = states  # layer, key or value, head, slot, channel
        self.size = size

    def copy(self) -> "_Lane":
        return _Lane(self.prompt, self.states[..., : self.size, :].clone(), self.size)

    def reserve(self, count: int) -> None:
        old, self.size = self.states[..., : self.size, :], self.size + count
        if self.size > self.states.shape[-2]:
            self.states = old.new_empty(*old.shape[:3], self.size + SPARE_SLOTS, old.shape[-1])
            self.states[..., : old.shape[-2], :] = old


class _Row(NamedTuple):
    lane: _Lane
    slots: list[int]  # of its tokens


class _Block(NamedTuple):
    """A lane's part of one pass. Its new tokens take the last slots."""

    tokens: slice
    states: torch.Tensor
    mask: torch.Tensor


def _attend(
    module: Any, query: Any, key: Any, value: Any, mask: Any, *, blocks: list[_Block], **given: Any
) -> tuple[torch.Tensor, None]:
    new, parts = torch.cat([key, value]), []
    for block in blocks:
        states = block.states[module.layer_idx]
        states[:, :, -len(block.mask) :] = new[:, :, block.tokens]
        attended = torch.nn.functional.scaled_dot_product_attention(
            query[:, :, block.tokens],
            states[:1],
            states[1:],
            block.mask,
            scale=given.get("scaling"),
            enable_gqa=True,
        )
        parts.append(attended.transpose(1, 2))
    return torch.cat(parts, 1), None


AttentionInterface.register("tree", _attend)


class Tree:
    """The model's attention must be "tree". Its methods give each row's next logits."""

    def __init__(self, model: Any) -> None:
        self.model, self.head = model.base_model, model.get_output_embeddings()
        config = model.config
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        shape = config.num_hidden_layers, 2, heads, 0, size
        self._empty = _Lane([], torch.empty(shape, dtype=model.dtype, device=model.device), 0)
        self._lanes: list[_Lane] = []
        self._rows: list[_Row] = []

    @torch.inference_mode()
    def start(self, prompts: Sequence[list[int]]) -> torch.Tensor:
        """A row for each prompt, reusing what it shares with a prompt of the last start."""
        return self.head(self._start(prompts))

    def _start(self, prompts: Sequence[list[int]]) -> torch.Tensor:
        earlier, self._lanes, known = self._lanes or [self._empty], [], []
        for prompt in prompts:
            # The last token is always run, as its prediction was not kept.
            shared = [_common_length(lane.prompt, prompt[:-1]) for lane in earlier]
            lane = earlier[shared.index(max(shared))]
            self._lanes.append(lane.copy() if lane in (*self._lanes, self._empty) else lane)
            known.append(max(shared))
        for lane, prompt, size in zip(self._lanes, prompts, known, strict=True):
            lane.prompt, lane.size = prompt, size
        rows = [_Row(lane, list(range(lane.size))) for lane in self._lanes]
        return self._run(rows, [lane.prompt[lane.size :] for lane in self._lanes])

    @torch.inference_mode()
    def fan_out(self, prompts: Sequence[list[int]]) -> torch.Tensor:
        """Like `start`, for many prompts that differ only at the end. Their order must stay."""
        shared = _common_length(*(prompt[:-1] for prompt in prompts))
        self._lanes = []  # so that not even rounding depends on an earlier input
        self._start([prompts[0][:shared]])
        ((lane, slots),) = self._rows
        lanes = [lane.copy() for _ in range(0, len(prompts), LANE_ROWS)]
        rows = [_Row(lanes[place // LANE_ROWS], slots) for place in range(len(prompts))]
        return self.head(self._run(rows, [prompt[shared:] for prompt in prompts]))

    @torch.inference_mode()
    def extend(self, rows: Sequence[int], tokens: Sequence[int]) -> torch.Tensor:
        """Replace the rows by copies of `rows`, each with one more token. A lane's rows adjoin."""
        parents = [self._rows[row] for row in rows]
        return self.head(self._run(parents, [[token] for token in tokens]))

    def _run(self, parents: list[_Row], tokens: Sequence[list[int]]) -> torch.Tensor:
        """Give each parent its new tokens, and return the hidden state of the last of them."""
        self._rows, blocks, end = [], [], 0
        for lane, run in groupby(zip(parents, tokens, strict=True), lambda pair: pair[0].lane):
            members, first = list(run), lane.size
            lane.reserve(sum(len(new) for _, new in members))
            hidden, slot = np.full((lane.size - first, lane.size), -np.inf, np.float32), first
            for parent, new in members:
                own = range(slot, slot := slot + len(new))
                hidden[own[0] - first : slot - first, parent.slots] = 0
                for last in own:
                    hidden[last - first, own[0] : last + 1] = 0
                self._rows.append(_Row(lane, [*parent.slots, *own]))
            states = lane.states[..., : lane.size, :]
            mask = torch.from_numpy(hidden).to(states)
            blocks.append(_Block(slice(end, end := end + len(mask)), states, mask))
        positions = [
            len(parent.slots) + place
            for parent, new in zip(parents, tokens, strict=True)
            for place in range(len(new))
        ]
        output = self.model(
            input_ids=torch.tensor([[t for new in tokens for t in new]], device=self.model.device),
            position_ids=torch.tensor([positions], device=self.model.device),
            blocks=blocks,
            use_cache=False,
        )
        return output.last_hidden_state[0, (np.cumsum(list(map(len, tokens))) - 1).tolist()]


def _common_length(*rows: list[int]) -> int:
    """How many first tokens all the rows share."""
    columns = enumerate(zip(*rows, strict=False))
    return next((n for n, column in columns if len(set(column)) > 1), min(map(len, rows)))
