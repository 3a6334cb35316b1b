"""WeightedPlaneRegressor, ClusterPlanes and BoostedPlanes."""

import pickle
import re

import nbformat
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from helpers import execute_cells
from lsqrepro import BoostedPlanes, ClusterPlanes, InputError, WeightedPlaneRegressor, fit
from lsqrepro.estimators import base, boosted_planes, cluster_planes
from lsqrepro.paper import compute_rmse
from lsqrepro.resources import ROOT
from lsqrepro.settings import METHOD_SETTINGS, Settings

parametrize_piecewise = pytest.mark.parametrize("Estimator", [ClusterPlanes, BoostedPlanes])
parametrize_all = pytest.mark.parametrize(
    "Estimator", [WeightedPlaneRegressor, ClusterPlanes, BoostedPlanes]
)


def make_sine_data(n_samples, seed=0, n_features=3):
    """The noise has a standard deviation of 0.3, and OLS has a test RMSE of 0.75."""
    rng = np.random.RandomState(seed)
    X = rng.uniform(-3, 3, (n_samples, n_features))
    return X, np.sin(2 * X[:, 0]) + X[:, -1] + rng.normal(0, 0.3, n_samples)


def make_linear_data(n_samples, seed):
    """The noise has a standard deviation of 1."""
    rng = np.random.RandomState(seed)
    X = rng.normal(size=(n_samples, 3))
    return X, X @ [1, 2, 3] + rng.normal(size=n_samples)


def compute_ratio_to_ols(estimator, X, y, X_test, y_test):
    ols_rmse = compute_rmse(y_test, LinearRegression().fit(X, y).predict(X_test))
    return compute_rmse(y_test, estimator.fit(X, y).predict(X_test)) / ols_rmse


# The estimator interface


@pytest.mark.parametrize(
    "estimator", [WeightedPlaneRegressor(), ClusterPlanes(), BoostedPlanes(max_rounds=5)]
)
def test_passes_scikit_learn_checks(estimator):
    check_estimator(estimator, on_skip=None)


@parametrize_all
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_column_error_names_column_and_remedy(Estimator, dtype):
    X = pd.DataFrame({"x": range(6), "site": pd.Series(list("ababab"), dtype=dtype)})
    with pytest.raises(InputError, match="'site'.*OneHotEncoder.*docs/repair.md"):
        Estimator().fit(X, range(6))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (WeightedPlaneRegressor(k=1), "k must"),
        (WeightedPlaneRegressor(cluster_on="y"), "cluster_on must"),
        (ClusterPlanes(k=0), "k"),
        (ClusterPlanes(k=2.5), "k"),
        (ClusterPlanes(k=31), "30 distinct rows"),
        (BoostedPlanes(max_rounds=-1), "max_rounds"),
        (BoostedPlanes(learning_rate=0), "learning_rate"),
        (BoostedPlanes(learning_rate=np.nan), "learning_rate"),
    ],
)
def test_invalid_parameter_is_named(estimator, message):
    X, y = make_sine_data(30)
    with pytest.raises((ValueError, TypeError), match=message):
        estimator.fit(X, y)
    with pytest.raises(NotFittedError):
        estimator.predict(X)


@parametrize_all
def test_failed_fit_discards_earlier_fit(Estimator):
    X, y = make_sine_data(30)
    estimator = Estimator().fit(X, y)
    with pytest.raises(ValueError, match="y contains NaN"):
        estimator.fit(X, [None, *y[1:]])
    with pytest.raises(NotFittedError):
        estimator.predict(X)


def test_manual_examples_run():
    sources = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "repair.md").read_text())
    namespace, _ = execute_cells(map(nbformat.v4.new_code_cell, sources))
    assert list(namespace["piecewise"].planes_) == ["intercept", *namespace["X"]]
    assert namespace["search"].best_estimator_.result_.k == namespace["search"].best_params_["k"]
    X_new = pd.DataFrame({"area": [100, 100, 100], "town": ["north", "south", "unknown"]})
    north, south, unknown = namespace["pipeline"].predict(X_new)
    assert south - north == pytest.approx(100, abs=15)
    assert north < unknown < south


