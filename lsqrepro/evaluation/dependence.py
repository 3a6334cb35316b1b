"""Detect dependent errors, and group the rows that share them.

Every test uses a flexible fit's residuals, since a linear model's would confuse nonlinearity with
dependence. They are ranked or winsorised, so that a few outliers cannot decide.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import interpolate, stats

from lsqrepro.errors import InputError
from lsqrepro.io.column_selection import find_column
from lsqrepro.model import PooledResults
from lsqrepro.numerics.arrays import Array, add_constant, iter_chunks, single_threaded

_ORDER_LEVEL = 0.015
_SHORT_SERIES_LEVEL = 0.1
_SHORT_SERIES_ROWS = 100
_LABEL_LEVEL = 0.02  # shared by all the columns that are tested
_MIN_GROUPS = 4
_MIN_FEATURE_LEVELS = 20  # a spline can interpolate the means of fewer levels
_MIN_FEATURE_F = 2  # a feature's misfit is never quite zero
# Below this many residual degrees of freedom, the tests often miss an autocorrelation of 0.4.
_MIN_DF_FOR_POWER = 150
_MAX_SPLINE_DF = 10  # of one feature
_MAX_TOTAL_SPLINE_DF = 240


@dataclass(frozen=True)
class RowGroups:
    """Rows that stay together in folds, resamples and standard errors.

    It is truthy if the errors are dependent by a column or by row order.

    Attributes
    ----------
    group_labels : ndarray of shape (n_samples,)
        Group index of each row, from 0.
    by : str or None, default=None
        The column whose value the rows of a group share.
    by_order : bool, default=False
        Whether the groups are contiguous runs of rows.
    inconclusive_reason : str, default=""
        Why independence could not be checked. Empty if it could, or if `related_by` is set.
    """

    group_labels: Array
    by: str | None = None
    by_order: bool = False
    inconclusive_reason: str = ""

    def __bool__(self) -> bool:
        return self.by is not None or self.by_order

    @property
    def group_count(self) -> int:
        return int(self.group_labels.max()) + 1

    @property
    def label(self) -> str:
        """Describe the cross-validation folds that keep these groups whole."""
        if self.by_order:
            return "contiguous folds"
        return f"folds grouped by {self.by}" if self else "random folds"


def group_duplicate_rows(fit: PooledResults) -> RowGroups:
    """Group the rows that are copies of each other.

    Identical rows are not copies if the features and the target both take so few values that
    rows coincide by chance. Then each row is a group.

    Parameters
    ----------
    fit : PooledResults

    Returns
    -------
    RowGroups
        Numbered by value, so that the order of the rows does not matter.
    """
    feature_labels = pd.DataFrame(fit.data.X).groupby([*range(fit.data.X.shape[1])]).ngroup()
    target_labels = _encode_labels(fit.y)
    row_labels = _encode_labels(feature_labels * fit.rows + target_labels)
    is_discrete = max(feature_labels.max(), target_labels.max()) < 0.9 * row_labels.max()
    return RowGroups(row_labels.argsort(kind="stable").argsort() if is_discrete else row_labels)


def find_row_groups(fit: PooledResults) -> RowGroups:
    """Group the rows as `related_by` says, or else as the tests of dependence find.

    Parameters
    ----------
    fit : PooledResults

    Returns
    -------
    RowGroups
        Without dependence, those of `group_duplicate_rows`.

    Raises
    ------
    InputError
        If `related_by` names no column, or one with fewer than four values.
    """
    related_by = fit.settings.related_by
    duplicates = group_duplicate_rows(fit)
    if related_by == "none":
        return duplicates
    columns = dict(zip(fit.data.names[:-1], fit.data.X.T)) | dict(fit.data.unused_columns.items())
    if related_by and related_by != "order":
        name = [*columns][find_column(related_by, [[*columns]])]
        groups = RowGroups(_encode_labels(columns[name]), name)
        if groups.group_count < _MIN_GROUPS:
            problem = f"{name!r} has fewer than {_MIN_GROUPS} values, too few to group the rows by."
            raise InputError(problem, ("related_by", "none"))
        return groups

    distinct = np.sort(np.unique(duplicates.group_labels, return_index=True)[1])
    X, y = fit.X[distinct], fit.y[distinct]
    residuals = compute_flexible_residuals(X, y)
    if related_by == "order":
        return _group_by_order(duplicates, residuals)

    tests = {
        name: _test_label(X, y, residuals, np.asarray(column)[distinct], name in fit.data.names)
        for name, column in columns.items()
    }
    level = _LABEL_LEVEL / max(sum(not np.isnan(p_value) for p_value, _ in tests.values()), 1)
    scores = {name: score for name, (p_value, score) in tests.items() if p_value < level}
    best = max(scores, key=scores.__getitem__, default=None)
    groups = duplicates if best is None else RowGroups(_encode_labels(columns[best]), best)

    p_value = _test_row_order(X, y, residuals, groups.group_labels[distinct])
    # An evenly spaced feature is probably time, and a short series needs all the power it can get.
    spacings = np.diff(X, axis=0)
    is_evenly_spaced = np.ptp(spacings, axis=0) < 0.2 * abs(spacings[0])
    is_short_series = len(y) < _SHORT_SERIES_ROWS and is_evenly_spaced.any()
    if p_value < (_SHORT_SERIES_LEVEL if is_short_series else _ORDER_LEVEL):
        return _group_by_order(duplicates, residuals)
    if not groups and len(y) - X.shape[1] < _MIN_DF_FOR_POWER:
        return replace(groups, inconclusive_reason="there are too few rows")
    if not groups and np.isnan(p_value):
        return replace(groups, inconclusive_reason="the table is sorted by its target")
    return groups


@single_threaded
def compute_flexible_residuals(X: Array, y: Array, linear_mask: Array | bool = False) -> Array:
    """Compute the residuals of an additive model of regression splines.

    The knots are at each feature's quantiles. The splines use at most a third of the linear
    model's residual degrees of freedom.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
    y : ndarray of shape (n_samples,)
    linear_mask : ndarray of shape (n_features,), default=False
        True for the features that get no spline.

    Returns
    -------
    ndarray of shape (n_samples,)
        Residuals within rounding error of zero are zero.
    """
    centred = np.column_stack([X - X.mean(axis=0), y - y.mean()])
    standardised = centred / np.where(np.ptp(centred, axis=0), centred.std(axis=0), np.inf)
    spline_indices = np.flatnonzero(np.ptp(X, axis=0).astype(bool) & np.logical_not(linear_mask))
    total_df = np.clip((len(y) - X.shape[1]) // 3, 0, _MAX_TOTAL_SPLINE_DF)
    spline_df = min(total_df // max(len(spline_indices), 1), _MAX_SPLINE_DF)
    bases = {j: _make_spline_basis(standardised[:, j], spline_df) for j in spline_indices}

    def iter_design_chunks() -> Iterator[Array]:
        """Yield [1, splines, X, y] in chunks, since a large table's would not fit in memory."""
        for rows in iter_chunks(len(y), _MAX_SPLINE_DF):
            splines = [basis(standardised[rows, j]) for j, basis in bases.items()]
            yield add_constant(np.hstack([*splines, standardised[rows]]))

    gram: Any = sum(chunk.T @ chunk for chunk in iter_design_chunks())
    coefficients = np.linalg.lstsq(gram[:-1, :-1], gram[:-1, -1], rcond=1e-12)[0]
    residuals = np.concatenate([chunk @ [*-coefficients, 1] for chunk in iter_design_chunks()])
    return np.where(np.abs(residuals) > 1e-10, residuals * y.std(), 0)


