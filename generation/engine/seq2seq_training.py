"""Fine-tuning T5 or BART on pairs of texts."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM

from generation.engine.batching import IGNORED, Batch
from generation.engine.finetune import finetune, training_attention
from generation.engine.runtime import load_config, load_model
from generation.engine.seq2seq import Wording
from generation.systems.interface import Workspace
from generation.systems.subevent_writer.options import GeneratorOptions

DROPOUTS = ("dropout_rate", "dropout", "attention_dropout", "activation_dropout")


def train_seq2seq(
    train: Sequence[tuple[str, str]],
    dev: Sequence[tuple[str, str]],
    new_tokens: list[str],
    options: GeneratorOptions,
    workspace: Workspace,
) -> float | None:
    """Fine-tune on sources and their targets, save to the workspace, and return the dev loss."""
    wording, config = Wording(options.model, options.source_tokens), load_config(options.model)
    rates = [rate for rate in DROPOUTS if options.dropout is not None and hasattr(config, rate)]
    model = load_model(
        AutoModelForSeq2SeqLM,
        options.model,
        attn_implementation=training_attention(),
        **dict.fromkeys(rates, options.dropout),
    )
    wording.tokenizer.add_tokens(new_tokens)
    if len(wording.tokenizer) > config.vocab_size:
        model.resize_token_embeddings(len(wording.tokenizer))

    def example(source: str, target: str) -> Batch:
        labels = [*wording.target(target), wording.closing][: options.target_tokens]
        return {
            "input_ids": wording.source(source),
            "decoder_input_ids": wording.opening + labels[:-1],
            "labels": [IGNORED] * (len(wording.opening) - 1) + labels,
        }

    examples, held = ([example(*pair) for pair in pairs] for pairs in (train, dev))
    dev_loss = finetune(model, examples, held, _loss, options, workspace)
    model.save_pretrained(workspace.folder)
    wording.tokenizer.save_pretrained(workspace.folder)
    return dev_loss


def _loss(model: Any, batch: Batch) -> torch.Tensor:
    """The model's own loss, without logits for padding, which is over half of a batch's targets."""
    real = batch["labels"] != IGNORED
    with model.lm_head.register_forward_pre_hook(lambda _, states: (states[0][real][None],)):
        return model(**{**batch, "labels": batch["labels"][real][None]}, use_cache=False).loss
