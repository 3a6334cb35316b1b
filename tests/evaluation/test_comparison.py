"""The baselines of notebook 10 are implemented correctly and compared fairly."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from benchmarks import known_groups
from lsqrepro import datasets, fit
from lsqrepro.evaluation import comparison, cross_validation, dependence, recorded
from lsqrepro.evaluation.baselines import cluster_by_regression, cluster_clarans
from lsqrepro.evaluation.comparison import (
    BY_ROW,
    CLASSIFIER,
    LEAKY,
    PER_CLUSTER,
    POOLED,
    RULES,
    TRAINING,
)
from lsqrepro.evaluation.resampling import draw_subsample, get_max_train_rows
from lsqrepro.model import fit_pooled


@pytest.mark.parametrize("settings", [{}, {"standardize": True}, {"threshold": 0.3, "groups": 2}])
def test_only_leaky_rule_uses_test_y(synthetic_result, settings, monkeypatch):
    rows = synthetic_result.data.values[:600]
    fold = (np.arange(300), np.arange(300, 600))
    monkeypatch.setattr(comparison.paper, "compute_rmse", lambda y, predicted: predicted.sum())
    prediction_sums = []
    for test_y in (rows[300:, -1], np.random.RandomState(0).normal(150, 40, 300)):
        table = np.column_stack([rows[:, :-1], np.append(rows[:300, -1], test_y)])
        prediction_sums.append(comparison.compare_baselines(fit(table, **settings), [fold]).loc[0])
    is_unchanged = prediction_sums[0] == prediction_sums[1]
    assert len(is_unchanged[RULES[0]]) == 9
    assert is_unchanged[[*RULES]].all()
    assert not is_unchanged[LEAKY]["k-means, raw"]


def test_ccpp_errors_match_values_from_r(paper_result):
    group_labels = dependence.group_duplicate_rows(paper_result).group_labels
    folds = cross_validation.make_folds(group_labels)
    errors = comparison.compare_baselines(paper_result, folds, ["k-means, raw"]).mean()
    training_errors = errors[TRAINING][[POOLED, CLASSIFIER, BY_ROW, PER_CLUSTER, "k-means, raw"]]
    assert list(training_errors) == pytest.approx([4.557, 4.476, 3.73, 4.076, 4.076], abs=0.02)
    test_errors = [errors[rule, CLASSIFIER] for rule in [*RULES, LEAKY]]
    assert test_errors == pytest.approx([4.63, 4.55, 4.48], abs=0.04)

    learners = {
        "quadratic": cross_validation.make_polynomial_learner(2),
        "cubic": cross_validation.make_polynomial_learner(3),
        "linear": cross_validation.train_pooled_ols,
        "without y": cross_validation.make_classifier_learner(paper_result, cluster_on="features"),
    }
    errors = cross_validation.compute_test_errors(learners, paper_result.data.values, group_labels)
    assert list(errors.mean()) == pytest.approx([4.26, 4.17, 4.56, 4.50], abs=0.025)


def test_clarans_matches_exhaustive_search():
    cost_ratios = []
    for seed in range(30):
        Z = np.random.RandomState(seed).normal(size=(14, 2))
        k = 2 + seed % 3
        distances = cdist(Z, Z)
        labels = cluster_clarans(Z, k, seed)
        optimal_cost = min(
            distances[[*medoids]].min(axis=0).sum() for medoids in combinations(range(14), k)
        )
        cost = sum(distances[labels == m][:, labels == m].sum(axis=0).min() for m in range(k))
        cost_ratios.append(cost / optimal_cost)
    assert np.isclose(cost_ratios, 1).sum() >= 25  # it is a local search
    assert max(cost_ratios) < 1.1


def test_clusterwise_regression_recovers_parallel_lines():
    rows, true_labels = datasets.make_regimes(seed=0)["parallel"]
    assert (pd.crosstab(cluster_by_regression(rows, 3, seed=0), true_labels).max() == 100).all()


def test_subsample_keeps_every_cluster(synthetic_result):
    sample = draw_subsample(synthetic_result, 500)
    assert 490 < sample.rows <= 500
    assert sample.k == 4
    assert draw_subsample(synthetic_result, 2000) is synthetic_result


@pytest.mark.parametrize(("column_count", "expected"), [(10, 5000), (40, 1250), (100, 2000)])
def test_max_train_rows_adapts_to_column_count(column_count, expected):
    result = fit_pooled(np.random.RandomState(0).normal(size=(200, column_count)))
    assert get_max_train_rows(result, 10_000) == expected


def test_recorded_scores_match_benchmark_script():
    recorded_scores = recorded.load_scores()
    draws = {(case, draw): table for case, draw, *table in known_groups.iter_draws()}
    for case in ("crossing", "iris"):
        scores = known_groups.compute_scores(*draws[case, 3], seed=3)
        expected = recorded_scores.xs((case, 3), level=["case", "draw"]).stack()
        expected = expected.loc[scores.index, scores.columns]
        np.testing.assert_allclose(scores, expected, rtol=1e-3, atol=1e-6)


def test_every_method_gets_its_best_setting():
    scores = recorded.load_scores()
    setting_means = scores["rand"].groupby(["case", "standardize", "k"]).mean()
    best_means = recorded.select_best_rand_index(scores).groupby("case").mean()
    assert setting_means.notna().all(axis=None)
    np.testing.assert_allclose(best_means, setting_means.groupby("case").max())