def _make_spline_basis(x: Array, df: int) -> interpolate.BSpline:
    """Make a B-spline basis with up to `df` degrees of freedom more than a line."""
    degree = min(df + 1, 3)
    knots = np.unique(np.quantile(x, np.linspace(0, 1, df - degree + 3)))
    return interpolate.BSpline(
        np.pad(knots, degree, "edge"), np.eye(len(knots) + degree - 1), degree
    )


def _encode_labels(column: Array | pd.Series) -> Array:
    """Number the values in ascending order, and give each missing value a label of its own."""
    values = pd.Series(column).infer_objects()
    if values.dtype == object:
        values = values.map(str, na_action="ignore")
    labels = pd.factorize(values, sort=True)[0]
    missing_mask = labels < 0
    labels[missing_mask] = labels.max() + 1 + np.arange(missing_mask.sum())
    return labels


def _test_label(
    X: Array, y: Array, residuals: Array, column: Array, is_feature: bool
) -> tuple[float, float]:
    """Return a p-value and a standardised statistic for group effects; NaN if untestable."""
    labels = _encode_labels(column)
    counts = np.bincount(labels)
    is_label_like = _MIN_FEATURE_LEVELS <= len(counts) <= len(y) / 2 or not is_feature
    # A column that is monotone in y, such as its logarithm or its grade, is derived from it.
    if np.sum(counts > 1) < _MIN_GROUPS or not is_label_like or _is_sorted(labels[y.argsort()]):
        return np.nan, np.nan
    f_value = _compute_f_value(residuals, labels, is_feature)
    # The spline of a feature that is constant within each group can absorb group effects. Where
    # the feature's effect has a step, it can also create them.
    is_group_level = np.all(X == X[np.unique(labels, return_index=True)[1][labels]], axis=0)
    if is_group_level.any() and (f_value > _MIN_FEATURE_F or not is_feature):
        residuals = compute_flexible_residuals(X, y, linear_mask=is_group_level)
        linear_f_value = _compute_f_value(residuals, labels, is_feature)
        f_value = min(f_value, linear_f_value) if is_feature else linear_f_value
    # Successive differences overlap, and their median is inefficient.
    df = (len(counts) - 2) / 3.5 if is_feature else len(counts) - 1
    p_value = stats.f.sf(f_value, df, len(y) - len(counts))
    is_negligible = is_feature and f_value <= _MIN_FEATURE_F
    return 1.0 if is_negligible else p_value, (f_value - 1) * np.sqrt(len(counts))


