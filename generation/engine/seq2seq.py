"""T5 and BART: how they read and write texts, and a `search.Decoder` on them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AttentionInterface, AutoModelForSeq2SeqLM

from evalplatform.errors import UserError
from generation.engine.batching import Batch, run_by_length
from generation.engine.runtime import (
    device,
    end_tokens,
    load_config,
    load_for_inference,
    load_tokenizer,
)

T5_MASK, T5_MASK_END = "<extra_id_0>", "<extra_id_1>"


def is_seq2seq(name: str | Path) -> bool:
    return bool(load_config(name).is_encoder_decoder)


class Wording:
    """Texts as tokens. With `masked`, T5 fills a mask at the end, as in its pre-training."""

    def __init__(self, name: str | Path, source_tokens: int, masked: bool = True) -> None:
        config = load_config(name)
        if not config.is_encoder_decoder:
            raise UserError(f"{name} is not a T5 or BART model. A causal model can be prompted.")
        self.tokenizer = load_tokenizer(name)
        self.source_tokens = source_tokens
        vocabulary = self.tokenizer.get_vocab()
        self.mask = T5_MASK if masked and T5_MASK in vocabulary else ""
        self.opening = [config.decoder_start_token_id]
        self.closing = vocabulary[T5_MASK_END] if self.mask else self.tokenizer.eos_token_id
        if self.mask:
            self.opening.append(vocabulary[T5_MASK])
        elif self.tokenizer.bos_token_id is not None:
            self.opening.append(self.tokenizer.bos_token_id)

    def source(self, text: str) -> list[int]:
        """A long source loses its middle: the title is at its start, the question at its end."""
        tokens: list[int] = self.tokenizer.encode(f"{text} {self.mask}".strip())
        excess, head = len(tokens) - self.source_tokens, self.source_tokens // 4
        return tokens[:head] + tokens[head + max(excess, 0) :]

    def target(self, text: str) -> list[int]:
        # The space gives BART's first word the form that it had in the source, so it can copy it.
        return list(self.tokenizer.encode(f" {text}", add_special_tokens=False))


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
    **given: Any,
) -> tuple[torch.Tensor, None]:
    """The rows of one source attend to it together, so that its states are never copied."""
    if seats is None or (module.is_causal and not query.is_cpu):
        return AttentionInterface()["sdpa"](module, query, key, value, mask, **given)
    if module.is_causal:  # one query a row: a CPU does sums faster than so many tiny products
        bias = given.get("position_bias")
        scores = (query * given["scaling"] * key).sum(-1) + (0 if bias is None else bias[:, :, 0])
        return (scores.softmax(-1)[..., None] * value).sum(2)[:, None], None
    grid = query.new_zeros(len(key) * seats.width, query.shape[1], query.shape[3])
    grid[seats.places] = query[:, :, 0]
    queries = grid.unflatten(0, (len(key), seats.width)).transpose(1, 2)
    attended = torch.nn.functional.scaled_dot_product_attention(
        queries, key, value, mask, scale=given["scaling"]
    )
    return attended.transpose(1, 2).flatten(0, 1)[seats.places, None], None


AttentionInterface.register("by_source", _attend)


class Seq2SeqDecoder:
    def __init__(self, name: str | Path, source_tokens: int, masked: bool = True) -> None:
        self.wording = Wording(name, source_tokens, masked)
        kind = AutoModelForSeq2SeqLM
        # Measured in int8 or bf16, a fine-tuned BART repeats a few more steps.
        self.model, _ = load_for_inference(
            kind, name, on_cpu="fp32", attn_implementation="by_source"
        )
        self.end_tokens = {*end_tokens(self.model, self.wording.tokenizer), self.wording.closing}

    def text(self, tokens: Sequence[int]) -> str:
        words = [token for token in tokens if token not in self.end_tokens]
        return str(self.wording.tokenizer.decode(words, skip_special_tokens=True))

    @torch.inference_mode()
    def start(self, prompts: Sequence[str]) -> torch.Tensor:
        sources = [{"input_ids": self.wording.source(prompt)} for prompt in prompts]
        lengths = [len(source["input_ids"]) for source in sources]
        self._states = pad_sequence(run_by_length(sources, self._encode), batch_first=True)
        real = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        self._mask = real.to(device())[:, None, None]
        self._cache: Any = None
        self._sources = list(range(len(prompts)))  # for each row, a line of the states
        return self._decode([self.wording.opening] * len(prompts))

    @torch.inference_mode()
    def extend(self, rows: list[int], tokens: list[int]) -> torch.Tensor:
        if rows != list(range(len(self._sources))):
            self._cache.self_attention_cache.reorder_cache(torch.tensor(rows, device=device()))
        sources = [self._sources[row] for row in rows]
        if len(live := sorted(set(sources))) < len(self._mask):
            kept = torch.tensor(live, device=device())
            self._cache.cross_attention_cache.reorder_cache(kept)
            self._states, self._mask = self._states[kept], self._mask[kept]
        self._sources = [live.index(source) for source in sources]
        width, taken, places = max(Counter(sources).values()), Counter[int](), []
        for source in self._sources:
            places.append(source * width + taken[source])
            taken[source] += 1
        seats = _Seats(torch.tensor(places, device=device()), width)
        return self._decode([[token] for token in tokens], seats)

    def _encode(self, batch: Batch) -> torch.Tensor:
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
        return output.logits[:, -1].float().log_softmax(-1)
