"""ClusterPlanes: k-means on the features, and a shrunken linear model in each cluster."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state, check_scalar

from lsqrepro.estimators.base import N_FOLDS, PiecewiseLinearRegressor, sort_and_group_rows
from lsqrepro.numerics.arrays import Array, add_constant
from lsqrepro.numerics.kmeans import assign_clusters, kmeans

CANDIDATE_CLUSTER_COUNTS = (1, 2, 3, 4, 6, 8, 16, 32)
RIDGE_ALPHAS = np.array([1e-6, 0.1, 1, 10])  # shrinkage towards the pooled OLS fit
MAX_SELECTION_ROWS = 10_000  # for k-means and model selection


class ClusterPlanes(PiecewiseLinearRegressor):
    """k-means on the standardised features, with a linear model in each cluster.

    Each cluster's model is shrunk towards the pooled OLS fit by a cross-validated ridge penalty.

    Parameters
    ----------
    k : int or None, default=None
        Number of clusters. None selects the smallest, up to 32, whose cross-validated error is
        within two standard errors of the best. With 1, the model is OLS on the inliers.
    random_state : int, RandomState or None, default=1
        Seeds k-means and the cross-validation folds.

    Attributes
    ----------
    k_ : int
        Number of clusters.
    planes_ : DataFrame of shape (k_, n_features + 1)
        Each cluster's intercept and slopes, in the data's units.
    centres_ : DataFrame of shape (k_, n_features)
        Cluster centres, in the data's units.
    labels_ : ndarray of shape (n_samples,)
        Cluster index of each training row, from 0.
    low_, high_ : ndarray of shape (n_features,)
        Each feature's range without gross outliers. Beyond it, the pooled slopes apply.
    """

    def __init__(self, k: int | None = None, random_state: Any = 1) -> None:
        self.k = k
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Cluster the rows, select k and the penalty, and fit the linear models.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups : array-like of shape (n_samples,), default=None
            Rows that share a label stay in one validation fold, as duplicate rows always do.

        Returns
        -------
        self
        """
        X, y = self._validate_training_data(X, y)
        rng = check_random_state(self.random_state)
        sorted_X, y, group_labels = sort_and_group_rows(X, y, groups, rng)
        inlier_mask = self._fit_scaler(sorted_X)
        Z = self._clip_and_scale(sorted_X)
        self._y_mean = y.mean()
        y = y - self._y_mean

        sample = rng.permutation(len(y))[:MAX_SELECTION_ROWS]
        candidates = self._compute_candidate_centres(Z[sample], rng.randint(2**31 - 1))
        sample = sample[inlier_mask[sample]]
        self._centres, alpha_index = select_model(
            candidates, Z[sample], y[sample], group_labels[sample]
        )

        Z, y = Z[inlier_mask], y[inlier_mask]
        self._pooled_coef = fit_minimum_norm_ols(Z, y)
        residuals = y - add_constant(Z) @ self._pooled_coef
        labels = assign_clusters(Z, self._centres)
        self._corrections = fit_corrections(Z, residuals, labels, self._centres)[alpha_index]

        self.k_ = len(self._centres)
        self.labels_ = assign_clusters(self._clip_and_scale(X), self._centres)
        self._set_tables()
        self._is_fitted = True
        return self

    def apply(self, X: Any) -> Array:
        """Assign each row to its nearest cluster.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
            Cluster indices, from 0.
        """
        Z = self._clip_and_scale(self._validate_features(X))
        return assign_clusters(Z, self._centres)

    def predict(self, X: Any) -> Array:
        """Predict y with the linear model of each row's cluster.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        X = self._validate_features(X)
        Z = self._clip_and_scale(X)
        pooled = add_constant(self._scale_features(X)) @ self._pooled_coef
        local = np.vecdot(self._corrections[assign_clusters(Z, self._centres)], add_constant(Z))
        return self._y_mean + (pooled + local)

    def _compute_candidate_centres(self, Z: Array, seed: int) -> list[Array]:
        """Run k-means for each candidate number of clusters."""
        if self.k is None:
            max_k = max(len(np.unique(Z, axis=0)) // 2, 1)
            cluster_counts = [k for k in CANDIDATE_CLUSTER_COUNTS if k <= max_k]
        else:
            cluster_counts = [check_scalar(self.k, "k", Integral, min_val=1)]
        return [
            kmeans(Z, k, seed, hartigan=False).centres if k > 1 else np.zeros_like(Z[:1])
            for k in cluster_counts
        ]

    def _set_tables(self) -> None:
        """Convert the coefficients and the centres to the data's names and units."""
        coefficients = self._pooled_coef + self._corrections
        slopes = coefficients[:, 1:] / self.scale_
        intercepts = self._y_mean + coefficients[:, 0] - slopes @ self.mean_
        names = getattr(self, "feature_names_in_", [f"x{j + 1}" for j in range(len(self.mean_))])
        index = pd.RangeIndex(self.k_, name="cluster")
        self.planes_ = pd.DataFrame(
            np.column_stack([intercepts, slopes]), index, ["intercept", *names]
        )
        self.centres_ = pd.DataFrame(
            self.mean_ + self._centres * np.nan_to_num(self.scale_), index, names
        )