# WeightedPlaneRegressor


def test_weighted_plane_parameters_are_method_settings():
    expected = {name: getattr(Settings(), name) for name in METHOD_SETTINGS}
    assert WeightedPlaneRegressor().get_params() == expected | {"clusterer": None}


@pytest.mark.parametrize(
    "settings",
    [
        {"k": 3},
        {"seed": 4},
        {"threshold": 1e6},
        {"cluster_on": "features"},
        {"standardize": True},
        {"weighting": "by-equation"},
        {"weighting": lambda E: 1 / E.diagonal()},
        {"groups": 3},
        {"clusterer": GaussianMixture(3)},
    ],
)
def test_weighted_plane_predictions_equal_those_of_fit(settings):
    rng = np.random.RandomState(0)
    X = rng.uniform(0, 3, (400, 2)) * [1, 5]
    y = np.exp(X[:, 0]) + X[:, 1] ** 2 / 10 + rng.normal(size=400)
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y})
    predictions = WeightedPlaneRegressor(**settings).fit(X[:300], y[:300]).predict(X[300:])
    np.testing.assert_array_equal(predictions, fit(table[:300], **settings).predict(table[300:]))
    assert (predictions != fit(table[:300]).predict(table[300:])).any()


def test_weighted_plane_reproduces_paper(ccpp_table, paper_result):
    X = ccpp_table.iloc[:, :-1]
    estimator = WeightedPlaneRegressor().fit(X, ccpp_table.iloc[:, -1])
    np.testing.assert_array_equal(estimator.result_.weighted, paper_result.weighted)
    np.testing.assert_array_equal(estimator.predict(X), paper_result.predict(X))


def test_weighted_plane_grid_search_over_pipeline_matches_loop():
    X, y = make_sine_data(200)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), WeightedPlaneRegressor()),
        {"weightedplaneregressor__k": [2, 5]},
        scoring="neg_root_mean_squared_error",
        cv=2,
    )
    train, test = next(KFold(2).split(X))
    Z = StandardScaler().fit(X[train]).transform(X)
    rows = np.column_stack([Z, y])
    expected = [-compute_rmse(y[test], fit(rows[train], k=k).predict(Z[test])) for k in (2, 5)]
    np.testing.assert_allclose(search.fit(X, y).cv_results_["split0_test_score"], expected)


def test_weighted_plane_predicts_exact_linear_target():
    X, y = make_linear_data(50, 0)
    estimator = WeightedPlaneRegressor().fit(X, y).fit(X, 4 + X @ [1, 2, 3])
    assert estimator.result_ is None
    np.testing.assert_allclose(estimator.predict(10 * X), 4 + 10 * X @ [1, 2, 3])


def test_weighted_plane_rejects_too_few_rows():
    with pytest.raises(InputError, match="4 distinct rows are too few"):
        WeightedPlaneRegressor().fit(*make_linear_data(4, 0))


def test_weighted_plane_fits_every_row_and_column():
    """The checks for row totals, identifiers and missing-value codes in files do not apply."""
    rng = np.random.RandomState(0)
    X = np.column_stack([np.arange(1, 61), rng.uniform(1, 2, (60, 2))])
    y = rng.uniform(1, 2, 60)
    X[:3, 1] = -999
    X[-1, 1:] = X[:-1, 1:].sum(axis=0)
    y[-1] = y[:-1].sum()
    np.testing.assert_array_equal(WeightedPlaneRegressor().fit(X, y).result_.X, X)


# ClusterPlanes


def test_cluster_planes_grid_search_selects_k():
    search = GridSearchCV(
        make_pipeline(StandardScaler(), ClusterPlanes()), {"clusterplanes__k": [1, 8]}, cv=3
    )
    assert search.fit(*make_sine_data(300, n_features=1)).best_params_ == {"clusterplanes__k": 8}


