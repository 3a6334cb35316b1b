"""Null models: tables with the observed features and no latent classes (notebook 11)."""

import numpy as np
from scipy.optimize import isotonic_regression

from lsqrepro import paper
from lsqrepro.estimators import BoostedPlanes, ClusterPlanes
from lsqrepro.evaluation.dependence import RowGroups
from lsqrepro.model import PooledResults
from lsqrepro.numerics.arrays import Array

ROWS_PER_COEFFICIENT = 10
_MAX_LOCAL_MODELS = 8
_MIN_RELATIVE_SCALE = 0.2  # of the mean absolute residual; keeps the divisor away from zero
_SCALE_QUANTILE = 0.98
_MODE_CANDIDATE_COUNT = 21


class NullModel:
    """One regression function plus unimodal noise, fitted to a table.

    The noise keeps its skewness, tails, heteroscedasticity and dependence. It is made unimodal
    because the modes of a mixture of parallel models would survive a permutation.

    Parameters
    ----------
    fit : PooledResults
    row_groups : RowGroups
        Rows whose errors are dependent.
    nonlinear : bool, default=False
        Use a flexible regression function in place of the pooled OLS fit.

    Attributes
    ----------
    mean : ndarray of shape (n_samples,)
        The regression function at each row.
    residuals : ndarray of shape (n_samples,)
        Of the observed target.
    scale : ndarray of shape (n_samples,)
        Expected absolute residual of each row.
    noise : ndarray of shape (n_samples,)
        Unimodal residuals, in units of `scale`.
    """

    def __init__(self, fit: PooledResults, row_groups: RowGroups, nonlinear: bool = False) -> None:
        self.X = fit.data.X
        self.row_groups = row_groups
        linear_part = paper.predict_linear(fit.X, fit.pooled)
        linear_residuals = fit.y - linear_part
        residuals = linear_residuals
        groups = row_groups.group_labels
        # Boosting underfits a strong nonlinearity, so a piecewise linear model precedes it.
        for model in [_make_piecewise_model(fit.X), BoostedPlanes()] if nonlinear else []:
            residuals = residuals - model.fit(fit.X, residuals, groups=groups).predict(fit.X)
        self.residuals = residuals
        # Both models shrink their fit. Unless the nonlinear part is rescaled to the variance that
        # it explains, null tables are less nonlinear than the data, and p-values are too small.
        nonlinear_part = linear_residuals - residuals
        explained_std = np.sqrt(max(linear_residuals.var() - residuals.var(), 0))
        self.mean = linear_part + explained_std * nonlinear_part / (nonlinear_part.std() or 1)
        # Winsorizing keeps a few outliers from passing for heteroscedasticity.
        magnitudes = np.abs(residuals).clip(max=np.quantile(np.abs(residuals), _SCALE_QUANTILE))
        scale_model = BoostedPlanes(max_rounds=100).fit(fit.X, magnitudes, groups=groups)
        min_scale = _MIN_RELATIVE_SCALE * np.abs(residuals).mean()
        self.scale = np.maximum(scale_model.predict(fit.X), min_scale)
        self.noise = make_unimodal(residuals / self.scale)

    def simulate_table(self, seed: int) -> Array:
        """Simulate a table from the null model.

        Parameters
        ----------
        seed : int

        Returns
        -------
        ndarray of shape (n_samples, n_features + 1)
            The observed features, then the simulated target.
        """
        return np.column_stack([self.X, self.mean + self.simulate_errors(seed)])

    def simulate_errors(self, seed: int) -> Array:
        """Simulate the errors of `simulate_table(seed)`."""
        return self.scale * permute_residuals(self.noise, self.row_groups, seed)


def _make_piecewise_model(X: Array) -> ClusterPlanes:
    """Create a piecewise linear model with as many pieces as the distinct rows of X support."""
    max_model_count = len(np.unique(X, axis=0)) // (ROWS_PER_COEFFICIENT * (X.shape[1] + 1))
    return ClusterPlanes(int(np.clip(max_model_count, 1, _MAX_LOCAL_MODELS)))


def permute_residuals(residuals: Array, row_groups: RowGroups, seed: int) -> Array:
    """Permute residuals in a way that preserves their dependence.

    Autocorrelated residuals are shifted circularly. Otherwise the group means are permuted
    among the groups, and the deviations from them among the rows.

    Parameters
    ----------
    residuals : ndarray of shape (n_samples,)
    row_groups : RowGroups
    seed : int

    Returns
    -------
    ndarray of shape (n_samples,)
    """
    random = np.random.RandomState(seed)
    if row_groups.by_order:
        return np.roll(residuals, random.randint(len(residuals)))
    labels = row_groups.group_labels
    group_sizes = np.bincount(labels)
    group_means = np.bincount(labels, residuals) / group_sizes
    # The variance of a mean depends on the group's size, so groups of similar size are paired.
    sources, targets = np.argsort(group_sizes * random.lognormal(0, 0.5, (2, len(group_sizes))))
    permuted_means = group_means[sources][targets.argsort()]
    return permuted_means[labels] + random.permutation(residuals - group_means[labels])


def make_unimodal(values: Array) -> Array:
    """Return a centred sample of equal variance, whose spacings fall to a mode and then rise."""
    order = values.argsort()
    spacings = np.diff(values[order])
    candidates = []
    for mode_index in np.linspace(1, len(spacings) - 1, _MODE_CANDIDATE_COUNT).astype(int):
        lower_spacings = isotonic_regression(spacings[:mode_index], increasing=False).x
        upper_spacings = isotonic_regression(spacings[mode_index:]).x
        candidates.append(values.min() + np.cumsum(np.r_[0, lower_spacings, upper_spacings]))
    nearest = min(candidates, key=lambda candidate: paper.compute_rmse(values[order], candidate))
    # Pooling the spacings moves values towards the mode, so the variance is restored.
    return (values.std() / nearest.std() * (nearest - nearest.mean()))[order.argsort()]
