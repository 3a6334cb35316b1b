"""Convert arguments to finite float arrays, or raise InputError."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lsqrepro.errors import InputError
from lsqrepro.numerics.arrays import EPS, Array

MAX_MAGNITUDE = 1e100  # sums of squares of larger values approach overflow


def validate_matrix(values: ArrayLike, name: str) -> Array:
    """Convert `values` to a finite float64 matrix. A vector becomes one column."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError("it holds dates or complex numbers")
        matrix = array.astype(float, copy=False)
        if np.ma.is_masked(values):
            raise ValueError("some are masked")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only: {error}.") from None
    if matrix.ndim not in (1, 2) or matrix.size == 0:
        raise InputError(f"{name} must be a vector or matrix with rows, not shape {matrix.shape}.")
    matrix = matrix.reshape(len(matrix), -1)
    if not -MAX_MAGNITUDE <= matrix.min() <= matrix.max() <= MAX_MAGNITUDE:
        row, column = np.argwhere(~(np.abs(matrix) <= MAX_MAGNITUDE))[0]
        raise InputError(
            f"{name}[{row}, {column}] is {matrix[row, column]}. "
            f"Every value must be finite and within ±{MAX_MAGNITUDE:g}: correct or remove that row."
        )
    return matrix


def validate_X_y(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """Convert `X` to a finite matrix, and `y` to a vector that is aligned with its rows."""
    features, target = validate_matrix(X, "X"), validate_matrix(y, "y")
    if target.shape != (len(features), 1):
        raise InputError(f"y must hold one value for each of X's {len(features)} rows.")
    indexes: list[Any] = [getattr(argument, "index", None) for argument in (X, y)]
    if all(hasattr(index, "equals") for index in indexes) and not indexes[0].equals(indexes[1]):
        raise InputError("X and y have different indexes, so their rows may not be aligned.")
    return features, target[:, 0]


def get_dtype_precision(dtype: Any) -> float:
    """Return the relative rounding error of values that were stored as `dtype`."""
    byte_count = getattr(dtype, "itemsize", 8) if dtype.kind == "f" else 8
    return {4: 2.0**-23, 2: 2.0**-10}.get(byte_count, EPS)
