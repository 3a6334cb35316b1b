"""Least squares against NIST's certified values, exact fractions and statsmodels."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import lsqrepro
from exact import count_correct_digits, solve_exactly
from lsqrepro import InputError
from lsqrepro.numerics import ols as ols_module
from lsqrepro.numerics.iterative_refinement import compute_compensated_dot

NIST = ["Norris", "Pontius", "NoInt1", "Filip", "Longley", "Wampler1", "Wampler4"]


@pytest.mark.parametrize("name", NIST)
def test_nist_problems_attain_float64_ceiling(shared_data, name):
    problem = json.loads((shared_data / "nist" / "certified.json").read_text())[name]
    rows = np.loadtxt(shared_data / "nist" / problem["file"], delimiter=",", skiprows=1)
    X = rows[:, 1:] ** np.arange(1, problem["degree"] + 1) if problem["degree"] else rows[:, 1:]
    fit = lsqrepro.ols(X, rows[:, 0], intercept=problem["intercept"])
    certified, errors = (np.array(problem[k], float) for k in ("coefficients", "standard_errors"))
    assert count_correct_digits(fit.params, certified) >= problem["float64_ceiling_digits"] - 0.3
    assert not errors.all() or count_correct_digits(fit.bse, errors) >= (
        7 if name == "Filip" else 13.5
    )


def make_ill_conditioned_problem(kind, seed, n):
    rng = np.random.RandomState(seed)
    noise = rng.normal(size=n)
    if kind == "polynomial":
        X = rng.uniform(-9, -3, n)[:, None] ** np.arange(1, 6 + seed % 6)
        return X, np.sin(X[:, 0]) + 0.01 * noise
    if kind == "large residuals":
        X = np.linspace(0, 20, n)[:, None] ** np.arange(1, 6)
        return X, 1 + X.sum(axis=1) + 1e5 * noise
    X = rng.normal(size=(n, 3))
    y = X @ [1, -2, 3] + noise
    if kind == "offset":
        return X + 10.0 ** (9 + seed), y
    if kind == "scales":
        return X * [1e12, 1, 1e-12], y
    return X[:, :1] + X * [0, 1e-6, 1e-10], y


@pytest.mark.parametrize("kind", ["polynomial", "large residuals", "offset", "scales", "collinear"])
@pytest.mark.parametrize("seed", range(6))
def test_generated_problems_match_exact_fractions(kind, seed):
    X, y = make_ill_conditioned_problem(kind, seed, n=60)
    exact = solve_exactly(sm.add_constant(X, has_constant="add"), y)
    assert count_correct_digits(lsqrepro.ols(X, y).params, exact) >= 14.7


@pytest.mark.parametrize("kind", ["polynomial", "large residuals", "collinear"])
def test_large_ill_conditioned_problems_are_refined(kind):
    X, y = make_ill_conditioned_problem(kind, seed=1, n=1500)
    exact = solve_exactly(sm.add_constant(X), y)
    assert count_correct_digits(lsqrepro.ols(X, y).params, exact) >= 14.7


@pytest.mark.parametrize("kind", ["polynomial", "collinear", "offset"])
def test_standard_errors_match_exact_fractions(kind):
    X, y = make_ill_conditioned_problem(kind, seed=5, n=40)
    A = np.vectorize(Fraction, otypes=[object])(np.column_stack([np.ones(40), X, y]))
    swept = A.T @ A  # sweeping leaves the inverse of XᵀX, and in the corner the sum of squares
    for j in range(len(swept) - 1):
        pivot, column, row = swept[j, j], swept[:, j].copy(), swept[j] / swept[j, j]
        swept -= np.outer(column, row)
        swept[j], swept[:, j] = row, -column / pivot
        swept[j, j] = 1 / pivot
    variances = np.diag(swept)[:-1] * swept[-1, -1] / (41 - len(swept))
    assert count_correct_digits(lsqrepro.ols(X, y).bse, np.sqrt(variances.astype(float))) >= 10


def test_fit_uses_refined_solver():
    X, y = make_ill_conditioned_problem("polynomial", seed=3, n=200)
    result = lsqrepro.fit(np.column_stack([X, y]), k=2)
    assert count_correct_digits(result.pooled, solve_exactly(sm.add_constant(X), y)) >= 14.7


@pytest.mark.parametrize("tiny", [0, 1, 3])
def test_tiny_coefficient_keeps_nine_digits(tiny):
    """Only the error bound can tell that this fit needs refining."""
    X, y = make_ill_conditioned_problem("offset", seed=0, n=2000)
    design = sm.add_constant(X - 1e9)
    y = y - design[:, tiny] * (np.linalg.lstsq(design, y)[0][tiny] - 1e-12)
    exact = solve_exactly(design, y)
    assert count_correct_digits(lsqrepro.ols(design[:, 1:], y).params, exact) >= 9


def test_large_well_conditioned_fit_skips_refinement(monkeypatch):
    monkeypatch.delattr(ols_module, "refine_solution")
    X, y = make_ill_conditioned_problem("scales", seed=0, n=3000)
    assert (
        count_correct_digits(lsqrepro.ols(X, y).params, solve_exactly(sm.add_constant(X), y)) >= 12
    )


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("intercept", [True, False])
def test_ols_matches_statsmodels(seed, intercept):
    rng = np.random.RandomState(seed)
    X = rng.normal(2, 1, (rng.choice([12, 300, 30_000]), rng.randint(1, 8)))
    y = X.sum(axis=1) + rng.normal(1, 1, len(X))
    result = lsqrepro.ols(X, y, intercept)
    reference = sm.OLS(y, sm.add_constant(X) if intercept else X).fit()
    np.testing.assert_allclose(
        [result.params, result.bse], [reference.params, reference.bse], rtol=1e-9
    )
    np.testing.assert_allclose(result.resid, reference.resid, atol=1e-9)
    np.testing.assert_allclose(result.fittedvalues, reference.fittedvalues, atol=1e-9)
    assert result.rmse == pytest.approx(np.sqrt(reference.ssr / len(y)))


def test_compensated_dot_survives_cancellation():
    assert compute_compensated_dot(np.ones(3), np.array([[1e20], [1.0], [-1e20]])) == 1


@pytest.mark.parametrize("n", [3, 50, 5000])
def test_compensated_dot_doubles_precision(n):
    rng = np.random.RandomState(n)
    vector, matrix = rng.lognormal(0, 3, n), rng.normal(size=(n, 4))
    matrix -= np.outer(vector, vector @ matrix) / (vector @ vector)  # so that the sums cancel
    as_fractions = np.vectorize(Fraction, otypes=[object])
    exact = (as_fractions(vector) @ as_fractions(matrix)).astype(float)
    assert (
        np.abs(compute_compensated_dot(vector, matrix) - exact) <= 1e-28 * vector @ np.abs(matrix)
    ).all()


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1, 2], [2, 4], [3, 6], [4, 8]], [1, 2, 4, 3], "Column 1 .* collinear"),
        ([0.1] * 4, [1, 2, 4, 3], "Column 0 .* constant"),
        ([1, 2, np.inf], [1, 2, 3], r"X\[2, 0\] is inf"),
        ([1, 2, 3], [1, np.nan, 3], r"y\[1, 0\] is nan"),
        ([1, 2, 3], [1, 2], "one value for each"),
        ([[1, 2], [3, 5]], [1, 2], "2 rows cannot determine 3"),
        (np.ma.masked_equal([1, -999, 3], -999), [1, 2, 3], "masked"),
        (pd.Series([1, 2, 4]), pd.Series([3, 1, 2]).sort_values(), "different indexes"),
        (["a", "b"], [1, 2], "numbers only"),
    ],
)
def test_invalid_input_raises(X, y, message):
    with pytest.raises(InputError, match=message):
        lsqrepro.ols(X, y)


def test_line_keeps_slope_at_large_offset():
    x = np.arange(20.0)
    assert lsqrepro.line(x, 2 * x + 1) == pytest.approx((1, 2))
    assert lsqrepro.line(x + 1e10, 2 * x + 1).slope == 2
    with pytest.raises(InputError, match="constant"):
        lsqrepro.line([3, 3, 3], [1, 2, 3])
