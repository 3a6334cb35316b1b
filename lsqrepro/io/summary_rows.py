"""Find the rows that are sums or statistics of others, and reject those that only seem to be."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

from lsqrepro.errors import InputError
from lsqrepro.io.missing_values import MissingCodes, mask_missing_codes
from lsqrepro.io.number_parsing import SAMPLE_SIZE
from lsqrepro.io.summary_statistics import (
    MEAN_LABEL,
    SUMMARY_LABEL,
    TOTAL_LABEL,
    compute_resolution,
    find_column_totals,
    is_near_sum,
    is_summary,
    matches_label,
    resembles_summary,
)

type Labels = dict[str, pd.Index]  # the row numbers of each label that suggests a summary

DATA_MARKER = "not a total"  # a row with a cell that holds this text is always data
_EDGE_ROW_COUNT = 4  # the rows at the top or bottom in which a table's summaries are expected
_CANDIDATE_RTOL = 0.01


class NumberedRows(NamedTuple):
    values: np.ndarray
    row_numbers: pd.Index

    def drop_rows(self, row_numbers: list[int]) -> NumberedRows:
        """Return the table without these rows."""
        if not row_numbers:
            return self
        mask = ~self.row_numbers.isin(row_numbers)
        return NumberedRows(self.values.T.compress(mask, axis=1).T, self.row_numbers[mask])

    def reverse_rows(self) -> NumberedRows:
        """Return a view of the table from the bottom up."""
        return NumberedRows(self.values[::-1], self.row_numbers[::-1])


class _Scan(NamedTuple):
    """The result of one pass over the rows."""

    confirmed: list[int]  # the row numbers of summaries
    suspected: list[int]  # and of rows that only resemble one
    category: str = ""  # a label that matched only some of its rows, which voids the pass


def find_summary_rows(
    table: NumberedRows, text_columns: list[pd.Series], missing: MissingCodes
) -> list[int]:
    """Return the row numbers of the confirmed summaries. Reject a suspected one."""
    labels = _find_labels(text_columns)
    markers = [label for label in labels if DATA_MARKER in label.lower()]
    data_rows = {row for label in markers for row in labels.pop(label)}
    masked_table = table._replace(values=mask_missing_codes(table.values, missing))
    with warnings.catch_warnings(action="ignore"):  # of empty columns and division by zero
        confirmed, suspected = _scan_both_ways(masked_table, labels)
        if missing and not confirmed:  # a total may also have added the codes in
            confirmed, _ = _scan_both_ways(table, labels)
        confirmed = [row for row in confirmed if row not in data_rows]
        remaining = masked_table.drop_rows(confirmed)
        _validate_labels(remaining.drop_rows(list(data_rows)), labels)
        suspected += _find_approximate_totals(remaining)
        if confirmed:  # a grand total may include subtotals that were confirmed
            suspected += _find_edge_totals(masked_table)
    if suspected := [row for row in suspected if row not in data_rows and row not in confirmed]:
        raise InputError(
            f"Row {min(suspected)} looks like a total or mean of other rows, but its numbers do "
            f"not prove it. Delete it and any subtotals. If it is data, write {DATA_MARKER!r} in "
            "its label, or in a new column of that row."
        )
    return confirmed


def _find_labels(text_columns: list[pd.Series]) -> Labels:
    labels: Labels = {}
    for column in filter(len, text_columns):
        cells = column[column.isin(filter(SUMMARY_LABEL.search, column.unique()))]
        for label, rows in cells.groupby(cells).groups.items():
            labels[label] = rows.union(labels.get(label, rows[:0]))
    return labels


def _scan_both_ways(table: NumberedRows, labels: Labels) -> tuple[list[int], list[int]]:
    """Return the confirmed and the suspected summaries of the rows above or below them."""
    confirmed: list[int] = []
    suspected: list[int] = []
    # A pivot table's total shows only in a third pass, without the subtotals above their groups.
    for direction in ("down", "up", "down again"):
        if direction == "down again" and not confirmed:
            break
        remaining = table.drop_rows(confirmed)
        remaining = remaining.reverse_rows() if direction == "up" else remaining
        active_labels = dict(labels)
        while (scan := _scan_rows(remaining, active_labels)).category:
            del active_labels[scan.category]
        confirmed += scan.confirmed
        suspected += scan.suspected
    return confirmed, suspected


def _scan_rows(table: NumberedRows, labels: Labels) -> _Scan:
    """Test each candidate row, in order, against the groups of rows above it."""
    values, row_numbers = table
    label_indices = {
        label: np.flatnonzero(row_numbers.isin(rows)) for label, rows in labels.items()
    }
    # Row 0 may be a total of the rows below, so groups may also start at row 1.
    unlabelled = [*_find_running_sums(values, 0), *_find_running_sums(values, 1)]
    candidates = dict.fromkeys(unlabelled, "")  # from the row's index to its label
    # A label's next row becomes a candidate only when the one before it is confirmed.
    candidates |= {
        i: label for label, indices in label_indices.items() for i in indices[:1].tolist()
    }
    is_data = np.ones(len(values), dtype=bool)
    group_starts = [0]
    scan = _Scan([], [])

    while candidates:
        index = min(candidates)
        label = candidates.pop(index)
        row = values[index]
        groups = _list_groups(values[:index], is_data[:index], group_starts, row)
        start = next((i for i, group in groups.items() if is_summary(row, group, label)), None)
        if start is not None:
            scan.confirmed.append(row_numbers[index])
            is_data[index] = False
            group_starts = [*(i for i in group_starts if i < start), start, index + 1]
            following = [index + 1, *_find_running_sums(values, index + 1)]
            candidates = {i: "" for i in following if i < len(values)} | candidates
            if label:
                later_indices = label_indices[label][label_indices[label] > index]
                candidates |= dict.fromkeys(later_indices[:1], label)
        elif label and index != label_indices[label][0]:
            return _Scan([], [], category=label)
        elif any(resembles_summary(row, group) for group in groups.values()):
            scan.suspected.append(row_numbers[index])
    return scan


def _list_groups(
    rows_above: np.ndarray, is_data: np.ndarray, group_starts: list[int], row: np.ndarray
) -> dict[int, np.ndarray]:
    """List the data that `row` may summarize, by start index: the last groups, or all rows."""
    starts = [*reversed(group_starts[-2:]), 0, 1]
    if len(group_starts) > 3 and group_starts[-1] == len(rows_above):
        # A row directly below a subtotal may add up any number of the last groups.
        suffix_sums = np.nancumsum((rows_above * is_data[:, None])[::-1], axis=0)[::-1]
        starts.append(min(group_starts[:-1], key=lambda i: np.nansum(np.abs(suffix_sums[i] - row))))
    return {i: rows_above[i:] if is_data[i:].all() else rows_above[i:][is_data[i:]] for i in starts}


def _find_running_sums(values: np.ndarray, start: int) -> list[int]:
    """Find cheaply the first or last rows that are near the sum or mean of those from `start`."""
    rows = values[start : start + SAMPLE_SIZE] if start else values
    head = _fill_missing(rows[:SAMPLE_SIZE])
    is_early_sum = (np.abs(head.cumsum(axis=0) / head - 2) < _CANDIDATE_RTOL).sum(axis=1) > 1

    total = rows.sum(axis=0)
    count: int | np.ndarray = len(rows)
    if np.isnan(total).any():
        total = np.nansum(rows, axis=0)
        count = (~np.isnan(rows)).sum(axis=0)
    tail = _fill_missing(rows[::-1][:_EDGE_ROW_COUNT])
    sums_above = total - tail.cumsum(axis=0)
    means_above = sums_above / (count - np.arange(1, len(tail) + 1)[:, None])
    is_sum = np.abs(sums_above / tail - 1) < _CANDIDATE_RTOL
    is_mean = np.abs(tail - means_above) < np.minimum(compute_resolution(tail), 1)
    is_late = (is_sum.sum(axis=1) > 1) | ((is_sum | is_mean).sum(axis=1) >= max(2, len(total) - 1))
    return [*(start + is_early_sum.nonzero()[0]), *(start + len(rows) - 1 - is_late.nonzero()[0])]


def _fill_missing(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, values)


def _find_approximate_totals(table: NumberedRows) -> list[int]:
    """Find the rows near the sum of the rest: in one column, or at an edge in several."""
    return [
        *(table.row_numbers[i] for i in find_column_totals(table.values)),
        *_find_edge_totals(table),
    ]


def _find_edge_totals(table: NumberedRows) -> list[int]:
    return [
        row_numbers[-1]
        for values, row_numbers in (table, table.reverse_rows())
        if len(values) and is_near_sum(values[-1], values[:-1])
    ]


def _validate_labels(table: NumberedRows, labels: Labels) -> None:
    """Reject a row that is labelled as a summary, but was not confirmed as one."""
    for label, rows in labels.items():
        if _is_unconfirmed_summary(label, table.values, mask := table.row_numbers.isin(rows)):
            raise InputError(
                f"Row {table.row_numbers[mask][0]} is labelled {label!r}, but its numbers do not "
                "follow from the other rows. Delete it, or relabel it if it is data."
            )


def _is_unconfirmed_summary(label: str, values: np.ndarray, mask: np.ndarray) -> bool:
    """Check the rows of one label. Several with ordinary numbers are a category: total eclipses."""
    if mask.sum() > 1 and matches_label(label, TOTAL_LABEL):
        other_maxima = np.fmax.reduce(np.abs(values[~mask]), initial=np.nan)
        return (np.abs(values[mask]) > other_maxima).any(axis=1).mean() > 0.5
    if mask.sum() != 1:
        return False
    if matches_label(label, MEAN_LABEL):
        return bool(mask[:_EDGE_ROW_COUNT].any() or mask[-_EDGE_ROW_COUNT:].any())
    return matches_label(label, TOTAL_LABEL) or is_near_sum(values[mask][0], values[~mask])
