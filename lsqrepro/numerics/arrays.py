"""Array utilities: cache-sized chunks, the design matrix, and a limit of one BLAS thread."""

from collections.abc import Iterator

import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller searches for it)
from threadpoolctl import ThreadpoolController

Array = np.ndarray
EPS = float(np.finfo(float).eps)
_CHUNK_ELEMENTS = 40_000

# On narrow matrices more threads gain nothing, and their number would change the last bits.
single_threaded = ThreadpoolController().wrap(limits=1, user_api="blas")


def add_constant(X: Array) -> Array:
    """Prepend the column of ones that carries the intercept."""
    return np.column_stack([np.ones(len(X)), X])


def compute_column_norms(matrix: Array) -> Array:
    """Compute the Euclidean norm of each column of `matrix`."""
    return np.sqrt(np.vecdot(matrix.T, matrix.T))


def iter_chunks(row_count: int, column_count: int) -> Iterator[slice]:
    """Yield slices of the rows that each fit in the processor's cache."""
    chunk_size = max(1, _CHUNK_ELEMENTS // column_count)
    return (slice(start, start + chunk_size) for start in range(0, row_count, chunk_size))
