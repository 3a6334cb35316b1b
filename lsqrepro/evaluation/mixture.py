"""Test for a mixture of regressions, and diagnose a table's structure (notebook 11).

In a mixture, each row follows one of several models, and the features do not determine which.
Whatever the features do determine, even a step, is nonlinearity.
"""

from dataclasses import dataclass

import numpy as np
lazy from diptest import diptest

from lsqrepro.evaluation.baselines import fit_clusterwise_regression
from lsqrepro.evaluation.dependence import find_row_groups
from lsqrepro.evaluation.diagnostics import LinearityTest, check_linearity
from lsqrepro.evaluation.null_models import ROWS_PER_COEFFICIENT, NullModel
from lsqrepro.model import PooledResults
from lsqrepro.numerics.arrays import Array, single_threaded

SIGNIFICANCE_LEVEL = 0.05
NULL_TABLE_COUNT = 19  # the fewest for which a Monte Carlo p-value can reach 0.05
_MAX_RELATIVE_RATIO = 0.95  # of the null mean; a smaller deficit can be the null model's misfit
_MAX_TIED_SHARE = 0.1  # of the rows, on one value of the target
_MIN_ROWS = 40
_MIN_ROWS_FOR_POWER = 300  # against two equal components that are 4 standard deviations apart
_MAX_CLUSTERWISE_ROWS = 1000
_WINSORIZING_QUANTILES = (0.025, 0.975)  # so that a few outliers cannot form a component


@dataclass(frozen=True)
class MixtureTest:
    """Test of the null hypothesis that all rows follow one regression function.

    Attributes
    ----------
    outcome : {"rejected", "not rejected", "cannot tell", "not testable"}
    reason : str, default=""
        Why the outcome is "cannot tell" or "not testable".
    dip_p_value : float, default=nan
        Of Hartigan's dip test on the residuals of the nonlinear null model.
    rmse_ratio : float, default=nan
        RMSE of a two-component clusterwise regression on those residuals, over their standard
        deviation.
    null_ratios : tuple of float, default=(nan,)
        The same ratio on each null table.
    """

    outcome: str
    reason: str = ""
    dip_p_value: float = np.nan
    rmse_ratio: float = np.nan
    null_ratios: tuple[float, ...] = (np.nan,)


@dataclass(frozen=True)
class Diagnosis:
    """The tests of linearity and of a single regression function, on one table.

    Attributes
    ----------
    linearity : LinearityTest
    mixture : MixtureTest
    """

    linearity: LinearityTest
    mixture: MixtureTest

    @property
    def kind(self) -> str:
        """Return "mixture", "nonlinear", "linear" or "cannot tell"."""
        if self.mixture.outcome == "rejected":
            return "mixture"
        if self.linearity.outcome == "rejected":
            return "nonlinear"
        has_power = self.linearity.outcome == self.mixture.outcome == "not rejected"
        return "linear" if has_power else "cannot tell"


def diagnose_structure(fit: PooledResults, null_model: NullModel | None = None) -> Diagnosis:
    """Diagnose a table as linear, nonlinear or a mixture of regressions.

    Parameters
    ----------
    fit : PooledResults
    null_model : NullModel, default=None
        The nonlinear null model of `fit`. By default it is fitted here.

    Returns
    -------
    Diagnosis
    """
    null_model = null_model or NullModel(fit, find_row_groups(fit), nonlinear=True)
    return Diagnosis(check_linearity(fit, null_model.row_groups), check_mixture(fit, null_model))


@single_threaded
def check_mixture(fit: PooledResults, null_model: NullModel) -> MixtureTest:
    """Test for latent classes with the dip test and with clusterwise regression.

    The null hypothesis is rejected if the dip test rejects unimodality at 5%, or if `rmse_ratio`
    is below that of all 19 null tables and 5% below their mean.

    Parameters
    ----------
    fit : PooledResults
    null_model : NullModel
        The nonlinear null model of `fit`.

    Returns
    -------
    MixtureTest
    """
    levels, level_counts = np.unique(fit.y, return_counts=True)
    if (tied_share := level_counts.max() / fit.rows) > _MAX_TIED_SHARE:
        return MixtureTest("not testable", f"{tied_share:.0%} of the rows share one value of y")

    residuals = null_model.residuals
    group_labels = null_model.row_groups.group_labels
    row_count = _compute_effective_sample_size(residuals, group_labels)
    reason = f"the effective sample size is only {row_count}"
    if row_count < max(_MIN_ROWS, ROWS_PER_COEFFICIENT * len(fit.pooled)):
        return MixtureTest("not testable", f"{reason}, for {len(fit.pooled)} coefficients")

    # Both tests assume independent rows, so they see only the effective number. The groups are
    # numbered by value, so the order of independent rows does not affect the sample.
    random = np.random.RandomState(fit.settings.seed)
    indices = group_labels.argsort(kind="stable")[random.permutation(fit.rows)[:row_count]]
    # Jitter of one rounding step removes the modes that a rounded target would create.
    jitter = np.median(np.diff(levels)) * random.uniform(-0.5, 0.5, row_count)
    dip_p_value = float(diptest(residuals[indices] + jitter)[1])

    def compute_rmse_ratio(errors: Array) -> float:
        rows = np.column_stack([fit.X, errors])[indices]
        rows[:, -1] = rows[:, -1].clip(*np.quantile(rows[:, -1], _WINSORIZING_QUANTILES))
        return fit_clusterwise_regression(rows[:_MAX_CLUSTERWISE_ROWS], 2, fit.settings.seed)[1]

    ratio = compute_rmse_ratio(residuals)
    null_errors = map(null_model.simulate_errors, range(NULL_TABLE_COUNT))
    null_ratios = tuple(map(compute_rmse_ratio, null_errors))
    critical_ratio = min(*null_ratios, _MAX_RELATIVE_RATIO * float(np.mean(null_ratios)))
    if dip_p_value <= SIGNIFICANCE_LEVEL or ratio < critical_ratio:
        return MixtureTest("rejected", "", dip_p_value, ratio, null_ratios)
    if row_count < _MIN_ROWS_FOR_POWER:
        return MixtureTest("cannot tell", reason, dip_p_value, ratio, null_ratios)
    return MixtureTest("not rejected", "", dip_p_value, ratio, null_ratios)


def _compute_effective_sample_size(residuals: Array, group_labels: Array) -> int:
    """Divide the number of rows by Kish's design effect of the groups."""
    design_effect = np.sum(np.bincount(group_labels, residuals) ** 2) / np.sum(residuals**2)
    return round(len(residuals) / max(design_effect, 1))
