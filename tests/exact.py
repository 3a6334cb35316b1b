"""Least squares with no rounding, to count correct digits against."""

from fractions import Fraction

import numpy as np


def solve_exactly(design, y):
    """Solve the normal equations in fractions, which never round."""
    rows = np.vectorize(Fraction, otypes=[object])(np.column_stack([design, y]))
    system = rows[:, :-1].T @ rows
    for pivot in range(len(system)):
        row = system[pivot] / system[pivot, pivot]
        system -= np.outer(system[:, pivot], row)
        system[pivot] = row
    return system[:, -1].astype(float)


def count_correct_digits(computed, exact):
    """Count the correct digits of the least accurate coefficient, from 0 to 15."""
    error = np.nan_to_num(np.abs(np.asarray(computed) / exact - 1).max(), nan=1)
    return float(-np.log10(np.clip(error, 1e-15, 1)))
