"""Running T5 or BART on many rows, with each source's states stored once for all its rows."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AttentionInterface

from generation.engine.backend.batching import ModelInputs, run_by_length
from generation.engine.backend.runtime import device


class _Seats(NamedTuple):
    """Where each row sits in a grid that has a line for each source."""

    places: torch.Tensor
    width: int


def _attend(
    module: Any,
    query: Any,
    key: Any,
    value: Any,
    mask: Any,
    seats: _Seats | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """Let the rows of one source attend to it together, so that its states are never copied."""
    if seats is None or (module.is_causal and not query.is_cpu):
        return AttentionInterface()["sdpa"](module, query, key, value, mask, **options)
    if module.is_causal:  # one query a row: a CPU does sums faster than so many tiny products
        bias = options.get("position_bias")
        scores = (query * options["scaling"] * key).sum(-1) + (0 if bias is None else bias[:, :, 0])
        return (scores.softmax(-1)[..., None] * value).sum(2)[:, None], None
    grid = query.new_zeros(len(key) * seats.width, query.shape[1], query.shape[3])
    grid[seats.places] = query[:, :, 0]
    queries = grid.unflatten(0, (len(key), seats.width)).transpose(1, 2)
    attended = torch.nn.functional.scaled_dot_product_attention(
        queries, key, value, mask, scale=options["scaling"]
    )
    return attended.transpose(1, 2).flatten(0, 1)[seats.places, None], None


AttentionInterface.register("by_source", _attend)


class SharedSource:
    """Runs a model whose attention is "by_source". Its methods give each row's next logits."""

    def __init__(self, model: Any, opening: list[int]) -> None:
        self.model, self.opening = model, opening

    @torch.inference_mode()
    def start(self, prompts: Sequence[list[int]]) -> torch.Tensor:
        sources = [{"input_ids": prompt} for prompt in prompts]
        lengths = [len(source["input_ids"]) for source in sources]
        states = run_by_length(self.model, sources, self._encode)
        self._states = pad_sequence(states, batch_first=True)
        real = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        self._mask = real.to(device())[:, None, None]
        self._cache: Any = None
        self._sources = list(range(len(prompts)))  # for each row, a line of the states
        return self._decode([self.opening] * len(prompts))

    @torch.inference_mode()
    def extend(self, rows: list[int], tokens: list[int]) -> torch.Tensor:
        if rows != list(range(len(self._sources))):
            self._cache.self_attention_cache.reorder_cache(torch.tensor(rows, device=device()))
        sources = [self._sources[row] for row in rows]
        live = sorted(set(sources))
        if len(live) < len(self._mask):
            kept = torch.tensor(live, device=device())
            self._cache.cross_attention_cache.reorder_cache(kept)
            self._states, self._mask = self._states[kept], self._mask[kept]
        self._sources = [live.index(source) for source in sources]
        return self._decode([[token] for token in tokens], self._seat_rows())

    def _seat_rows(self) -> _Seats:
        width = max(Counter(self._sources).values())
        taken = Counter[int]()
        places = []
        for source in self._sources:
            places.append(source * width + taken[source])
            taken[source] += 1
        return _Seats(torch.tensor(places, device=device()), width)

    def _encode(self, batch: ModelInputs) -> torch.Tensor:
        mask = batch["attention_mask"].bool()[:, None, None]
        return self.model.get_encoder()(batch["input_ids"], attention_mask=mask).last_hidden_state

    def _decode(self, tokens: list[list[int]], seats: _Seats | None = None) -> torch.Tensor:
        output = self.model(
            encoder_outputs=(self._states,),
            attention_mask=self._mask,
            decoder_input_ids=torch.tensor(tokens, device=device()),
            cache=self._cache,
            use_cache=True,
            seats=seats,
        )
        self._cache = output.cache
        return output.logits[:, -1].float()
