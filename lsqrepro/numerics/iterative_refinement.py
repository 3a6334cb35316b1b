"""Recover the digits that QR loses, using float64 alone.

The rounding error of a sum or product of two floats is itself a float, and can be computed
(Dekker; Rump). Accumulating those errors doubles the precision of a dot product, which suffices
to measure a solution's remaining error and to correct it (Björck's iterative refinement).
"""

import numpy as np
from scipy.linalg import qr, solve_triangular

from lsqrepro.numerics.arrays import Array, iter_chunks

_MAX_ITERATIONS = 8


def _split_mantissa(a: Array) -> tuple[Array, Array]:
    """Split `a` into two parts of 26 bits, whose products are exact."""
    scaled = a * (2**27 + 1)
    high = scaled - (scaled - a)
    return high, a - high


def _multiply_exactly(a: Array, b: Array) -> tuple[Array, Array]:
    """Return the rounded product and its rounding error."""
    a_high, a_low = _split_mantissa(a)
    b_high, b_low = _split_mantissa(b)
    product = a * b
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def compute_compensated_dot(vector: Array, matrix: Array) -> Array:
    """Compute `vector @ matrix` as if in twice the precision, and then round it."""
    products = np.empty(matrix.shape[1])
    for chunk in iter_chunks(len(products), len(vector)):
        terms, errors = _multiply_exactly(vector[:, None], matrix[:, chunk])
        # Adding a large power of two rounds the terms to one grid, on which their sum is exact.
        shift = np.ldexp(4.0, np.frexp(np.abs(terms).sum(axis=0))[1])
        rounded = (shift + terms) - shift
        products[chunk] = rounded.sum(axis=0) + ((terms - rounded) + errors).sum(axis=0)
    return products


def refine_solution(
    design: Array, y: Array, origin: Array, params: Array, rtol: float
) -> tuple[Array, Array]:
    """Correct the coefficients β and residuals r together, until r + Aβ = y and Aᵀr = 0.

    A is `design`, whose columns `origin` centres; it is zero for the leading column of ones.
    The iteration stops when no coefficient changes by more than `rtol` of its value.
    """
    Q, R = qr(np.subtract(design, origin, order="F"), mode="economic", overwrite_a=True)
    system = np.vstack([y, y - design @ params, design.T])
    residuals = system[1]  # a view, so that updating it updates the system
    for _ in range(_MAX_ITERATIONS):
        equation_error = compute_compensated_dot(np.append([1, -1], -params), system)
        gradient = compute_compensated_dot(residuals, system[2:].T)
        centred_gradient = gradient - origin * gradient[0]
        projection = Q.T @ equation_error + solve_triangular(R, centred_gradient, trans="T")
        residuals += equation_error - Q @ projection
        correction = solve_triangular(R, projection)
        correction[0] -= origin @ correction
        params = params + correction
        if np.all(np.abs(correction) <= rtol * np.abs(params)):
            break
    return params, residuals


def refine_inverse(design: Array, inverse: Array) -> Array:
    """Correct the inverse of an R factor, so that `design @ inverse` has orthonormal columns."""
    columns = [compute_compensated_dot(column, design.T) for column in inverse.T]
    return inverse @ np.linalg.inv(np.linalg.qr(np.column_stack(columns), mode="r"))
