"""BoostedPlanes: gradient boosting (Friedman, 2001) with linear models on random grids."""

from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import RandomState
from scipy.sparse import csr_array
from sklearn.linear_model import RidgeCV
from sklearn.utils import check_random_state, check_scalar

from lsqrepro.errors import InputError
from lsqrepro.estimators.base import N_FOLDS, PiecewiseLinearRegressor, sort_and_group_rows
from lsqrepro.numerics.arrays import Array, add_constant

MAX_GRID_FEATURES = 3
MIN_CELLS = 3
MAX_CELLS = 1000
MIN_ROWS_PER_CELL = 5  # on average
CELL_RIDGE_ALPHA = 5
N_ITER_NO_CHANGE = 100  # rounds without a lower validation loss, before early stopping


class Grid(NamedTuple):
    """A partition that bins a few features at equally spaced quantiles."""

    feature_indices: Array
    cut_counts: Array  # the expected number of cut points on each feature
    offsets: Array  # of the cut points, as fractions of a bin

    @property
    def shape(self) -> Array:
        return (self.cut_counts + self.offsets).astype(int) + 1

    def assign_cells(self, ranks: Array) -> Array:
        """Compute each row's cell index from `ranks` in [0, 1], an array (feature, row)."""
        cells = np.zeros(ranks.shape[1], int)
        # One feature at a time, this is np.ravel_multi_index without its slow bounds checks.
        for j, cut_count, offset, bin_count in zip(*self, self.shape):
            cells = cells * bin_count + (ranks[j] * cut_count + offset).astype(int)
        return cells


def draw_grid(importances: Array, n_samples: int, rng: RandomState) -> tuple[Grid, Array]:
    """Draw a grid that favours important features, and their shares of its log cell count."""
    relative_importances = importances / (importances.max() or 1)
    scores = rng.lognormal(0, 2, len(importances)) * (0.2 + relative_importances) ** 2
    feature_indices = np.argsort(-scores)[:MAX_GRID_FEATURES]
    shares = scores[feature_indices] / scores[feature_indices].sum()
    max_cells = np.clip(n_samples / MIN_ROWS_PER_CELL, MIN_CELLS, MAX_CELLS)
    cell_count = np.exp(rng.uniform(np.log(MIN_CELLS), np.log(max_cells)))
    return Grid(feature_indices, cell_count**shares - 1, rng.uniform(size=len(shares))), shares