def test_one_cluster_matches_statsmodels():
    X, y = make_sine_data(100)
    X = X * [1, 100, 0.01] + 50
    expected = sm.OLS(y, sm.add_constant(X)).fit().params
    np.testing.assert_allclose(ClusterPlanes(k=1).fit(X, y).planes_.loc[0], expected, rtol=1e-8)


def test_two_regimes_are_recovered_in_data_units():
    rng = np.random.RandomState(0)
    regime = np.arange(400) % 2
    X = pd.DataFrame(
        {"t": 1000 * regime + rng.normal(0, 100, 400), "w": 5 * regime + rng.rand(400)}
    )
    y = np.where(regime, 7 + 0.02 * X.t - 3 * X.w, 1 - 0.01 * X.t + 2 * X.w)
    model = ClusterPlanes().fit(X, y + rng.normal(0, 0.01, 400))
    order = model.centres_.t.argsort().to_numpy()
    assert model.k_ == 2
    assert list(model.planes_) == ["intercept", "t", "w"]
    np.testing.assert_allclose(model.planes_.loc[order], [[1, -0.01, 2], [7, 0.02, -3]], rtol=0.01)
    np.testing.assert_allclose(model.centres_.loc[order], X.groupby(regime).mean())
    np.testing.assert_array_equal(model.labels_, order[regime])
    np.testing.assert_array_equal(model.apply(X), model.labels_)
    row_coefficients = model.planes_.loc[model.labels_].to_numpy()
    np.testing.assert_allclose(model.predict(X), np.vecdot(row_coefficients, sm.add_constant(X)))


def test_clusters_are_independent_of_y():
    X, y = make_sine_data(200)
    expected = ClusterPlanes(k=4).fit(X, y).labels_
    np.testing.assert_array_equal(ClusterPlanes(k=4).fit(X, 100 * y[::-1]).labels_, expected)


def test_linear_data_selects_one_cluster():
    assert sum(ClusterPlanes().fit(*make_linear_data(200, seed)).k_ == 1 for seed in range(10)) >= 9
    X, _ = make_linear_data(200, 0)
    assert all(ClusterPlanes(random_state=s).fit(X, X @ [1, 2, s]).k_ == 1 for s in range(5))


def test_small_clusters_are_shrunk_towards_pooled_fit():
    train = make_linear_data(60, 0)
    assert compute_ratio_to_ols(ClusterPlanes(k=12), *train, *make_linear_data(500, 1)) < 1.15


def test_coefficients_use_rows_beyond_selection_sample(monkeypatch):
    monkeypatch.setattr(cluster_planes, "MAX_SELECTION_ROWS", 50)
    X, y = make_linear_data(500, 0)
    expected = sm.OLS(y, sm.add_constant(X)).fit().params
    np.testing.assert_allclose(ClusterPlanes(k=1).fit(X, y).planes_.loc[0], expected)


def test_feature_with_only_rounding_error_gets_zero_slope():
    x = np.random.RandomState(0).normal(size=300)
    X = np.column_stack([x, np.where(x > 0, 0.1 + 0.2, 0.3)])
    assert (ClusterPlanes(k=2).fit(X, abs(x)).planes_["x2"] == 0).all()


def test_cluster_planes_extrapolates_with_pooled_slopes():
    X, y = make_sine_data(400, n_features=2)
    model = ClusterPlanes(k=8).fit(X, y)
    X_new = 3 * make_sine_data(200, seed=1, n_features=2)[0]
    clipped = X_new.clip(X.min(axis=0), X.max(axis=0))
    at_boundary = np.vecdot(model.planes_.to_numpy()[model.apply(X_new)], sm.add_constant(clipped))
    expected = at_boundary + (X_new - clipped) @ LinearRegression().fit(X, y).coef_
    np.testing.assert_allclose(model.predict(X_new), expected)


# BoostedPlanes


