"""Baseline clusterers. Each takes (Z, k, seed), and returns a cluster index for each row of Z."""

from operator import itemgetter

import numpy as np
from numpy.random import RandomState
from scipy.spatial.distance import cdist
lazy from skfuzzy.cluster import cmeans

from lsqrepro.numerics.arrays import Array, add_constant
from lsqrepro.numerics.kmeans import compute_inertia, kmeans
from lsqrepro.paper import compute_rmse

_MAX_ITER = 300


def cluster_kmeans(Z: Array, k: int, seed: int) -> Array:
    """Run k-means from three initialisations, and keep the one with the lowest inertia."""
    candidates = [kmeans(Z, k, (seed + offset) % 2**32).labels for offset in range(3)]
    return min(candidates, key=lambda labels: compute_inertia(Z, labels))


def cluster_fuzzy_isodata(Z: Array, k: int, seed: int) -> Array:
    """Run fuzzy c-means (Dunn, 1973), which the paper cites as ISODATA."""
    initial_memberships = RandomState(seed).dirichlet(np.ones(k), len(Z)).T
    atol = 2e-4 * np.sqrt(len(Z))  # on the norm of the change in all memberships
    _, memberships, *_ = cmeans(
        (Z - Z.mean(axis=0)).T, k, m=2, error=atol, maxiter=_MAX_ITER, init=initial_memberships
    )
    return memberships.argmax(axis=0)


def cluster_clarans(Z: Array, k: int, seed: int) -> Array:
    """Run CLARANS (Ng and Han, 2002), with their settings: the better of two local searches."""
    rng = RandomState(seed)
    candidates = [_search_medoids(np.ascontiguousarray(Z), k, rng) for _ in range(2)]
    return min(candidates, key=lambda distances: distances.min(axis=0).sum()).argmin(axis=0)


def _search_medoids(Z: Array, k: int, rng: RandomState) -> Array:
    """Swap medoids for random rows while that lowers the cost. Return distances (medoid, row)."""
    max_neighbors = max(250, int(0.0125 * k * (len(Z) - k)))
    distances = cdist(Z[rng.choice(len(Z), k, replace=False)], Z)
    while True:
        cost = distances.min(axis=0).sum()
        distances_without = [np.delete(distances, m, axis=0).min(axis=0) for m in range(k)]
        for medoid, row in rng.randint([k, len(Z)], size=(max_neighbors, 2)):
            candidate_distances = cdist(Z[row, None], Z)[0]
            if np.minimum(distances_without[medoid], candidate_distances).sum() < cost:
                distances[medoid] = candidate_distances
                break
        else:
            return distances


def cluster_by_regression(rows: Array, k: int, seed: int) -> Array:
    """Label the rows [X, y] by clusterwise regression."""
    return fit_clusterwise_regression(rows, k, seed)[0]


def fit_clusterwise_regression(rows: Array, k: int, seed: int) -> tuple[Array, float]:
    """Fit clusterwise regression (Späth, 1979), and return the labels and the RMSE over std(y)."""
    centred = rows - rows.mean(axis=0)
    scaled = centred / np.where(centred.std(axis=0) > 0, centred.std(axis=0), 1)
    design = add_constant(scaled[:, :-1])
    y = scaled[:, -1]
    # One initialisation bins the pooled residuals by quantile. A small table gets more random ones.
    quantile_labels = (y - design @ np.linalg.lstsq(design, y)[0]).argsort().argsort() * k // len(y)
    rng = RandomState(seed)
    random_labels = [
        rng.permutation(quantile_labels) for _ in range(np.clip(2000 // len(y), 2, 20))
    ]
    fits = [_refine_labels(design, y, labels, k) for labels in [quantile_labels, *random_labels]]
    return min(fits, key=itemgetter(1))


def _refine_labels(design: Array, y: Array, labels: Array, k: int) -> tuple[Array, float]:
    """Alternate per-cluster OLS with assigning each row to its best model. Return the RMSE too."""
    columns = np.ascontiguousarray(design.T)
    ridge = 1e-12 * len(y) * np.eye(len(columns))  # a cluster's features may be collinear
    for _ in range(_MAX_ITER):
        # One call solves the normal equations of all clusters: (cluster, coefficient, row).
        masked = (labels == np.arange(k)[:, None, None]) * columns
        fitted = np.linalg.solve(masked @ design + ridge, masked @ y[:, None])[..., 0] @ columns
        new_labels = np.abs(fitted - y).argmin(axis=0)
        has_small_cluster = np.bincount(new_labels, minlength=k).min() <= design.shape[1]
        if has_small_cluster or (new_labels == labels).all():
            break
        labels = new_labels
    return labels, compute_rmse(y, fitted[labels, np.arange(len(y))])


CLASSIC_CLUSTERERS = {
    "k-means": cluster_kmeans,
    "fuzzy ISODATA": cluster_fuzzy_isodata,
    "CLARANS": cluster_clarans,
}
