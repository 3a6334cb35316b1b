"""The least-squares line in closed form (notebook 01)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lsqrepro.errors import InputError
from lsqrepro.numerics.validation import validate_X_y


class Line(NamedTuple):
    intercept: float
    slope: float


def line(x: ArrayLike, y: ArrayLike) -> Line:
    """Fit a simple linear regression by the blog's formulas, in deviations from the means.

    Parameters
    ----------
    x, y : array-like of shape (n_samples,)

    Returns
    -------
    Line
        The tuple ``(intercept, slope)``.
    """
    rows = np.column_stack(validate_X_y(x, y))
    if rows.shape[1] != 2:
        raise InputError("x must be one column. For more features, use ols().")
    if np.ptp(rows[:, 0]) == 0:
        raise InputError("x is constant, so the slope is not determined.")
    means = rows.mean(axis=0)
    deviations = rows - means
    dx, dy = (deviations - deviations.mean(axis=0)).T  # removes the means' rounding error
    slope = (dx @ dy) / (dx @ dx)
    return Line(float(means[1] - slope * means[0]), float(slope))
