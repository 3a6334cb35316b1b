"""Inference on the pooled OLS fit, and the check of every fit against statsmodels."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
lazy from scipy import stats
lazy from statsmodels.regression.linear_model import OLS

from lsqrepro.evaluation.dependence import RowGroups
from lsqrepro.model import ClassifierResults, PooledResults
from lsqrepro.numerics.arrays import EPS, Array, add_constant, single_threaded
from lsqrepro.numerics.qr import compute_r_factor
from lsqrepro.paper import compute_rmse, predict_linear

# Linearity is "not rejected" only if no term can explain this share of the residual variance.
_MAX_UNDETECTED_SHARE = 0.25
_LEVERAGE_TOLERANCE = 1e-9
_SIGNIFICANCE_LEVEL = 0.01


@dataclass(frozen=True)
class LinearityTest:
    """The result of `check_linearity`.

    Attributes
    ----------
    outcome : {"rejected", "not rejected", "cannot tell"}
    p_value : float
        With the Bonferroni correction. NaN if no term could be tested.
    term : str or None
        The most significant term, such as "x1²" or "ŷ³".
    terms : DataFrame
        Each term's `share` of the residual variance, `t` and uncorrected `p-value`, the most
        significant first.
    """

    outcome: str
    p_value: float
    term: str | None
    terms: pd.DataFrame = field(repr=False, compare=False)


@single_threaded
def compute_robust_coefficients(fit: PooledResults, row_groups: RowGroups) -> pd.DataFrame:
    """Compute the pooled coefficients' standard errors and 95% confidence intervals.

    They are cluster-robust (CRV3) on `row_groups`, which is HC3 if each row is a group.

    Parameters
    ----------
    fit : PooledResults
    row_groups : RowGroups

    Returns
    -------
    DataFrame of shape (n_features + 1, 7)
        Intercept first. The columns are `coefficient`, `standard error`, `2.5%` and `97.5%`, and
        the classical figures: `usual standard error`, `usual 2.5%` and `usual 97.5%`.
    """
    labels, sizes = row_groups.group_labels, np.bincount(row_groups.group_labels)
    Q, R, residuals = _factorize_design(fit)
    inverse = np.linalg.inv(R)
    inverse[0] -= fit.X.mean(axis=0) @ inverse[1:]  # undo the centring
    weights = Q @ inverse.T  # the coefficients are y @ weights
    df_resid = fit.rows - len(R)
    noise_variance = residuals @ residuals / df_resid
    classical = np.sqrt(noise_variance * np.sum(inverse**2, axis=1))

    inflated = _inflate_by_leverage(weights, Q, labels)
    variances = _compute_jackknife_variance(
        _sum_by_group(inflated * residuals[:, None], labels), fit.rows
    )
    # At a leverage of 1, the residual is 0 whatever the noise. Only those weights were inflated
    # by 1 / tolerance. Give them the pooled variance, perfectly correlated within the group.
    variances += noise_variance * (sizes[labels] @ (_LEVERAGE_TOLERANCE * inflated) ** 2)
    # Satterthwaite's degrees of freedom: few, if few groups carry most of the weight.
    group_weights = _sum_by_group(weights**2, labels)
    effective_count = 1 / np.sum((group_weights / group_weights.sum(axis=0)) ** 2, axis=0)
    robust_df = np.minimum(effective_count, _get_df(row_groups, len(R)))

    is_rounding_noise = np.abs(fit.pooled) < 1e-10 * classical
    table = pd.DataFrame({"coefficient": np.where(is_rounding_noise, 0, fit.pooled)})
    for prefix, errors, df in [
        ("", np.sqrt(variances), robust_df),
        ("usual ", classical, df_resid),
    ]:
        table[f"{prefix}standard error"] = errors
        table[f"{prefix}2.5%"] = table.coefficient + stats.t.ppf(0.025, df) * errors
        table[f"{prefix}97.5%"] = table.coefficient + stats.t.ppf(0.975, df) * errors
    return table


@single_threaded
def check_linearity(fit: PooledResults, row_groups: RowGroups) -> LinearityTest:
    """Test the null hypothesis that the mean of y is linear in the features, at the 1% level.

    The square and the cube of each feature's rank, and of the fitted value's, are added one at a
    time, and tested with the robust standard error of `compute_robust_coefficients`.

    Parameters
    ----------
    fit : PooledResults
    row_groups : RowGroups

    Returns
    -------
    LinearityTest
        The outcome is "cannot tell" if no term can be tested, or if some term's 95% confidence
        interval allows it to explain a quarter of the residual variance.
    """
    labels = row_groups.group_labels
    Q, _, residuals = _factorize_design(fit)
    columns = {f"x{j}": column for j, column in enumerate(fit.X.T, start=1)}
    if len(columns) > 1:  # rounding keeps equal fitted values tied
        columns["ŷ"] = np.round((fit.y - fit.y.mean() - residuals) / fit.y.std(), 9)
    ranks = (2 * stats.rankdata([*columns.values()], axis=1).T - 1) / fit.rows - 1
    names = pd.Index([symbol + power for power in "²³" for symbol in columns], name="term")
    terms = np.hstack([ranks**2, ranks**2 * ranks])
    terms -= Q @ (Q.T @ terms)  # by the Frisch–Waugh theorem, only this part matters
    testable = terms.std(axis=0) > 1e-8  # a dummy's square is collinear with the dummy
    # With unit norms, a squared coefficient is the term's share of the residual variance.
    terms = terms[:, testable] / np.linalg.norm(terms, axis=0)[testable]
    residuals /= np.linalg.norm(residuals)
    coefficients = residuals @ terms

    inflated = _inflate_by_leverage(terms, Q, labels)
    scores = _sum_by_group(inflated * (residuals[:, None] - coefficients * terms), labels)
    remaining = 1 - _sum_by_group(inflated * terms, labels)  # 0 if one group determines the term
    shifts = np.where(remaining > _LEVERAGE_TOLERANCE, scores / np.maximum(remaining, EPS), np.inf)
    errors = np.maximum(np.sqrt(_compute_jackknife_variance(shifts, fit.rows)), 1e-6)
    t_distribution = stats.t(_get_df(row_groups, Q.shape[1] + 1))
    table = pd.DataFrame({"share": coefficients**2, "t": coefficients / errors}, names[testable])
    table["p-value"] = 2 * t_distribution.sf(table.t.abs())
    table = table.sort_values("t", key=lambda t: -t.abs().round(6), kind="stable")

    p_value = float(np.minimum(table["p-value"].min() * len(table), 1))
    max_shares = (np.abs(coefficients) + t_distribution.ppf(0.975) * errors) ** 2
    outcome = get_outcome(p_value, has_power=all(max_shares < _MAX_UNDETECTED_SHARE))
    return LinearityTest(outcome, p_value, next(iter(table.index), None), table)


def get_outcome(p_value: float, has_power: bool) -> str:
    """Return a test's outcome at the 1% level.

    Parameters
    ----------
    p_value : float
        NaN if the test could not be run.
    has_power : bool
        Whether the test would have detected a departure that matters.

    Returns
    -------
    {"rejected", "not rejected", "cannot tell"}
    """
    if p_value < _SIGNIFICANCE_LEVEL:
        return "rejected"
    return "not rejected" if has_power and not np.isnan(p_value) else "cannot tell"


def _factorize_design(fit: PooledResults) -> tuple[Array, Array, Array]:
    """Return Q and R of [1, X], centred to keep large offsets out of them, and the residuals."""
    Q, R = np.linalg.qr(add_constant(fit.X - fit.X.mean(axis=0)))
    centred = fit.y - fit.y.mean()
    return Q, R, centred - Q @ (centred @ Q)


def _inflate_by_leverage(columns: Array, Q: Array, labels: Array) -> Array:
    """Multiply each group's rows of `columns` by the inverse of its block of I − QQᵀ.

    That gives the effect of deleting each group with no refit. statsmodels' CRV3 takes seconds
    on thousands of groups, and fails if one group alone determines a coefficient.
    """
    inflated = columns / np.maximum(1 - np.vecdot(Q, Q), _LEVERAGE_TOLERANCE)[:, None]
    order = labels.argsort(kind="stable")
    sizes = np.bincount(labels)[labels[order]]
    for size in np.unique(sizes[sizes > 1]):
        rows = order[sizes == size].reshape(-1, size)
        U, roots, _ = np.linalg.svd(Q[rows], full_matrices=False)
        gains = 1 / np.maximum(1 - roots**2, _LEVERAGE_TOLERANCE) - 1
        inflated[rows] = columns[rows] + U @ (gains[..., None] * (U.mT @ columns[rows]))
    return inflated


def _sum_by_group(columns: Array, labels: Array) -> Array:
    return pd.DataFrame(columns, copy=False).groupby(labels).sum().to_numpy()


def _compute_jackknife_variance(shifts: Array, row_count: int) -> Array:
    """Sum the squared effects of deleting each group, with CRV3's factor; HC3 has none."""
    return np.sum(shifts**2, axis=0) * (1 - 1 / len(shifts) if len(shifts) < row_count else 1)


