from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from benchmarks import simulations
from benchmarks.simulations import simulate_table
from lsqrepro import fit
from lsqrepro.evaluation import claim_tests, comparison, gap_statistic, recorded
from lsqrepro.evaluation.cross_validation import make_folds
from lsqrepro.evaluation.dependence import find_row_groups
from lsqrepro.evaluation.diagnostics import check_linearity
from lsqrepro.evaluation.mixture import Diagnosis, MixtureTest
from lsqrepro.evaluation.null_models import NullModel

INTERVAL_COLUMNS = ["value", "low", "high"]


def make_null_models(result, row_groups):
    return {
        "linear": NullModel(result, row_groups),
        "nonlinear": NullModel(result, row_groups, nonlinear=True),
    }


def run_claim_tests(result, repeats=2, table_count=2, baselines=()):
    """Run the steps of notebook 11 that lead to the table of claims."""
    row_groups = find_row_groups(result)
    folds = make_folds(row_groups.group_labels, repeats)
    gaps = gap_statistic.compute_gaps(result.cluster_input, result.k, folds, seed=1)
    increments = gap_statistic.compute_gap_increments(*gaps)
    null_models = make_null_models(result, row_groups)
    return claim_tests.evaluate_claims(
        result,
        Diagnosis(check_linearity(result, row_groups), MixtureTest("not rejected")),
        claim_tests.run_monte_carlo_tests(result, null_models, table_count),
        claim_tests.estimate_effects(result, folds, increments, baselines),
    )


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (4, 6, "supported"),
        (-100, 1, "inconclusive"),
        (0, 1, "inconclusive"),
        (-6, -4, "not supported"),
        (0, 0, "not supported"),
        (np.nan, np.nan, "not testable"),
    ],
)
def test_evaluate_effect_status(low, high, expected):
    intervals = pd.DataFrame([[(low + high) / 2, low, high]], columns=INTERVAL_COLUMNS)
    assert claim_tests.evaluate_effect(intervals)["status"] == expected


def test_evaluate_effect_uses_weakest_comparison():
    intervals = pd.DataFrame([[5, 4, 6], [1, 0.5, 1.5], [2, -1, 5]], [*"abc"], INTERVAL_COLUMNS)
    expected = {"status": "inconclusive", "comparison": "b", "value": 1, "low": -1, "high": 1.5}
    assert claim_tests.evaluate_effect(intervals) == expected


@pytest.mark.parametrize(
    ("statistic", "p_value", "is_mixture", "expected"),
    [
        (2, 0.05, True, "supported"),
        (2, 0.01, False, "inconclusive"),
        (2, 0.9, True, "inconclusive"),
        (2, np.nan, True, "inconclusive"),
        (0, 1, True, "not supported"),
    ],
)
def test_get_classes_status(statistic, p_value, is_mixture, expected):
    assert claim_tests.get_classes_status(statistic, p_value, is_mixture) == expected


@pytest.mark.parametrize(("table_count", "expected"), [(19, 0.3), (24, 0.24), (18, np.nan)])
def test_monte_carlo_p_value_counts_ties_and_takes_larger(table_count, expected):
    observed = simulate_table(simulations.make_square, 0, 100, 1).to_numpy()
    linear = simulate_table(simulations.make_normal, 0, 100, 1).to_numpy()
    null_models = {
        "five_ties": SimpleNamespace(simulate_table=lambda seed: observed if seed < 5 else linear),
        "no_ties": SimpleNamespace(simulate_table=lambda seed: linear),
    }
    tests = claim_tests.run_monte_carlo_tests(fit(observed, k=2), null_models, table_count)
    assert tests.p_value["cluster_models"] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("generator", "is_mixture", "linearity_status"),
    [
        (simulations.make_normal, False, "supported"),
        (simulations.make_wave, False, "not supported"),
        (simulations.make_minority_mixture, True, "supported"),
    ],
)
def test_claims_on_known_process(generator, is_mixture, linearity_status):
    claims = run_claim_tests(fit(simulate_table(generator, 0, 600, 1)), table_count=19)
    assert (claims.p_value["cluster_models"] <= 0.05) == is_mixture
    assert claims.status["linearity"] == linearity_status
    assert set(claims.status[["cluster_models", "better_model"]]) == {"true by construction"}


