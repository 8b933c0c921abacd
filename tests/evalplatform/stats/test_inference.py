import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower
from statsmodels.stats.sandwich_covariance import cov_cluster_2groups

from evalplatform.stats.correlation import correlate
from evalplatform.stats.inference import Design, Error, estimate
from evalplatform.stats.pairs import Pair, compare, holm, ranks
from evalplatform.stats.power import power
from evalplatform.stats.preferences import bradley_terry
from evalplatform.stats.raters import figures_without
from evalplatform.stats.scores import decide, majority_scores, mean_scores
from evalplatform.stats.votes import Votes

VALUES = [1, 2, 3, 4, 5]
BY_INPUT = Design("input", (1, 5), 0)


def votes_of(cube):
    """Labels by item, system and rater."""
    item, system, rater = np.indices(np.shape(cube)).reshape(3, -1)
    return Votes(item, system, item * 100 + system, rater, np.ravel(cube))


def random_cube(items=40, raters=3):
    random = np.random.default_rng(1)
    parts = [(items, 1, 1), (1, 2, raters), (items, 2, raters)]
    return np.rint(2 + sum(random.normal(0, 0.7, shape) for shape in parts)).clip(0, 4).astype(int)


def test_p_is_the_paired_t_test_on_item_means():
    cube = random_cube()
    scores = mean_scores(votes_of(cube), VALUES)
    pair = compare(("a", "b"), scores[0], scores[1], BY_INPUT, 1).pair
    test = stats.ttest_rel(*cube.mean(2).T)
    assert pair.p == pytest.approx(test.pvalue)
    assert (pair.low, pair.high) == pytest.approx(test.confidence_interval(), abs=0.03)


def test_thousands_of_inputs_get_the_usual_interval():
    cube = random_cube(items=5000)
    figure, _ = estimate(mean_scores(votes_of(cube), VALUES)[0], BY_INPUT)
    width = 2 * 1.96 * stats.sem(cube[:, 0].mean(1))
    assert figure.high - figure.low == pytest.approx(width, rel=0.1)


def test_two_way_errors_match_statsmodels():
    votes = votes_of(random_cube(raters=12)[:, :1])
    _, error = estimate(mean_scores(votes, VALUES)[0], Design("input and rater", (1, 5), 0))
    fit = sm.OLS(votes.label, np.ones(len(votes))).fit()
    variance = cov_cluster_2groups(fit, votes.item, votes.rater)[0].item()
    assert (error.size**2, error.freedom) == pytest.approx((variance, 11), rel=1e-3)


def test_equal_means_tie_though_floats_would_differ():
    scores = mean_scores(votes_of([[[1, 2], [3, 0]]]), [0.0, 0.1, 0.2, 0.3])
    assert compare(("a", "b"), scores[0], scores[1], BY_INPUT, 1).pair.ties == 1


def test_three_inputs_that_all_agree_prove_nothing():
    scores = mean_scores(votes_of([[[4], [0]]] * 3), VALUES)
    pair = compare(("a", "b"), scores[0], scores[1], BY_INPUT, 1).pair
    assert pair.p == 0.25
    assert pair.low < 0 < pair.high == 4


def test_a_perfect_share_has_the_clopper_pearson_interval():
    scores = majority_scores(decide(votes_of([[[1, 1, 0]]] * 20)))
    figure, _ = estimate(scores[0], Design("input", (0, 1), 0))
    assert (figure.low, figure.high) == pytest.approx(stats.binomtest(20, 20).proportion_ci())


def test_holm_equals_statsmodels_and_skips_untested_pairs():
    ps = [0.04, 0.001, 0.04, 0.6, 0.012]
    pairs = holm([Pair("x", "y"), *(Pair("a", "b", difference=1, p=p) for p in ps)], -1)
    assert [pair.p_holm for pair in pairs[1:]] == pytest.approx(multipletests(ps, method="holm")[1])
    assert [pair.better for pair in pairs] == [None, None, "b", None, None, "b"]


def test_a_group_ends_only_where_all_above_beat_all_below():
    pairs = [Pair(a, b, better=a) for a, b in ("ac", "ad", "bd", "cd")]
    found = [(rank.best, rank.worst, rank.group) for rank in ranks("abcd", pairs).values()]
    assert found == [(1, 2, 1), (1, 3, 1), (2, 3, 1), (4, 4, 2)]


def test_power_matches_the_noncentral_t():
    found = power([Error(50, 1 / 50, 0, 49)], [0.2], 4)
    solve = TTestPower().solve_power
    assert found.smallest_difference == pytest.approx(solve(nobs=50, alpha=0.05, power=0.8), 0.01)
    assert found.needs[0].inputs == pytest.approx(solve(0.2, alpha=0.05, power=0.8), abs=1)
    assert found.needs[0].more_inputs == found.needs[0].inputs - 50


def test_five_inputs_can_show_no_difference_however_alike():
    found = power([Error(5, 0.001, 0, 4)], [1], 4)
    assert (found.smallest_difference, found.needs[0].more_inputs) == (None, 1)


def test_inputs_cannot_make_up_for_raters():
    assert "more raters" in power([Error(50, 0.02, 0.01, 11)], [0.2], 4).needs[0].why


@pytest.mark.parametrize("majority", [False, True])
def test_figures_without_a_rater_equal_a_recount(majority):
    def score(votes):
        return majority_scores(decide(votes)) if majority else mean_scores(votes, VALUES)

    votes = votes_of(random_cube() // (3 if majority else 1))
    votes = votes[np.random.default_rng(0).random(len(votes)) < 0.7]
    recount = [[score(votes[votes.rater != r])[s].figure for r in range(3)] for s in range(2)]
    assert figures_without(score(votes), 3) == pytest.approx(np.array(recount))


def test_bradley_terry_is_the_logistic_fit():
    random = np.random.default_rng(0)
    a, b = np.array([random.permutation(3)[:2] for _ in range(300)]).T
    won, item = (random.random(300) < 0.5 + 0.15 * (a - b)).astype(float), np.arange(300)
    found = bradley_terry(Votes(item, a, item, item * 0, item * 0), b, won, "input")
    sum_to_zero = np.array([[1, 0], [0, 1], [-1, -1]])
    fit = sm.Logit(won, sum_to_zero[a] - sum_to_zero[b]).fit(disp=0, cov_type="HC0")
    assert [found[s].value for s in range(3)] == pytest.approx(sum_to_zero @ fit.params)
    assert (found[0].low, found[0].high) == pytest.approx(fit.conf_int()[0], abs=0.005)


def test_an_unbeaten_system_has_no_strength():
    item = np.arange(4)
    found = bradley_terry(Votes(item, item * 0, item, item, item), item**0, item**0.0, "input")
    assert found[0].value is None
    assert "never lose" in found[0].why


def test_correlations_equal_scipy_and_skip_unscored_outputs():
    cube = random_cube()
    human = cube.mean(2)
    metric = human + np.random.default_rng(0).normal(size=human.shape)
    metric[0] = np.nan
    found = correlate(mean_scores(votes_of(cube), VALUES), dict(enumerate(metric.T)), 0)
    x, y = human[1:].ravel(), metric[1:].ravel()
    assert found.outputs == 78
    assert found.pearson.value == pytest.approx(stats.pearsonr(x, y).statistic)
    assert found.spearman.value == pytest.approx(stats.spearmanr(x, y).statistic)
    assert found.pearson.low < found.pearson.value < found.pearson.high
