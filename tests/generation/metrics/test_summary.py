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


def test_ten_items_get_an_interval_as_wide_as_students():
    scores = np.random.default_rng(1).normal(size=10)
    ours = summary({"a": {str(n): (score, 1) for n, score in enumerate(scores)}})["systems"]["a"]
    low, high = stats.ttest_1samp(scores, 0).confidence_interval()
    assert ours["high"] - ours["low"] == pytest.approx(high - low, rel=0.08)


def test_differences_are_paired_and_use_shared_items_only():
    a = {str(n): (n + 1 + n % 2 / 5, 1) for n in range(20)} | {"alone": (30, 1)}
    [pair] = summary({"a": a, "b": {str(n): (n, 1) for n in range(20)}})["pairs"]
    figures = [pair[key] for key in ("value", "low", "high", "items")]
    assert figures == pytest.approx([1.1, 1.05, 1.15, 20], abs=0.01)


def test_a_metric_that_never_varies_has_no_interval_of_zero_width():
    assert summary({"a": {str(n): (0, 1) for n in range(5)}})["systems"]["a"]["low"] is None


def test_a_ratio_is_pooled_and_a_root_is_taken_last():
    values = {"a": {"1": (1, 1), "2": (0, 3), "3": (0, 0)}}
    assert summary(values)["systems"]["a"]["value"] == 0.25
    assert summary(values, root=True)["systems"]["a"]["value"] == 0.5


def test_one_item_gives_no_interval():
    assert summary({"a": {"1": (1, 1)}})["systems"]["a"]["low"] is None
