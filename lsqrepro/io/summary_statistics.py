"""Test whether a row is the sum, or another statistic, of a group of rows."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from lsqrepro.io.number_parsing import SAMPLE_SIZE

TOTAL_LABEL = (
    r"\b(grand |sub-? ?)?(total[es]?|sum|summe|suma|(ins)?gesamt|totaal)\b"
    r"|[合总總小共累]\s*[计計]|[总總]和|汇总"
)
MEAN_LABEL = "mean|average|avg|mittelwert|moyenne|平均[值数]?|均值"
_SD_LABEL = r"s\.?d|st(an)?d(ard)?\.? ?(dev(iation)?)?|stdev|标准差"
_STATISTICS: dict[str, Callable] = {
    f".*({MEAN_LABEL})|all|overall|total": np.nanmean,
    _SD_LABEL: partial(np.nanstd, ddof=1),
    _SD_LABEL + "|stdevp": np.nanstd,
    r"s\.?e(\.?m)?|st(an)?d(ard)?\.? err(or)?": lambda x, axis: pd.DataFrame(x).sem().values,
    "var(iance)?|方差": partial(np.nanvar, ddof=1),
    "min(imum)?|最小值": np.nanmin,
    "max(imum)?|最大值": np.nanmax,
    "count|n": lambda x, axis: np.isfinite(x).sum(axis),
    "25%": partial(np.nanquantile, q=0.25),
    "50%|median|中位数": np.nanmedian,
    "75%": partial(np.nanquantile, q=0.75),
}
_FULL_LABEL = r"^\s*(?:{})\.?\s*(\(.*\))?:?\s*$"  # as in "Mean (n=40):"
SUMMARY_LABEL = re.compile(
    rf"{TOTAL_LABEL}|^\s*(all|overall)\b|{_FULL_LABEL.format('|'.join(_STATISTICS))}", re.I
)

# The significant digits that must agree, over all columns, since 2 + 1 = 3 is often chance.
_MIN_DIGITS_SUPPORTED_SUM = 2  # with a label, or outside the range of a large group
_MIN_DIGITS_BARE_SUM = 4
_MIN_DIGITS_PARTIAL_SUM = 2  # one more in a group below _MIN_APPROXIMATE_GROUP_SIZE
_MIN_DIGITS_BARE_MEAN = 6
# Group sizes, in rows.
_MIN_GROUP_SIZE = 3  # for any evidence but sums in all columns
_MIN_APPROXIMATE_GROUP_SIZE = 6  # for an approximate total
_MIN_GRAND_TOTAL_GROUP_SIZE = 9  # since 1 + 2 + … + 8 = 4 × 9
_LARGE_GROUP_SIZE = 10
_MIN_COLUMN_SHARE = 1 / 3  # of the columns that hold sums, in a total that also has rates
_MAX_DESIGN_LEVELS = 3  # of a factor in a designed experiment
# An approximate total.
_EDGE_TOTAL_RTOL = 0.25  # in several columns of the first or last row
_COLUMN_TOTAL_RTOL = 0.03  # in one column of any row
_MIN_TOTAL_TO_MAXIMUM = 2.5  # a near match is common where one row outweighs the others
_GRAND_TOTAL_ATOL = 1e-3  # of the ratio of a column's sum to its grand total
_MAX_SUBTOTAL_LEVELS = 3
# Rounding.
_FLOAT32_RTOL = 1e-6
_HALF_DIGIT = 0.51  # with a margin for binary rounding
_MAX_ROUNDING_RTOL = 0.01  # of the accumulated rounding errors of a sum's terms
_POWERS_OF_TEN = 10.0 ** np.arange(-8, 7)


def matches_label(label: str, pattern: str) -> bool:
    """Check whether the whole label, apart from punctuation and a parenthesis, is `pattern`."""
    return bool(re.match(_FULL_LABEL.format(pattern), label, re.I))


def is_summary(row: np.ndarray, group: np.ndarray, label: str = "") -> bool:
    """Check whether `row` summarizes `group`. A vaguer `label` requires more numerical evidence."""
    if len(group) < (1 if label else 2) or np.isnan(row := _mask_progressions(row, group)).all():
        return False
    functions = (function for name, function in _STATISTICS.items() if matches_label(label, name))
    if any(_match_rounded(row, function(group, axis=0)).all() for function in functions):
        return True
    is_sum, is_outlying_sum = _match_sums(row, group)
    if matches_label(label, TOTAL_LABEL):
        return bool(is_sum.all() or is_outlying_sum.any())
    mentions_total = re.search(TOTAL_LABEL, label, re.I)
    are_sums_or_means = (is_sum | _match_rounded(row, np.nanmean(group, axis=0))).all()
    if (
        mentions_total
        and are_sums_or_means
        and is_outlying_sum.any()
        and len(group) >= _MIN_GROUP_SIZE
    ):
        return True
    is_supported = mentions_total or len(group) >= _LARGE_GROUP_SIZE and is_outlying_sum.sum() > 1
    min_digits = _MIN_DIGITS_SUPPORTED_SUM if is_supported else _MIN_DIGITS_BARE_SUM
    has_two_values = len(set(row[np.abs(row) > 0])) > 1
    return bool(is_sum.all()) and has_two_values and _count_digits(row, row) >= min_digits


def resembles_summary(row: np.ndarray, group: np.ndarray) -> bool:
    """Check whether `row` holds sums in some columns, or means or standard deviations in all."""
    if len(group) < _MIN_GROUP_SIZE:
        return False
    row = _mask_progressions(row, group)
    is_sum, is_outlying_sum = _match_sums(row, group)
    are_sums_or_means = (is_sum | _match_rounded(row, np.nanmean(group, axis=0))).all()
    sums = row[is_sum if are_sums_or_means and is_outlying_sum.any() else is_outlying_sum]
    min_digits = _MIN_DIGITS_PARTIAL_SUM + (len(group) < _MIN_APPROXIMATE_GROUP_SIZE)
    if is_sum.mean() >= _MIN_COLUMN_SHARE and _count_digits(sums, sums) >= min_digits:
        return True
    are_deviations = _match_rounded(row, np.nanstd(group, axis=0, ddof=1)).all()
    if not (are_sums_or_means or are_deviations):
        return False
    # The centre point of a designed experiment is the mean of its few, or balanced, levels.
    low = np.fmin(np.nanmin(group, axis=0), row)
    high = np.fmax(np.nanmax(group, axis=0), row)
    level_counts = pd.DataFrame(group[:SAMPLE_SIZE]).nunique().to_numpy()
    is_observed = (level_counts > _MAX_DESIGN_LEVELS) & ~_match_exactly(2 * row, low + high)
    digit_count = _count_digits(row[is_observed], (high - low)[is_observed])
    return bool(is_observed.sum() > 1 and digit_count >= _MIN_DIGITS_BARE_MEAN)


def is_near_sum(row: np.ndarray, group: np.ndarray) -> bool:
    """Check whether `row` may be an outdated total, or one over undetected subtotals."""
    # The fast path: the total of many rows is far larger than any row of a sample.
    step = 1 + len(group) // SAMPLE_SIZE
    magnitude = np.abs(row)
    sample_maximum = np.fmax.reduce(np.abs(group[::step]), initial=np.nan)
    if (
        len(group) < _MIN_APPROXIMATE_GROUP_SIZE
        or not (magnitude > min(step, 2) * sample_maximum).any()
    ):
        return False
    total = np.nansum(group, axis=0)
    maximum = np.nanmax(np.abs(group), axis=0)
    is_near = np.abs(total - row) < _EDGE_TOTAL_RTOL * np.abs(total) + maximum
    is_near &= magnitude > _MIN_TOTAL_TO_MAXIMUM * maximum
    # Each level of subtotals adds the grand total to the column's sum once more.
    multiple = np.clip(np.rint(total / row), 2, 1 + _MAX_SUBTOTAL_LEVELS)
    is_grand_total = (magnitude > maximum) & (np.abs(total / row - multiple) < _GRAND_TOTAL_ATOL)
    is_grand_total &= len(group) >= _MIN_GRAND_TOTAL_GROUP_SIZE
    min_column_count = max(2, _MIN_COLUMN_SHARE * np.isfinite(row).sum())
    if max(is_near.sum(), is_grand_total.sum()) >= min_column_count:
        return True
    omitted_index = np.nansum(np.abs(total - row - group) / maximum, axis=1).argmin()
    return (magnitude > maximum).any() and is_summary(row, np.delete(group, omitted_index, axis=0))


def find_column_totals(values: np.ndarray) -> list[int]:
    """Find the index of each row that is near the sum of all others in a non-negative column."""
    maxima = np.fmax.reduce(values, initial=0)
    totals = values.sum(axis=0)
    totals = np.nansum(values, axis=0) if np.isnan(totals).any() else totals
    is_near = np.abs(totals - 2 * maxima) < _COLUMN_TOTAL_RTOL * (totals - maxima)
    indices = []
    for column in values.T[is_near]:
        terms = np.sort(column[np.abs(column) > 0])[:-1]
        is_positive_sum = len(terms) >= _MIN_APPROXIMATE_GROUP_SIZE and terms[0] > 0
        # In a doubling series, such as of doses, each term is near the sum of the smaller ones.
        if is_positive_sum and not _match_exactly(2 * terms[-1], np.nanmax(column)):
            indices.append(int(np.nanargmax(column)))
    return indices


def _mask_progressions(row: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Mask the cells that only continue an arithmetic or geometric progression."""
    previous, last = group[-2:][[0, -1]]
    is_arithmetic = _match_exactly(row + previous, 2 * last)
    is_geometric = _match_exactly(row * previous, last * last)
    is_progression = (previous != last) & (is_arithmetic | is_geometric)
    return np.where(is_progression | np.isnan(group).all(axis=0), np.nan, row)


