"""Grouped, repeated two-fold cross-validation, with confidence intervals."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import combinations_with_replacement
from math import comb
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from lsqrepro import paper
from lsqrepro.errors import InputError, InsufficientSamplesError
from lsqrepro.evaluation import dependence
from lsqrepro.model import ClassifierResults, select_independent_features
from lsqrepro.numerics.arrays import Array

type Predictor = Callable[[Array], Array]  # maps X to predictions
type Learner = Callable[[Array, Array], Predictor]  # takes training rows [X, y] and group labels
type Fold = tuple[Array, Array]  # training row indices and test row indices

_MIN_FITTED_FRACTION = 0.8  # of the folds, for an estimate to be reported
_MAX_POLYNOMIAL_TERMS = 500
_PREDICTION_CHUNK_ROWS = 10_000  # bounds the memory of a polynomial's design matrix


class Estimate(NamedTuple):
    """A point estimate and the limits of its 95% confidence interval."""

    value: float
    low: float
    high: float


def compute_mean_interval(per_fold: ArrayLike, test_train_ratio: float = 1) -> Estimate:
    """Compute a mean over folds, with the corrected t interval of Nadeau and Bengio (2003).

    Parameters
    ----------
    per_fold : array-like of shape (n_folds,)
        NaN marks a fold that could not be fitted.
    test_train_ratio : float, default=1
        Ratio of test rows to training rows, or 0 for independent samples.

    Returns
    -------
    Estimate
        All NaN if more than a fifth of the folds are NaN.
    """
    values = np.asarray(per_fold, dtype=float)
    valid_values = values[~np.isnan(values)]
    if len(valid_values) < max(2, _MIN_FITTED_FRACTION * len(values)):
        return Estimate(np.nan, np.nan, np.nan)
    mean = float(valid_values.mean())
    standard_error = valid_values.std(ddof=1) * np.sqrt(1 / len(valid_values) + test_train_ratio)
    half_width = float(stdtrit(len(valid_values) - 1, 0.975) * standard_error)
    return Estimate(mean, mean - half_width, mean + half_width)


def compute_mean_intervals(per_fold: pd.DataFrame, test_train_ratio: float = 1) -> pd.DataFrame:
    """Apply `compute_mean_interval` to each column, giving a row of value, low and high.

    Parameters
    ----------
    per_fold : DataFrame of shape (n_folds, n_columns)
    test_train_ratio : float, default=1

    Returns
    -------
    DataFrame of shape (n_columns, 3)
        The columns `value`, `low` and `high`.
    """
    estimates = [compute_mean_interval(per_fold[name], test_train_ratio) for name in per_fold]
    return pd.DataFrame(estimates, per_fold.columns, Estimate._fields)


def compute_rmse_intervals(per_fold: pd.DataFrame) -> pd.DataFrame:
    """Compute each column's mean, with an interval on the log scale so that it stays positive.

    Parameters
    ----------
    per_fold : DataFrame of shape (n_folds, n_columns)
        RMSE on each fold.

    Returns
    -------
    DataFrame of shape (n_columns, 3)
        The columns `value`, `low` and `high`.
    """
    estimates = compute_mean_intervals(per_fold)
    factor = np.exp(estimates.high / estimates.value - 1)
    return estimates.assign(low=estimates.value / factor, high=estimates.value * factor)


def make_folds(
    group_labels: Array, repeats: int = 5, seed: int = 1, max_train_rows: int | None = None
) -> list[Fold]:
    """Split the groups at random into halves, each of which is the test set of the other.

    Parameters
    ----------
    group_labels : ndarray of shape (n_samples,)
        Integers from 0. Rows with the same label stay in one half.
    repeats : int, default=5
        Number of splits.
    seed : int, default=1
    max_train_rows : int or None, default=None
        A larger training half is subsampled to this size. A test half never is, because a
        subsample tends to miss the few rows that dominate the RMSE of a skewed target.

    Returns
    -------
    list of (train_indices, test_indices), of length 2 * repeats
        Valid as scikit-learn's `cv`.
    """
    rng = np.random.RandomState(seed)
    order = group_labels.argsort(kind="stable")  # makes the folds independent of the row order
    folds = []
    for _ in range(repeats):
        half_mask = rng.permutation(group_labels.max() + 1)[group_labels[order]] % 2 == 0
        folds += [(order[half_mask], order[~half_mask]), (order[~half_mask], order[half_mask])]
    return [
        (train[np.sort(rng.permutation(len(train))[:max_train_rows])], test)
        for train, test in folds
    ]


def compute_test_errors(
    learners: Mapping[str, Learner],
    rows: Array,
    group_labels: Array,
    repeats: int = 5,
    seed: int = 1,
    max_train_rows: int | None = None,
) -> pd.DataFrame:
    """Cross-validate several learners on the same folds.

    Parameters
    ----------
    learners : mapping of str to callable
        Each takes training rows and their group labels, and returns a function of X.
    rows : ndarray of shape (n_samples, n_features + 1)
        The columns [X, y].
    group_labels, repeats, seed, max_train_rows
        As in `make_folds`.

    Returns
    -------
    DataFrame of shape (2 * repeats, n_learners)
        Test RMSE, or NaN where a learner raised `InputError`.
    """
    errors = pd.DataFrame(np.nan, range(2 * repeats), list(learners))
    for fold, (train, test) in enumerate(make_folds(group_labels, repeats, seed, max_train_rows)):
        chunks = np.array_split(rows[test, :-1], len(test) // _PREDICTION_CHUNK_ROWS + 1)
        for name, learner in learners.items():
            with suppress(InputError):
                predict = learner(rows[train], group_labels[train])
                predictions = np.concatenate([predict(chunk) for chunk in chunks])
                errors.loc[fold, name] = paper.compute_rmse(rows[test, -1], predictions)
    return errors


def train_pooled_ols(train: Array, group_labels: Array | None = None) -> Predictor:
    """Fit OLS to the rows [X, y], without constant or collinear features.

    Parameters
    ----------
    train : ndarray of shape (n_samples, n_features + 1)
    group_labels : ndarray or None, default=None
        Ignored. It makes this function a learner for `compute_test_errors`.

    Returns
    -------
    callable
        Maps X to predictions.
    """
    feature_indices = select_independent_features(train)
    coefficients = paper.fit_pooled_plane(train[:, feature_indices], train[:, -1])
    return lambda X: paper.predict_linear(X[:, feature_indices], coefficients)


def make_classifier_learner(result: ClassifierResults, **changes: Any) -> Learner:
    """Make a learner that refits the paper's method, with `changes` to the result's settings.

    Parameters
    ----------
    result : ClassifierResults
    **changes
        As for `result.refit`.

    Returns
    -------
    callable
        A learner for `compute_test_errors`.
    """
    return lambda train, group_labels: result.refit(train, **changes).predict_array


def make_polynomial_learner(degree: int) -> Callable[..., Predictor]:
    """Make a learner that fits OLS on all products of up to `degree` features.

    Parameters
    ----------
    degree : int

    Returns
    -------
    callable
        A learner for `compute_test_errors`. It raises `InsufficientSamplesError` if the terms
        number over 500, or over half of the training rows.
    """

    def train_polynomial(train: Array, group_labels: Array | None = None) -> Predictor:
        term_count = comb(train.shape[1] - 1 + degree, degree)
        if term_count > min(len(train) / 2, _MAX_POLYNOMIAL_TERMS):
            raise InsufficientSamplesError(
                f"A polynomial of degree {degree} has {term_count:,} terms. The limit is "
                f"{_MAX_POLYNOMIAL_TERMS}, or half of the {len(train):,} rows."
            )
        mean = train.mean(axis=0)
        std = (train - train[0]).std(axis=0)
        std[std == 0] = np.inf  # maps a constant feature to 0

        def make_design(X: Array) -> Array:
            factors = [np.ones(len(X)), *((X - mean[:-1]) / std[:-1]).T]
            products = combinations_with_replacement(factors, degree)
            return np.transpose([np.prod(product, axis=0) for product in products])

        design = make_design(train[:, :-1])
        coefficients = np.linalg.lstsq(design, train[:, -1] - mean[-1], rcond=1e-10)[0]
        return lambda X: mean[-1] + make_design(X) @ coefficients

    return train_polynomial


class Difference(Estimate):
    """One result's test RMSE minus another's. `folds` says how the folds were grouped."""

    folds: str

    def __repr__(self) -> str:
        return (
            f"Test RMSE of the first result minus the second ({self.folds}): {self.value:+.3g}, "
            f"95% confidence interval {self.low:+.3g} to {self.high:+.3g}."
        )


def compare(
    first: ClassifierResults, second: ClassifierResults, repeats: int = 5, seed: int | None = None
) -> Difference:
    """Compare two results' test errors, by refitting both on the same cross-validation folds.

    Parameters
    ----------
    first, second : ClassifierResults
        Results of `fit` for the same rows and target. Dependent rows, as detected for `first`,
        stay in one fold.
    repeats : int, default=5
        Number of random splits into halves.
    seed : int or None, default=None
        Seeds the splits. None uses the seed of `first`.

    Returns
    -------
    Difference
        The tuple (value, low, high): the mean difference in test RMSE and its 95% confidence
        interval. It is negative if `first` predicts better.

    Raises
    ------
    InputError
        If the rows differ, or too few training halves can be fitted.
    """
    if not np.array_equal(first.y, second.y):
        raise InputError("first and second must have the same rows and the same target.")
    row_groups = dependence.find_row_groups(first)
    first_errors, second_errors = (
        compute_test_errors(
            {"rmse": make_classifier_learner(result)},
            result.data.values,
            row_groups.group_labels,
            repeats,
            first.settings.seed if seed is None else seed,
        ).rmse
        for result in (first, second)
    )
    difference = Difference(*compute_mean_interval(first_errors - second_errors))
    if np.isnan(difference.value):
        raise InputError(
            f"first or second cannot be fitted to half of the {first.rows:,} rows. Use a smaller k."
        )
    difference.folds = row_groups.label
    return difference
