"""The R factor of [1, X, y]: a small triangular matrix that summarises any number of rows.

In [1, X, y] = QR the columns of Q are orthonormal, so ‖[1, X, y] v‖ = ‖R v‖ for every v. A residual
vector has that form, so R alone determines the least-squares solution.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas, lapack

from lsqrepro.numerics.arrays import EPS, Array, compute_column_norms, iter_chunks

RANK_RTOL = 1e-12  # the R language's 1e-7 would drop a column that NIST's Filip problem needs
MAX_WELL_CONDITIONED_VIF = 1e4


class RFactor:
    """R of [1, X, y] − origin, where centring on `origin` removes large offsets."""

    def __init__(self, R: Array, origin: Array, intercept: bool) -> None:
        self.R = R
        self.inverse = _invert_triangular(R)
        self.column_norms = compute_column_norms(R)
        self.origin = origin  # the column means, but zero for the column of ones
        self.intercept = intercept  # if False, there is no such column and the origin is zero

    @np.errstate(over="ignore")
    def compute_vifs(self, include_y: bool = False) -> Array:
        """Compute the variance inflation factor of each column of [1, X], or of [1, X, y]."""
        columns = slice(None if include_y else -1)
        inverse_norms = compute_column_norms(self.inverse[columns, columns].T)
        return (inverse_norms * self.column_norms[columns]) ** 2

    def is_well_conditioned(self, include_y: bool) -> bool:
        return bool(self.compute_vifs(include_y).max() <= MAX_WELL_CONDITIONED_VIF)

    @np.errstate(all="ignore")  # the inverse is undefined beyond the first dependent column
    def find_independent_columns(self, precision: Array | float = EPS) -> list[int]:
        """Return the columns of [X, y] that are not linear combinations of earlier ones.

        |R[j, j]| is the residual norm of column j, regressed on the earlier columns. It counts as
        zero if it is negligible beside the column, or could arise from rounding to `precision`.
        """
        data_columns = slice(self.intercept, None)
        R = self.R[data_columns, data_columns]
        inverse = self.inverse[data_columns, data_columns]
        norms = self.column_norms[data_columns]
        rounding_errors = precision * np.hypot(norms, self.R[0, 0] * self.origin[data_columns])
        indices = list(range(len(R)))
        while indices:
            # Column j of the inverse combines the columns into a residual of norm 1.
            is_independent = rounding_errors[indices] @ np.abs(inverse) < 1
            is_independent &= np.abs(R.diagonal()) > RANK_RTOL * norms[indices]
            if is_independent[first_dependent := is_independent.argmin()]:
                break
            del indices[first_dependent]
            if indices:
                R = _compute_householder_r(np.delete(R, first_dependent, axis=1))
                inverse = _invert_triangular(R)
        return indices

    def find_independent_features(self, precision: Array | float = EPS) -> list[int]:
        """Return the columns of X that are not linear combinations of earlier ones."""
        feature_count = len(self.R) - self.intercept - 1
        return [j for j in self.find_independent_columns(precision) if j < feature_count]


def compute_r_factor(X: Array, y: Array, intercept: bool = True) -> RFactor:
    """Factorise [1, X, y]: by Cholesky if it is well conditioned, and otherwise by QR.

    The Cholesky factor of the Gram matrix is the same R. It is several times as fast to compute,
    but loses twice as many digits.
    """
    origin = np.zeros(intercept + X.shape[1] + 1)
    if intercept:
        origin[1:-1] = X.sum(axis=0) / len(y)
        origin[-1] = y.sum() / len(y)

    def iter_centred_blocks() -> Iterator[Array]:
        for chunk in iter_chunks(len(y), len(origin)):
            block = np.empty((len(y[chunk]), len(origin)), order="F")
            block[:, 0] = 1
            np.subtract(X[chunk], origin[intercept:-1], out=block[:, intercept:-1])
            np.subtract(y[chunk], origin[-1], out=block[:, -1])
            yield block

    # For block.T @ block, numpy selects a routine that is slow on few columns.
    gram = sum(blas.dgemm(1, block, block, trans_a=True) for block in iter_centred_blocks())
    R, status = lapack.dpotrf(gram)
    factor = RFactor(R, origin, intercept) if status == 0 else None
    if factor and factor.is_well_conditioned(include_y=True):
        return factor
    block_factors = [_compute_householder_r(block) for block in iter_centred_blocks()]
    return RFactor(_compute_householder_r(np.vstack(block_factors)), origin, intercept)


def _compute_householder_r(matrix: Array) -> Array:
    """Compute the square R of `matrix` = QR."""
    row_count, column_count = matrix.shape
    R = np.zeros((column_count, column_count))
    R[:row_count] = np.triu(lapack.dgeqrf(matrix)[0][:column_count])
    return R


def _invert_triangular(R: Array) -> Array:
    """Invert `R`. A zero on its diagonal invalidates only the columns from there on."""
    return lapack.dtrtri(R + np.diag(R.diagonal() == 0))[0]
