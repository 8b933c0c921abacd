import pytest
import torch
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification

from evalplatform.core.errors import UserError
from evalplatform.core.texts import SystemOutput
from generation.systems.dip import FAMILY

SAME = ["she <pre> bought </pre> a ticket", "she <pre>Bought</pre> a ticket"]
VARIED = [
    "the long winter had finally <pre> ended </pre>",
    "we <pre> paid </pre> for our two seats",
]


def measured(*system_outputs, **options):
    return {(one.name, one.group): one.values for one in FAMILY.measure(system_outputs, options)}


def test_measures_tell_a_repetitive_list_from_a_varied_one():
    reference = ["he <pre> paid </pre>"]
    scores = measured(
        SystemOutput("1", "a", "", SAME, reference), SystemOutput("1", "b", "", VARIED, reference)
    )
    assert scores["Distinct triggers", ""] == {"a": {"1": (1, 1)}, "b": {"1": (2, 1)}}
    assert scores["Reference trigger found", ""] == {"a": {"1": (0, 1)}, "b": {"1": (1, 1)}}
    assert scores["Self-BLEU", "6–8 tokens"] == {"b": {"1": (0, 1)}}  # markers are not words
    assert set(scores["Self-BLEU", "1–5 tokens"]) == {"a"}
    cosines = scores["Embedding self-similarity", ""]
    assert cosines["a"]["1"][0] > 0.99 > 0.5 > cosines["b"]["1"][0]


def test_shares_come_from_the_trace():
    candidates = [
        {"trigger": "paid", "clause": "<pre> Paid </pre>", "rank": 1, "fate": "chosen"},
        {"trigger": "pay", "clause": "we <pre> paid </pre>", "rank": 2, "fate": "similar"},
        {"trigger": "sat", "clause": "we sat", "rank": None, "fate": "malformed"},
    ]
    trace = {"wanted": 2, "threshold": 0.5, "candidates": candidates}
    scores = measured(SystemOutput("1", "dip", "", ["<pre> Paid </pre>"], trace=trace))
    assert scores["Share filtered", ""]["dip"]["1"] == (1, 2)
    assert scores["Given trigger used", ""]["dip"]["1"] == (1, 3)
    assert scores["Full lists", ""]["dip"]["1"] == (0, 1)
    assert ("Self-BLEU", "") not in scores  # one clause has no pairs


def test_unmarked_imports_get_no_trigger_figures():
    scores = measured(SystemOutput("1", "a", "", ["We paid.", "We sat."]))
    assert {name for name, _ in scores} == {
        "Self-BLEU",
        "Embedding self-similarity",
        "Clause length",
    }


def test_a_bleurt_checkpoint_replaces_the_embeddings(tmp_path):
    config = BertConfig(hidden_size=12, num_hidden_layers=1, intermediate_size=8, num_labels=1)
    model = BertForSequenceClassification(config)
    torch.nn.init.zeros_(model.classifier.weight)
    torch.nn.init.constant_(model.classifier.bias, -1.25)
    model.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2").save_pretrained(
        tmp_path
    )
    scores = measured(SystemOutput("1", "a", "", VARIED), bleurt=str(tmp_path))
    assert scores["Self-BLEURT", ""] == {"a": {"1": (-1.25, 1)}}
    assert ("Embedding self-similarity", "") not in scores


def test_an_unknown_option_is_refused():
    with pytest.raises(UserError, match="bluert"):
        measured(bluert="x")
