from dataclasses import replace

import krippendorff
import numpy as np
import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from evalplatform.stats import agreement as module
from evalplatform.stats.agreement import agreement, alpha_by_level
from evalplatform.stats.raters import constant_labels, habits, rater_pairs
from evalplatform.stats.votes import Votes


def votes_of(grid):
    """One row a unit, one column a rater, -1 not rated."""
    unit, rater = np.nonzero(grid >= 0)
    return Votes(unit, unit * 0, unit, rater, grid[unit, rater])


def random_grid(labels, gaps=0.0, units=60, raters=4):
    random = np.random.default_rng(labels)
    truth = random.integers(labels, size=(units, 1))
    grid = (truth + random.integers(-1, 2, (units, raters))).clip(0, labels - 1)
    return np.where(random.random(grid.shape) < gaps, -1, grid)


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@pytest.mark.parametrize(("labels", "gaps"), [(2, 0), (5, 0), (5, 0.4), (40, 0.2)])
def test_our_sums_equal_the_libraries(level, labels, gaps, monkeypatch):
    grid, values = random_grid(labels, gaps), (np.arange(labels) ** 1.5).tolist()
    theirs = agreement(votes_of(grid), values, level, 0)
    monkeypatch.setattr(module, "LIBRARY_CELLS", 0)
    monkeypatch.setattr(module, "fleiss_kappa", None)
    ours = agreement(votes_of(grid), values, level, 0)
    raw = np.where(grid < 0, np.nan, np.array(values)[grid]).T
    alpha = pytest.approx(krippendorff.alpha(raw, level_of_measurement=level), abs=1e-10)
    assert ours.krippendorff_alpha.value == alpha
    assert theirs.krippendorff_alpha.value == alpha
    assert alpha_by_level(votes_of(grid), values)[level] == alpha
    assert ours.fleiss_kappa.value == pytest.approx(theirs.fleiss_kappa.value, abs=1e-10)


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_the_interval_matches_a_plain_bootstrap_of_the_library(level):
    grid, random = random_grid(5, 0.2, units=150), np.random.default_rng(0)
    counts = (grid[:, :, None] == np.arange(5)).sum(1)
    draws = [
        krippendorff.alpha(value_counts=random.choice(counts, 150), level_of_measurement=level)
        for _ in range(1000)
    ]
    alpha = agreement(votes_of(grid), range(5), level, 0).krippendorff_alpha
    assert [alpha.low, alpha.high] == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=0.012)


def test_copies_of_a_unit_within_one_input_do_not_narrow_the_interval():
    once = votes_of(random_grid(3))
    twice = Votes.join(once, replace(once, unit=once.unit + 1000))
    a, b = (agreement(votes, range(3), "nominal", 0).pairwise for votes in (once, twice))
    assert (b.low, b.high) == pytest.approx((a.low, a.high))


def test_a_continuous_scale_has_alpha_with_an_interval():
    random = np.random.default_rng(0)
    raw = random.normal(size=(1500, 1)) + random.normal(size=(1500, 2))
    values, labels = np.unique(raw, return_inverse=True)
    measured = agreement(votes_of(labels.reshape(raw.shape)), values.tolist(), "interval", 0)
    assert 0.42 < measured.krippendorff_alpha.low < 0.5 < measured.krippendorff_alpha.high < 0.57
    assert "too many different labels" in measured.fleiss_kappa.why


def test_cohens_kappa_equals_statsmodels_on_each_pairs_shared_units():
    grid = random_grid(4, 0.3)
    pairs = rater_pairs(votes_of(grid))
    assert len(pairs) == 6
    for a, b, shared, kappa in zip(pairs.a, pairs.b, pairs.shared, pairs.kappa, strict=True):
        both = grid[(grid[:, a] >= 0) & (grid[:, b] >= 0)]
        table = np.histogram2d(both[:, a], both[:, b], bins=np.arange(5))[0]
        assert (shared, kappa) == pytest.approx((len(both), cohens_kappa(table).kappa))


def test_raters_with_nothing_in_common_are_no_pair():
    assert len(rater_pairs(votes_of(np.array([[1, -1], [-1, 1]])))) == 0


def test_leniency_and_agreement_are_against_the_others_on_the_same_unit():
    measured = habits(votes_of(np.array([[2, 1, 1], [2, 2, -1], [0, -1, -1]])), [1, 2, 3], 3)
    assert measured.leniency.tolist() == [0.5, -0.25, -0.5]
    assert measured.agreement.tolist() == [0.5, 0.75, 0.5]


def test_always_saying_yes_is_odd_only_where_others_often_say_no():
    grid = np.ones((30, 3), int)
    grid[0, 1:] = 0
    assert constant_labels(votes_of(grid), 3) == {}
    grid[:12, 1:] = 0
    assert constant_labels(votes_of(grid), 3) == {0: 1}
