import pytest
import torch
from transformers import AutoModelForCausalLM, LlamaConfig

from generation.engine import prompted, runtime
from generation.engine.search import search
from generation.engine.seq2seq import Seq2Seq


@pytest.fixture(scope="module", params=["gpt2", "llama"])
def name(request, tmp_path_factory):
    if request.param == "gpt2":
        return "distilbert/distilgpt2"
    folder, tokenizer = (
        tmp_path_factory.mktemp("llama"),
        runtime.load_tokenizer("distilbert/distilgpt2"),
    )
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
    config = LlamaConfig(vocab_size=len(tokenizer), initializer_range=0.3, **heads, **sizes)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def causal(name):
    return in_fp32(lambda: prompted.Causal(name))


@pytest.fixture(scope="module")
def plain(name):
    return in_fp32(lambda: runtime.load_model(AutoModelForCausalLM, name))


@pytest.fixture(scope="module")
def t5():
    return in_fp32(lambda: Seq2Seq("google-t5/t5-small", source_tokens=32, masked=False))


def in_fp32(load):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime, "precision", lambda: "fp32")
        return load()


def test_beams_and_their_scores_are_those_of_transformers(t5):
    prompts = [f"translate English to German: {text}" for text in ("Boil the water.", "Sit down.")]
    found = search(t5, t5.start(prompts), width=3, max_tokens=20)
    expected = t5.model.generate(
        **t5.tokenizer(prompts, padding=True, return_tensors="pt").to(t5.model.device),
        num_beams=3,
        num_return_sequences=3,
        early_stopping=False,
        max_new_tokens=20,
        output_scores=True,
        return_dict_in_generate=True,
    )
    texts, scores = zip(*found[0], *found[1], strict=True)
    assert list(texts) == t5.tokenizer.batch_decode(expected.sequences, skip_special_tokens=True)
    assert scores == pytest.approx(expected.sequences_scores.tolist(), abs=1e-4)


def test_a_long_source_keeps_its_title_and_its_question(t5):
    tokens = t5._source("How to nap? " + "Lie down. " * 50 + "Step 9:")
    assert len(tokens) == 32
    assert t5.text(tokens).startswith("How to nap?")
    assert t5.text(tokens).endswith("Step 9:")


def test_varied_candidates_complete_the_likeliest_first_tokens(causal, plain):
    tree = prompted.Tree(causal, room=4)
    first = tree.start(["She opened the"])
    found = search(tree, first, width=3, max_tokens=4, varied=True)[0]
    prompt = causal.tokenizer.encode("She opened the")
    starts = torch.tensor([[*prompt, token] for token in first[0].topk(3).indices.tolist()])
    greedy = plain.generate(starts.to(plain.device), max_new_tokens=3)
    assert {text for text, _ in found} == {tree.text(row[len(prompt) :]) for row in greedy}


def test_the_tree_predicts_as_if_each_prompt_were_alone(causal, plain, monkeypatch):
    monkeypatch.setattr(prompted, "PIECE", 4)
    tree = prompted.Tree(causal, room=4)
    for prompts in (
        ["How to make tea? Boil", "How to make bread? Mix", "How to make", "How to make"],
        ["A new start", "How to make bread? Mix the flour and", "How to make tea? Boil"],
    ):
        found = tree.start(prompts)
        for prompt, row in zip(prompts, found, strict=True):
            alone = plain(**causal.tokenizer(prompt, return_tensors="pt").to(row.device))
            assert torch.allclose(row, alone.logits[0, -1].log_softmax(-1), atol=1e-3)
        search(tree, found, width=2, max_tokens=3)
