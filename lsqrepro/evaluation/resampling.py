"""Subsample a table's rows, refit on other rows, and match the clusters of two fits."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from lsqrepro.errors import InputError
from lsqrepro.model import ClassifierResults, PooledResults
from lsqrepro.numerics.arrays import Array

_MIN_ROWS_PER_COLUMN = 10  # in each cluster of a subsample


def try_refit(result: ClassifierResults, values: Array, **changes: Any) -> ClassifierResults | None:
    """Refit on `values`, or return None if that raises `InputError`, as an exact fit does.

    Parameters
    ----------
    result : ClassifierResults
    values : ndarray of shape (n_samples, n_features + 1)
        The columns [X, y].
    **changes
        As for `result.refit`.

    Returns
    -------
    ClassifierResults or None
    """
    with suppress(InputError):
        return result.refit(values, **changes)
    return None


def get_max_train_rows(result: PooledResults, max_rows: int) -> int:
    """Get the limit on a training half: half of `max_rows`, adjusted for a wide table.

    Parameters
    ----------
    result : PooledResults
    max_rows : int

    Returns
    -------
    int
        The `max_train_rows` for `make_folds`. It is at least 20 times the number of columns.
    """
    min_rows = 2 * _MIN_ROWS_PER_COLUMN * len(result.data.names)
    return max(int(_scale_max_rows(result, max_rows) / 2), min_rows)


def _scale_max_rows(result: PooledResults, max_rows: int) -> float:
    """Reduce `max_rows` in proportion for a table of over ten columns, to bound the time."""
    return max_rows * min(1, 10 / len(result.data.names))


def draw_subsample(result: ClassifierResults, max_rows: int) -> ClassifierResults:
    """Refit on a subsample that is stratified by cluster. Never estimate a test error from it.

    Parameters
    ----------
    result : ClassifierResults
    max_rows : int
        Approximate size of the subsample. It is smaller if the table has over ten columns.

    Returns
    -------
    ClassifierResults
        `result` itself if it is small enough, or if the subsample cannot be fitted.
    """
    fraction = _scale_max_rows(result, max_rows) / result.rows
    if fraction >= 1:
        return result
    rng = np.random.RandomState(result.settings.seed)
    min_size = _MIN_ROWS_PER_COLUMN * len(result.data.names)
    strata = [
        rng.permutation(np.flatnonzero(result.labels == m))[: max(int(fraction * size), min_size)]
        for m, size in enumerate(result.cluster_sizes)
    ]
    row_indices = np.sort(np.concatenate(strata))
    sample = try_refit(result, result.data.values[row_indices], init=get_initial_centres(result))
    if sample is None:
        return result
    data = replace(
        sample.data,
        unused_columns=result.data.unused_columns.iloc[row_indices],
        source_rows=result.data.source_rows[row_indices],
    )
    return replace(sample, data=data, custom_steps=result.custom_steps)


def get_initial_centres(result: ClassifierResults) -> Array:
    """Get the `init` that starts k-means from the result's centroids.

    Parameters
    ----------
    result : ClassifierResults

    Returns
    -------
    ndarray of shape (k, n_clustered_columns)
    """
    return result.centres[:, : len(result.scale)]


def match_clusters(result: ClassifierResults, centres: Array) -> Array:
    """Find the index in `centres` of each of the result's clusters, by optimal assignment.

    Parameters
    ----------
    result : ClassifierResults
    centres : ndarray of shape (k, n_features + 1)
        Another fit's centroids, in the data's units.

    Returns
    -------
    ndarray of shape (k,)
    """
    scaled_centres = centres[:, : len(result.scale)] / result.scale
    distances = cdist(get_initial_centres(result) / result.scale, scaled_centres, "sqeuclidean")
    return linear_sum_assignment(distances)[1]


def count_label_mismatches(first: Array, second: Array) -> int:
    """Count the rows on which two partitions differ, after matching their labels optimally.

    Parameters
    ----------
    first, second : ndarray of shape (n_samples,)
        Cluster or class labels.

    Returns
    -------
    int
    """
    counts = pd.crosstab(first, second).to_numpy()
    return int(len(first) - counts[linear_sum_assignment(counts, maximize=True)].sum())
