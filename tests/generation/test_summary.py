import numpy as np
import pytest
from scipy import stats

from generation.metrics.measures import Measure
from generation.metrics.summary import summarise


def summary(values, **options):
    return summarise([Measure("m", "", values, **options)], dict.fromkeys(values, ""))["metrics"][0]


def test_the_interval_of_a_mean_is_scipys():
    scores = np.random.default_rng(1).normal(size=200)
    ours = summary({"a": {str(n): (score, 1) for n, score in enumerate(scores)}})["systems"]["a"]
    theirs = stats.bootstrap([scores], np.mean, method="percentile", rng=1).confidence_interval
    assert ours["value"] == pytest.approx(scores.mean())
    assert (ours["low"], ours["high"]) == pytest.approx(tuple(theirs), abs=0.015)


def test_differences_are_paired_and_use_shared_items_only():
    a = {str(n): (n + 1, 1) for n in range(20)}
    [pair] = summary({"a": a | {"alone": (999, 1)}, "b": {str(n): (n, 1) for n in range(20)}})[
        "pairs"
    ]
    assert [pair[key] for key in ("value", "low", "high", "items")] == pytest.approx([1, 1, 1, 20])


def test_a_ratio_is_pooled_and_a_root_is_taken_last():
    values = {"a": {"1": (1, 1), "2": (0, 3), "3": (0, 0)}}
    assert summary(values)["systems"]["a"]["value"] == 0.25
    assert summary(values, root=True)["systems"]["a"]["value"] == 0.5


def test_one_item_gives_no_interval():
    assert summary({"a": {"1": (1, 1)}})["systems"]["a"]["low"] is None