@pytest.mark.parametrize("seed", range(10))
def test_effects_that_are_true_by_construction_are_never_negative(seed):
    table = simulate_table(simulations.make_heavy_tailed, seed, *simulations.draw_shape(seed))
    statistics = claim_tests.compute_test_statistics(fit(table, groups=1 + seed % 2))
    assert statistics["cluster_models"] >= 0
    assert statistics["better_model"] >= 0


def test_rounding_noise_is_zero():
    result = fit(simulate_table(simulations.make_normal, 0), threshold=1e6)
    perturbed = replace(result, errors=result.errors * (1 + 1e-14))
    assert claim_tests.compute_test_statistics(perturbed)["better_model"] == 0


@pytest.mark.parametrize(
    ("groups", "claims"),
    [(1, ["stability", "k"]), (2, ["minimum_by_cluster", "minimum_by_row", "prediction"])],
)
def test_claims_are_supported_with_true_clusters_and_weak_baseline(monkeypatch, groups, claims):
    def cluster_round_robin(Z, k, seed):
        return np.arange(len(Z)) % k

    monkeypatch.setitem(comparison.BASELINES, "round robin", {"clusterer": cluster_round_robin})
    random = np.random.RandomState(0)
    in_second = random.uniform(size=1000) < 0.3
    x1, x2 = random.normal(size=(2, 1000))
    y = np.where(in_second, -x2, x2) + random.normal(0, 0.3, 1000)
    table = np.column_stack([x1 + 10 * in_second, x2, y])
    result = fit(table, k=2, cluster_on="features", groups=groups)
    statuses = run_claim_tests(result, repeats=5, baselines=["round robin"]).status
    assert set(statuses[claims]) == {"supported"}


def test_single_class_is_neither_distinct_nor_stable():
    result = fit(simulate_table(simulations.make_parallel_mixture, 0), threshold=1e6)
    assert set(run_claim_tests(result).status[["classes", "stability"]]) == {"not supported"}


def test_claims_that_need_folds_are_not_testable_on_five_rows():
    result = fit(np.array([[0, 0], [1, 2], [2, 1], [10, 10], [11, 13]]), k=2)
    statuses = run_claim_tests(result, baselines=["k-means, raw"]).status
    assert set(statuses[["k", "stability", "minimum_by_row", "prediction"]]) == {"not testable"}
    assert "supported" not in set(statuses)


@pytest.mark.parametrize(
    ("table", "claim_count"),
    [("synthetic", 16), (np.eye(40, 2) + np.arange(40)[:, None] ** [1, 2], 9)],
)
def test_user_table_omits_recorded_claims(table, claim_count):
    assert len(run_claim_tests(fit(table), repeats=1)) == claim_count


def test_recorded_claims_reverse_on_other_scores():
    scores = recorded.load_scores()
    timings = recorded.load_timings()
    original = claim_tests.estimate_recorded_effects(scores, timings)
    scores["rand", comparison.CLASSIFIER] = 2
    scores["misclassified"] = scores["error"].rank(axis=1)
    timings[comparison.CLASSIFIER] /= 100
    timings[recorded.STEPS[0]] *= 100
    modified = claim_tests.estimate_recorded_effects(scores, timings)
    assert len(original) == 5
    for claim in original:
        statuses = [claim_tests.evaluate_effect(e[claim])["status"] for e in (original, modified)]
        assert statuses.count("supported") == 1, claim


def test_verdict_margin_is_distance_from_threshold(paper_result):
    margins = claim_tests.compute_verdict_margins(paper_result, paper_result)
    assert list(margins.values()) == pytest.approx([0.0248, 0.0182, 0.0880, 3.7383], abs=1e-4)