class BoostedPlanes(PiecewiseLinearRegressor):
    """Gradient boosting with a ridge regression in each cell of a random grid.

    The initial model is a ridge regression on the inliers. Four ensembles grow from it on the same
    grids, each with a quarter of the rows as its validation set. The prediction is their mean.

    Parameters
    ----------
    max_rounds : int, default=400
        Maximum number of boosting rounds. Early stopping may select fewer.
    learning_rate : float in (0, 1], default=0.1
        Factor by which each round's fit is multiplied.
    random_state : int, RandomState or None, default=1
        Seeds the grids and the validation sets.

    Attributes
    ----------
    n_rounds_ : int
        Number of rounds kept: the index of the minimum of `errors_`.
    errors_ : ndarray of shape (n_rounds_run + 1,)
        Validation RMSE after 0, 1, 2, … rounds.
    start_ : RidgeCV
        The initial model, on the standardised features.
    low_, high_ : ndarray of shape (n_features,)
        Each feature's range without gross outliers. Beyond it, the slopes of `start_` apply.
    """

    def __init__(
        self, max_rounds: int = 400, learning_rate: float = 0.1, random_state: Any = 1
    ) -> None:
        self.max_rounds = max_rounds
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the initial model, and boost its residuals with early stopping.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups : array-like of shape (n_samples,), default=None
            Rows that share a label stay in one validation set, as duplicate rows always do.

        Returns
        -------
        self
        """
        X, y = self._validate_training_data(X, y)
        check_scalar(self.max_rounds, "max_rounds", Integral, min_val=0)
        if not 0 < check_scalar(self.learning_rate, "learning_rate", Real) <= 1:
            raise InputError(f"learning_rate must be in (0, 1], not {self.learning_rate}.")
        rng = check_random_state(self.random_state)
        X, y, group_labels = sort_and_group_rows(X, y, groups, rng)
        inlier_mask = self._fit_scaler(X)
        Z = self._clip_and_scale(X)
        self._sorted_features = np.sort(Z.T)

        alphas = len(y) * np.logspace(-8, 0, 17)
        self.start_ = RidgeCV(alphas).fit(Z[inlier_mask], y[inlier_mask])
        residuals = np.where(inlier_mask, y - self.start_.predict(Z), 0)

        rounds, losses = self._fit_rounds(Z, residuals, group_labels, rng)
        self.errors_ = np.sqrt(losses)
        self.n_rounds_ = int(np.argmin(losses))
        self._rounds = rounds[: self.n_rounds_]
        self._is_fitted = True
        return self

    def predict(self, X: Any) -> Array:
        """Predict y as the sum of the initial model and the boosting rounds.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        X = self._validate_features(X)
        Z = self._clip_and_scale(X)
        ranks = self._compute_ranks(Z)
        predictions = self.start_.predict(self._scale_features(X))
        for grid, coefficients in self._rounds:
            row_coefficients = coefficients.take(grid.assign_cells(ranks), axis=0)
            predictions += np.einsum("ij,ij->i", row_coefficients, self._make_design(Z, grid))
        return predictions

    def _fit_rounds(
        self, Z: Array, initial_residuals: Array, group_labels: Array, rng: RandomState
    ) -> tuple[list[tuple[Grid, Array]], list[float]]:
        """Compute each round's grid and coefficients, and the validation MSE from round 0 on."""
        ranks = self._compute_ranks(Z)
        # Each ensemble has one column, and learns nothing from its validation rows.
        residuals = np.tile(initial_residuals[:, None], N_FOLDS)
        validation_mask = group_labels[:, None] % N_FOLDS == np.arange(N_FOLDS)
        validation_indices = np.flatnonzero(validation_mask)
        step_sizes = np.where(validation_mask, 0, self.learning_rate)

        rounds: list[tuple[Grid, Array]] = []
        losses = [np.mean(initial_residuals**2)]
        # A feature's importance is a moving average of the gains of the grids that cut it.
        # A positive start keeps one chance gain from excluding the untried features.
        importances = np.full(Z.shape[1], losses[0] / 2000)

        while len(rounds) < min(self.max_rounds, int(np.argmin(losses)) + N_ITER_NO_CHANGE):
            grid, shares = draw_grid(importances, len(Z), rng)
            coefficients, fitted = fit_cell_models(
                design=self._make_design(Z, grid),
                cells=grid.assign_cells(ranks),
                cell_count=grid.shape.prod(),
                targets=step_sizes * residuals,
            )
            residuals -= fitted
            rounds.append((grid, coefficients.mean(axis=2)))
            losses.append(np.mean(residuals.take(validation_indices) ** 2))
            gain = max(losses[-2] - losses[-1], 0)
            importances[grid.feature_indices] += (
                0.15 * shares * (gain - importances[grid.feature_indices])
            )
        return rounds, losses

    def _make_design(self, Z: Array, grid: Grid) -> Array:
        """Make the design matrix of the cells' models: a constant and the grid's features."""
        return add_constant(Z[:, grid.feature_indices])

    def _compute_ranks(self, Z: Array) -> Array:
        """Compute midranks in [0, 1] among the training rows, as an array (feature, row)."""
        rank_sums = np.empty(Z.T.shape)
        for rank_sum, training_values, values in zip(rank_sums, self._sorted_features, Z.T):
            order = values.argsort()  # sorted queries stay within the CPU cache
            rank_sum[order] = sum(
                training_values.searchsorted(values[order], side) for side in ("left", "right")
            )
        return rank_sums / (2 * self._sorted_features.shape[1])


def fit_cell_models(
    design: Array, cells: Array, cell_count: int, targets: Array
) -> tuple[Array, Array]:
    """Fit ridge coefficients (cell, coefficient, target), and compute the fitted values."""
    n_samples, width = design.shape
    # Each cell has its own columns in one sparse matrix, which avoids a loop over the cells.
    column_indices = np.arange(cell_count * width).reshape(cell_count, width).take(cells, axis=0)
    block_design = csr_array(
        (design.ravel(), column_indices.ravel(), np.arange(n_samples + 1) * width),
        shape=(n_samples, cell_count * width),
    )
    products = (block_design.T @ np.hstack([design, targets])).reshape(cell_count, width, -1)
    gram, moments = np.split(products, [width], axis=2)
    coefficients = np.linalg.solve(gram + CELL_RIDGE_ALPHA * np.eye(width), moments)
    return coefficients, block_design @ coefficients.reshape(cell_count * width, -1)
