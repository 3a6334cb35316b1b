"""The gap statistic of Tibshirani, Walther and Hastie (2001), for the number of clusters."""

import numpy as np
import pandas as pd
from sklearn.cluster import kmeans_plusplus

from lsqrepro.evaluation.cross_validation import Fold
from lsqrepro.numerics.arrays import Array
from lsqrepro.numerics.kmeans import compute_inertia, kmeans


def compute_gaps(Z: Array, k: int, folds: list[Fold], seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """Compute the gap statistic on each fold's training rows.

    The gap is log W of uniform reference data, less log W of the data. W is the within-cluster
    sum of squares, and the reference data fill the bounding box of Z's principal components.

    Parameters
    ----------
    Z : ndarray of shape (n_samples, n_columns)
    k : int
        The gap is computed for 1 to max(k, 5) + 1 clusters.
    folds : list of Fold
    seed : int

    Returns
    -------
    gaps : DataFrame of shape (n_folds, n_cluster_counts)
        NaN where a fold has fewer than two distinct rows for each cluster.
    standard_errors : Series of shape (n_cluster_counts,)
        The simulation error s of the reference log W.
    """
    centred = Z - Z.mean(axis=0)
    random = np.random.RandomState(seed)
    box_widths = np.ptp(centred @ np.linalg.svd(centred, full_matrices=False).Vh.T, axis=0)
    cluster_counts = pd.RangeIndex(1, max(k, 5) + 2, name="k")
    observed = pd.DataFrame(np.nan, range(len(folds)), cluster_counts)
    reference = observed.copy()
    for fold, (train, _) in enumerate(folds):
        uniform_rows = random.uniform(0, box_widths, (len(train), len(box_widths)))
        for count in cluster_counts[cluster_counts <= len(np.unique(Z[train], axis=0)) / 2]:
            observed.loc[fold, count] = _compute_log_inertia(centred[train], count, seed)
            reference.loc[fold, count] = _compute_log_inertia(uniform_rows, count, seed)
    return reference.mean() - observed, reference.std(ddof=0) * np.sqrt(1 + 1 / len(folds))


def _compute_log_inertia(rows: Array, k: int, seed: int) -> float:
    """Compute log W per row, which is comparable between folds of different sizes."""
    labels = np.zeros(len(rows), dtype=int)
    if k > 1:
        initial_centres = kmeans_plusplus(rows, k, random_state=seed)[0]
        labels = kmeans(rows, k, init=initial_centres, hartigan=False).labels
    return np.log(compute_inertia(rows, labels) / len(rows))


def compute_gap_increments(gaps: pd.DataFrame, standard_errors: pd.Series) -> pd.DataFrame:
    """Compute gap(k + 1) − s(k + 1) − gap(k). The rule selects the first k where it is ≤ 0.

    Parameters
    ----------
    gaps : DataFrame of shape (n_folds, n_cluster_counts)
    standard_errors : Series of shape (n_cluster_counts,)

    Returns
    -------
    DataFrame of shape (n_folds, n_cluster_counts - 1)
    """
    return ((gaps - standard_errors).shift(-1, axis=1) - gaps).iloc[:, :-1]
