"""Detect a table that consists of several copies of the same rows."""

import math

import numpy as np
import pandas as pd

_PROBE_COUNT = 16
_MAX_CHANCE = 1e-6  # that every count is a multiple of the number of copies by coincidence


def may_hold_copies(column: np.ndarray) -> bool:
    """Check cheaply whether the counts of a few values in `column` have a common divisor."""
    divisor = len(column)
    for value in column[:: 1 + len(column) // _PROBE_COUNT]:
        if (divisor := math.gcd(divisor, np.count_nonzero(column == value))) == 1:
            return False
    return True


def find_first_copy(rows: np.ndarray) -> np.ndarray:
    """Return a mask of one copy of the rows, which keeps the duplicates within that copy."""
    groups = pd.DataFrame(rows).groupby(list(range(rows.shape[1])), sort=False, dropna=False)
    counts = groups.size().to_numpy()
    copy_count = int(np.gcd.reduce(counts))
    # By coincidence, each count is a multiple with a probability of at most about 1 / copy_count.
    is_stacked = copy_count ** -len(counts) < _MAX_CHANCE
    first_copy_counts = counts // copy_count if is_stacked else counts
    return groups.cumcount().to_numpy() < first_copy_counts[groups.ngroup()]
