import numpy as np
import pandas as pd
import pytest

from benchmarks import simulations
from benchmarks.simulations import simulate_table
from lsqrepro.evaluation.diagnostics import LinearityTest
from lsqrepro.evaluation.mixture import Diagnosis, MixtureTest, diagnose_structure
from lsqrepro.model import fit_pooled


def diagnose_table(table, **settings):
    return diagnose_structure(fit_pooled(table, target="y", missing="none", **settings))


@pytest.mark.parametrize(
    ("generator", "shape", "expected"),
    [
        (simulations.make_uniform, (600, 2), "linear"),
        (simulations.make_sorted_step, (600, 2), "nonlinear"),
        (simulations.make_square, (120, 10), "nonlinear"),
        (simulations.make_parabolic_series, (2000, 1), "nonlinear"),
        (simulations.make_parallel_mixture, (600, 2), "mixture"),
        (simulations.make_crossing_mixture, (600, 2), "mixture"),
        (simulations.make_minority_mixture, (300, 2), "mixture"),
        (simulations.make_normal, (60, 2), "cannot tell"),
        (simulations.make_parallel_mixture, (200, 40), "cannot tell"),
    ],
)
def test_diagnose_structure_on_known_process(generator, shape, expected):
    assert diagnose_table(simulate_table(generator, 0, *shape)).kind == expected


@pytest.mark.parametrize("seed", range(3), ids=["binary", "rating", "count"])
def test_mixture_is_not_testable_for_discrete_target(seed):
    table = simulations.discretize_target(simulate_table(simulations.make_normal, seed), seed)
    mixture = diagnose_table(table).mixture
    assert mixture.outcome == "not testable"
    assert "share one value of y" in mixture.reason


def test_rounded_target_is_not_a_mixture():
    random = np.random.RandomState(0)
    # Each value of y occurs at both signs of x1, so the slope is zero and the ties remain.
    y = random.normal(0, 5, 2000).round()
    x1 = random.uniform(size=len(y))
    table = pd.DataFrame({"x1": np.append(x1, -x1), "y": np.append(y, y)})
    assert diagnose_table(table, related_by="none").mixture.outcome == "not rejected"


def test_outliers_are_not_a_mixture():
    table = simulate_table(simulations.make_normal, 0)
    table.loc[:3, "y"] += 60
    assert diagnose_table(table).mixture.outcome == "not rejected"


def test_site_effects_are_not_a_mixture():
    table = simulate_table(simulations.make_normal, 0)
    site = np.arange(len(table)) % 6
    table = table.assign(site=[f"site {index}" for index in site], y=table.y + 8 * (site < 3))
    assert diagnose_table(table, related_by="none").kind == "mixture"
    assert diagnose_table(table, related_by="site").mixture.outcome == "not testable"


def test_repeated_rows_count_once():
    table = simulate_table(simulations.make_normal, 0, 25, 2)
    mixture = diagnose_table(table.sample(500, replace=True, random_state=0)).mixture
    assert mixture.outcome == "not testable"
    assert "sample size is only 25," in mixture.reason


def test_row_order_does_not_change_mixture_test():
    table = simulate_table(simulations.make_wave, 1, 1200, 2)
    unsorted = diagnose_table(table).mixture
    by_x1 = diagnose_table(table.sort_values("x1")).mixture
    assert by_x1.dip_p_value == pytest.approx(unsorted.dip_p_value)
    assert by_x1.rmse_ratio == pytest.approx(unsorted.rmse_ratio)


@pytest.mark.parametrize(
    ("linearity", "mixture", "expected"),
    [
        ("not rejected", "not rejected", "linear"),
        ("cannot tell", "not rejected", "cannot tell"),
        ("not rejected", "cannot tell", "cannot tell"),
        ("not rejected", "not testable", "cannot tell"),
        ("rejected", "not testable", "nonlinear"),
        ("rejected", "rejected", "mixture"),
    ],
)
def test_diagnosis_is_linear_only_if_both_tests_have_power(linearity, mixture, expected):
    diagnosis = Diagnosis(LinearityTest(linearity, np.nan, None, None), MixtureTest(mixture))
    assert diagnosis.kind == expected
