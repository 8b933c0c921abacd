"""A causal model as a decoder that computes every shared prefix once.

All rows live in one sequence, as a tree of tokens, and an attention mask lets each token see only
its ancestors. So beams share their prompt, a later prompt reuses an earlier one's states, and
nothing is padded.
"""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AttentionInterface, AutoModelForCausalLM, DynamicCache

from evalplatform.errors import UserError
from generation.engine.runtime import device, load_model, load_tokenizer
from generation.engine.seq2seq import is_seq2seq

ROOT = -1
PIECE = 512  # tokens in one forward pass


class _Block(NamedTuple):
    """The new tokens of one prompt, the slots that any of them sees, and which sees which."""

    queries: slice
    slots: torch.Tensor
    mask: torch.Tensor


def _attend_by_block(
    module: Any, query: Any, key: Any, value: Any, mask: Any, *, blocks: list[_Block], **given: Any
) -> tuple[torch.Tensor, None]:
    """What attention under the whole mask gives, without the cost of other prompts' tokens."""
    parts = [
        torch.nn.functional.scaled_dot_product_attention(
            query[:, :, block.queries],
            key.index_select(2, block.slots),
            value.index_select(2, block.slots),
            block.mask,
            scale=given.get("scaling"),
            enable_gqa=True,
        )
        for block in blocks
    ]
    return torch.cat(parts, 2).transpose(1, 2).contiguous(), None


AttentionInterface.register("by_block", _attend_by_block)


class Causal:
    def __init__(self, name: str | Path) -> None:
        if is_seq2seq(name):
            raise UserError(f"{name} is not a causal model. T5 and BART are fine-tuned instead.")
        self.model = load_model(AutoModelForCausalLM, name)
        self.model.set_attn_implementation("by_block")
        self.tokenizer = load_tokenizer(name)

    def as_request(self, text: str) -> str:
        """The text as a user's turn, for a model that was trained to chat."""
        if not self.tokenizer.chat_template:
            return text
        turn = [{"role": "user", "content": text}]
        return str(
            self.tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
        )

    def first_token(self, text: str) -> int:
        """The token with which `text` starts when it starts a line."""
        before, after = self.tokenizer(["\n", f"\n{text}"], add_special_tokens=False)["input_ids"]
        return int(after[len(before)])


class Tree:
    """A `search.Decoder`. `room` is how many tokens may be written after a prompt."""

    def __init__(self, causal: Causal, room: int) -> None:
        self.model, self.tokenizer = causal.model, causal.tokenizer
        self.end_tokens = {self.tokenizer.eos_token_id}
        self._prompt_tokens = self.model.config.max_position_embeddings - room
        self._cache = DynamicCache()
        self._nodes: list[tuple[int, int]] = []  # parent and token, in the order of the cache
        self._slots: dict[tuple[int, int], int] = {}
        self._paths: list[list[int]] = []  # a row's slots
        self._prompts: list[int] = []  # a row's prompt

    def text(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True))

    @torch.inference_mode()
    def start(self, prompts: Sequence[str]) -> torch.Tensor:
        encoded = [
            ids[-self._prompt_tokens :] for ids in self.tokenizer(list(prompts))["input_ids"]
        ]
        self._prune(encoded)
        self._paths, self._prompts, pending = [], list(range(len(prompts))), []
        for prompt, tokens in enumerate(encoded):
            path: list[int] = []
            for depth, token in enumerate(tokens, 1):
                node = (path[-1] if path else ROOT, token)
                # The last token is always run, as its prediction was not kept.
                if node in self._slots and depth < len(tokens):
                    path.append(self._slots[node])
                else:
                    path.append(self._add(node))
                    pending.append((prompt, path.copy()))
            self._paths.append(path)
        return self._run(pending)

    @torch.inference_mode()
    def extend(self, rows: list[int], tokens: list[int]) -> torch.Tensor:
        paths = [self._paths[row] for row in rows]
        self._paths = [
            [*path, self._add((path[-1], token))] for path, token in zip(paths, tokens, strict=True)
        ]
        self._prompts = [self._prompts[row] for row in rows]
        return self._run(list(zip(self._prompts, self._paths, strict=True)))

    def _add(self, node: tuple[int, int]) -> int:
        self._nodes.append(node)
        self._slots[node] = len(self._nodes) - 1
        return len(self._nodes) - 1

    def _prune(self, prompts: list[list[int]]) -> None:
        """Forget every token that starts none of these prompts."""
        used = set()
        for tokens in prompts:
            slot = ROOT
            for token in tokens[:-1]:
                if (slot, token) not in self._slots:
                    break
                slot = self._slots[slot, token]
                used.add(slot)
        kept = sorted(used)
        moved = {ROOT: ROOT} | {old: new for new, old in enumerate(kept)}
        self._nodes = [(moved[self._nodes[old][0]], self._nodes[old][1]) for old in kept]
        self._slots = {node: slot for slot, node in enumerate(self._nodes)}
        for layer in self._cache.layers:
            layer.keys, layer.values = layer.keys[:, :, kept], layer.values[:, :, kept]

    def _run(self, pending: list[tuple[int, list[int]]]) -> torch.Tensor:
        """Run the last token of each pending path. Predict for those that end a row."""
        leaves, logits = {path[-1] for path in self._paths}, []
        for start in range(0, len(pending), PIECE):
            prompts, paths = zip(*pending[start : start + PIECE], strict=True)
            dtype = self.model.dtype
            mask = torch.full((len(paths), paths[-1][-1] + 1), torch.finfo(dtype).min, dtype=dtype)
            for row, path in enumerate(paths):
                mask[row, path] = 0
            mask = mask.to(device())
            wanted = [row for row, path in enumerate(paths) if path[-1] in leaves]
            output = self.model(
                input_ids=_tensor([self._nodes[path[-1]][1] for path in paths])[None],
                position_ids=_tensor([len(path) - 1 for path in paths])[None],
                attention_mask=mask[None, None],
                blocks=_blocks(prompts, mask),
                cache=self._cache,
                use_cache=True,
                logits_to_keep=_tensor(wanted),
            )
            logits.append(output.logits[0])
        return torch.log_softmax(torch.cat(logits).float(), -1)


def _blocks(prompts: Sequence[int], mask: torch.Tensor) -> list[_Block]:
    blocks, end = [], 0
    for _, run in groupby(prompts):
        queries = slice(end, end := end + len(list(run)))
        slots = (mask[queries] == 0).any(0).nonzero()[:, 0]
        blocks.append(_Block(queries, slots, mask[queries, slots]))
    return blocks


def _tensor(numbers: list[int]) -> torch.Tensor:
    return torch.tensor(numbers, dtype=torch.long, device=device())