def _get_df(row_groups: RowGroups, coefficient_count: int) -> int:
    """Return the conventional degrees of freedom of a robust t statistic."""
    return max(row_groups.group_count - (1 if row_groups else coefficient_count), 1)


def compare_with_statsmodels(fit: PooledResults) -> pd.DataFrame:
    """Refit the pooled model, and any cluster's, with statsmodels.

    Parameters
    ----------
    fit : PooledResults or ClassifierResults

    Returns
    -------
    DataFrame
        For each model, its number of rows and both RMSEs.

    Raises
    ------
    AssertionError
        If the fitted values differ by more than rounding error.
    """
    report = {"pooled": _compare_fitted_values(fit.X, fit.y, fit.pooled, fit)}
    if isinstance(fit, ClassifierResults):
        for m, coefficients in enumerate(fit.cluster_planes):
            name, X, y = f"cluster {m + 1}", fit.X[fit.labels == m], fit.y[fit.labels == m]
            if m in fit.starved:
                rmse = compute_rmse(y, predict_linear(X, coefficients))
                report[name] = [len(y), rmse, np.nan, "too small: takes the pooled plane"]
            else:
                report[name] = _compare_fitted_values(X, y, coefficients, fit)
    columns = ["rows", "our RMSE", "statsmodels' RMSE", "fitted values"]
    return pd.DataFrame.from_dict(report, orient="index", columns=columns)


def _compare_fitted_values(
    X: Array, y: Array, coefficients: Array, fit: PooledResults
) -> list[object]:
    """Return one row of the report, or raise AssertionError."""
    # On independent, standardised columns, neither statsmodels' rounding nor its choice among
    # the solutions of a rank-deficient problem can stop a run.
    independent = X[:, compute_r_factor(X, y).find_independent_features()]
    centred = independent - independent.mean(axis=0)
    reference = OLS(y - y.mean(), add_constant(centred / centred.std(axis=0))).fit()
    fitted = predict_linear(X, coefficients)
    max_difference = np.abs(fitted - y.mean() - reference.fittedvalues).max()
    max_magnitude = predict_linear(np.abs(X), np.abs(coefficients)).max()
    rounding_error = 100 * EPS * (max_magnitude + reference.condition_number * fit.y.std())
    if not max_difference <= 1e-7 * fit.pooled_error + rounding_error:
        raise AssertionError(f"Our fitted values are up to {max_difference:.3g} off statsmodels'.")
    return [
        len(y),
        compute_rmse(y, fitted),
        compute_rmse(y - y.mean(), reference.fittedvalues),
        "agree",
    ]