def _compute_f_value(residuals: Array, labels: Array, is_feature: bool) -> float:
    """Compute how much the groups' means vary, relative to independent errors."""
    # A feature's residuals are winsorised, since ranking would distort a linear misfit.
    values = (
        np.clip(residuals, *np.quantile(residuals, [0.02, 0.98]))
        if is_feature
        else stats.rankdata(residuals)
    )
    counts = np.bincount(labels)
    means = np.bincount(labels, values) / counts
    variance = np.sum((values - means[labels]) ** 2) / (len(values) - len(counts))
    variance = max(variance, 1e-12 * values.var()) or 1
    if is_feature:
        # The means of adjacent values differ by noise and a slope. Outliers are steps.
        differences = np.diff(means) - np.median(np.diff(means))
        squares = differences**2 / (variance / counts[1:] + variance / counts[:-1])
        return np.median(squares[squares <= 16 * np.median(squares)]) / stats.chi2.median(1)
    # Kruskal–Wallis as an F test on ranks, which keeps its power where groups are small.
    return counts @ (means - values.mean()) ** 2 / (len(counts) - 1) / variance


def _test_row_order(X: Array, y: Array, residuals: Array, labels: Array) -> float:
    """Return the p-value for positive autocorrelation between groups, or NaN if y is sorted."""
    signs = np.sign(np.diff(X, axis=0))
    sorted_mask = np.abs(signs.sum(axis=0)) > 0.8 * np.abs(signs).sum(axis=0) + 3
    keep_mask = np.diff(labels, prepend=-1) != 0  # one row of each run within a group
    if sorted_mask.any():
        return _test_first_differences(X, y, sorted_mask, keep_mask)
    if _is_sorted(y):
        return np.nan
    # The Ljung–Box test at lag 1, one-sided.
    autocorrelation = _compute_autocorrelation(residuals[keep_mask])
    return stats.norm.sf(autocorrelation * np.sqrt(keep_mask.sum() + 3))


def _test_first_differences(X: Array, y: Array, sorted_mask: Array, keep_mask: Array) -> float:
    """Test a table that is sorted by a feature, where any misfit correlates neighbours too.

    Differencing removes a smooth misfit. Independent errors then have an autocorrelation of
    -0.5, with a variance of 0.5 / n; on ranks it is up to 0.03 higher.
    """
    jumps = np.abs(np.diff(compute_flexible_residuals(X, y, ~sorted_mask)))
    # A spline oscillates around a step, so outlying jumps get indicator variables.
    largest = np.argsort(-jumps)[: min(len(y) // 10, 12)]
    steps = np.arange(len(y))[:, None] > largest[jumps[largest] > 4 * np.median(jumps)]
    linear_mask = np.pad(~sorted_mask, (0, steps.shape[1]), constant_values=True)
    residuals = compute_flexible_residuals(np.column_stack([X, steps]), y, linear_mask)
    # Between tied targets, the difference is all misfit.
    ranks = stats.rankdata(residuals[keep_mask & (np.diff(y, prepend=np.nan) != 0)])
    z_score = (_compute_autocorrelation(np.diff(ranks)) + 0.47) * np.sqrt(2 * len(ranks))
    return stats.norm.sf(z_score) if residuals.any() else 1.0  # an exact fit has no errors


def _is_sorted(values: Array) -> bool:
    return bool(np.all(values[1:] >= values[:-1]) or np.all(values[1:] <= values[:-1]))


def _compute_autocorrelation(values: Array) -> float:
    """Compute the lag-1 autocorrelation of the ranks."""
    ranks = stats.rankdata(values) - (len(values) + 1) / 2
    return float(ranks[1:] @ ranks[:-1] / max(ranks @ ranks, 1))


def _group_by_order(duplicates: RowGroups, residuals: Array) -> RowGroups:
    """Split the rows into 6 to 20 contiguous groups, each worth five independent rows or more."""
    autocorrelation = max(_compute_autocorrelation(residuals), 0)
    effective_size = len(residuals) * (1 - autocorrelation) / (1 + autocorrelation)
    group_count = int(np.clip(effective_size / 5, 6, 20))
    positions = pd.factorize(duplicates.group_labels)[0]  # a copy joins its first occurrence
    return RowGroups(_encode_labels(positions * group_count // len(residuals)), by_order=True)