def test_cell_models_match_scikit_learn_ridge():
    rng = np.random.RandomState(0)
    design = rng.normal(size=(60, 3))
    targets = rng.normal(size=(60, 2))
    cells = rng.choice([0, 1, 3], 60)
    coefficients, fitted = boosted_planes.fit_cell_models(design, cells, 5, targets)
    assert not coefficients[[2, 4]].any()
    for cell in (0, 1, 3):
        cell_mask = cells == cell
        ridge = Ridge(5, fit_intercept=False).fit(design[cell_mask], targets[cell_mask])
        np.testing.assert_allclose(coefficients[cell], ridge.coef_.T)
        np.testing.assert_allclose(fitted[cell_mask], ridge.predict(design[cell_mask]))


def test_boosting_matches_reference_loops():
    X, y = make_sine_data(120, n_features=4)
    model = BoostedPlanes(max_rounds=6, learning_rate=0.3).fit(X, y)
    X, y, group_labels = base.sort_and_group_rows(X, y, None, np.random.RandomState(1))
    Z = StandardScaler().fit_transform(X)
    row_folds = group_labels % 4
    ranks = (pd.DataFrame(X).rank().to_numpy().T - 0.5) / len(X)
    fitted = np.tile(model.start_.predict(Z), (4, 1))
    for grid, _ in model._rounds:
        cells = grid.assign_cells(ranks)
        for cell in np.unique(cells):
            cell_mask = cells == cell
            design = sm.add_constant(Z[:, grid.feature_indices])[cell_mask]
            for fold in range(4):
                residuals = np.where(row_folds == fold, 0, y - fitted[fold])[cell_mask]
                ridge = Ridge(5, fit_intercept=False).fit(design, residuals)
                fitted[fold, cell_mask] += 0.3 * ridge.predict(design)
    assert model.n_rounds_ > 2
    np.testing.assert_allclose(model.predict(X), fitted.mean(axis=0))
    validation_rmse = compute_rmse(y, fitted[row_folds, range(len(y))])
    assert model.errors_[model.n_rounds_] == pytest.approx(validation_rmse)


def test_boosting_stops_early_on_linear_data():
    model = BoostedPlanes().fit(*make_linear_data(300, 0))
    assert model.n_rounds_ < 30
    assert len(model.errors_) == model.n_rounds_ + boosted_planes.N_ITER_NO_CHANGE + 1


def test_boosting_finds_one_nonlinear_feature_among_forty():
    model = BoostedPlanes().fit(*make_sine_data(1000, n_features=40))
    X_test, y_test = make_sine_data(1000, seed=1, n_features=40)
    assert compute_rmse(y_test, model.predict(X_test)) < 0.45


def test_boosting_extrapolates_with_initial_slopes():
    X, y = make_sine_data(300, n_features=1)
    model = BoostedPlanes().fit(X, y)
    (slope,) = np.diff(model.predict([[X.max() + 1], [X.max() + 2]]))
    assert slope == pytest.approx(model.start_.coef_[0] / X.std())


def test_boosting_test_error_on_random_ccpp_split(ccpp_table):
    train, test = np.split(np.random.RandomState(1).permutation(ccpp_table.to_numpy()), 2)
    model = BoostedPlanes().fit(train[:, :-1], train[:, -1])
    assert compute_rmse(test[:, -1], model.predict(test[:, :-1])) < 3.33


# Both piecewise linear regressors


@parametrize_piecewise
def test_thirty_linear_rows_predict_as_well_as_ols(Estimator):
    test = make_linear_data(500, 99)
    ratios = [
        compute_ratio_to_ols(Estimator(), *make_linear_data(30, seed), *test) for seed in range(12)
    ]
    assert np.mean(ratios) < 1.03


@parametrize_piecewise
def test_duplicate_rows_are_not_overfitted(Estimator):
    ratios = []
    row_indices = np.random.RandomState(0).permutation(np.tile(np.arange(40), 15))
    for seed in range(4):
        X, y = make_linear_data(40, seed)
        model = Estimator()
        ratios.append(
            compute_ratio_to_ols(model, X[row_indices], y[row_indices], *make_linear_data(500, 99))
        )
        assert compute_rmse(y, model.predict(X)) > 0.5
    assert np.mean(ratios) < 1.05


