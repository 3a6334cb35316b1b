"""Notebook 05 on tables whose answers are known."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.stats.outliers_influence import variance_inflation_factor

from helpers import SPECIAL_NAMES
from notebooks.lesson_helpers import make_house_table

ASSUMPTIONS = ["linearity", "homoscedasticity", "normality", "independence"]


@pytest.fixture
def execute_notebook(execute_lesson, tmp_path):
    return partial(execute_lesson, "05", tables=str(tmp_path))


def make_site_table():
    rng = np.random.RandomState(0)
    site = rng.randint(12, size=400)
    x = rng.normal(size=400)
    y = x + rng.normal(size=12)[site] + rng.normal(size=400)
    return pd.DataFrame({"site": [f"s{index}" for index in site], "x": x, "y": y})


@pytest.mark.parametrize("violated", ["none", *ASSUMPTIONS])
def test_only_violated_assumption_is_rejected_at_large_offset(execute_notebook, violated):
    rng = np.random.RandomState(1)
    x = rng.uniform(0, 3, 1500)
    noise = rng.normal(size=1500)
    errors = {
        "none": noise,
        "linearity": noise + x**2 / 3,
        "homoscedasticity": noise * (1 + x / 8),
        "normality": rng.uniform(-2, 2, 1500),
        "independence": noise + np.roll(noise, 1),
    }
    namespace, output = execute_notebook({"x": x + 1e9, "y": 2 * x + errors[violated]})
    assert f"Assumptions rejected: {violated}." in output
    assert "Standardised" in output
    expected = sm.OLS(2 * x + errors[violated], sm.add_constant(x)).fit()
    assert_allclose(namespace["sm_fit"].tvalues[1], expected.tvalues[1], rtol=1e-5)


def test_summary_and_vif_match_statsmodels_without_user_names(execute_notebook):
    table = make_house_table().set_axis(SPECIAL_NAMES[1:], axis=1)
    namespace, output = execute_notebook(table)
    design = sm.add_constant(table.to_numpy()[:, :-1])
    expected = sm.OLS(table.to_numpy()[:, -1], design).fit()
    assert str(expected.summary(slim=True)) in output
    correlations = namespace["correlations"]
    assert_allclose(correlations.VIF, [variance_inflation_factor(design, j) for j in (1, 2)])
    assert_allclose(correlations["correlation with y"], table.corr().iloc[:-1, -1])
    assert_allclose(namespace["coefficients"]["standard error"], expected.HC3_se)


def test_sorting_independent_rows_changes_no_conclusion(execute_notebook):
    unsorted, _ = execute_notebook(make_house_table())
    ordered, _ = execute_notebook(make_house_table().sort_values("age"))
    assert ordered["linearity"].term == "x2²"  # age
    pd.testing.assert_frame_equal(ordered["assumptions"], unsorted["assumptions"])
    pd.testing.assert_frame_equal(ordered["coefficients"], unsorted["coefficients"])


def test_slope_sentence_names_its_feature_after_a_dropped_one(execute_notebook):
    table = make_house_table().assign(constant=1)[["constant", "age", "size", "price"]]
    namespace, output = execute_notebook(table)
    assert f"`size` changes the predicted `price` by {namespace['result'].pooled[2]:.3f}" in output


def test_csv_has_cluster_robust_errors_and_released_columns(execute_notebook, tmp_path):
    table = make_site_table()
    _, output = execute_notebook(table)
    saved = pd.read_csv(tmp_path / "coefficients.csv")
    assert ",".join(saved) == (
        "term,coefficient,standard error,2.5%,97.5%,"
        "usual standard error,usual 2.5%,usual 97.5%,note"
    )
    model = sm.OLS(table.y, sm.add_constant(table.x))
    expected = model.fit(cov_type="cluster-crv3", cov_kwds={"groups": table.site.factorize()[0]})
    assert_allclose(saved["standard error"], expected.bse)
    assert set(saved.note) == {"Clustered on site."}
    assert "Clustered on site." in output


def test_related_by_is_not_reported_as_a_test(execute_notebook):
    namespace, output = execute_notebook(make_site_table(), related_by="none")
    assert namespace["outcomes"]["independence"] == "set by related_by"
    assert "HC3, for independent errors." in output


def test_small_table_has_no_power_whatever_related_by_says(execute_notebook):
    namespace, _ = execute_notebook(make_site_table()[:20], related_by="none")
    assert namespace["outcomes"]["normality"] == "cannot tell"


def test_copies_are_counted_and_add_no_evidence(execute_notebook):
    distinct = make_house_table(25)
    namespace, output = execute_notebook(distinct.sample(500, replace=True, random_state=0))
    assert "Rows that repeat an earlier one: 475." in output
    assert "Clustered on duplicate rows." in output
    assert len(namespace["sample"]) == 25


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("row_count", [3, 60])
def test_small_table_with_one_dummy_checks_no_assumption(execute_notebook, row_count):
    x = np.arange(row_count) % 2
    y = x + np.random.RandomState(0).normal(size=row_count)
    namespace, output = execute_notebook({"x": x, "y": y})
    assert set(namespace["outcomes"].values()) == {"cannot tell"}
    assert "Independence could not be checked" in output


@pytest.mark.filterwarnings("error")
def test_rare_dummy_and_huge_scales_give_no_warning_or_rounding_noise(execute_notebook):
    rng = np.random.RandomState(0)
    x = rng.normal(size=300)
    y = 1e90 * (x + rng.normal(size=300))
    table = {"site": np.arange(300) % 30, "dummy": 1 * (np.arange(300) == 99), "x": x + 1e9, "y": y}
    namespace, _ = execute_notebook(table, features=["dummy", "x"], related_by="site")
    assert 0 < namespace["breusch_pagan_p"] < 1
    assert abs(namespace["sm_fit"].tvalues[0]) > 1
