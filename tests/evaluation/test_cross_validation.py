"""Folds, test errors and their confidence intervals."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from lsqrepro import InputError, compare, fit
from lsqrepro.display.experiments import format_folds
from lsqrepro.evaluation.cross_validation import (
    compute_mean_interval,
    compute_mean_intervals,
    compute_rmse_intervals,
    compute_test_errors,
    make_folds,
    make_polynomial_learner,
    train_pooled_ols,
)


@pytest.fixture(scope="module")
def patient_table():
    """Eight shuffled visits of each of 60 patients, who have a weight and a random intercept."""
    rng = np.random.RandomState(0)
    patient = rng.permutation(np.repeat(np.arange(60), 8))
    weight = rng.normal(70, 10, 60)[patient]
    intercept = rng.normal(0, 2, 60)[patient]
    dose = rng.normal(size=480)
    y = weight / 10 + dose + intercept + rng.normal(0, 0.5, 480)
    names = [f"p{index}" for index in patient]
    return pd.DataFrame({"patient": names, "weight": weight, "dose": dose, "y": y})


@pytest.mark.parametrize("max_train_rows", [None, 40, 1000])
def test_folds_test_every_row_and_separate_groups(max_train_rows):
    group_labels = np.random.RandomState(0).permutation(np.arange(300) % 37)
    folds = make_folds(group_labels, 3, max_train_rows=max_train_rows)
    assert (np.bincount(np.concatenate([test for _, test in folds])) == 3).all()
    for train, test in folds:
        assert len(set(train)) == min(max_train_rows or 300, 300 - len(test))
        assert not set(group_labels[train]) & set(group_labels[test])


def test_format_folds_reports_training_subsample():
    assert "of the 301 rows" in format_folds(make_folds(np.arange(301)))
    assert "subsample" not in format_folds(make_folds(np.arange(301), max_train_rows=151))
    sentence = format_folds(make_folds(np.arange(301), max_train_rows=150))
    assert "of the 301 rows" in sentence
    assert "subsample of 150 rows" in sentence


@pytest.mark.parametrize("seed", range(3))
def test_training_subsample_does_not_bias_error_of_skewed_target(seed):
    rng = np.random.RandomState(seed)
    X = rng.normal(size=(30_000, 2))
    y = X.sum(axis=1) + rng.lognormal(0, 1, len(X))
    y[rng.choice(len(y), 20)] += 100  # most of the variance, in rows that a subsample misses
    errors = compute_test_errors(
        {"ols": train_pooled_ols}, np.column_stack([X, y]), np.arange(len(y)), 5, seed, 500
    )
    expected = np.sqrt(sm.OLS(y, sm.add_constant(X)).fit().mse_resid)
    assert errors.ols.mean() == pytest.approx(expected, rel=0.02)


def test_polynomial_test_errors_match_scikit_learn():
    rows = np.random.RandomState(0).lognormal(size=(25_000, 3))  # predicted in two chunks
    group_labels = np.arange(len(rows)) // 10
    errors = compute_test_errors({"cubic": make_polynomial_learner(3)}, rows, group_labels, 1)
    expected = -cross_val_score(
        make_pipeline(PolynomialFeatures(3), LinearRegression()),
        rows[:, :-1],
        rows[:, -1],
        cv=make_folds(group_labels, 1),
        scoring="neg_root_mean_squared_error",
    )
    np.testing.assert_allclose(errors.cubic, expected, rtol=1e-6)


def test_rmse_interval_is_positive():
    errors = pd.DataFrame({"skewed": [1, 1, 1, 1, 60.0]})
    assert compute_mean_intervals(errors).low.item() < 0
    assert compute_rmse_intervals(errors).low.item() > 0


def test_corrected_interval_covers_true_difference():
    """Both features are equally predictive, so the true difference in test error is zero."""

    def make_slope_learner(j):
        return lambda train, _: lambda X: X[:, j] * np.polyfit(train[:, j], train[:, 2], 1)[0]

    learners = {j: make_slope_learner(j) for j in (0, 1)}
    noncoverage_counts = {0: 0, 1: 0}
    for seed in range(100):
        rows = np.random.RandomState(seed).normal(size=(100, 3)) @ [[1, 0, 1], [0, 1, 1], [0, 0, 1]]
        errors = compute_test_errors(learners, rows, np.arange(100))
        for ratio in noncoverage_counts:
            _, low, high = compute_mean_interval(errors[0] - errors[1], ratio)
            noncoverage_counts[ratio] += not low < 0 < high
    assert noncoverage_counts[1] <= 10
    assert noncoverage_counts[0] >= 30


def test_interval_matches_nadeau_and_bengio_formula():
    assert compute_mean_interval([1, 2, 3]) == pytest.approx((2, 2 - 4.9683, 2 + 4.9683), abs=1e-4)
    assert np.isnan(compute_mean_interval([1, 2, 3, np.nan]).value)


def test_compare_uses_grouped_folds(patient_table):
    full = fit(patient_table, related_by="patient")
    difference = compare(full, fit(patient_table, features=["weight"]))
    assert difference.high < 0
    assert "patient" in repr(difference)
    assert tuple(compare(full, full, repeats=1)) == (0, 0, 0)


def test_compare_seeds_folds_with_seed_of_first_result(patient_table):
    first = fit(patient_table, seed=7, related_by="none")
    second = first.refit(k=2)
    assert compare(first, second, 1) == compare(first, second, 1, seed=7)
    assert compare(first, second, 1) != compare(first, second, 1, seed=1)


def test_compare_rejects_different_rows(patient_table):
    with pytest.raises(InputError, match="same rows"):
        compare(fit(patient_table), fit(patient_table[:-1]))