@parametrize_piecewise
def test_constant_collinear_and_binary_features(Estimator):
    def add_degenerate_features(X):
        return np.column_stack([np.full(len(X), 0.1), X, 2 * X[:, 0] - X[:, 1], X[:, 0] > 0])

    X, y = make_sine_data(400, n_features=2)
    model = Estimator().fit(add_degenerate_features(X), y)
    X_test, y_test = make_sine_data(400, seed=1, n_features=2)
    X_test = add_degenerate_features(X_test)
    assert compute_rmse(y_test, model.predict(X_test)) < 0.45
    np.testing.assert_array_equal(model.predict(X_test + [5, 0, 0, 0, 0]), model.predict(X_test))


@parametrize_piecewise
@pytest.mark.parametrize("shape", [(2, 1), (3, 2), (4, 40), (5, 1), (10, 30), (30, 29)])
def test_tiny_table_gives_finite_predictions(Estimator, shape):
    X, y = make_sine_data(shape[0], n_features=shape[1])
    for features, target in [(X, y), (0 * X, y), (X, 0 * y), (0 * X, 0 * y)]:
        assert np.isfinite(Estimator().fit(features, target).predict(X + 1)).all()


@parametrize_piecewise
@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_predictions_are_invariant_to_units(Estimator, unit):
    X, y = make_sine_data(200)
    rescaled_X = (X + 1000) * [unit, 1, 1 / unit]
    predictions = Estimator().fit(rescaled_X, y * unit).predict(rescaled_X) / unit
    np.testing.assert_allclose(predictions, Estimator().fit(X, y).predict(X), rtol=1e-6)


@parametrize_piecewise
def test_predictions_are_invariant_to_offset_in_y(Estimator):
    X, y = make_sine_data(300, n_features=1)
    predictions = Estimator().fit(X, y + 1e10).predict(X) - 1e10
    np.testing.assert_allclose(predictions, Estimator().fit(X, y).predict(X), atol=1e-4)


