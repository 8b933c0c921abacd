"""Our shared-prefix decoding against transformers' plain decoding, on real weights."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from generation.engine import causal
from generation.engine.causal import CausalModel, CentredHead

NAME = "distilbert/distilgpt2"
PROMPT = " After the storm, the people of the town"
STARTS = ["", " were", " went to the harbour and"]


@pytest.fixture(scope="module")
def plain():
    return AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32).requires_grad_(False)


@pytest.fixture(scope="module")
def ours():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(causal, "precision", lambda: "fp32")
        return CausalModel(NAME)


def ids(ours, text):
    return torch.tensor([[ours.end, *ours.tokenizer.encode(text)]])


def test_starts_of_unequal_length_get_their_own_logits(ours, plain):
    expected = [plain(ids(ours, PROMPT + start)).logits[0, -1].numpy() for start in STARTS]
    np.testing.assert_allclose(ours.next_logits(PROMPT, STARTS), expected, atol=0.01)


def test_rows_go_on_unchanged_when_others_stop(ours, plain):
    found = ours.complete(PROMPT, STARTS, 8, until=" the")
    assert len({len(one.text.split()) for one in found}) > 1
    for start, completion in zip(STARTS, found, strict=True):
        given = ids(ours, PROMPT + start)
        stop = ours.tokenizer.encode(" the")
        whole = plain.generate(given, max_new_tokens=8, do_sample=False, eos_token_id=stop)
        assert completion.text == ours.tokenizer.decode(whole[0, given.shape[1] :])


def test_beams_match_a_search_with_no_shared_prefix(ours, plain):
    given = ids(ours, PROMPT)
    whole = plain.generate(given, max_new_tokens=5, num_beams=3, num_return_sequences=3)
    expected = ours.tokenizer.batch_decode(whole[:, given.shape[1] :])
    assert [one.text for one in ours.beams(PROMPT, 3, 5)] == expected


def test_the_centred_head_keeps_logits_precise_in_bf16(ours, plain, monkeypatch):
    monkeypatch.setattr(causal, "precision", lambda: "bf16")
    hidden, weight = plain.base_model(ids(ours, PROMPT))[0][0, -1], plain.lm_head.weight
    exact = (weight @ hidden).log_softmax(0)
    naive = (weight.bfloat16() @ hidden.bfloat16()).float().log_softmax(0)
    centred = CentredHead(weight)(hidden).log_softmax(0)
    assert (centred - exact).abs().mean() < (naive - exact).abs().mean() / 3