def fit_minimum_norm_ols(Z: Array, y: Array) -> Array:
    """Fit OLS with an intercept. Unlike `ols`, accept constant and collinear columns."""
    return np.linalg.lstsq(add_constant(Z), y, rcond=1e-9)[0]


def fit_corrections(Z: Array, residuals: Array, labels: Array, centres: Array) -> Array:
    """Fit a ridge model to each cluster's residuals, as an array (alpha, cluster, coefficient)."""
    n_coefficients = Z.shape[1] + 1
    corrections = np.zeros((len(RIDGE_ALPHAS), len(centres), n_coefficients))
    if len(centres) == 1:  # the pooled fit is already this cluster's OLS fit
        return corrections
    penalties = RIDGE_ALPHAS[:, None, None] * np.eye(n_coefficients)
    for cluster, centre in enumerate(centres):
        member_mask = labels == cluster
        design = add_constant(Z[member_mask] - centre)
        moments = design.T @ residuals[member_mask]
        corrections[:, cluster] = np.linalg.solve(design.T @ design + penalties, moments)
        corrections[:, cluster, 0] -= corrections[:, cluster, 1:] @ centre
    return corrections


def compute_validation_losses(
    candidates: list[Array], Z: Array, y: Array, group_labels: Array
) -> Array:
    """Cross-validate the squared errors, as an array (candidate, alpha, row)."""
    candidate_labels = [assign_clusters(Z, centres) for centres in candidates]
    losses = np.zeros((len(candidates), len(RIDGE_ALPHAS), len(y)))
    for fold in range(N_FOLDS):
        validation_mask = group_labels % N_FOLDS == fold
        train_mask = ~validation_mask
        if not train_mask.any():
            continue
        Z_train = Z[train_mask]
        residuals = y - add_constant(Z) @ fit_minimum_norm_ols(Z_train, y[train_mask])
        design = add_constant(Z[validation_mask].clip(Z_train.min(axis=0), Z_train.max(axis=0)))
        for centres, labels, loss in zip(candidates, candidate_labels, losses):
            corrections = fit_corrections(
                Z_train, residuals[train_mask], labels[train_mask], centres
            )
            predictions = np.vecdot(corrections[:, labels[validation_mask]], design)
            loss[:, validation_mask] = (residuals[validation_mask] - predictions) ** 2
    return losses


def select_model(
    candidates: list[Array], Z: Array, y: Array, group_labels: Array
) -> tuple[Array, int]:
    """Select the first centres within two standard errors of the best, and their alpha's index."""
    losses = compute_validation_losses(candidates, Z, y, group_labels)
    alpha_indices = losses.sum(axis=2).argmin(axis=1)
    group_indices = pd.factorize(group_labels)[0]
    group_losses = np.array(
        [np.bincount(group_indices, loss[index]) for loss, index in zip(losses, alpha_indices)]
    )
    excess_losses = group_losses - min(group_losses, key=np.sum)
    standard_errors = excess_losses.std(axis=1) * np.sqrt(excess_losses.shape[1])
    atol = 1e-20 * np.sum(y**2)  # where y is exactly linear, the losses are rounding errors
    selected = np.argmax(excess_losses.sum(axis=1) <= 2 * standard_errors + atol)
    return candidates[selected], alpha_indices[selected]
