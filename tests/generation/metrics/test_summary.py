import numpy as np
import pytest
from scipy import stats

from generation.metrics.measures import UNBOUNDED, ZERO_TO_HUNDRED, ZERO_UPWARDS, Measure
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


def means(scores):
    return {str(n): (score, 1) for n, score in enumerate(scores)}


def interval(scores, bounds):
    figure = summary({"a": means(scores)}, bounds=bounds)["systems"]["a"]
    return figure["low"], figure["high"]


def test_two_items_get_an_interval_far_beyond_their_own_range_but_within_the_bounds():
    # Two items say little: Student's interval is 25 ± 64.
    assert interval([20, 30], ZERO_TO_HUNDRED) == pytest.approx((0, 70.8), abs=0.1)
    assert interval([20, 30], ZERO_UPWARDS) == pytest.approx((0, 70.8), abs=0.1)
    assert interval([20, 30], UNBOUNDED) == pytest.approx((-20.8, 70.8), abs=0.1)
    assert interval([70, 80], ZERO_TO_HUNDRED) == pytest.approx((29.2, 100), abs=0.1)


def test_two_items_do_not_show_a_difference_just_by_agreeing_on_its_sign():
    values = {"a": means([22, 30]), "b": means([20, 21])}
    [pair] = summary(values, bounds=ZERO_TO_HUNDRED)["pairs"]
    assert pair["low"] < -10 < 20 < pair["high"]


@pytest.mark.parametrize("items", [2, 3, 10])
@pytest.mark.parametrize(
    ("bounds", "truth", "draw"),
    [
        (ZERO_TO_HUNDRED, 25, lambda random, size: 100 * random.beta(2, 6, size)),
        (ZERO_UPWARDS, 4, lambda random, size: random.gamma(4, size=size)),
        (UNBOUNDED, -1, lambda random, size: random.normal(-1, size=size)),
    ],
)
def test_intervals_hold_the_truth_however_few_the_items(bounds, truth, draw, items):
    intervals = [interval(row, bounds) for row in draw(np.random.default_rng(0), (600, items))]
    assert 0.9 < np.mean([low <= truth <= high for low, high in intervals]) < 0.98


def test_a_scale_with_one_end_is_like_one_whose_other_end_is_far_away():
    counts = np.array([1] + [0] * 49)
    low, high = interval(counts, ZERO_UPWARDS)
    assert (low, high) == pytest.approx(interval(counts, (0, 100_000)), abs=1e-5)
    assert interval(-counts, (-np.inf, 0)) == pytest.approx((-high, -low))
    assert high > interval(counts, UNBOUNDED)[1]  # a count that is mostly zero could be larger


def test_a_metric_that_never_varies_has_no_interval_of_zero_width():
    exact = stats.binomtest(0, 5).proportion_ci()
    assert interval([0] * 5, ZERO_TO_HUNDRED) == pytest.approx((0, 100 * exact.high))
    assert interval([3] * 5, ZERO_UPWARDS) == (None, None)
    assert interval([0.1] * 7, UNBOUNDED) == (None, None)


def test_systems_that_never_differ_have_no_interval_of_zero_width():
    values = {"a": means([10, 20, 30]), "b": means([10, 20, 30])}
    [bounded] = summary(values, bounds=ZERO_TO_HUNDRED)["pairs"]
    [open_ended] = summary(values, bounds=ZERO_UPWARDS)["pairs"]
    assert bounded["low"] < 0 < bounded["high"]
    assert open_ended["low"] is None


def test_a_ratio_is_pooled_and_a_root_is_taken_last():
    values = {"a": {"1": (1, 1), "2": (0, 3), "3": (0, 0)}}
    assert summary(values)["systems"]["a"]["value"] == 0.25
    assert summary(values, root=True)["systems"]["a"]["value"] == 0.5


def test_one_item_gives_no_interval():
    assert summary({"a": {"1": (1, 1)}})["systems"]["a"]["low"] is None
