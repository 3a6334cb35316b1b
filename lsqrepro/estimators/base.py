"""Input validation and feature scaling that the regressors share."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import RandomState
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from lsqrepro.errors import InputError
from lsqrepro.numerics.arrays import EPS, Array

N_FOLDS = 4  # of the internal cross-validation
_MIN_ROWS = 10  # for detecting outliers; fewer rows have wide gaps by chance


class BaseRegressor(RegressorMixin, BaseEstimator):
    """A regressor on dense numeric features. After a failed fit, it is unfitted."""

    _is_fitted = False

    def __sklearn_is_fitted__(self) -> bool:
        return self._is_fitted

    def _validate_training_data(self, X: Any, y: Any) -> tuple[Array, Array]:
        """Discard any earlier fit, and convert `X` and `y` to finite float arrays."""
        self._is_fitted = False
        if isinstance(X, pd.DataFrame):
            for name in X.infer_objects().select_dtypes(exclude=["number", "bool"]):
                raise InputError(
                    f"Column {name!r} of X is not numeric. Drop it, or encode it with "
                    "OneHotEncoder in a Pipeline, as docs/repair.md shows."
                )
        X, y = validate_data(self, X, y, dtype=float, ensure_min_samples=2)
        # validate_data accepts None in y. This conversion makes it NaN, and rejects it.
        return X, check_array(y, dtype=float, ensure_2d=False, input_name="y")

    def _validate_features(self, X: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False)


class PiecewiseLinearRegressor(BaseRegressor):
    """A global linear model, plus local linear corrections on partitions of the features.

    The global model takes the standardised features, so it extrapolates linearly. The
    corrections take Z, the same features clipped to the inliers' range. Both are fitted to the
    inliers alone, since one gross outlier would dominate a least-squares fit.
    """

    def _fit_scaler(self, X: Array) -> Array:
        """Set each feature's range, mean and scale, and return the mask of inlier rows."""
        self.low_ = -compute_inlier_maximum(-X)
        self.high_ = compute_inlier_maximum(X)
        clipped = X.clip(self.low_, self.high_)
        self.mean_ = clipped.mean(axis=0)
        # An infinite scale maps a feature that varies by rounding error alone to 0.
        is_constant = np.ptp(clipped, axis=0) <= 4 * EPS * np.abs(clipped).max(axis=0)
        self.scale_ = np.where(is_constant, np.inf, clipped.std(axis=0))
        inlier_mask = np.all(clipped == X, axis=1)
        # In a short, wide table, most rows are extreme in some feature by chance.
        return inlier_mask if inlier_mask.mean() > 0.5 else np.full(len(X), True)

    def _scale_features(self, X: Array) -> Array:
        return (X - self.mean_) / self.scale_

    def _clip_and_scale(self, X: Array) -> Array:
        return self._scale_features(X.clip(self.low_, self.high_))


def compute_inlier_maximum(X: Array) -> Array:
    """Compute each feature's maximum without its gross outliers.

    These are the values in the top 1% that lie beyond a gap of twice the range of the others.
    Requiring a gap keeps most of a long tail, whose rows are not mistakes.
    """
    sorted_values = np.sort(X, axis=0)
    tail_count = max(len(X) // 100, 1)
    tail = sorted_values[-1 - tail_count :]
    ranges = tail[:-1] - sorted_values[tail_count]
    # If a feature is mostly constant, its few other values are all that determines its slope.
    lower_quartile, upper_quartile = sorted_values[[len(X) // 4, -1 - len(X) // 4]]
    is_testable = (upper_quartile > lower_quartile) & (len(X) >= _MIN_ROWS)
    is_gap = (np.diff(tail, axis=0) > 2 * ranges) & is_testable
    return np.where(is_gap, tail[:-1], tail[-1]).min(axis=0)


def sort_and_group_rows(
    X: Array, y: Array, groups: Any, rng: RandomState
) -> tuple[Array, Array, Array]:
    """Sort the rows, so that their order has no effect, and label their groups in random order.

    Duplicate rows share a label, as do the rows of one of `groups`.
    """
    order = np.lexsort([y, *X.T])
    differs_from_previous = np.diff(np.column_stack([X, y])[order], axis=0).any(axis=1)
    group_labels = np.append(0, differs_from_previous.cumsum())
    if groups is not None:
        groups = np.asarray(groups, dtype=object)
        if groups.shape != y.shape or pd.isna(groups).any():
            raise InputError(f"groups must hold one label for each of the {len(y)} rows.")
        group_labels = merge_groups(pd.factorize(groups[order])[0], group_labels)
    return X[order], y[order], rng.permutation(group_labels.max() + 1)[group_labels]


def merge_groups(group_labels: Array, duplicate_labels: Array) -> Array:
    """Merge the groups that share a duplicate row."""
    n_samples = len(group_labels)
    edges = (group_labels, n_samples + duplicate_labels)
    graph = csr_array((np.ones(n_samples), edges), shape=(2 * n_samples, 2 * n_samples))
    components = connected_components(graph, directed=False)[1]
    merged_labels = pd.factorize(components[group_labels])[0]
    # In a table of small integers, rows are equal by chance and would connect every group.
    return merged_labels if np.bincount(merged_labels).max() <= n_samples / 2 else group_labels