def _match_sums(row: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the cells that equal the sums, and of those outside the group's range."""
    is_sum = _match_rounded(row, np.nansum(group, axis=0), term_count=len(group))
    is_outlying = (row < np.nanmin(group, axis=0)) | (row > np.nanmax(group, axis=0))
    return is_sum, is_sum & is_outlying


def _match_rounded(row: np.ndarray, expected: np.ndarray, term_count: int = 1) -> np.ndarray:
    """Compare to the last digit, allowing for `term_count` rounded terms. An empty cell matches."""
    resolution = np.maximum(np.minimum(compute_resolution(row), 1), _FLOAT32_RTOL * np.abs(row))
    atol = np.minimum(resolution * np.sqrt(term_count), _MAX_ROUNDING_RTOL * np.abs(expected))
    return (np.abs(row - expected) <= _HALF_DIGIT * resolution + atol) | np.isnan(row)


def _match_exactly(actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.abs(actual - expected) <= 1e-12 * np.abs(expected)


def _count_digits(cells: np.ndarray, ranges: np.ndarray) -> float:
    """Count the digits that specify the distinct `cells`, each within its range."""
    step_counts = dict(zip(cells, np.abs(ranges) / compute_resolution(cells)))
    return sum(np.log10(count) for count in step_counts.values() if count >= 1)


def compute_resolution(numbers: np.ndarray) -> np.ndarray:
    """Compute the unit of the last digit (0.01 for 3.25, 100 for 300), at most float32's."""
    scaled = numbers[..., None] / _POWERS_OF_TEN
    is_multiple = np.abs(scaled - np.rint(scaled)) <= _FLOAT32_RTOL / 10 * np.abs(scaled)
    resolution = np.where(is_multiple, _POWERS_OF_TEN, 0).max(axis=-1)
    return np.maximum(resolution, _FLOAT32_RTOL * np.abs(numbers))
