"""Robust standard errors and the test of linearity, against statsmodels and in simulation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.signal import lfilter

from lsqrepro import fit_pooled
from lsqrepro.evaluation.dependence import RowGroups, find_row_groups
from lsqrepro.evaluation.diagnostics import check_linearity, compute_robust_coefficients

ROW_COUNT = 200
INDEPENDENT = RowGroups(np.arange(ROW_COUNT))
# Of unequal sizes, from one row to more rows than coefficients.
CLUSTERED = RowGroups(pd.factorize(np.random.RandomState(0).geometric(0.1, ROW_COUNT))[0], "site")
each_covariance = pytest.mark.parametrize("groups", [INDEPENDENT, CLUSTERED], ids=["HC3", "CRV3"])


def make_data(seed=0):
    """Simulate a linear mean, with noise proportional to a lognormal feature."""
    rng = np.random.RandomState(seed)
    X = np.column_stack([rng.lognormal(size=ROW_COUNT), rng.normal(size=ROW_COUNT)])
    return X, X.sum(axis=1) + X[:, 0] * rng.normal(size=ROW_COUNT)


def fit_columns(*columns):
    return fit_pooled(np.column_stack(columns))


def fit_statsmodels(X, y, groups):
    model = sm.OLS(y, sm.add_constant(X))
    if groups:
        return model.fit("pinv", "cluster-crv3", {"groups": groups.group_labels}, use_t=True)
    return model.fit(cov_type="HC3", use_t=True)


@each_covariance
def test_standard_errors_match_statsmodels(groups):
    X, y = make_data()
    table = compute_robust_coefficients(fit_columns(X, y), groups)
    robust = fit_statsmodels(X, y, groups)
    classical = robust.model.fit()
    assert_allclose(table["standard error"], robust.bse)
    assert all(table["2.5%"] <= robust.conf_int()[:, 0])
    expected = np.column_stack([classical.bse, classical.conf_int()])
    assert_allclose(table.filter(like="usual"), expected)


def test_balanced_design_has_statsmodels_interval():
    x = np.arange(ROW_COUNT) % 2
    y = np.random.RandomState(0).normal(size=ROW_COUNT)
    groups = RowGroups(np.arange(ROW_COUNT) // 20, by_order=True)
    table = compute_robust_coefficients(fit_columns(x, y), groups)
    assert_allclose(table[["2.5%", "97.5%"]], fit_statsmodels(x, y, groups).conf_int())


def test_interval_covers_slope_under_heteroscedasticity():
    fits = (fit_columns(*make_data(seed)) for seed in range(100))
    slopes = pd.DataFrame(compute_robust_coefficients(fit, INDEPENDENT).iloc[1] for fit in fits)
    assert np.mean((slopes["2.5%"] < 1) & (slopes["97.5%"] > 1)) >= 0.92
    assert np.mean((slopes["usual 2.5%"] < 1) & (slopes["usual 97.5%"] > 1)) < 0.7


def test_copies_do_not_shrink_standard_errors():
    rows = np.column_stack(make_data())[:25]
    fits = [fit_pooled(rows), fit_pooled(rows[np.arange(499) % 25])]
    distinct, repeated = (compute_robust_coefficients(fit, find_row_groups(fit)) for fit in fits)
    assert_allclose(repeated["standard error"], distinct["standard error"], rtol=0.03)


@each_covariance
def test_dummy_of_one_row_gets_at_least_the_noise_as_standard_error(groups):
    X, y = make_data()
    fit = fit_columns(X, np.arange(ROW_COUNT) == 7, y)
    errors = compute_robust_coefficients(fit, groups)["standard error"]
    assert fit.pooled_error < errors[3] < 5 * fit.pooled_error
    others = np.arange(ROW_COUNT) != 7
    other_groups = RowGroups(groups.group_labels[others], groups.by)
    assert_allclose(errors[:3], fit_statsmodels(X[others], y[others], other_groups).bse, rtol=1e-5)


@each_covariance
def test_offset_and_scale_change_no_inference(groups):
    X, y = make_data()
    plain = fit_columns(X, y)
    shifted = fit_columns(X * [1, 1e-12] + [1e9, 0], y + 1e9)
    errors = [
        compute_robust_coefficients(fit, groups)["standard error"] for fit in (plain, shifted)
    ]
    assert_allclose(errors[1][1:] * [1, 1e-12], errors[0][1:], rtol=1e-5)
    terms = [check_linearity(fit, groups).terms for fit in (plain, shifted)]
    pd.testing.assert_frame_equal(*terms, atol=1e-5)


def test_rounding_noise_in_coefficient_is_zero():
    fit = fit_columns(*make_data())
    fit = replace(fit, pooled=np.array([1e-3, 4.88e-16, 1e-7]))
    assert compute_robust_coefficients(fit, INDEPENDENT).coefficient.tolist() == [1e-3, 0, 1e-7]


@each_covariance
def test_linearity_terms_match_statsmodels(groups):
    X, y = make_data()
    y += X[:, 1] ** 2 / 2
    linear = fit_statsmodels(X, y, groups)
    test = check_linearity(fit_columns(X, y), groups)
    p_values = []
    for symbol, column in {"x1": X[:, 0], "x2": X[:, 1], "ŷ": linear.fittedvalues}.items():
        ranks = stats.rankdata(column) - (ROW_COUNT + 1) / 2
        for suffix, power in {"²": 2, "³": 3}.items():
            added = fit_statsmodels(np.column_stack([X, (ranks / 100) ** power]), y, groups)
            expected = [1 - added.ssr / linear.ssr, added.tvalues[-1], added.pvalues[-1]]
            assert_allclose(test.terms.loc[symbol + suffix], expected, rtol=1e-6)
            p_values.append(added.pvalues[-1])
    assert test.p_value == pytest.approx(6 * min(p_values))


@pytest.mark.parametrize(
    ("row_count", "curvature", "expected"),
    [(120, 3, "rejected"), (600, 0, "not rejected"), (20, 0, "cannot tell")],
)
def test_linearity_outcome_with_ten_features(row_count, curvature, expected):
    rng = np.random.RandomState(0)
    X = rng.normal(size=(row_count, 10))
    fit = fit_columns(X, curvature * X[:, 0] ** 2 + X[:, 1] + rng.normal(size=row_count))
    test = check_linearity(fit, RowGroups(np.arange(row_count)))
    assert test.outcome == expected
    assert test.term == "x1²" or not curvature


@pytest.mark.parametrize(("curvature", "expected"), [(10, "rejected"), (0, "not rejected")])
def test_linearity_outcome_in_long_series(curvature, expected):
    t = np.linspace(-1, 1, 2000)
    error = lfilter([0.6], [1, -0.8], np.random.RandomState(0).normal(size=2000))
    fit = fit_columns(t, t + curvature * t**2 + error)
    assert check_linearity(fit, find_row_groups(fit)).outcome == expected


def test_linearity_of_one_dummy_cannot_be_tested():
    x = np.arange(ROW_COUNT) % 2
    test = check_linearity(fit_columns(x, x + make_data()[1]), INDEPENDENT)
    assert test.outcome == "cannot tell"
    assert np.isnan(test.p_value)
    assert test.term is None
