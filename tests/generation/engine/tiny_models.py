"""Tiny models of many architectures, each as its tokenizer, class, type and configuration.

Their weights are random and large, so that predictions depend on the context.
"""

import transformers

SIZES = {"num_hidden_layers": 2, "num_attention_heads": 4, "hidden_size": 32}
GROUPED = {"num_key_value_heads": 2, "intermediate_size": 32, "head_dim": 8}
WINDOW = 6
BART = {
    "d_model": 32,
    "init_std": 0.3,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 64,
    "decoder_ffn_dim": 64,
    "vocab_size": 50265,
}
T5 = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4, "vocab_size": 32128}
# Rotary settings. LONG_ROPE changes every position once a text passes 24 tokens.
SCALED = {"factor": 4.0, "original_max_position_embeddings": 24, "rope_theta": 100.0}
LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [4.0] * 4, **SCALED}
LLAMA3_ROPE = {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0, **SCALED}


def causal(model_type, **options):
    tokens = {"vocab_size": 50257, "bos_token_id": 50256, "eos_token_id": 50256}
    options = {**SIZES, **tokens, "initializer_range": 0.3, **options}
    return "distilbert/distilgpt2", transformers.AutoModelForCausalLM, model_type, options


def rotated(rotation):
    return causal("llama", **GROUPED, rope_parameters=rotation, max_position_embeddings=96)


def like_t5(model_type, **options):
    options = {**T5, "decoder_start_token_id": 0, **options}
    return "google-t5/t5-small", transformers.AutoModelForSeq2SeqLM, model_type, options


def like_bart(model_type, **options):
    return "facebook/bart-base", transformers.AutoModelForSeq2SeqLM, model_type, BART | options


def classifier(model_type, **options):
    options = {**SIZES, "vocab_size": 30522, "initializer_range": 0.3, **options}
    kind = transformers.AutoModelForSequenceClassification
    return "sentence-transformers/all-MiniLM-L6-v2", kind, model_type, options


FAST_CAUSAL = {
    "gpt2": causal("gpt2"),
    "gpt2-scaled-by-layer": causal("gpt2", scale_attn_by_inverse_layer_idx=True),
    "gpt-neox": causal("gpt_neox", intermediate_size=32),
    "llama": causal("llama", **GROUPED),
    "llama-linear-rope": rotated({"rope_type": "linear", "factor": 4.0, "rope_theta": 100.0}),
    "llama-llama3-rope": rotated(LLAMA3_ROPE),
    "llama-yarn-rope": rotated({"rope_type": "yarn", **SCALED}),
    "mistral": causal("mistral", **GROUPED, sliding_window=None),
    "phi": causal("phi", intermediate_size=32),
    "qwen2": causal("qwen2", **GROUPED),
    "qwen3": causal("qwen3", **GROUPED),
}
PLAIN_CAUSAL = {
    "bloom": causal("bloom"),
    "cohere": causal("cohere", **GROUPED, logit_scale=0.25),
    "falcon": causal("falcon"),
    "gemma2": causal("gemma2", **GROUPED, sliding_window=WINDOW, final_logit_softcapping=2.0),
    "gpt-j": causal("gptj", rotary_dim=4),
    "gpt-neo": causal("gpt_neo", attention_types=[[["global", "local"], 1]], window_size=WINDOW),
    "granite": causal("granite", **GROUPED, logits_scaling=4.0),
    "llama-dynamic-rope": rotated({"rope_type": "dynamic", "factor": 4.0, "rope_theta": 100.0}),
    "llama-long-rope": rotated(LONG_ROPE),
    "mamba": causal("mamba"),
    "minimax": causal("minimax", **GROUPED),  # its cache cannot follow rows that branch
    "mistral-window": causal("mistral", **GROUPED, sliding_window=WINDOW),
    "opt": causal("opt", ffn_dim=32, word_embed_proj_dim=16, init_std=0.3),
    "qwen2-window": causal(
        "qwen2", **GROUPED, use_sliding_window=True, sliding_window=WINDOW, max_window_layers=1
    ),
    "rwkv": causal("rwkv"),  # it has no cache of the usual kind
    "stablelm": causal("stablelm", num_key_value_heads=2, intermediate_size=32),
}
FAST_SEQ2SEQ = {
    "bart": like_bart("bart", forced_bos_token_id=0),
    "t5": like_t5("t5"),
    "t5-gated": like_t5("t5", feed_forward_proj="gated-gelu", tie_word_embeddings=False),
}
PLAIN_SEQ2SEQ = {
    "blenderbot": like_bart("blenderbot"),  # its decoder starts with BOS, and needs no second one
    "long-t5": like_t5("longt5", local_radius=2),
    "mt5": like_t5("mt5"),
    "pegasus": like_bart("pegasus"),
}
FAST_CLASSIFIERS = {
    "bert": classifier("bert", intermediate_size=32),
    "distilbert": classifier("distilbert", hidden_dim=32),
    "mpnet": classifier("mpnet", intermediate_size=32),
    "roberta": classifier("roberta", intermediate_size=32),
    "xlm-roberta": classifier("xlm-roberta", intermediate_size=32),
    # It reads the last token that is not its own padding token.
    "qwen2-classifier": classifier("qwen2", **GROUPED, pad_token_id=1),
}
PLAIN_CLASSIFIERS = {
    "albert": classifier("albert", intermediate_size=32),
    "convbert": classifier("convbert", intermediate_size=32, embedding_size=32),  # sees padding
}
CAUSAL = FAST_CAUSAL | PLAIN_CAUSAL
SEQ2SEQ = FAST_SEQ2SEQ | PLAIN_SEQ2SEQ
CLASSIFIERS = FAST_CLASSIFIERS | PLAIN_CLASSIFIERS
TINY = CAUSAL | SEQ2SEQ | CLASSIFIERS
