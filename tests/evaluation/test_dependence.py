"""Dependent errors are detected, and independent ones are not, in any row order."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from sklearn.preprocessing import SplineTransformer

from lsqrepro import InputError, fit_pooled, ols
from lsqrepro.evaluation.dependence import compute_flexible_residuals, find_row_groups


def find_groups(table, **settings):
    return find_row_groups(fit_pooled(pd.DataFrame(table), **settings))


def simulate_ar1(rng, row_count, autocorrelation):
    return lfilter([1], [1, -autocorrelation], rng.normal(size=row_count + 50))[50:]


def make_patient_table(seed, patient_count=60, visit_count=8):
    """Simulate shuffled visits of patients, each with one weight and one random effect."""
    rng = np.random.RandomState(seed)
    patient = rng.permutation(np.repeat(np.arange(patient_count), visit_count))
    weight = rng.normal(70, 10, patient_count)[patient]
    dose = rng.normal(size=len(patient))
    error = rng.normal(0, 2, patient_count)[patient] + rng.normal(0, 0.5, len(patient))
    names = [f"p{index}" for index in patient]
    y = weight / 10 + dose + error
    return pd.DataFrame({"patient": names, "weight": weight, "dose": dose, "y": y})


def test_flexible_residuals_match_sklearn_splines():
    rng = np.random.RandomState(0)
    X = rng.lognormal(size=(5000, 2))  # more than one chunk
    y = np.log(X).sum(axis=1) + rng.normal(size=5000)
    splines = SplineTransformer(n_knots=10, knots="quantile", include_bias=False).fit_transform(X)
    assert_allclose(compute_flexible_residuals(X, y), ols(splines, y).resid, atol=0.01)


def test_flexible_residuals_of_exact_fit_are_zero():
    x = np.random.RandomState(0).normal(size=200)
    X = np.column_stack([x, x > 0, np.full(200, 0.1)])
    assert not compute_flexible_residuals(X, x**2 + (x > 0)).any()


def test_flexible_residuals_keep_degrees_of_freedom_with_many_features():
    rng = np.random.RandomState(0)
    X = rng.normal(size=(60, 40))
    y = rng.normal(size=60)
    assert_allclose(compute_flexible_residuals(X, y), ols(X, y).resid, atol=1e-8)


def test_ccpp_is_grouped_by_v(paper_result):
    groups = find_row_groups(paper_result)
    assert groups.label == "folds grouped by V"
    assert groups.group_count == 634


@pytest.mark.parametrize("column", ["weight", "patient"])
def test_patients_are_detected_by_feature_or_text_column(column):
    table = make_patient_table(0)
    groups = find_groups(table[[column, "dose", "y"]])
    assert groups.by == column
    assert pd.crosstab(groups.group_labels, table.patient).max().tolist() == [8] * 60


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("site_count", [6, 12])
def test_sites_are_detected_despite_site_level_feature(site_count, is_sorted):
    rng = np.random.RandomState(0)
    site = rng.randint(site_count, size=400)
    site = np.sort(site) if is_sorted else site
    altitude = rng.normal(size=site_count)[site]
    y = altitude + rng.normal(size=site_count)[site] + rng.normal(size=400)
    colour = rng.choice(list("rgbyk"), 400)
    table = {"colour": colour, "site": [f"s{index}" for index in site], "x": altitude, "y": y}
    groups = find_groups(table)
    assert groups.by == "site"
    assert groups.group_count == site_count


@pytest.mark.parametrize(("is_trending", "autocorrelation"), [(0, 0.3), (1, 0.5), (1, 1)])
def test_series_is_grouped_by_order(is_trending, autocorrelation):
    rng = np.random.RandomState(0)
    x = np.arange(400) / 12 if is_trending else rng.normal(size=400)
    groups = find_groups({"x": x, "y": x + simulate_ar1(rng, 400, autocorrelation)})
    assert groups.label == "contiguous folds"
    assert set(np.diff(groups.group_labels)) == {0, 1}


def test_short_trending_series_is_detected_or_inconclusive():
    errors = [simulate_ar1(np.random.RandomState(seed), 60, 0.8) for seed in range(20)]
    results = [find_groups({"t": np.arange(60) / 12, "y": np.arange(60) + e}) for e in errors]
    assert sum(groups.by_order for groups in results) >= 14
    assert all(groups.by_order or groups.inconclusive_reason for groups in results)


@pytest.mark.parametrize("is_integer", [False, True])
@pytest.mark.parametrize(
    "compute_mean",
    [lambda x: 10 * (x > 40), lambda x: 8 * (x // 20) ** 1.5, lambda x: 20 * np.log(x), np.square],
    ids=["step", "bands", "logarithm", "square"],
)
def test_sorted_independent_rows_are_grouped_as_unsorted(compute_mean, is_integer):
    rng = np.random.RandomState(0)
    x = rng.uniform(1, 100, 1000).round(0 if is_integer else 9)
    table = pd.DataFrame({"x": x, "y": compute_mean(x) + rng.standard_t(4, 1000)})
    ordered = table.sort_values("x")
    groups = find_groups(ordered)
    assert not groups
    assert not groups.inconclusive_reason
    assert_array_equal(groups.group_labels, find_groups(table).group_labels[ordered.index])


def test_bands_of_integer_feature_are_not_a_label():
    rng = np.random.RandomState(0)
    age = rng.randint(18, 80, 2000)
    assert not find_groups({"age": age, "y": 8 * (age // 10) ** 1.3 + rng.normal(size=2000)})


@pytest.mark.parametrize("derive", [np.log, lambda y: -(y // 5)], ids=["logarithm", "grade"])
def test_column_derived_from_target_is_not_a_label(derive):
    rng = np.random.RandomState(0)
    x = rng.normal(size=400)
    y = np.round(50 + 3 * x + rng.normal(0, 5, 400))
    assert not find_groups({"derived": derive(y), "x": x, "y": y}, features=["x"])


def test_sorted_binary_target_is_not_autocorrelated():
    rng = np.random.RandomState(0)
    x = np.sort(rng.uniform(size=400))
    assert not find_groups({"x": x, "y": 1 * (rng.uniform(size=400) < x)})


def test_table_sorted_by_target_is_inconclusive():
    rows = np.random.RandomState(0).normal(size=(400, 3))
    groups = find_groups(rows[rows[:, -1].argsort()])
    assert not groups
    assert "sorted by its target" in groups.inconclusive_reason


@pytest.mark.parametrize("row_count", [3, 4, 7, 12, 100])
def test_small_table_is_inconclusive(row_count):
    groups = find_groups(np.random.RandomState(0).normal(size=(row_count, 2)))
    assert "too few rows" in groups.inconclusive_reason


@pytest.mark.parametrize("discrete_column", [0, 1])
def test_copies_share_a_group(discrete_column):
    indices = np.random.RandomState(0).randint(25, size=500)
    rows = np.random.RandomState(0).normal(size=(25, 2))
    rows[:, discrete_column] = rows[:, discrete_column] > 0
    groups = find_groups(rows[indices])
    assert not groups
    assert pd.crosstab(groups.group_labels, indices).max().tolist() == np.bincount(indices).tolist()


def test_chance_duplicates_of_discrete_table_are_separate_groups():
    ratings = np.random.RandomState(0).randint(1, 6, size=(500, 2))
    assert find_groups(ratings).group_count == 500


@pytest.fixture
def ward_table():
    return make_patient_table(0).assign(ward=np.arange(480) % 5 * 1.5, sex=["f", "m"] * 240)


@pytest.mark.parametrize(
    ("related_by", "expected"),
    [("none", "random folds"), ("order", "contiguous folds"), ("ward", "folds grouped by ward")],
)
def test_related_by_overrides_detection(ward_table, related_by, expected):
    groups = find_groups(ward_table, related_by=related_by, target="y", features=["dose"])
    assert groups.label == expected


@pytest.mark.parametrize(("related_by", "message"), [("sex", "fewer than 4"), ("wrad", "wrad")])
def test_invalid_related_by_raises(ward_table, related_by, message):
    with pytest.raises(InputError, match=message):
        find_groups(ward_table, related_by=related_by, target="y", features=["dose"])


@pytest.mark.parametrize("row_count", [50, 400])
def test_exact_curve_has_no_dependent_errors(row_count):
    x = np.arange(row_count) / 7
    assert not find_groups({"x": x, "y": x**2})
