from functools import cache

import pytest
import torch
from transformers import AutoModelForCausalLM

from generation.engine.decoding import tree
from generation.engine.decoding.causal import Causal


@cache
def load(folder):
    return Causal(folder).model, AutoModelForCausalLM.from_pretrained(folder)


@pytest.fixture(params=["gpt2", "llama"])
def models(request, tiny, monkeypatch):
    """A tree that soon runs out of room, and a check of its logits against transformers'."""
    monkeypatch.setattr(tree, "SPARE_SLOTS", 1)
    monkeypatch.setattr(tree, "LANE_ROWS", 2)
    model, plain = load(tiny(request.param))

    def check(found, rows):
        alone = [plain(torch.tensor([row])).logits[0, -1] for row in rows]
        torch.testing.assert_close(found.cpu(), torch.stack(alone), atol=1e-4, rtol=0)

    return tree.Tree(model), check


def test_rows_predict_as_if_alone_while_they_branch_and_drop_out(models):
    ours, check = models
    for prompts in (
        [[1, 2, 3, 4], [1, 2, 5, 6], [1, 2], [1, 2]],
        [[9], [1, 2, 5, 6, 7, 8], [1, 2, 5, 6, 9], [1, 2, 3, 4]],
    ):
        check(ours.start(prompts), prompts)
        rows = [[*prompts[0], 7], [*prompts[0], 8], [*prompts[2], 9]]
        check(ours.extend([0, 0, 2], [7, 8, 9]), rows)
        check(ours.extend([1, 0, 1], [4, 5, 6]), [[*rows[1], 4], [*rows[0], 5], [*rows[1], 6]])


def test_many_endings_of_one_prompt_predict_as_if_alone(models):
    ours, check = models
    rows = [[1, 2, 3, *ending] for ending in ([], [4], [4, 5, 6], [7], [8, 9])]
    check(ours.fan_out(rows), rows)
    check(ours.extend([1, 2, 4], [5, 5, 5]), [[*rows[index], 5] for index in (1, 2, 4)])


def test_a_shared_prefix_goes_through_the_model_once(models):
    ours, counts = models[0], []
    embedding = ours.model.get_input_embeddings()
    embedding.register_forward_pre_hook(lambda _, given: counts.append(given[0].numel()))
    prompt = list(range(50))
    ours.fan_out([[*prompt, ending] for ending in range(10)])
    ours.start([[*prompt, 1, 2]])
    assert counts == [50, 10, 2]
