"""The test errors that notebooks 10 and 12 report."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from helpers import execute_cells, load_notebook
from lsqrepro.cli.notebooks import get_tags
from lsqrepro.display.experiments import describe_test_error
from lsqrepro.evaluation.comparison import CLASSIFIER, POOLED, RULES
from lsqrepro.evaluation.cross_validation import make_folds
from lsqrepro.evaluation.dependence import RowGroups
from notebooks.lesson_helpers import read_stored_table


def execute_until(number, source_fragment, **parameters):
    """Execute a notebook up to and including the first cell that contains `source_fragment`."""
    cells = load_notebook(number).cells
    last_index = next(i for i, cell in enumerate(cells) if source_fragment in cell.source)
    return execute_cells(cells[: last_index + 1], **parameters)


@pytest.fixture
def skewed_table(tmp_path):
    """Return the path and OLS RMSE of a table in which 20 rows hold most of the variance."""
    rng = np.random.RandomState(0)
    table = pd.DataFrame(rng.normal(size=(6000, 2)), columns=["a", "b"])
    table["y"] = table.a + table.b + rng.normal(size=6000) + 30 * (np.arange(6000) % 300 == 7)
    table.to_csv(tmp_path / "skewed.csv", index=False)
    residuals = sm.OLS(table.y, sm.add_constant(table[["a", "b"]])).fit().resid
    return str(tmp_path / "skewed.csv"), residuals.std()


@pytest.mark.parametrize(
    ("difference", "noise", "expected"),
    [
        (-0.5, 0.01, "**better**"),
        (0.5, 0.01, "**worse**"),
        (0.5, 1, "**cannot tell**"),
        (1e-15, 0, "**cannot tell**"),
        (np.nan, 0, "cannot be fitted"),
    ],
)
def test_summary_follows_confidence_interval(difference, noise, expected, capsys):
    classifier_rmse = 3 + difference + noise * np.tile([-1, 1], 5)
    fold_rmse = pd.DataFrame({POOLED: 3.0, CLASSIFIER: classifier_rmse})
    group_labels = np.arange(20)
    describe_test_error(fold_rmse, make_folds(group_labels), RowGroups(group_labels))
    assert expected in capsys.readouterr().out


def test_notebook_10_tests_on_every_row(skewed_table):
    path, expected_rmse = skewed_table
    namespace, output = execute_until(
        "10", "def cross_validate_rmse", data=path, max_rows=400, repeats=1, standardize=True
    )
    fold_rmse = namespace["errors"][RULES[0]]
    assert fold_rmse[POOLED].mean() == pytest.approx(expected_rmse, rel=0.03)
    assert re.search(r"Test RMSE, by how.*subsample of 200 rows", output)
    assert re.search(r"confidence interval of.*subsample of 200 rows", output)
    estimator_rmse = namespace["cross_validate_rmse"](namespace["folds"])
    np.testing.assert_allclose(estimator_rmse, fold_rmse[CLASSIFIER])


def test_notebook_12_saves_errors_on_every_row(skewed_table, tmp_path):
    path, expected_rmse = skewed_table
    execute_until("12", "held-out.csv", data=path, max_rows=400, repeats=1, tables=tmp_path)
    saved = pd.read_csv(tmp_path / "held-out.csv", index_col="model").loc[POOLED]
    assert saved.held_out_error == pytest.approx(expected_rmse, rel=0.03)
    assert (saved.train_rows, saved.tested_rows) == (200, 6000)


def test_notebook_10_intervals_contain_zero_only_on_grouped_folds():
    table = read_stored_table("10", "test RMSE minus that of pooled OLS")
    intervals = table["95% confidence interval"]
    for k in (2, 3):
        assert float(intervals[f"k = {k}, random folds"].split()[-1]) < 0
        assert float(intervals[f"k = {k}, folds grouped by V"].split()[-1]) >= 0


def test_notebook_12_passage_quotes_its_table():
    table = read_stored_table("12", "Test errors, on")
    expected = [
        *table.loc[
            [POOLED, "BoostedPlanes", "quadratic with group effects"], "RMSE on random folds"
        ],
        *table.loc[["BoostedPlanes", "cubic regression"], "test RMSE"],
    ]
    (passage,) = [cell for cell in load_notebook("12").cells if "paper-only" in get_tags(cell)]
    assert re.findall(r"\d\.\d\d", passage.source) == [f"{rmse:.2f}" for rmse in expected]
