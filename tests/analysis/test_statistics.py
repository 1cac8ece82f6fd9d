import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_effectsize

from workbench.analysis import statistics


@pytest.mark.parametrize(
    ("only_a", "only_b", "chi_square", "p"),
    [(617, 188, 227.6, 0), (237, 249, 0.25, 0.618), (13, 4, 3.76, 0.052)],
)
def test_published_chi_squares(only_a, only_b, chi_square, p):
    found, found_p = statistics.mcnemar_chi_square(only_a, only_b)
    assert round(found, 1 if found > 100 else 2) == chi_square
    assert round(found_p, 3) == p


@pytest.mark.parametrize("counts", [(617, 188), (237, 249), (13, 4), (0, 1), (6, 0), (5, 6), (1500, 0)])
def test_mcnemar_matches_statsmodels(counts):
    table = [[0, counts[0]], [counts[1], 0]]
    assert statistics.mcnemar_exact(*counts) == pytest.approx(mcnemar(table).pvalue, rel=1e-9, abs=1e-300)
    approximate = mcnemar(table, exact=False)
    assert statistics.mcnemar_chi_square(*counts) == pytest.approx(
        (approximate.statistic, approximate.pvalue)
    )


def test_an_even_split_is_no_evidence():
    assert statistics.mcnemar_exact(0, 0) == statistics.mcnemar_exact(4, 4) == 1
    assert statistics.mcnemar_chi_square(4, 4) == (0, 1)
    assert statistics.mcnemar_chi_square(0, 0) == (None, None)


@pytest.mark.parametrize("p_values", [[0.3], [0.04, 0.01, 0.03], [0.02, 0.02, 0.9, 0.6, 0.001]])
def test_holm_matches_statsmodels(p_values):
    assert statistics.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("rates", [(0.766, 0.53), (0, 1), (0.5, 0.5)])
def test_cohens_h_matches_statsmodels(rates):
    assert statistics.cohens_h(*rates) == pytest.approx(proportion_effectsize(*rates))


def test_with_many_clusters_the_bootstrap_matches_scipys():
    random = np.random.default_rng(1)
    sizes = random.integers(5, 40, 150)
    leads = random.binomial(sizes, 0.3) - random.binomial(sizes, 0.2)
    expected = stats.bootstrap(
        (leads, sizes), lambda a, b, axis: a.sum(axis) / b.sum(axis), paired=True, method="percentile", rng=1
    )
    assert statistics.cluster_interval(leads, sizes) == pytest.approx(expected.confidence_interval, abs=0.002)


def test_with_ten_clusters_the_bootstrap_is_as_wide_as_students_interval():
    leads = np.random.default_rng(2).normal(10, 8, 10).round()
    expected = stats.ttest_1samp(leads / 200, 0).confidence_interval()
    assert np.ptp(statistics.cluster_interval(leads, [200] * 10)) == pytest.approx(np.ptp(expected), rel=0.06)


@pytest.mark.parametrize("leads", [[3], [3, -1, 2, 5], [0] * 10, [2] * 10])
def test_no_bootstrap_of_few_or_identical_clusters(leads):
    assert statistics.cluster_interval(leads, [20] * len(leads)) is None


def test_the_interval_over_questions_covers_the_truth():
    draws = np.random.default_rng(3).multinomial(80, [0.15, 0.05, 0.8], 3000)
    intervals = [statistics.paired_interval(a, b, 80) for a, b, _ in draws]
    assert 0.935 < np.mean([low <= 0.1 <= high for low, high in intervals]) < 0.97


@pytest.mark.parametrize(("discordant", "questions"), [(486, 1986), (60, 200), (0, 100)])
def test_the_detectable_difference_is_found_four_times_in_five(discordant, questions):
    difference = statistics.detectable_difference(discordant, questions)
    rate = max(discordant / questions, difference)
    shares = [(rate + difference) / 2, (rate - difference) / 2, 1 - rate]
    draws = np.random.default_rng(4).multinomial(questions, shares, 3000)
    assert np.mean([statistics.mcnemar_exact(a, b) < 0.05 for a, b, _ in draws]) == pytest.approx(
        0.8, abs=0.04
    )


def test_five_questions_can_detect_nothing():
    assert statistics.detectable_difference(5, 5) is None
    assert statistics.detectable_difference(6, 6) > 0.9
