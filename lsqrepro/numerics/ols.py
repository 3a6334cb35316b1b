"""Ordinary least squares (§1.2, Eq. 1–4; notebook 02)."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from lsqrepro.errors import InputError
from lsqrepro.numerics.arrays import EPS, Array, add_constant, compute_column_norms, single_threaded
from lsqrepro.numerics.iterative_refinement import refine_inverse, refine_solution
from lsqrepro.numerics.qr import RFactor, compute_r_factor
from lsqrepro.numerics.validation import get_dtype_precision, validate_X_y

RTOL = 1e-9  # a fit is refined if a coefficient's relative error could exceed this
MAX_FULL_PRECISION_SIZE = 5_000  # up to this many values, every digit costs about a millisecond


@dataclass(frozen=True)
class OLSResults:
    """The result of `ols`. Attributes that statsmodels has too take its names.

    Attributes
    ----------
    params : ndarray of shape (n_features + 1,)
        The coefficients, with any intercept first.
    bse : ndarray of shape (n_features + 1,)
        Their classical standard errors; NaN with no residual degrees of freedom.
    rmse : float
        The paper's "standard error" (Eq. 4), whose divisor is n.
    fittedvalues, resid : ndarray of shape (n_samples,)
    """

    params: Array
    bse: Array
    rmse: float
    fittedvalues: Array = field(repr=False)
    resid: Array = field(repr=False)


@single_threaded
def ols(X: ArrayLike, y: ArrayLike, intercept: bool = True) -> OLSResults:
    """Fit a linear model by minimising the residual sum of squares.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features) or (n_samples,)
    y : array-like of shape (n_samples,)
    intercept : bool, default=True

    Returns
    -------
    OLSResults

    Raises
    ------
    InputError
        If a value is not finite, or the rows do not determine every coefficient.
    """
    features, target, factor = _validate_and_factorise(X, y, bool(intercept))
    rtol = _select_rtol(features)
    params, cov_root, residual_norm = _solve_least_squares(features, target, factor, rtol)
    design = add_constant(features) if intercept else features
    if rtol == EPS or not factor.is_well_conditioned(include_y=False):
        cov_root = refine_inverse(design, cov_root)
    df_resid = len(target) - len(params)
    noise_std = residual_norm / np.sqrt(df_resid) if df_resid else np.nan
    fitted = design @ params
    return OLSResults(
        params,
        bse=noise_std * compute_column_norms(cov_root.T),
        rmse=float(residual_norm / np.sqrt(len(target))),
        fittedvalues=fitted,
        resid=target - fitted,
    )


@single_threaded
def fit_coefficients(X: ArrayLike, y: ArrayLike) -> Array:
    """Compute ``ols(X, y).params``, without the cost of the standard errors."""
    features, target, factor = _validate_and_factorise(X, y, intercept=True)
    return _solve_least_squares(features, target, factor, _select_rtol(features))[0]


def fit_cluster_coefficients(X: Array, y: Array, mask: Array, pooled: Array) -> Array:
    """Fit the rows in `mask` by least squares.

    If they are rank deficient, return the solution whose predictions on all of `X` are nearest to
    those of `pooled`. Dropping columns instead would make it depend on their order.
    """
    (rows,) = mask.nonzero()
    cluster_X = X.T.take(rows, axis=1).T if X.flags.f_contiguous else X[rows]
    cluster_y = y.take(rows)
    factor = compute_r_factor(cluster_X, cluster_y)
    independent = factor.find_independent_features()
    dependent = [j for j in range(X.shape[1]) if j not in independent]
    if not dependent:
        return _solve_least_squares(cluster_X, cluster_y, factor, RTOL)[0]

    def regress_on_independent(target: Array) -> Array:
        basis = cluster_X[:, independent]
        solution = _solve_least_squares(basis, target, compute_r_factor(basis, target), RTOL)[0]
        params = np.zeros(len(pooled))
        params[[0, *(j + 1 for j in independent)]] = solution
        return params

    # Adding a column of `null_space` to the coefficients changes no prediction in the cluster.
    identity = np.eye(len(pooled))
    null_space = np.transpose(
        [identity[j + 1] - regress_on_independent(cluster_X[:, j]) for j in dependent]
    )
    params = regress_on_independent(cluster_y)
    design = add_constant(X)
    directions = design @ null_space
    norms = compute_column_norms(directions)
    step_sizes = np.linalg.lstsq(directions / norms, design @ (pooled - params))[0] / norms
    return params + null_space @ step_sizes


def _select_rtol(X: Array) -> float:
    return EPS if X.size + len(X) <= MAX_FULL_PRECISION_SIZE else RTOL


def _validate_and_factorise(
    X: ArrayLike, y: ArrayLike, intercept: bool
) -> tuple[Array, Array, RFactor]:
    """Return X, y and their R factor, if the rows determine every coefficient."""
    features, target = validate_X_y(X, y)
    n, p = features.shape
    if n < p + intercept:
        raise InputError(f"{n} rows cannot determine {p + intercept} coefficients. Add rows.")
    factor = compute_r_factor(features, target, intercept)
    independent = factor.find_independent_features(get_dtype_precision(np.asarray(X).dtype))
    if dependent := set(range(p)) - set(independent):
        raise InputError(
            f"Column {min(dependent)} of X (counting from 0) is constant or collinear with those "
            "before it, so its coefficient is not determined. Remove it."
        )
    return features, target, factor


def _solve_least_squares(
    X: Array, y: Array, factor: RFactor, rtol: float
) -> tuple[Array, Array, float]:
    """Solve Rβ = Qᵀy. Return β, a matrix W with WWᵀ = (XᵀX)⁻¹, and the residual norm."""
    x_origin, y_origin = factor.origin[:-1], factor.origin[-1]
    centred_root = factor.inverse[:-1, :-1]
    centred_params = centred_root @ factor.R[:-1, -1]
    residual_norm = abs(factor.R[-1, -1])

    # Moving the origin back to zero changes the intercept only.
    params, cov_root = centred_params.copy(), centred_root.copy()
    params[0] += y_origin - x_origin @ centred_params
    cov_root[0] -= x_origin @ centred_root

    if not all(_bound_rounding_error(factor, centred_params, cov_root) < rtol * np.abs(params)):
        design = add_constant(X) if factor.intercept else X
        params, residuals = refine_solution(design, y, x_origin, params, rtol)
        residual_norm = np.linalg.norm(residuals)
    return params, cov_root, float(residual_norm)


def _bound_rounding_error(factor: RFactor, centred_params: Array, cov_root: Array) -> Array:
    """Bound the rounding error of each coefficient, to first order.

    The solution satisfies the normal equations XᵀX β = Xᵀy on centred columns. Each entry of XᵀX
    or Xᵀy is a dot product of two columns, whose error is up to EPS times their norms.
    """
    x_norms, y_norm = factor.column_norms[:-1], factor.column_norms[-1]
    magnitudes = np.abs(centred_params)
    equation_errors = EPS * x_norms * (x_norms @ magnitudes + y_norm)
    # (XᵀX)⁻¹ maps those errors to errors in β. In the worst case, all their signs agree.
    bound = np.abs(cov_root @ factor.inverse[:-1, :-1].T) @ equation_errors
    # The intercept is ȳ − x̄·β, and each of those terms is rounded too.
    bound[0] += EPS * (abs(factor.origin[-1]) + np.abs(factor.origin[:-1]) @ magnitudes)
    return bound
