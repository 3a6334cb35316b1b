import numpy as np
import pytest
from scipy import stats

from benchmarks import simulations
from lsqrepro.evaluation.dependence import RowGroups, group_duplicate_rows
from lsqrepro.evaluation.diagnostics import check_linearity
from lsqrepro.evaluation.null_models import NullModel, make_unimodal, permute_residuals
from lsqrepro.model import fit_pooled


@pytest.mark.parametrize("nonlinear", [False, True])
def test_null_table_is_nonlinear_only_if_null_model_is(nonlinear):
    fit = fit_pooled(simulations.simulate_table(simulations.make_wave, seed=0))
    row_groups = group_duplicate_rows(fit)
    null_fit = fit_pooled(NullModel(fit, row_groups, nonlinear).simulate_table(seed=1))
    assert np.array_equal(null_fit.X, fit.X)
    assert null_fit.pooled_error == pytest.approx(fit.pooled_error, rel=0.2)
    assert (check_linearity(null_fit, row_groups).outcome == "rejected") == nonlinear


def test_nonlinear_null_table_has_observed_residual_variance():
    fit = fit_pooled(simulations.simulate_table(simulations.make_wave, 0, 300, 6))
    null_model = NullModel(fit, group_duplicate_rows(fit), nonlinear=True)
    null_rmse = [fit_pooled(null_model.simulate_table(seed)).pooled_error for seed in range(20)]
    assert np.mean(null_rmse) == pytest.approx(fit.pooled_error, rel=0.04)


def test_permute_residuals_preserves_variance_and_group_effects():
    random = np.random.RandomState(0)
    labels = np.repeat(np.arange(330), [1] * 300 + [50] * 30)
    residuals = random.normal(size=330)[labels] + random.normal(0, 2, len(labels))
    row_groups = RowGroups(labels, "day")
    permuted = np.array([permute_residuals(residuals, row_groups, seed) for seed in range(20)])
    group_means = permuted[0, 300:].reshape(30, 50).mean(axis=1)
    assert permuted.std() == pytest.approx(residuals.std(), rel=0.1)
    assert abs(np.corrcoef(residuals, permuted[0])[0, 1]) < 0.2
    assert group_means.std() > 0.6  # independent rows would give 0.3


def test_permute_residuals_preserves_autocorrelation():
    random_walk = np.random.RandomState(0).normal(size=500).cumsum()
    row_groups = RowGroups(np.arange(500) // 50, by_order=True)
    permuted = permute_residuals(random_walk, row_groups, seed=1)
    assert np.corrcoef(permuted[:-1], permuted[1:])[0, 1] > 0.9
    assert np.corrcoef(random_walk, permuted)[0, 1] < 0.9


def test_make_unimodal_fills_antimode():
    random = np.random.RandomState(0)
    bimodal = random.normal(size=1000) + random.choice([-5, 5], 1000)
    assert np.mean(abs(bimodal) < 2) < 0.01
    assert np.mean(abs(make_unimodal(bimodal)) < 2) > 0.1


def test_make_unimodal_preserves_variance_and_skewness():
    skewed = np.random.RandomState(0).exponential(size=1000)
    assert make_unimodal(skewed).var() == pytest.approx(skewed.var())
    assert stats.skew(make_unimodal(skewed)) == pytest.approx(stats.skew(skewed), rel=0.1)
