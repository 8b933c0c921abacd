import pytest
import torch
import transformers

SIZES = {"num_hidden_layers": 2, "num_attention_heads": 4, "hidden_size": 32}
BART = {"layers": 2, "attention_heads": 4, "ffn_dim": 64}
# The tokenizer, the class and the configuration of each architecture. The weights are random and
# large, so that predictions depend on the context.
TINY = {
    "gpt2": (
        "distilbert/distilgpt2",
        transformers.AutoModelForCausalLM,
        lambda: transformers.GPT2Config(initializer_range=0.3, **SIZES),
    ),
    "llama": (
        "distilbert/distilgpt2",
        transformers.AutoModelForCausalLM,
        lambda: transformers.LlamaConfig(
            vocab_size=50257,
            num_key_value_heads=2,
            intermediate_size=32,
            initializer_range=0.3,
            **SIZES,
        ),
    ),
    "t5": (
        "google-t5/t5-small",
        transformers.AutoModelForSeq2SeqLM,
        lambda: transformers.T5Config(
            d_model=32, d_kv=8, d_ff=64, num_layers=2, num_heads=4, decoder_start_token_id=0
        ),
    ),
    "bart": (
        "facebook/bart-base",
        transformers.AutoModelForSeq2SeqLM,
        lambda: transformers.BartConfig(
            d_model=32,
            init_std=0.3,
            **{f"{side}_{k}": v for side in ("encoder", "decoder") for k, v in BART.items()},
        ),
    ),
    "bert": (
        "sentence-transformers/all-MiniLM-L6-v2",
        transformers.AutoModelForSequenceClassification,
        lambda: transformers.BertConfig(intermediate_size=32, initializer_range=0.3, **SIZES),
    ),
}


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    root = tmp_path_factory.mktemp("tiny")

    def folder(name):
        if not (root / name).exists():
            tokenizer, kind, config = TINY[name]
            torch.manual_seed(0)
            kind.from_config(config()).save_pretrained(root / name)
            transformers.AutoTokenizer.from_pretrained(tokenizer).save_pretrained(root / name)
        return root / name

    return folder


@pytest.fixture(autouse=True)
def in_fp32(monkeypatch):
    monkeypatch.setenv("EVALPLATFORM_PRECISION", "fp32")
