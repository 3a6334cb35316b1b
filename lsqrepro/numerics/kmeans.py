"""k-means (§1.1; notebook 03): Lloyd's algorithm, then Hartigan's moves, as R's result needs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from lsqrepro.errors import InputError, InsufficientSamplesError
from lsqrepro.numerics.arrays import Array, iter_chunks, single_threaded
from lsqrepro.numerics.kmeans_bounds import DistanceBounds
from lsqrepro.numerics.validation import MAX_MAGNITUDE, validate_matrix

_TIE_FACTOR = 1 + 1e-12  # distances within it are equal, so rounding never selects the cluster
_MAX_ITERATIONS = 100_000
_MAX_AMBIGUOUS_FRACTION = 0.05  # above it, the bounds switch from float32 to float64
_OUTLIER_FACTOR = 1e6  # a value this many times the smallest row spoils a running sum


@dataclass(frozen=True)
class KMeansResults:
    """The partition that `kmeans` converged to.

    Attributes
    ----------
    labels : ndarray of shape (n_samples,)
        Cluster index of each sample, from 0.
    centres : ndarray of shape (k, n_columns)
    steps : int
        Number of Lloyd iterations.
    moves : int
        Number of Hartigan moves, which follow them.
    """

    labels: Array
    centres: Array
    steps: int
    moves: int


@single_threaded
def kmeans(
    Z: ArrayLike, k: int, seed: int = 1, init: ArrayLike | None = None, hartigan: bool = True
) -> KMeansResults:
    """Partition the rows of `Z` into `k` clusters.

    Parameters
    ----------
    Z : array-like of shape (n_samples, n_columns)
    k : int
        Number of clusters, 2 or more.
    seed : int, default=1
        Selects the `k` rows that serve as initial centres.
    init : array-like of shape (k, n_columns), optional
        Initial centres, which take precedence over `seed`.
    hartigan : bool, default=True
        After Lloyd's algorithm has converged, move single rows while that lowers the
        within-cluster sum of squares.

    Returns
    -------
    KMeansResults
    """
    rows = validate_matrix(Z, "Z")
    if not isinstance(k, int | np.integer) or k < 2:
        raise InputError(f"k must be a whole number, 2 or more, not {k!r}.")
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise InputError(f"seed must be a whole number from 0 to 2³² − 1, not {seed!r}.")
    if init is None:
        init = rows[select_initial_rows(rows, k, seed)]
    initial_centres = validate_matrix(init, "init")
    if initial_centres.shape != (k, rows.shape[1]):
        raise InputError(f"init must hold {k} centres of {rows.shape[1]} columns each.")

    partition = _Partition(rows, initial_centres)
    step_count, move_count = 1, 0
    while partition.run_lloyd_iteration():
        step_count += 1
    while hartigan and (moved := partition.run_hartigan_iteration()):
        move_count += moved
    centres = partition.centres + partition.origin
    return KMeansResults(partition.labels.astype(int), centres, step_count, move_count)


def select_initial_rows(Z: Array, k: int, seed: int) -> list[int]:
    """Select the rows of ``RandomState(seed).choice(n, k, replace=False)``, skipping duplicates.

    Parameters
    ----------
    Z : ndarray of shape (n_samples, n_columns)
    k, seed : int

    Returns
    -------
    list of int
        Indices of `k` distinct rows.
    """
    index_by_row: dict[tuple[float, ...], int] = {}
    for index in np.random.RandomState(seed).permutation(len(Z)):
        index_by_row.setdefault(tuple(Z[index]), int(index))
        if len(index_by_row) == k:
            return list(index_by_row.values())
    raise InsufficientSamplesError(
        f"There are only {len(index_by_row)} distinct rows, fewer than k = {k}."
    )


def assign_clusters(Z: Array, centres: Array) -> Array:
    """Label each row by its nearest centre, or by the first of several that tie.

    Parameters
    ----------
    Z : ndarray of shape (n_samples, n_columns)
    centres : ndarray of shape (k, n_columns)

    Returns
    -------
    ndarray of shape (n_samples,)
    """
    labels = np.empty(len(Z), int)
    for chunk in iter_chunks(len(Z), len(centres)):
        distances = cdist(centres, Z[chunk], "sqeuclidean")
        labels[chunk] = (distances <= distances.min(axis=0) * _TIE_FACTOR).argmax(axis=0)
    return labels


def compute_centroids(Z: Array, labels: Array) -> Array:
    """Compute the mean of each cluster.

    Parameters
    ----------
    Z : ndarray of shape (n_samples, n_columns)
    labels : ndarray of shape (n_samples,)

    Returns
    -------
    ndarray of shape (k, n_columns)
    """
    return np.array([Z[labels == cluster].mean(axis=0) for cluster in np.unique(labels)])


def compute_inertia(Z: Array, labels: Array) -> float:
    """Compute the within-cluster sum of squares, which k-means minimises.

    Parameters
    ----------
    Z : ndarray of shape (n_samples, n_columns)
    labels : ndarray of shape (n_samples,)

    Returns
    -------
    float
    """
    return float(((Z - compute_centroids(Z, labels)[labels]) ** 2).sum())


class _Partition:
    """The state of k-means. Running sums let an iteration handle only the rows that move."""

    def __init__(self, rows: Array, initial_centres: Array) -> None:
        self.rows = rows if rows.flags.c_contiguous else np.asfortranarray(rows)
        # A large offset would dominate the sums, so each column's origin is its end nearer zero.
        sample = rows[:: len(rows) // 8 + 1]
        self.origin = np.clip(0, sample.min(axis=0), sample.max(axis=0))
        self.centres = initial_centres - self.origin
        self.bounds = DistanceBounds(self.rows, self.origin, self.centres, np.float32)
        self.k = len(initial_centres)
        self.iteration_count = 0
        self.sums = np.zeros(initial_centres.shape)
        self.sizes = np.zeros(self.k)
        unassigned = self.k + 1
        self.labels = np.full(len(rows), unassigned, self.bounds.cluster_ids.dtype)
        self.one_hot = np.eye(self.k, unassigned + 1)  # a column for each label
        magnitudes = np.abs(np.vstack([sample - self.origin, self.centres])).max(axis=1)
        self.outlier_limit = _OUTLIER_FACTOR * magnitudes[magnitudes > 0].min(initial=MAX_MAGNITUDE)
        self.has_outliers = self.bounds.diameter / self.bounds.scale > self.outlier_limit

    def run_lloyd_iteration(self) -> int:
        """Assign the rows, and update the centres. Return the number of rows that moved."""
        indices, new_labels = self._find_moves(hartigan=False)
        self._move_rows(indices, new_labels)
        if not self.sizes.all():
            self._fill_empty_clusters()
        self.centres = self.sums / self.sizes[:, None]
        return len(indices)

    def run_hartigan_iteration(self) -> int:
        """Move the rows that would each, alone, lower the inertia. Return how many moved.

        Moves that are made together can raise it. Then half of them are tried, and so on.
        """
        indices, new_labels = self._find_moves(hartigan=True)
        while len(indices):
            Z = self._take_rows(indices)
            current_labels = self.labels.take(indices)
            old_offsets = Z - self.centres.take(current_labels, axis=0)
            new_offsets = Z - self.centres.take(new_labels, axis=0)
            self._move_rows(indices, new_labels)
            if self.sizes.all():
                centres = self.sums / self.sizes[:, None]
                shifts = centres - self.centres
                decrease = np.vdot(old_offsets, old_offsets) + self.sizes @ np.vecdot(
                    shifts, shifts
                )
                if len(indices) == 1 or np.vdot(new_offsets, new_offsets) * _TIE_FACTOR < decrease:
                    self.centres = centres
                    break
            self._move_rows(indices, current_labels)
            indices, new_labels = indices[: len(indices) // 2], new_labels[: len(indices) // 2]
        return len(indices)

    def _find_moves(self, hartigan: bool) -> tuple[Array, Array]:
        """Return the indices of the rows that change cluster, and their new labels."""
        self.iteration_count += 1
        if self.iteration_count > _MAX_ITERATIONS:
            raise InputError(
                f"k-means did not converge in {_MAX_ITERATIONS} iterations (k={self.k}). "
                "Try another seed or standardize=True."
            )
        sizes = self.sizes if hartigan else None
        indices, new_labels = self.bounds.find_moves(self.centres, self.labels, sizes)
        (ambiguous,) = (new_labels == self.bounds.ambiguous).nonzero()
        if not len(ambiguous):
            return indices, new_labels

        for chunk in iter_chunks(len(ambiguous), self.k + len(self.origin)):
            row_indices = indices.take(ambiguous[chunk])
            Z = self._take_rows(row_indices)
            new_labels[ambiguous[chunk]] = (
                self._assign_by_hartigan(Z, self.labels.take(row_indices))
                if hartigan
                else assign_clusters(Z, self.centres)
            )
        # float32 cannot resolve tight clusters that are far apart.
        is_too_coarse = len(ambiguous) > _MAX_AMBIGUOUS_FRACTION * len(self.rows)
        if is_too_coarse and self.bounds.points.dtype == np.float32:
            self.bounds = DistanceBounds(self.rows, self.origin, self.centres, np.float64)
        changed = new_labels != self.labels.take(indices)
        return indices[changed], new_labels[changed]

    def _assign_by_hartigan(self, Z: Array, current_labels: Array) -> Array:
        """Move each row from cluster a to b if n_b/(n_b+1) d_b² < n_a/(n_a−1) d_a²."""
        n = self.sizes
        distances = cdist(self.centres, Z, "sqeuclidean")
        current = (current_labels, np.arange(len(Z)))
        removal_gain = (n * (n > 1) / np.maximum(n - 1, 1)).take(current_labels) * distances[
            current
        ]
        insertion_cost = (n / (n + 1))[:, None] * distances
        insertion_cost[current] = np.inf
        min_cost = insertion_cost.min(axis=0) * _TIE_FACTOR
        best_labels = (insertion_cost <= min_cost).argmax(axis=0)
        return np.where(min_cost < removal_gain, best_labels, current_labels)

    def _take_rows(self, indices: Array) -> Array:
        """Copy these rows, relative to the origin."""
        # take is faster than indexing, but first copies any array that is not in C order.
        rows = self.rows
        subset = rows.take(indices, 0) if rows.flags.c_contiguous else rows.T.take(indices, 1).T
        return np.subtract(subset, self.origin, out=subset)

    def _move_rows(self, indices: Array, new_labels: Array) -> None:
        """Relabel these rows, and update the clusters' sums and sizes."""
        for chunk in iter_chunks(len(indices), sum(self.sums.shape)):
            row_indices = indices[chunk]
            membership_change = self.one_hot.take(new_labels[chunk], axis=1)
            membership_change -= self.one_hot.take(self.labels.take(row_indices), axis=1)
            self.sums += membership_change @ self._take_rows(row_indices)
            self.sizes += membership_change.sum(axis=1)
            self.labels[row_indices] = new_labels[chunk]
        if self.has_outliers and (np.abs(self._take_rows(indices)) > self.outlier_limit).any():
            # Such a row cancels the other rows' digits in a running sum, so recompute the sums.
            for j, column in enumerate(self.rows.T):
                self.sums[:, j] = np.bincount(self.labels, column - self.origin[j], self.k)

    def _fill_empty_clusters(self) -> None:
        """Restart each empty cluster from the row that is furthest from its centre."""
        select_initial_rows(self.rows, self.k, seed=0)  # raises if too few rows are distinct
        distances = ((self.rows - self.origin - self.centres[self.labels]) ** 2).sum(axis=1)
        for cluster in np.flatnonzero(self.sizes == 0):
            distances[self.sizes[self.labels] == 1] = -1
            furthest = np.flatnonzero(distances * _TIE_FACTOR >= distances.max())[:1]
            self._move_rows(furthest, np.array([cluster]))
