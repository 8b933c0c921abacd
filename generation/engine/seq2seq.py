"""T5 and BART: fine-tuning on pairs of texts, and decoding."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM

from evalplatform.errors import UserError
from generation.engine.finetune import Batch, finetune
from generation.engine.runtime import device, load_config, load_model, load_tokenizer
from generation.systems.interface import Workspace
from generation.systems.schedule import Schedule

IGNORED = -100
T5_MASK, T5_MASK_END = "<extra_id_0>", "<extra_id_1>"


def is_seq2seq(name: str | Path) -> bool:
    return bool(load_config(name).is_encoder_decoder)


class Seq2Seq:
    """A `search.Decoder`. With `masked`, T5 fills a mask at the end, as in its pre-training."""

    def __init__(
        self,
        name: str | Path,
        *,
        source_tokens: int,
        masked: bool = True,
        training: bool = False,
        dropout: float | None = None,
    ) -> None:
        config = load_config(name)
        if not config.is_encoder_decoder:
            raise UserError(f"{name} is not a T5 or BART model. A causal model can be prompted.")
        rates = ["dropout_rate", "dropout", "attention_dropout", "activation_dropout"]
        changes: dict[str, Any] = {
            rate: dropout for rate in rates if dropout is not None and hasattr(config, rate)
        }
        if training:  # at these lengths, the fused kernel's backward pass is the slower one
            changes["attn_implementation"] = "eager"
        self.model = load_model(AutoModelForSeq2SeqLM, name, training=training, **changes)
        self.tokenizer = load_tokenizer(name)
        self.source_tokens = source_tokens
        vocabulary, eos = self.tokenizer.get_vocab(), self.tokenizer.eos_token_id
        self.mask = T5_MASK if masked and T5_MASK in vocabulary else ""
        self.opening = [config.decoder_start_token_id]
        self.closing = vocabulary[T5_MASK_END] if self.mask else eos
        if self.mask:
            self.opening.append(vocabulary[T5_MASK])
        elif self.tokenizer.bos_token_id is not None:
            self.opening.append(self.tokenizer.bos_token_id)
        self.end_tokens = {eos, self.closing}

    def add_token(self, token: str) -> None:
        self.tokenizer.add_tokens([token])
        if len(self.tokenizer) > self.model.config.vocab_size:
            self.model.resize_token_embeddings(len(self.tokenizer))

    def tokens(self, target: str) -> list[int]:
        # The space gives BART's first word the form that it had in the source, so it can copy it.
        return list(self.tokenizer.encode(f" {target}", add_special_tokens=False))

    def text(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True))

    def learn(
        self,
        pairs: Sequence[tuple[str, str]],
        dev: Sequence[tuple[str, str]],
        *,
        target_tokens: int,
        schedule: Schedule,
        workspace: Workspace,
        stage: str,
    ) -> float | None:
        """Fine-tune on (source, target) pairs, save to the workspace, and return the dev loss."""

        def encode(source: str, target: str) -> Batch:
            labels = [*self.tokens(target), self.closing][:target_tokens]
            return {
                "input_ids": self._source(source),
                "decoder_input_ids": self.opening + labels[:-1],
                "labels": [IGNORED] * (len(self.opening) - 1) + labels,
            }

        dev_loss = finetune(
            self.model,
            [encode(*pair) for pair in pairs],
            [encode(*pair) for pair in dev],
            collate=self._collate,
            loss=_loss,
            schedule=schedule,
            scratch=workspace.scratch,
            seed=workspace.seed,
            stage=stage,
            progress=workspace.progress,
        )
        self.model.save_pretrained(workspace.folder)
        self.tokenizer.save_pretrained(workspace.folder)
        return dev_loss

    @torch.inference_mode()
    def start(self, prompts: Sequence[str]) -> torch.Tensor:
        batch = self._collate([{"input_ids": self._source(prompt)} for prompt in prompts])
        self._attended = batch["attention_mask"].to(device())
        self._states = self.model.get_encoder()(
            input_ids=batch["input_ids"].to(device()), attention_mask=self._attended
        ).last_hidden_state
        self._cache: Any = None
        self._sources = list(range(len(prompts)))
        return self._decode([self.opening] * len(prompts))

    @torch.inference_mode()
    def extend(self, rows: list[int], tokens: list[int]) -> torch.Tensor:
        index = torch.tensor(rows, device=device())
        self._cache.self_attention_cache.reorder_cache(index)
        sources = [self._sources[row] for row in rows]
        if sources != self._sources:  # the larger half of the cache depends on the source alone
            self._cache.cross_attention_cache.reorder_cache(index)
            self._states, self._attended = self._states[index], self._attended[index]
            self._sources = sources
        return self._decode([[token] for token in tokens])

    def _decode(self, tokens: list[list[int]]) -> torch.Tensor:
        output = self.model(
            encoder_outputs=(self._states,),
            attention_mask=self._attended,
            decoder_input_ids=torch.tensor(tokens, device=device()),
            cache=self._cache,
            use_cache=True,
        )
        self._cache = output.cache
        return torch.log_softmax(output.logits[:, -1].float(), -1)

    def _source(self, text: str) -> list[int]:
        """A long source loses its middle: the title is at its start, the question at its end."""
        tokens: list[int] = self.tokenizer.encode(f"{text} {self.mask}".strip())
        excess, head = len(tokens) - self.source_tokens, self.source_tokens // 4
        return tokens[:head] + tokens[head + max(excess, 0) :]

    def _collate(self, examples: list[Batch]) -> Batch:
        rows = [{**e, "attention_mask": [1] * len(e["input_ids"])} for e in examples]
        fill = {"labels": IGNORED, "attention_mask": 0}
        return {
            key: pad_sequence(
                [torch.tensor(row[key]) for row in rows],
                batch_first=True,
                padding_value=fill.get(key, self.tokenizer.pad_token_id),
            )
            for key in rows[0]
        }


def _loss(model: Any, batch: Batch) -> torch.Tensor:
    """The model's own loss, without logits for padding, which is over half of a batch's targets."""
    real = batch["labels"] != IGNORED
    with model.lm_head.register_forward_pre_hook(lambda _, states: (states[0][real][None],)):
        return model(**{**batch, "labels": batch["labels"][real][None]}, use_cache=False).loss