@parametrize_piecewise
@pytest.mark.parametrize("has_groups", [False, True])
def test_predictions_are_invariant_to_row_order(Estimator, has_groups):
    X, y = make_sine_data(200, n_features=2)
    arrays = [X.round(), y, np.arange(200) // 4] if has_groups else [X.round(), y]
    expected = Estimator().fit(*arrays).predict(X)
    for order in (X[:, 0].argsort(), np.random.RandomState(0).permutation(200)):
        model = Estimator().fit(*(array[order] for array in arrays))
        np.testing.assert_array_equal(model.predict(X), expected)


@parametrize_piecewise
def test_random_state_determines_fit_and_pickle_preserves_it(Estimator):
    X, y = make_sine_data(300, n_features=2)
    model, same_seed, other_seed = (Estimator(random_state=seed).fit(X, y) for seed in (5, 5, 6))
    assert (pickle.loads(pickle.dumps(model)).predict(X) == same_seed.predict(X)).all()
    assert (model.predict(X) != other_seed.predict(X)).any()


@pytest.mark.parametrize("estimator", [ClusterPlanes(k=1), ClusterPlanes(), BoostedPlanes()])
def test_linear_trend_is_extrapolated(estimator):
    years = np.arange(2015, 2025)[:, None]
    estimator.fit(years, 100 + 7 * (years[:, 0] - 2015))
    predictions = estimator.predict([[2033], [2050], [1900]])
    np.testing.assert_allclose(predictions, [226, 345, -705], rtol=1e-6)


@parametrize_piecewise
def test_skewed_linear_features_predict_as_well_as_ols(Estimator):
    for seed in range(5):
        rng = np.random.RandomState(seed)
        X = rng.lognormal(0, 2, (2200, 3))
        y = X @ [1, 2, 3] + rng.normal(size=len(X))
        assert compute_ratio_to_ols(Estimator(), X[:200], y[:200], X[200:], y[200:]) < 1.25


@parametrize_piecewise
def test_groups_prevent_overfitting_to_group_effects(Estimator):
    rng = np.random.RandomState(0)
    patient = rng.permutation(np.arange(600) % 30)
    X = rng.normal(size=(30, 3))[patient] + rng.normal(0, 0.01, (600, 3))
    y = X.sum(axis=1) + rng.normal(size=30)[patient] + rng.normal(0, 0.1, 600)
    grouped = Estimator().fit(X, y, groups=[f"patient {index}" for index in patient])
    assert compute_rmse(y, Estimator().fit(X, y).predict(X)) < 0.3
    assert compute_rmse(y, grouped.predict(X)) > 0.6


def test_duplicate_rows_merge_groups_unless_most_rows_connect():
    group_labels = np.arange(10) // 2
    one_duplicate = np.array([0, 1, 1, 2, 3, 4, 5, 6, 7, 8])
    assert list(base.merge_groups(group_labels, one_duplicate)) == [0, 0, 0, 0, 1, 1, 2, 2, 3, 3]
    assert list(base.merge_groups(group_labels, np.arange(1, 11) // 2)) == list(group_labels)


@parametrize_piecewise
@pytest.mark.parametrize("groups", [[1, 2], [None, *range(29)], np.ones((30, 2))])
def test_invalid_groups_are_rejected(Estimator, groups):
    with pytest.raises(InputError, match="one label for each of the 30 rows"):
        Estimator().fit(*make_sine_data(30), groups=groups)


@parametrize_piecewise
@pytest.mark.parametrize("outlier", [30, -1e50])
@pytest.mark.parametrize("column", [0, 1])
def test_feature_outlier_does_not_hide_nonlinearity(Estimator, outlier, column):
    X, y = make_sine_data(400, n_features=2)
    X[0, column] = outlier
    X_test, y_test = make_sine_data(500, seed=1, n_features=2)
    assert compute_rmse(y_test, Estimator().fit(X, y).predict(X_test)) < 0.45


@parametrize_piecewise
@pytest.mark.parametrize("outlier", [30, 9999, -1e50])
@pytest.mark.parametrize("n_samples", [40, 400])
def test_feature_outlier_does_not_bias_slopes(Estimator, outlier, n_samples):
    X, y = make_linear_data(n_samples, 0)
    X[0, 2] = outlier
    model = Estimator().fit(X, y)
    inlier_ols = LinearRegression().fit(X[1:], y[1:])
    X_test, _ = make_linear_data(500, 1)
    assert compute_rmse(inlier_ols.predict(X_test), model.predict(X_test)) < 0.2
    assert compute_rmse(inlier_ols.predict(10 * X_test), model.predict(10 * X_test)) < 2


def test_five_rows_have_no_outliers():
    x = np.array([0, 0.9, 1, 1.1, 2])
    expected = sm.OLS(x**2, sm.add_constant(x)).fit().params
    np.testing.assert_allclose(ClusterPlanes(k=1).fit(x[:, None], x**2).planes_.loc[0], expected)


@parametrize_piecewise
def test_table_with_outlier_in_every_row_is_fitted(Estimator):
    X, y = make_sine_data(12, n_features=12)
    np.fill_diagonal(X, 1000)
    assert np.isfinite(Estimator().fit(X, y).predict(X)).all()


@parametrize_piecewise
def test_sparse_feature_keeps_its_large_values(Estimator):
    X, y = make_linear_data(1000, 0)
    waiting_days = np.zeros(1000)
    waiting_days[:6] = [1, 150, 150, 150, 150, 150]
    y[0] += 3  # without the large values, this residual would set the slope
    X = np.column_stack([X, waiting_days])
    assert compute_rmse(y, Estimator().fit(X, y).predict(X)) < 1.1


def test_long_tail_without_gap_is_not_excluded():
    rng = np.random.RandomState(0)
    x = np.append(rng.uniform(0, 1, 992), 2.0 ** np.arange(1, 9))
    y = np.sqrt(x) + rng.normal(0, 0.1, len(x))
    expected = sm.OLS(y, sm.add_constant(x)).fit().params
    np.testing.assert_allclose(ClusterPlanes(k=1).fit(x[:, None], y).planes_.loc[0], expected)
