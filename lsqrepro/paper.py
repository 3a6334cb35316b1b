"""The paper's classifier (§2.2): a function for each step, and one that calls them in order.

Notebook 04 derives them. A *plane* is a linear model, stored as its intercept and then its slopes.
The arguments that recur are described once, here:

X : ndarray of shape (n_samples, n_features)
    The features.
y : ndarray of shape (n_samples,)
    The target.
Z : ndarray of shape (n_samples, n_columns)
    The columns to cluster. In the paper, X and y side by side.
labels : ndarray of shape (n_samples,)
    The cluster of each sample, from 0 to k − 1.
E : ndarray of shape (k, k)
    Table 3. Entry [m, j] is the RMSE of cluster j's plane on cluster m.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lsqrepro.numerics.arrays import Array
from lsqrepro.numerics.kmeans import kmeans
from lsqrepro.numerics.ols import fit_cluster_coefficients, fit_coefficients

THRESHOLD = 0.1  # the paper's, in MW
RELATIVE_THRESHOLD = THRESHOLD / 4.557  # as a fraction of the pooled RMSE, for other units

type Weighting = str | Callable[[Array], Array]  # a reading of Eq. 6, or a function of E


@dataclass(frozen=True)
class Classifier:
    """The quantities that the paper reports."""

    pooled: Array  # Eq. 12
    labels: Array  # Table 2
    cluster_planes: Array  # Eq. 13
    cross_errors: Array  # Table 3
    weights: Array  # Table 4
    weighted: Array  # Eq. 14
    planes: Array  # Eq. 15: the pooled plane, then the weighted plane of each bundle
    errors: Array  # Table 5: the RMSE of each of those planes on each cluster
    threshold: float
    classes: list[str]  # Table 6: the class of each cluster


def fit_classifier(
    X: Array,
    y: Array,
    Z: Array,
    k: int = 4,
    seed: int = 1,
    threshold: float | None = THRESHOLD,
    weighting: Weighting = "computed",
    groups: int = 1,
    labels: Array | None = None,
) -> Classifier:
    """Run the six steps.

    Parameters
    ----------
    X, y, Z : ndarray
    k : int, default=4
        Number of clusters.
    seed : int, default=1
        Selects the initial centres.
    threshold : float or None, default=0.1
        RMSEs this close are a tie. None scales the paper's value to the pooled RMSE.
    weighting : str or callable, default="computed"
        See `compute_weights`.
    groups : int, default=1
        Number of weighted planes (§2.1).
    labels : ndarray, optional
        Clusters that were found in another way, in place of k-means on `Z`.

    Returns
    -------
    Classifier
    """
    pooled = fit_pooled_plane(X, y)  # step 1
    if labels is None:
        labels = find_clusters(Z, k, seed)  # step 2
    cluster_planes = fit_cluster_planes(X, y, labels, pooled)
    E = compute_cluster_rmse(X, y, labels, cluster_planes)  # step 3
    weights = compute_weights(E, weighting)
    weighted = average_planes(cluster_planes, weights)  # step 4
    bundles = partition_planes(E, groups)
    averages = [average_planes(cluster_planes[bundle], weights[bundle]) for bundle in bundles]
    planes = np.array([pooled, *averages])
    errors = compute_cluster_rmse(X, y, labels, planes)  # step 5
    if threshold is None:
        threshold = RELATIVE_THRESHOLD * pool_cluster_rmse(errors[:, 0], labels)
    classes = assign_classes(errors, threshold).tolist()  # step 6
    return Classifier(
        pooled, labels, cluster_planes, E, weights, weighted, planes, errors, threshold, classes
    )


def fit_pooled_plane(X: Array, y: Array) -> Array:
    """Fit all the samples by ordinary least squares (step 1; Eq. 3).

    Parameters
    ----------
    X, y : ndarray

    Returns
    -------
    ndarray of shape (n_features + 1,)
    """
    return fit_coefficients(X, y)


def find_clusters(Z: Array, k: int, seed: int, init: Array | None = None) -> Array:
    """Cluster the samples by k-means (step 2; §1.1).

    Parameters
    ----------
    Z : ndarray
    k, seed : int
    init : ndarray of shape (k, n_columns), optional
        Initial centres. By default, k rows that `seed` selects.

    Returns
    -------
    labels : ndarray of shape (n_samples,)
    """
    return kmeans(Z, k, seed, init).labels


def fit_cluster_planes(X: Array, y: Array, labels: Array, pooled: Array) -> Array:
    """Fit each cluster by ordinary least squares (step 2; Eq. 5).

    Parameters
    ----------
    X, y, labels : ndarray
    pooled : ndarray of shape (n_features + 1,)
        Decides whatever a cluster's samples leave undetermined.

    Returns
    -------
    ndarray of shape (k, n_features + 1)
    """
    starved = find_starved_clusters(labels, X.shape[1])
    return np.array(
        [
            pooled if m in starved else fit_cluster_coefficients(X, y, labels == m, pooled)
            for m in range(labels.max() + 1)
        ]
    )


def find_starved_clusters(labels: Array, n_features: int) -> list[int]:
    """Find the clusters with no residual degrees of freedom. The paper had none.

    Parameters
    ----------
    labels : ndarray
    n_features : int

    Returns
    -------
    list of int
    """
    return np.flatnonzero(np.bincount(labels) <= n_features + 1).tolist()


def compute_cluster_rmse(X: Array, y: Array, labels: Array, planes: Array) -> Array:
    """Compute the RMSE of each plane on each cluster (steps 3 and 5; Eq. 4).

    Parameters
    ----------
    X, y, labels : ndarray
    planes : ndarray of shape (n_planes, n_features + 1)

    Returns
    -------
    ndarray of shape (k, n_planes)
    """
    rss = [np.bincount(labels, (y - predict_linear(X, plane)) ** 2) for plane in planes]
    return np.sqrt(rss / np.bincount(labels)).T


def compute_weights(E: Array, weighting: Weighting = "computed") -> Array:
    """Compute α = (T − S) / T, where T is the sum of `E` (step 3; Eq. 6 and 7).

    Parameters
    ----------
    E : ndarray
    weighting : {"computed", "off-diagonal", "by-equation"} or callable, default="computed"
        The reading of S, or a function that maps `E` to the weights.

    Returns
    -------
    ndarray of shape (k,)
        The weights, normalised to sum to 1.
    """
    if callable(weighting):
        return weighting(E)
    S = {
        "computed": E.sum(axis=1),  # the only one that gives the printed Eq. 14
        "off-diagonal": E.sum(axis=1) - E.diagonal(),  # what the prose describes
        "by-equation": E.sum(axis=0) - E.diagonal(),  # what the prose gives as its reason
    }[weighting]
    alpha = (E.sum() - S) / E.sum()
    return alpha / alpha.sum()


def average_planes(planes: Array, weights: Array) -> Array:
    """Compute the weighted average of some planes (step 4; Eq. 8).

    Parameters
    ----------
    planes : ndarray of shape (n_planes, n_features + 1)
    weights : ndarray of shape (n_planes,)

    Returns
    -------
    ndarray of shape (n_features + 1,)
    """
    return weights @ planes / weights.sum()


def partition_planes(E: Array, groups: int) -> list[Array]:
    """Sort the planes by their RMSE on their own clusters, and split them into bundles (§2.1).

    Parameters
    ----------
    E : ndarray
    groups : int
        Number of bundles.

    Returns
    -------
    list of ndarray
        The indices of each bundle's planes.
    """
    return np.array_split(np.argsort(E.diagonal(), kind="stable"), groups)


def assign_classes(errors: Array, threshold: float) -> Array:
    """Name each row of `errors` by the planes within `threshold` of its best (step 6).

    Parameters
    ----------
    errors : ndarray of shape (n_rows, n_planes)
        The pooled plane's column comes first.
    threshold : float

    Returns
    -------
    ndarray of str, of shape (n_rows,)
    """
    is_near_best = errors - errors.min(axis=1, keepdims=True) <= threshold
    bitmasks = is_near_best @ 2 ** np.arange(errors.shape[1])
    if errors.shape[1] == 2:
        return np.array(["", "pooled", "weighted", "tie"], dtype=object)[bitmasks]
    plane_names = np.array(get_plane_names(errors.shape[1] - 1))
    _, first_rows, class_indices = np.unique(bitmasks, return_index=True, return_inverse=True)
    class_names = [" + ".join(plane_names[mask]) for mask in is_near_best[first_rows]]
    return np.array(class_names, dtype=object)[class_indices]


def get_plane_names(groups: int) -> list[str]:
    """Name the planes of Eq. 15.

    Parameters
    ----------
    groups : int

    Returns
    -------
    list of str, of length groups + 1
    """
    if groups == 1:
        return ["pooled", "weighted"]
    return ["pooled", *(f"bundle {g + 1}" for g in range(groups))]


def predict_linear(X: Array, planes: Array) -> Array:
    """Compute ŷ under one plane, or under several.

    Parameters
    ----------
    X : ndarray
    planes : ndarray of shape (n_features + 1,) or (n_planes, n_features + 1)

    Returns
    -------
    ndarray of shape (n_samples,) or (n_samples, n_planes)
    """
    return planes[..., 0] + X @ planes[..., 1:].T


def predict_by_label(X: Array, planes: Array, labels: Array) -> Array:
    """Compute each sample's ŷ under the plane that its label selects.

    Parameters
    ----------
    X, labels : ndarray
    planes : ndarray of shape (n_planes, n_features + 1)

    Returns
    -------
    ndarray of shape (n_samples,)
    """
    return predict_linear(X, planes)[np.arange(len(X)), labels]


def compute_rmse(y: Array, fitted: Array) -> float:
    """Compute the root mean squared error, which the paper calls the standard error (Eq. 4).

    Parameters
    ----------
    y, fitted : ndarray of shape (n_samples,)

    Returns
    -------
    float
    """
    return float(np.sqrt(np.mean((y - fitted) ** 2)))


def pool_cluster_rmse(cluster_rmse: Array, labels: Array) -> float:
    """Combine the RMSE on each cluster into the RMSE on all the samples.

    Parameters
    ----------
    cluster_rmse : ndarray of shape (k,)
    labels : ndarray

    Returns
    -------
    float
    """
    return float(np.sqrt(np.bincount(labels) @ cluster_rmse**2 / len(labels)))
